//! Tuples, fixed arrays, structs, tables, enums, options and generics.

use std::array;

use foehn::{Real, program};
use foehn_tests::twin;
use ndarray::prelude::*;

const WEIGHTS: [f64; 4] = [0.1, -0.2, 0.3, 0.4];
const OFFSETS: [(isize, isize); 4] = [(0, 1), (1, 0), (0, -1), (-1, 0)];
const SOBEL: [[f64; 3]; 3] = [[-1.0, 0.0, 1.0], [-2.0, 0.0, 2.0], [-1.0, 0.0, 1.0]];

#[derive(Clone, Copy)]
struct Flux {
    mass: f64,
    momentum: f64,
}

fused! { |a, b, out|
    constant_tables {
        let (ny, nx) = a.dim();
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                let mut total = 0.0;
                for n in 0..4 {
                    let (dj, di) = OFFSETS[n];
                    total += WEIGHTS[n] * a[[(j as isize + dj) as usize, (i as isize + di) as usize]];
                }
                for dj in 0..3 {
                    for di in 0..3 {
                        total += SOBEL[dj][di] * b[[j + dj - 1, i + di - 1]];
                    }
                }
                out[[j, i]] = total;
            }
        }
    }
    fixed_arrays {
        let (ny, nx) = a.dim();
        for j in 0..ny {
            for i in 0..nx - 2 {
                let q: [f64; 3] = array::from_fn(|n| a[[j, i + n]]);
                let mut squares = q.map(|x| x * x);
                squares[1] += q[usize::from(b[[j, i]] > 0.0)];
                let [left, _, right] = squares;
                out[[j, i]] = squares.iter().sum::<f64>() + left - right;
            }
        }
    }
    small_structs {
        let (ny, nx) = a.dim();
        let flux = |j: usize, i: usize| Flux { momentum: a[[j, i]] * b[[j, i]], mass: a[[j, i]] };
        for j in 0..ny {
            for i in 1..nx {
                let mut upwind = if b[[j, i]] > 0.0 { flux(j, i - 1) } else { flux(j, i) };
                upwind.mass *= 2.0;
                let Flux { momentum, .. } = upwind;
                out[[j, i]] = upwind.mass - momentum;
            }
        }
    }
    match_on_numbers {
        let (ny, nx) = a.dim();
        for j in 0..ny {
            for i in 0..nx {
                out[[j, i]] = match (j, a[[j, i]] > 0.0) {
                    (0, _) => 1.0,
                    (1 | 2, true) => a[[j - 1, i]],
                    (3..=4, _) if matches!(i, 1..) => b[[j, i - 1]],
                    (row, _) => row as f64,
                };
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Scheme {
    Upwind,
    Centred,
    Blended { weight: f64 },
}

struct Winds {
    u: Array2<f64>,
}

struct State {
    winds: Winds,
    q: Array2<f32>,
    tendency: Option<Array2<f64>>,
    dt: f64,
}

#[test]
fn enums_options_and_nested_structs_are_settled_outside_the_loops() {
    let twin = twin!(
        #[program(strict)]
        fn run(state: &mut State, scheme: Scheme, mask: Option<&ArrayRef2<f64>>) {
            let State { winds: Winds { u }, q, .. } = state;
            let (ny, nx) = u.dim();
            let mut flux = Array2::zeros((ny, nx));
            for j in 0..ny {
                for i in 1..nx {
                    let (west, own) = (f64::from(q[[j, i - 1]]), q[[j, i]] as f64);
                    let face = match scheme {
                        Scheme::Upwind => west,
                        Scheme::Blended { weight } => weight * west + (1.0 - weight) * own,
                        _ => 0.5 * (west + own),
                    };
                    flux[[j, i]] = u[[j, i]] * face * if scheme == Scheme::Centred { 2.0 } else { 1.0 };
                    if let Some(mask) = mask {
                        flux[[j, i]] *= mask[[j, i]];
                    }
                }
            }
            for j in 0..ny {
                for i in 0..nx - 1 {
                    let change = state.dt * (flux[[j, i + 1]] - flux[[j, i]]);
                    state.q[[j, i]] -= change as f32;
                    if let Some(tendency) = &mut state.tendency {
                        tendency[[j, i]] = change;
                    }
                }
            }
        }
    );
    for (scheme, present) in [(Scheme::Upwind, true), (Scheme::Centred, false), (Scheme::Blended { weight: 0.3 }, true)]
    {
        let counts = twin.check(|run, data| {
            let (u, mask, tendency) = (data.field((9, 21)), data.field((9, 21)), present.then(|| data.field((9, 21))));
            let mut state =
                State { winds: Winds { u }, q: data.array((9, 21), |random| random.f32()), tendency, dt: 0.1 };
            run(&mut state, scheme, present.then_some(&*mask));
            (state.q, Vec::from_iter(state.tendency))
        });
        assert_eq!((counts.compiled, counts.declined, counts.whole_temporaries), (1, 0, 0), "{counts:?}");
    }
}

#[test]
fn generics_over_precision_and_width() {
    #[program(strict)]
    fn smooth<T: Real, const WIDTH: usize>(a: &ArrayRef2<T>, weights: [T; WIDTH]) -> Array2<T> {
        let (ny, nx) = a.dim();
        let mut out = Array2::zeros((ny, nx));
        for j in 0..ny + 1 - WIDTH {
            for i in 0..nx {
                let mut total = T::zero();
                for n in 0..WIDTH {
                    total += weights[n] * a[[j + n, i]].abs();
                }
                out[[j, i]] = T::max(total * T::from(0.1).unwrap(), T::one() - T::of(0.9));
            }
        }
        out
    }
    let a = Array2::from_shape_fn((11, 37), |(j, i)| (i * j) as f64 / 7.0 - 3.0);
    let both = || (smooth(&a, [0.3, 0.7]), smooth(&a.mapv(|x| x as f32), [0.1, 0.2, 0.3]));
    let plain = foehn::on(foehn::Target::Plain, both);
    let counts = foehn::testing::counted(|| assert_eq!(both(), plain));
    assert_eq!((counts.compiled, counts.declined), (2, 0));
}
