! Advects a tracer through a made-up basin, and prints the median milliseconds of a call.
! With FOEHN defined it calls the export in place of the Fortran routine.
!
! Usage: driver NI NJ NK ITERATIONS SECONDS FILE
! The tracer is written to FILE. If that exists, it is compared instead, and the relative difference is printed too.
program driver
  use, intrinsic :: iso_fortran_env, only: int64, wp => real64
#ifdef FOEHN
  use nemo_mod, only: tra_adv
#else
  use muscl, only: advect
#endif
  implicit none
  real(wp), dimension(:, :, :), allocatable :: start, t, temp, u, v, w, tmask, umask, vmask, weight, ax, ay, sx, sy
  real(wp), allocatable :: t_freeze(:, :), river(:, :), upwind(:, :), river_z(:)
  real(wp) :: seconds, times(100000)
  integer :: ni, nj, nk, iterations, calls
  integer(int64) :: before, after, rate
  character(len=1000) :: words(6)

  do calls = 1, 6
    call get_command_argument(calls, words(calls))
  end do
  read (words(:5), *) ni, nj, nk, iterations, seconds
  call set_up

  do calls = 1, size(times)
    t(:, :, :) = start
    call system_clock(before, rate)
#ifdef FOEHN
    call tra_adv(t, temp, u, v, w, tmask, umask, vmask, t_freeze, river, upwind, river_z, iterations)
#else
    call advect(ni, nj, nk, iterations, t, temp, u, v, w, tmask, umask, vmask, t_freeze, river, river_z, upwind, &
                weight, ax, ay, sx, sy)
#endif
    call system_clock(after)
    times(calls) = real(after - before, wp)/rate
    seconds = seconds - times(calls)
    if (seconds <= 0 .or. calls == size(times)) exit
  end do
  print '(f12.5, es10.2)', 1000*median(times(:calls)), difference(trim(words(6)))

contains

  ! Every value is a whole number over a power of two, so that no compiler option changes it.
  subroutine set_up
    integer :: i, j, k
    allocate (start(ni, nj, nk), t_freeze(ni, nj), river(ni, nj), upwind(ni, nj), river_z(nk))
    allocate (t, temp, u, v, w, tmask, umask, vmask, weight, ax, ay, sx, sy, mold=start)
    do k = 1, nk
      river_z(k) = max(0, 8 - k)/8.0_wp
      do j = 1, nj
        do i = 1, ni
          tmask(i, j, k) = merge(1, 0, 4*k <= nk*modulo(i/5 + j/7, 6))
          start(i, j, k) = tmask(i, j, k)*(35 + noise())
          temp(i, j, k) = 4*noise()
          u(i, j, k) = noise()
          v(i, j, k) = noise()
          w(i, j, k) = noise()
          t_freeze(i, j) = noise() - 1
          river(i, j) = merge(0.5_wp, 0.0_wp, noise() > 0.4_wp)
          upwind(i, j) = merge(0.25_wp, 0.0_wp, noise() > 0.4_wp)
        end do
      end do
    end do
    umask(:, :, :) = tmask*cshift(tmask, 1, 1)
    vmask(:, :, :) = tmask*cshift(tmask, 1, 2)
  end subroutine set_up

  ! From -0.5 to 0.5.
  real(wp) function noise()
    integer(int64), save :: state = 1
    state = modulo(48271*state, 2147483647_int64)
    noise = state/2.0_wp**31 - 0.5_wp
  end function noise

  real(wp) function median(values)
    real(wp), intent(in) :: values(:)
    real(wp) :: low, middle
    integer :: halving
    low = 0
    median = maxval(values)
    do halving = 1, 50
      middle = (low + median)/2
      if (2*count(values <= middle) >= size(values)) then
        median = middle
      else
        low = middle
      end if
    end do
  end function median

  real(wp) function difference(file)
    character(len=*), intent(in) :: file
    logical :: exists
    integer :: unit
    inquire (file=file, exist=exists)
    open (newunit=unit, file=file, access='stream')
    if (.not. exists) write (unit) t
    read (unit, pos=1) start
    close (unit)
    difference = maxval(abs(t - start))/maxval(abs(start))
  end function difference
end program driver
