//! The ways to say a thing, each under `strict`: the same bits as plain Rust, from kernels alone.

// Slices with negative bounds look like empty ranges.
#![allow(clippy::reversed_empty_ranges)]

/// A test for each body, which reads two arrays and writes a third of the same shape. It must be one region, and keep
/// no temporary whole.
macro_rules! fused {
    (|$a:ident, $b:ident, $out:ident| $($name:ident $body:block)*) => {$(
        #[test]
        fn $name() {
            let twin = foehn_tests::twin!(
                #[foehn::program(strict)]
                #[allow(unused_variables, clippy::needless_range_loop)]
                fn run($a: &ArrayRef2<f64>, $b: &ArrayRef2<f64>, $out: &mut ArrayRef2<f64>) $body
            );
            for shape in [(21, 37), (6, 5)] {
                let counts = twin.check(|run, data| {
                    let (a, b, mut out) = (data.field(shape), data.field(shape), data.field(shape));
                    run(&a, &b, &mut out);
                    out
                });
                assert_eq!((counts.compiled, counts.declined, counts.whole_temporaries), (1, 0, 0), "{counts:?}");
            }
        }
    )*};
}

mod arrays;
mod indices;
mod iterators;
mod values;
