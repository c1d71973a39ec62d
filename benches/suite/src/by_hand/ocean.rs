use super::each;
use crate::plain::ocean::Ocean;

pub fn run(ocean: &mut Ocean, dt: f64) {
    let (nk, nj, ni) = ocean.temperature.dim();
    let mut kappa = std::mem::take(&mut ocean.diffusivity);
    each(&mut kappa, 0, 1..nk, |k, mut level| {
        for j in 0..nj {
            for i in 0..ni {
                level[[j, i]] = if k < ocean.levels[[j, i]] { ocean.diffusivity_at(k, j, i) } else { 0.0 };
            }
        }
    });
    let Ocean { thickness: dz, levels, temperature, salinity, .. } = ocean;
    for tracer in [temperature, salinity] {
        each(tracer, 1, 0..nj, |j, mut tracer| {
            let mut ratio = vec![0.0; nk];
            for i in (0..ni).filter(|&i| levels[[j, i]] >= 2) {
                let wet = levels[[j, i]];
                let coupling = |k: usize| dt * kappa[[k, j, i]] / (0.5 * (dz[k - 1] + dz[k]));
                let pivot = dz[0] + coupling(1);
                ratio[0] = coupling(1) / pivot;
                tracer[[0, i]] *= dz[0] / pivot;
                for k in 1..wet {
                    let (up, down) = (coupling(k), if k + 1 < wet { coupling(k + 1) } else { 0.0 });
                    let pivot = dz[k] + up + down - up * ratio[k - 1];
                    ratio[k] = down / pivot;
                    tracer[[k, i]] = (dz[k] * tracer[[k, i]] + up * tracer[[k - 1, i]]) / pivot;
                }
                for k in (0..wet - 1).rev() {
                    tracer[[k, i]] += ratio[k] * tracer[[k + 1, i]];
                }
            }
        });
    }
    ocean.diffusivity = kappa;
}
