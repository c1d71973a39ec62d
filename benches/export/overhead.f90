! Prints the least microseconds for a call of tra_adv on a tiny cube: from Rust, and from Fortran.
program overhead
  use, intrinsic :: iso_fortran_env, only: int64, wp => real64
  use nemo_mod, only: time_from_rust, tra_adv
  implicit none
  integer, parameter :: side = 4, calls = 10000
  real(wp) :: t(side, side, side) = 0, a(side, side, side) = 0, plane(side, side) = 0, column(side) = 0
  real(wp) :: from_rust(20), from_fortran(20)
  integer(int64) :: before, after, rate
  integer :: round, i

  do round = 1, 20
    call time_from_rust(side, calls, from_rust(round))
    call system_clock(before, rate)
    do i = 1, calls
      call tra_adv(t, a, a, a, a, a, a, a, plane, plane, plane, column, 1)
    end do
    call system_clock(after)
    from_fortran(round) = 1e6_wp*(after - before)/rate/calls
  end do
  print '(2f7.3)', minval(from_rust), minval(from_fortran)
end program overhead
