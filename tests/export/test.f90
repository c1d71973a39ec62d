program test
  use, intrinsic :: iso_c_binding
  use samples_mod
  implicit none
  integer, parameter :: wp = c_double
  integer :: stat
  character(len=100) :: message

  ! Without stat, this has to stop the program.
  if (command_argument_count() > 0) call fail(-1)

  call indices_keep_their_order_unless_reversed
  call sections_are_used_in_place
  call sections_may_interleave_but_not_overlap
  call optional_arguments_may_be_absent
  call scalars_and_results_cross_over
  call failures_set_stat_and_errmsg
  call the_callers_rounding_and_traps_do_not_apply

contains

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (holds) return
    print '(4a)', 'wrong: ', what, '; the last message was: ', trim(message)
    error stop 1
  end subroutine check

  subroutine check_failure(code, text)
    integer, intent(in) :: code
    character(len=*), intent(in) :: text
    call check(stat == code .and. index(message, text) > 0, text)
  end subroutine check_failure

  subroutine indices_keep_their_order_unless_reversed
    real(wp) :: a(-2:1, 0:2, 5:6)
    call number(a)
    call check(a(-2, 0, 5) == 0 .and. a(1, 2, 6) == 321, 'lower bounds')
    call number_reversed(a)
    call check(a(1, 2, 6) == 123, 'reversed')
  end subroutine indices_keep_their_order_unless_reversed

  subroutine sections_are_used_in_place
    real(wp), target :: a(9, 8, 7), expected(9, 8, 7)
    integer(c_intptr_t) :: first
    integer :: i, j, k
    a = -1
    expected = -1
    do concurrent(i=0:2, j=0:3, k=0:1)
      expected(8 - 3*i, 2 + j, 1 + 5*k) = 100*i + 10*j + k
    end do
    call number(a(8:1:-3, 2:5, ::5))
    call number(a(3:2, :, :))
    call check(all(a == expected), 'a section and its surroundings')
    call address(a(4, 7:2:-2, 3:), first)
    call check(first == transfer(c_loc(a(4, 7, 3)), first), 'no copy')
  end subroutine sections_are_used_in_place

  subroutine sections_may_interleave_but_not_overlap
    real(wp) :: a(41, 30), expected(41, 30)
    logical(c_bool) :: is_compiled
    call random_number(a)
    expected = a
    expected(2:40:2, :) = a(2:40:2, :) + a(41:3:-2, :)
    call add_is_compiled(a(2:40:2, :), a(41:3:-2, :), is_compiled)
    call check(logical(is_compiled), 'kernels for sections')
    expected(:20, :) = expected(:20, :) + expected(22:, :)
    call add(a(:20, :), a(22:, :))
    call add(a(:21, :), a(21:, :), stat=stat, errmsg=message)
    call check_failure(FOEHN_OVERLAP, 'add: `y` is written, and overlaps `x`')
    call check(all(a == expected), 'interleaved sections')
  end subroutine sections_may_interleave_but_not_overlap

  subroutine optional_arguments_may_be_absent
    real(wp) :: y(2, 1), x(2, 1), time
    logical(c_bool), allocatable :: mask(:, :)
    integer(c_int32_t) :: calls
    y = 0
    x = 1
    call add(y, x, mask=mask)
    allocate (mask(2, 1), source=.true._c_bool)
    mask(2, 1) = .false.
    call add(y, x, 10.0_wp, mask)
    call check(all(y(:, 1) == [11, 1]), 'optional arrays')
    time = 0
    calls = 0
    call advance(time)
    call advance(time, 5, back=.true., calls=calls)
    call check(time == -4 .and. calls == 1, 'optional scalars')
  end subroutine optional_arguments_may_be_absent

  subroutine scalars_and_results_cross_over
    real(wp) :: total, a(2, 3), half(2, 3)
    integer(c_size_t) :: count
    integer(c_int16_t) :: levels(2, 1, 2, 3)
    logical(c_bool) :: flag, flags(2, 1, 2, 3)
    call scalars(-1_c_int8_t, 2_c_int16_t, 40_c_int64_t, 0.5, 7, -3, .true., total, count, flag)
    call check(total == -38.5_wp .and. count == 8 .and. .not. logical(flag), 'scalars')
    call size_(1.0_wp, 2.0_wp, 3.0_wp, 4.0_wp, 0.0_wp, 5.0_wp, 6.0_wp, 7.0_wp, size=8.0_wp, result=total)
    call check(total == 12345678, 'awkward names')
    call random_number(a)
    call halved(a, half(:, 3:1:-1))
    call check(all(half(:, 3:1:-1) == a/2), 'an array as the result')
    levels = 0
    levels(2, 1, 1, 3) = 4
    call positive(levels, flags)
    call check(all(logical(flags) .eqv. levels > 0), 'flags that held anything')
  end subroutine scalars_and_results_cross_over

  subroutine failures_set_stat_and_errmsg
    real(wp) :: values(4), out(2)
    real(wp), pointer :: freed(:, :, :)
    character(len=6) :: short
    values = 1
    call gather(values, [0, 4], out, stat, message)
    call check_failure(FOEHN_PANIC, '`values`')
    call gather(values(::2), [0, 1], out, stat, message)
    call check_failure(FOEHN_LAYOUT, 'must be contiguous')
    call gather(values, [integer ::], out(:0))
    call fail(-3, stat, message)
    call check_failure(FOEHN_VALUE, '`letters` is -3, but must not be negative')
    ! The standard forbids this call, but compilers let it through.
    allocate (freed(2, 2, 2))
    deallocate (freed)
    call number(freed, stat, message)
    call check_failure(FOEHN_NULL, 'is not allocated')
    call fail(0, stat, short)
    call gather(values, [0, 3], out, stat, short)
    call check(stat == FOEHN_OK .and. short == 'fail: ', 'success leaves errmsg alone')
  end subroutine failures_set_stat_and_errmsg

  subroutine the_callers_rounding_and_traps_do_not_apply
    use, intrinsic :: ieee_arithmetic
    real(wp) :: a(64)
    type(ieee_round_type) :: rounding
    a = 0
    a(1:2) = [10.0_wp, scale(1.0_wp, 1023)]
    call ieee_set_rounding_mode(ieee_down)
    call ieee_set_underflow_mode(gradual=.false.)
    if (ieee_support_halting(ieee_divide_by_zero)) call ieee_set_halting_mode(ieee_divide_by_zero, .true.)
    call invert(a)
    call ieee_get_rounding_mode(rounding)
    call check(a(1) == 0.1_wp .and. transfer(a(2), 0_c_int64_t) == 2_c_int64_t**51, 'standard arithmetic')
    call check(rounding == ieee_down .and. 1/(100*a(1)) < 0.1_wp, 'the rounding of the caller')
  end subroutine the_callers_rounding_and_traps_do_not_apply
end program test
