//! Types that come from a later use, from a default, or from a generic parameter.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use foehn::program;
use foehn_tests::twin;
use ndarray::prelude::*;

crate::cases!(
    #[program(strict)]
    fn a_literal_that_a_later_use_makes_single(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f32 {
        let tenth = 0.1;
        for i in 0..a.len() {
            out[i] = a[i] + (tenth * 3.0) as f64;
        }
        tenth
    }

    #[program(strict)]
    fn a_literal_that_defaults_to_double(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let tenth = 0.1;
        for i in 0..a.len() {
            out[i] = a[i] + (tenth * 3.0) as f32 as f64;
        }
    }

    #[program(strict)]
    fn an_integer_that_a_later_use_makes_narrow(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> u8 {
        let mask = 200;
        for i in 0..a.len() {
            out[i] = a[i] + (!mask << 1) as f64;
        }
        mask
    }

    #[program(strict)]
    fn an_integer_that_defaults(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let one = 1;
        for i in 0..a.len() {
            out[i] = a[i] + (one << 31) as f64;
        }
    }

    #[program(strict)]
    fn a_cast_types_its_literal(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            out[i] =
                a[i] + (3_000_000_000 as u64 + !0 as u64 / 2) as f64 + 16_777_217.0 as f32 as f64 + (-1 as i8) as f64;
        }
    }

    #[program(strict)]
    fn an_array_that_a_later_use_makes_single(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Array1<f32> {
        let mut thirds = Array1::zeros(a.len());
        for i in 0..a.len() {
            thirds[i] = 1.0 / 3.0;
        }
        for i in 0..a.len() {
            out[i] = a[i];
        }
        thirds
    }

    #[program]
    fn an_outer_vector_whose_type_comes_later(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<f32> {
        let mut thirds = Vec::new();
        thirds.resize(a.len(), 1.0);
        for i in 0..a.len() {
            thirds[i] /= 3.0;
        }
        out[0] = 1.0;
        thirds
    }

    #[program]
    fn an_outer_literal_whose_type_comes_later(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f32 {
        let tenth = 0.1;
        std::hint::black_box(());
        for i in 0..a.len() {
            out[i] = a[i] + (tenth * 3.0) as f64;
        }
        tenth
    }

    #[program]
    fn a_closure_that_a_later_call_types(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f32 {
        let third = |x| x / 3.0;
        for i in 0..a.len() {
            out[i] = a[i] * out[i];
        }
        third(1.0_f32)
    }

    #[program(strict)]
    fn a_loop_variable_that_defaults(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            for n in -2..=2 {
                out[i] += a[i] * (n << 30) as f64;
            }
        }
    }

    #[program(strict)]
    fn extreme_literals(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            out[i] = a[i] * 1e-320
                + (0xffff_ffff_ffff_ffff_u64 >> i) as f64 * 1f64
                + (-9_223_372_036_854_775_808_i64 >> i) as f64
                + (-128i8 >> 1) as f64;
        }
    }

    #[program(strict)]
    fn a_literal_that_rounds_differently_through_a_double(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            out[i] = (a[i] as f32 * 1.000_000_059_604_644_775_390_625_1) as f64;
        }
    }

    #[program]
    fn arithmetic_on_references(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let scale = &a[0];
        std::hint::black_box(());
        for i in 0..a.len() {
            out[i] = scale * a[i] + &a[i];
        }
    }

    #[program]
    fn an_array_that_only_its_use_gives_a_rank(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Array2<f64> {
        let mut square = Array::zeros((a.len(), out.len()).f());
        for j in 0..a.len() {
            for i in 0..out.len() {
                square[(j, i)] = a[j] * out[i];
            }
        }
        assert!(!square.is_standard_layout());
        square
    }

    #[program]
    fn an_index_that_is_cast_to_whatever_fits(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let list = a.to_vec();
        for i in 0..37_u8 {
            out[i as usize] = list[i as usize] + f64::from(i);
        }
        for n in 250..=255_u8 {
            out[(n - 250) as usize] = n as _;
        }
    }

    #[program]
    fn a_result_that_an_annotation_coerces(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let list = vec![1.0; a.len()];
        let part: &[f64] = &list;
        for i in 0..a.len() {
            out[i] = part[i] + a[i];
        }
        part.len()
    }

    #[program]
    fn a_scalar_with_a_method_call_after_its_nest(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let half: f64 = 0.5;
        let mut squares = Array1::<f64>::zeros(a.len());
        for i in 0..a.len() {
            squares[i] = half * a[i] * out[i];
        }
        half.sqrt() + squares[0].abs()
    }
);

#[test]
fn a_generic_element_and_a_constant_parameter() {
    let twin = twin!(
        #[program]
        fn run<T, const N: usize>(a: &mut ArrayRef1<T>, weights: [T; N])
        where
            T: NdFloat,
        {
            for i in 0..a.len() {
                for n in 0..N {
                    a[i] = (a[i] * weights[n]).abs();
                }
            }
        }
    );
    twin.check(|run, data| {
        let mut a = data.field(37);
        run(&mut a, [0.1, -3.0]);
        a
    });
}

#[test]
fn generic_storage_and_a_function_argument() {
    let twin = twin!(
        #[program]
        fn run<S: ndarray::DataMut<Elem = f64>, const GAP: usize>(
            a: &mut ArrayBase<S, Ix1>,
            _: [(); GAP],
            shape: impl Fn(f64) -> f64,
        ) {
            for i in GAP..a.len() {
                a[i] *= GAP as f64;
            }
            for i in 0..a.len() {
                a[i] = shape(a[i]);
            }
        }
    );
    twin.check(|run, data| {
        let mut a = data.field(37);
        run(&mut a, [(); 3], f64::sqrt);
        a
    });
}
