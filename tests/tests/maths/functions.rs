//! Each function in three forms: as a kernel, as a call from outside programs, and as std has it.

use foehn::{Real, maths, program};

pub struct Function<T> {
    pub name: &'static str,
    kernel: fn(&[T], &[T], &mut [T]),
    pub call: fn(T, T) -> T,
    pub of_std: fn(T, T) -> T,
}

impl<T: Real> Function<T> {
    /// A function of one argument ignores the second.
    pub fn apply(&self, inputs: &[(T, T)]) -> Vec<T> {
        let ((xs, ys), mut out): ((Vec<T>, Vec<T>), _) =
            (inputs.iter().copied().unzip(), vec![T::zero(); inputs.len()]);
        (self.kernel)(&xs, &ys, &mut out);
        out
    }
}

macro_rules! functions {
    (|$y:ident| $($name:ident($($second:ident)?))*) => {
        #[allow(unused_variables)]
        pub fn all<T: Real>() -> Vec<Function<T>> {
            vec![$({
                #[program(strict)]
                fn kernel<T: Real>(xs: &[T], ys: &[T], out: &mut [T]) {
                    for i in 0..out.len() {
                        let $y = ys[i];
                        out[i] = xs[i].$name($($second)?);
                    }
                }
                Function {
                    name: stringify!($name),
                    kernel,
                    call: |x, $y| maths::$name(x, $($second)?),
                    of_std: |x, $y| x.$name($($second)?),
                }
            }),*]
        }
    };
}

functions! { |y|
    exp() exp2() exp_m1() ln() ln_1p() log2() log10() log(y) powf(y) cbrt() hypot(y)
    sin() cos() tan() asin() acos() atan() atan2(y) sinh() cosh() tanh() asinh() acosh() atanh()
}
