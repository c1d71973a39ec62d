! Warms a plate at one point, and lets the heat spread.
program plate
  use, intrinsic :: iso_fortran_env, only: wp => real64
  use heat_mod, only: diffuse, summary
  implicit none
  integer, parameter :: m = 200, n = 300, halo = 2
  real(wp), allocatable :: t(:, :), heater(:, :)
  real(wp) :: total, peak
  integer :: stat
  character(len=200) :: message

  allocate (t(1 - halo:m + halo, 1 - halo:n + halo), heater(m, n), source=0.0_wp)
  heater(m/2 + 1, n/2 + 1) = 1

  ! The section leaves out the halo, and is not copied.
  call diffuse(t(1:m, 1:n), 0.2_wp, 50, source=heater)
  call diffuse(t(1:m, 1:n), 0.2_wp, 40)
  call summary(t, total, peak)
  print '(a, f0.6, a, f14.12)', 'total ', total, ', peak ', peak

  call diffuse(t, 0.2_wp, 1, t, stat=stat, errmsg=message)
  if (stat /= 0) print '(a)', trim(message)
  deallocate (t, heater)
end program plate
