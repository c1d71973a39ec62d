! MUSCL tracer advection, one loop nest for each stage of workloads/tra_adv/SPEC.md.
! The caller allocates the five work arrays once; their contents on entry do not matter.
! ax and ay hold gradients and then fluxes, and the vertical stages reuse ax and sx.
module muscl
   implicit none
   integer, parameter :: wp = 8
contains
   subroutine advect(ni, nj, nk, iterations, t, temp, u, v, w, tmask, umask, vmask, &
                     t_freeze, river, river_z, upwind, weight, ax, ay, sx, sy)
      integer, intent(in) :: ni, nj, nk, iterations
      real(wp), dimension(ni, nj, nk), intent(inout) :: t, weight, ax, ay, sx, sy
      real(wp), dimension(ni, nj, nk), intent(in) :: temp, u, v, w, tmask, umask, vmask
      real(wp), dimension(ni, nj), intent(in) :: t_freeze, river, upwind
      real(wp), dimension(nk), intent(in) :: river_z
      real(wp) :: ice, a, b, centred, half, alpha, reach
      integer :: i, j, k, step

      ! The cells that are read before any stage writes them.
      do k = 1, nk - 1
         ax(ni, :, k) = 0.0_wp
         ay(:, nj, k) = 0.0_wp
      end do

      do step = 1, iterations
         ! 1. Weight of the second-order term.
         do k = 1, nk - 1
            do j = 2, nj - 1
               do i = 2, ni - 1
                  ice = merge(1.0_wp, 0.0_wp, temp(i, j, k) <= t_freeze(i, j) + 0.1_wp)
                  weight(i, j, k) = 1.0_wp - max(river(i, j)*river_z(k), upwind(i, j), ice)*tmask(i, j, k)
               end do
            end do
         end do

         ! 2. Horizontal gradients.
         do k = 1, nk - 1
            do j = 1, nj - 1
               do i = 1, ni - 1
                  ax(i, j, k) = umask(i, j, k)*(t(i + 1, j, k) - t(i, j, k))
                  ay(i, j, k) = vmask(i, j, k)*(t(i, j + 1, k) - t(i, j, k))
               end do
            end do
         end do

         ! 3. Horizontal slopes.
         do k = 1, nk - 1
            do j = 2, nj
               do i = 2, ni
                  a = ax(i, j, k)
                  b = ax(i - 1, j, k)
                  centred = (a + b)*(0.25_wp + sign(0.25_wp, a*b))
                  sx(i, j, k) = sign(min(abs(centred), 2.0_wp*min(abs(a), abs(b))), centred)
                  a = ay(i, j, k)
                  b = ay(i, j - 1, k)
                  centred = (a + b)*(0.25_wp + sign(0.25_wp, a*b))
                  sy(i, j, k) = sign(min(abs(centred), 2.0_wp*min(abs(a), abs(b))), centred)
               end do
            end do
         end do

         ! 4. Horizontal fluxes.
         do k = 1, nk - 1
            do j = 2, nj - 1
               do i = 2, ni - 1
                  half = sign(0.5_wp, u(i, j, k))
                  alpha = 0.5_wp - half
                  reach = half - 0.5_wp*u(i, j, k)
                  a = t(i + 1, j, k) + weight(i, j, k)*(reach*sx(i + 1, j, k))
                  b = t(i, j, k) + weight(i, j, k)*(reach*sx(i, j, k))
                  ax(i, j, k) = u(i, j, k)*(alpha*a + (1.0_wp - alpha)*b)
                  half = sign(0.5_wp, v(i, j, k))
                  alpha = 0.5_wp - half
                  reach = half - 0.5_wp*v(i, j, k)
                  a = t(i, j + 1, k) + weight(i, j, k)*(reach*sy(i, j + 1, k))
                  b = t(i, j, k) + weight(i, j, k)*(reach*sy(i, j, k))
                  ay(i, j, k) = v(i, j, k)*(alpha*a + (1.0_wp - alpha)*b)
               end do
            end do
         end do

         ! 5. Horizontal update.
         do k = 1, nk - 1
            do j = 2, nj - 1
               do i = 2, ni - 1
                  t(i, j, k) = t(i, j, k) - (ax(i, j, k) - ax(i - 1, j, k) + ay(i, j, k) - ay(i, j - 1, k))
               end do
            end do
         end do

         ! Top and bottom levels. Nothing reads gz on the top level, so the surface flux of stage 8 goes in now.
         ! Here and in stage 6 the column i = ni is the carry of stage 10.
         do j = 2, nj - 1
            do i = 2, ni
               ax(i, j, 1) = w(i, j, 1)*t(i, j, 1)
               ax(i, j, nk) = 0.0_wp
               sx(i, j, 1) = 0.0_wp
               sx(i, j, nk) = 0.0_wp
            end do
         end do

         ! 6. Vertical gradient.
         do k = 2, nk - 1
            do j = 2, nj - 1
               do i = 2, ni
                  ax(i, j, k) = tmask(i, j, k)*(t(i, j, k - 1) - t(i, j, k))
               end do
            end do
         end do

         ! 7. Vertical slope.
         do k = 2, nk - 1
            do j = 2, nj - 1
               do i = 2, ni - 1
                  a = ax(i, j, k)
                  b = ax(i, j, k + 1)
                  centred = (a + b)*(0.25_wp + sign(0.25_wp, a*b))
                  sx(i, j, k) = sign(min(abs(centred), 2.0_wp*min(abs(a), abs(b))), centred)
               end do
            end do
         end do

         ! 8. Vertical flux.
         do k = 2, nk
            do j = 2, nj - 1
               do i = 2, ni - 1
                  half = sign(0.5_wp, w(i, j, k))
                  alpha = 0.5_wp + half
                  reach = half - 0.5_wp*w(i, j, k)
                  a = t(i, j, k) + weight(i, j, k - 1)*(reach*sx(i, j, k))
                  b = t(i, j, k - 1) + weight(i, j, k - 1)*(reach*sx(i, j, k - 1))
                  ax(i, j, k) = w(i, j, k)*(alpha*a + (1.0_wp - alpha)*b)
               end do
            end do
         end do

         ! 9. Vertical update.
         do k = 1, nk - 1
            do j = 2, nj - 1
               do i = 2, ni - 1
                  t(i, j, k) = -(ax(i, j, k) - ax(i, j, k + 1))
               end do
            end do
         end do
      end do
   end subroutine advect
end module muscl
