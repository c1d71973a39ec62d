//! Integer arithmetic panics or wraps exactly where plain Rust does, in the profile that this is built with.

use foehn::program;
use foehn::testing::{Tuning, tuned};
use foehn_tests::{Twin, catch, twin};

type Program = fn(&mut [i32], i32);

/// Tries extreme arguments, and extreme elements in each thread's part of the array.
#[track_caller]
fn assert_same_outcomes(twin: Twin<Program>) {
    const EXTREMES: [i32; 7] = [i32::MIN, -1, 0, 1, 2, 50_000, i32::MAX];
    for (position, threads) in [(0, 1), (99, 1), (0, 3), (50, 3), (99, 3)] {
        for (element, argument) in EXTREMES.into_iter().flat_map(|a| EXTREMES.map(|b| (a, b))) {
            let outcome = |program: Program| {
                let mut a = vec![1; 100];
                a[position] = element;
                let tuning = Tuning { threads: Some(threads), ..Tuning::default() };
                tuned(tuning, || catch(|| program(&mut a, argument))).map(|()| a)
            };
            assert_eq!(outcome(twin.compiled), outcome(twin.plain), "a[{position}] = {element}, x = {argument}");
        }
    }
}

/// Each line is a test of a loop with this body.
macro_rules! loop_bodies {
    (|$a:ident, $i:ident, $x:ident| $($name:ident: $body:expr;)*) => {$(
        #[test]
        fn $name() {
            assert_same_outcomes(twin!(
                #[program(strict)]
                fn run($a: &mut [i32], $x: i32) {
                    for $i in 0..$a.len() {
                        $body;
                    }
                }
            ));
        }
    )*};
}

loop_bodies! { |a, i, x|
    a_sum_of_data: a[i] += x;
    a_product_of_data: a[i] *= x;
    a_division_by_data: a[i] = x / a[i];
    a_division_by_an_argument: a[i] %= x;
    a_guarded_division: a[i] = if a[i] > 0 && x / a[i] > 2 { 7 } else { 8 };
    an_invariant_under_a_condition_from_data: if a[i] == 2 { a[i] = 10 / x + x * x };
    a_result_that_is_never_used: { let _unused = x / a[i]; a[i] = 3 };
    a_result_that_is_overwritten: { a[i] += x; a[i] = 3 };
    terms_that_cancel: a[i] = (i as i32 + x) - x;
    a_multiple_of_the_index: a[i] = (i as i32 * 30_000_000) / 7 + (x & 1);
    an_index_that_dips_below_zero: a[i - 1 + 1] = x;
    a_narrowed_index: a[i] = ((i as i8 + x as i8) / 2) as i32;
    a_comparison_of_wrapped_values: a[i] = if i as i32 + x > 50 { 4 } else { 5 };
    an_unsigned_difference: a[i] = (i - x as usize).min(9) as i32;
}

#[test]
fn a_part_of_a_temporary_that_nobody_reads() {
    assert_same_outcomes(twin!(
        #[program(strict)]
        fn run(a: &mut [i32], x: i32) {
            let mut quotients = vec![0; a.len()];
            for i in 0..a.len() {
                quotients[i] = x / a[i];
            }
            for i in 1..a.len() - 1 {
                a[i] = quotients[i];
            }
        }
    ));
}

#[test]
fn a_range_that_ends_at_the_largest_integer() {
    assert_same_outcomes(twin!(
        #[program(strict)]
        fn run(a: &mut [i32], x: i32) {
            for n in x - 40..=x {
                a[(x - n) as usize] = n;
            }
        }
    ));
}
