//! Times one stencil through each way of calling it, against its plain self.

use std::hint::black_box;
use std::time::{Duration, Instant};

use foehn::Field2;
use ndarray::parallel::prelude::*;
use ndarray::prelude::*;

const SIDES: [usize; 3] = [16, 200, 2000];
const PATIENCE: Duration = Duration::from_millis(40);
const TURNS: usize = 5;
const CALLERS: usize = 8;

macro_rules! smoothing {
    ($($name:ident $(<$generic:ident>)? ($array:ty, $zero:expr);)*) => {$(
        #[program]
        pub fn $name$(<$generic: foehn::Real>)?(a: &$array, out: &mut $array) {
            let (ny, nx) = a.dim();
            let mut across = Array2::from_elem((ny, nx), $zero);
            for j in 0..ny {
                for i in 1..nx - 1 {
                    across[[j, i]] = a[[j, i - 1]] + a[[j, i]] + a[[j, i + 1]];
                }
            }
            for j in 1..ny - 1 {
                for i in 1..nx - 1 {
                    out[[j, i]] = across[[j - 1, i]] + across[[j, i]] + across[[j + 1, i]];
                }
            }
        }
    )*};
}

macro_rules! reducing {
    ($($name:ident: $first:expr, |$total:ident, $jump:ident| $add:expr, $result:expr;)*) => {$(
        #[program]
        pub fn $name(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
            let (ny, nx) = a.dim();
            let mut $total = $first;
            for j in 1..ny {
                for i in 1..nx {
                    let $jump = (a[[j, i]] - a[[j - 1, i - 1]]).abs();
                    $add;
                }
            }
            out[[0, 0]] = $result;
        }
    )*};
}

macro_rules! versions {
    ($($module:ident: $attribute:path;)*) => {$(
        #[allow(deprecated, reason = "the sum in order is serial")]
        mod $module {
            use ndarray::prelude::*;
            use $attribute;

            smoothing! {
                doubles(ArrayRef2<f64>, 0.0);
                singles(ArrayRef2<f32>, 0.0);
                integers(ArrayRef2<i32>, 0);
                bytes(ArrayRef2<u8>, 0);
                fields(foehn::Field2<f64>, 0.0);
                generic<T>(ArrayRef2<T>, T::zero());
            }
            reducing! {
                peak: 0.0_f64, |total, jump| total = total.max(jump), total;
                exact: foehn::Sum::new(), |total, jump| total += jump, total.value();
                ordered: 0.0, |total, jump| total += jump, total;
            }
        }
    )*};
}

versions! {
    plain: no_program::program;
    compiled: foehn::program;
}

type Program<A> = fn(&A, &mut A);

fn grid<T: From<u8>>(shape: impl ShapeBuilder<Dim = Ix2>) -> Array2<T> {
    Array2::from_shape_fn(shape, |(j, i)| T::from(((i * 7 + j * j) % 23) as u8))
}

/// The median seconds of a call for each version. They take turns, so that a drift of the machine reaches both.
fn medians<A: ?Sized>(versions: [Program<A>; 2], mut call: impl FnMut(Program<A>)) -> [f64; 2] {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        for (&version, samples) in versions.iter().zip(&mut samples) {
            let turn = Instant::now();
            while turn.elapsed() < PATIENCE {
                let start = Instant::now();
                call(black_box(version));
                samples.push(start.elapsed());
            }
        }
    }
    samples.map(|mut samples| {
        samples.sort();
        samples[samples.len() / 2].as_secs_f64()
    })
}

fn repeated<T: From<u8> + Clone>(versions: [Program<ArrayRef2<T>>; 2], a: Array2<T>) -> [f64; 2] {
    let mut out = a.clone();
    medians(versions, |program| program(&a, &mut out))
}

fn row(name: &str, times: impl Fn(usize) -> [f64; 2]) {
    let cells = SIDES.map(times).map(|[plain, compiled]| format!("{:.1} | {:.1}", compiled * 1e6, plain / compiled));
    println!("| {name} | {} |", cells.join(" | "));
}

macro_rules! both {
    ($name:ident) => {
        [plain::$name, compiled::$name]
    };
}

fn main() {
    let (a, mut out, start) = (grid((200, 200)), grid((200, 200)), Instant::now());
    compiled::doubles(&a, &mut out);
    println!("The first call of the process, on a side of 200, takes {:.0?}.\n", start.elapsed());

    println!("| Interface | {} |", SIDES.map(|side| format!("µs, {side}² | Gain")).join(" | "));
    println!("|---|{}", "--:|--:|".repeat(SIDES.len()));
    row("`f64`", |n| repeated(both!(doubles), grid((n, n))));
    row("`f32`", |n| repeated(both!(singles), grid((n, n))));
    row("`i32`", |n| repeated(both!(integers), grid((n, n))));
    row("`u8`", |n| repeated(both!(bytes), grid((n, n))));
    row("`T: Real`", |n| repeated::<f64>(both!(generic), grid((n, n))));
    row("`Field`", |n| {
        let [a, mut out] = [(); 2].map(|()| Field2::from(grid((n, n))));
        medians(both!(fields), |program| program(&a, &mut out))
    });
    row("Column-major", |n| repeated(both!(doubles), grid((n, n).f())));
    row("One of each order", |n| {
        let (a, mut out) = (grid((n, n).f()), grid((n, n)));
        medians(both!(doubles), |program| program(&a, &mut out))
    });
    row("Every other column", |n| repeated(both!(doubles), grid((n, 2 * n)).slice_move(s![.., ..;2])));
    row("Columns reversed", |n| repeated(both!(doubles), grid((n, n)).slice_move(s![.., ..;-1])));
    row("Maximum", |n| repeated(both!(peak), grid((n, n))));
    row("`Sum`", |n| repeated(both!(exact), grid((n, n))));
    row("Sum in order", |n| repeated(both!(ordered), grid((n, n))));
    row("A new shape each time", |n| {
        // There are more of these strides than a thread keeps plans.
        let (mut extra, a, mut out) = ((0..2000).cycle(), grid((n, n)), vec![0.0; n * (n + 2000)]);
        medians(both!(doubles), |program| {
            let shape = (n, n).strides((n + extra.next().expect("it cycles"), 1));
            program(&a, &mut ArrayViewMut2::from_shape(shape, &mut out).expect("the rows fit"))
        })
    });
    row("Eight calls within rayon", |n| {
        let (a, mut outs) = (grid((n, n)), vec![grid((n, n)); CALLERS]);
        medians(both!(doubles), |program| outs.par_iter_mut().for_each(|out| program(&a, out)))
    });
    row("Eight threads at once", |n| {
        let (a, calls) = (grid((n, n)), 2 + 4_000_000 / (n * n));
        let mut outs = vec![a.clone(); CALLERS];
        let times = medians(both!(doubles), |program| {
            std::thread::scope(|scope| {
                for out in &mut outs {
                    scope.spawn(|| (0..calls).for_each(|_| program(&a, out)));
                }
            })
        });
        times.map(|time| time / calls as f64)
    });
}
