//! Each name means what rustc says that it means.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use foehn::program;
use ndarray::prelude::*;

crate::cases!(
    #[program(strict)]
    fn shadowing_within_and_between_nests(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let x = 2.0;
        for i in 0..a.len() {
            let x = x * a[i];
            let i = a.len() - 1 - i;
            let a = x + 1.0;
            out[i] = a;
        }
        let x = x + 1.0;
        for x in 0..a.len() {
            out[x] += x as f64;
        }
        x
    }

    #[program]
    fn a_closure_keeps_the_bindings_of_its_definition(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let scale = 2.0;
        let scaled = |i: usize| scale * a[i];
        let scale = 3.0;
        std::hint::black_box(());
        for i in 0..out.len() {
            out[i] = scaled(i) + scale;
        }
    }

    #[program]
    fn a_move_closure_keeps_the_values_of_its_moment(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut scale = 2.0;
        let scaled = move |x: f64| scale * x;
        scale += 1.0;
        for i in 0..out.len() {
            out[i] = scaled(a[i]) + scale;
        }
    }

    #[program]
    fn a_move_closure_whose_variable_changes_through_a_reference(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut scale = 2.0;
        let scaled = move |x: f64| scale * x;
        let _ = std::mem::replace(&mut scale, 5.0);
        for i in 0..out.len() {
            out[i] = scaled(a[i]) + scale;
        }
    }

    #[program]
    fn a_closure_variable_that_is_reassigned(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut shape: fn(f64) -> f64 = |x| x + 1.0;
        out[0] = shape(1.0);
        shape = |x| x * 3.0;
        for i in 1..out.len() {
            out[i] = shape(a[i]);
        }
    }

    #[program]
    fn a_closure_that_a_pattern_shadows(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let shape = |x: f64| x + 1.0;
        out[0] = shape(1.0);
        if let Some(shape) = Some(f64::sqrt) {
            for i in 1..out.len() {
                out[i] = shape(a[i]);
            }
        }
    }

    #[program]
    fn a_binding_that_a_macro_makes(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        macro_rules! bind {
            ($name:ident) => {
                let $name = |x: f64| -x;
            };
        }
        let shape = |x: f64| x + 1.0;
        out[0] = shape(1.0);
        bind!(shape);
        for i in 1..out.len() {
            out[i] = shape(a[i]);
        }
    }

    #[program]
    fn a_local_macro_that_uses_a_variable_from_before_a_nest(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let scale = a[0] + 2.0;
        for i in 0..a.len() {
            out[i] = scale * a[i];
        }
        macro_rules! scale {
            () => {
                scale
            };
        }
        scale!()
    }

    #[program]
    fn a_variable_that_only_a_format_string_names(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let scale = a[0] + 2.0;
        for i in 0..a.len() {
            out[i] = scale * a[i];
        }
        format!("{scale:.3}").len()
    }

    #[program]
    fn a_width_that_only_a_format_string_names(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let width = a.len();
        for i in 0..width {
            out[i] = a[i];
        }
        format!("{:width$}", 1).len()
    }

    #[program]
    fn a_raw_identifier_that_shadows_its_plain_spelling(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let gain = 2.0;
        for i in 0..a.len() {
            out[i] = gain;
            let r#gain = a[i];
            out[i] += gain;
        }
    }

    #[program]
    #[allow(non_upper_case_globals, non_camel_case_types, dead_code)]
    fn names_that_generated_code_uses(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        struct Option;
        struct Some;
        struct None;
        struct Scalars;
        struct T0;
        const v0: f64 = 1.0;
        const a0: f64 = 2.0;
        const run: f64 = 3.0;
        const launcher: f64 = 4.0;
        mod foehn {}
        mod core {}
        let (declined, attempt, value0) = (0.5, 0.25, 0.125);
        for i in 0..a.len() {
            out[i] = a[i] * v0 + a0 * run + launcher * declined + attempt * value0;
        }
    }

    #[program(strict)]
    fn constants_and_statics(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        const WEIGHTS: [f64; 3] = [0.25, 0.5, 0.25];
        static OFFSET: f64 = 1.5;
        for i in 0..a.len() - 2 {
            out[i] = OFFSET * std::f64::consts::PI + f64::EPSILON;
            for n in 0..3 {
                out[i] += WEIGHTS[n] * a[i + n];
            }
        }
    }

    #[program]
    fn a_closure_whose_function_an_item_hides(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        fn shape(x: f64) -> f64 {
            x + 1.0
        }
        const GAIN: f64 = 2.0;
        let apply = |x: f64| GAIN * x;
        {
            const GAIN: f64 = 5.0;
            for i in 0..a.len() {
                out[i] = apply(a[i]) + GAIN;
            }
        }
        out[0] = shape(out[0]);
    }

    #[program]
    #[allow(non_snake_case)]
    fn an_array_named_in_capitals(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<f64> {
        let mut T = std::hint::black_box(a.to_vec());
        for i in 0..out.len() {
            T[i] += 1.0;
        }
        for i in 0..out.len() {
            out[i] = T[0] * T[i];
        }
        T
    }

    #[program]
    #[allow(non_snake_case)]
    fn an_edge_of_an_array_named_in_capitals(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<f64> {
        let mut T = std::hint::black_box(a.to_vec());
        for _ in 0..3 {
            for i in 1..out.len() {
                T[i] += out[i];
            }
            T[0] = T[1];
        }
        T
    }

    #[program]
    fn an_entry_of_a_constant_that_an_empty_loop_never_reads(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        static NONE: &[f64] = &[];
        for i in a.len()..out.len() {
            out[i] = NONE[0];
        }
    }

    #[program]
    fn a_lazy_static_that_no_branch_forces(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        static UNSET: std::sync::LazyLock<f64> = std::sync::LazyLock::new(|| panic!("forced"));
        for i in 0..out.len() {
            out[i] = if a[i] > 2.0 { *UNSET } else { 1.0 };
        }
    }

    #[program(strict)]
    fn raw_and_foreign_identifiers(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let (r#type, r#gain, höhe) = (2.0, 3.0, 0.5);
        for r#in in 0..a.len() {
            out[r#in] = r#type * a[r#in] + gain * höhe;
        }
        r#gain
    }

    #[program(strict)]
    fn a_raw_identifier_that_a_loop_declares_and_assigns(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let mut r#in = 0.5;
            r#in += a[i];
            out[i] = r#in;
        }
    }

    #[program]
    #[allow(deprecated)]
    fn a_raw_closure_that_is_bound_again(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let r#fn = |x: f64| x + 1.0;
        std::hint::black_box(r#fn(0.0));
        let r#fn = std::hint::black_box(f64::abs);
        for i in 0..a.len() {
            out[i] = r#fn(a[i]);
        }
    }

    #[program(strict)]
    fn a_field_in_both_spellings(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        struct State {
            gain: f64,
        }
        let mut state = std::hint::black_box(State { gain: 1.0 });
        state.r#gain = 2.0;
        for i in 0..a.len() {
            out[i] = state.gain * a[i];
        }
    }
);

/// The macro's own `i` and `scale` are not the caller's.
#[test]
fn hygiene_keeps_equal_names_apart() {
    macro_rules! with_names {
        ($i:ident, $scale:ident) => {
            foehn_tests::twin!(
                #[program]
                fn run(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
                    let scale = 2.0;
                    let $scale = 3.0;
                    for i in 0..a.len() - 2 {
                        for $i in 0..3 {
                            out[i] += scale * a[i + $i] - $scale;
                        }
                    }
                    scale - $scale
                }
            )
        };
    }
    crate::check(with_names!(i, scale));
}

#[test]
fn a_macros_expression_keeps_its_precedence() {
    macro_rules! with_parts {
        ($sum:expr, $end:expr, $type:ty) => {
            foehn_tests::twin!(
                #[program(strict)]
                fn run(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
                    for i in 0..$end * 2 {
                        out[i] = $sum * a[i] - $sum.abs() + (a[$end - 1] as $type) as f64;
                    }
                }
            )
        };
    }
    crate::check(with_parts!(1.0_f64 - 3.0_f64, 10 + 8, f32));
}
