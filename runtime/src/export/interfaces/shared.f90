! @NOTICE@
module @MODULE@
  use, intrinsic :: iso_c_binding, only: c_bool, c_char, c_double, c_float, c_int, c_int8_t, c_int16_t, c_int32_t, &
    c_int64_t, c_intptr_t, c_loc, c_null_char, c_null_ptr, c_ptr, c_size_t
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
@PUBLIC@
  ! The values of stat.
  integer, parameter, public :: FOEHN_OK = 0
@CODES@
  type, bind(c) :: foehn_array
    type(c_ptr) :: data
    integer(c_int) :: element, rank, read_only
    integer(c_intptr_t) :: shape(4), strides(4)
  end type foehn_array

contains
@PROCEDURES@
  ! Compilers lay out their own descriptors in different ways, so strides come from the addresses of elements.
  recursive function foehn_distance(from, to) result(bytes)
    type(c_ptr), value :: from, to
    integer(c_intptr_t) :: bytes
    bytes = transfer(to, 0_c_intptr_t) - transfer(from, 0_c_intptr_t)
  end function foehn_distance

  ! Without stat a failure stops the program, as it does in an allocate statement.
  recursive subroutine foehn_report(code, message, stat, errmsg)
    integer(c_int), intent(in) :: code
    character(kind=c_char, len=*), intent(in) :: message
    integer, intent(out), optional :: stat
    character(len=*), intent(inout), optional :: errmsg
    if (present(stat)) stat = code
    if (code == FOEHN_OK) return
    if (present(errmsg)) errmsg = message(:index(message, c_null_char) - 1)
    if (present(stat)) return
    write (error_unit, '(a)') message(:index(message, c_null_char) - 1)
    flush (error_unit)
    error stop 1
  end subroutine foehn_report
end module @MODULE@
