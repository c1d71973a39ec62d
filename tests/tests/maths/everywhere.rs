//! Every spelling in a program means foehn's function, whether it is compiled or runs as written.

#![allow(deprecated, clippy::all)]

use foehn::testing::counted;
use foehn::{Real, Target, maths, program};
use foehn_tests::assert_same_bits;
use ndarray::prelude::*;
use num_traits::Float;

/// Arguments at which the C library differs, so that a call of it cannot pass for foehn's.
fn telling(own: fn(f64) -> f64, of_std: fn(f64) -> f64) -> Array1<f64> {
    let found = (1..1_000_000).map(|n| f64::from(n) * 1e-5).filter(|&x| own(x) != of_std(x));
    let found = Array1::from_iter(found.take(19));
    assert_eq!(found.len(), 19);
    found
}

/// Says how many regions were compiled.
#[track_caller]
fn check(program: fn(&Array1<f64>, &mut Array1<f64>), own: fn(f64) -> f64, of_std: fn(f64) -> f64) -> usize {
    let a = telling(own, of_std);
    let compare = || {
        let mut out = Array1::zeros(a.len());
        program(&a, &mut out);
        assert_same_bits(a.mapv(own), out, "against foehn::maths");
    };
    foehn::on(Target::Plain, compare);
    counted(compare).compiled
}

/// Each body computes `out` from `a`, as the function before it does.
macro_rules! spellings {
    (|$a:ident, $out:ident| $($name:ident: $function:ident($($second:literal)?), $compiled:literal { $($body:tt)* })*) => {$(
        #[test]
        fn $name() {
            #[program]
            fn run($a: &Array1<f64>, $out: &mut Array1<f64>) { $($body)* }
            let compiled = check(run, |x| maths::$function(x, $($second)?), |x| x.$function($($second)?));
            assert!(compiled > 0 || !$compiled);
        }
    )*};
}

type Wp = f64;

#[repr(C, packed)]
struct Packed(u8, f64);

struct State {
    fields: Vec<Array1<f64>>,
}

spellings! { |a, out|
    method: exp(), true { for i in 0..a.len() { out[i] = a[i].exp(); } }
    two_operands: powf(0.3), true { for i in 0..a.len() { out[i] = a[i].powf(0.3); } }
    path: exp(), true { for i in 0..a.len() { out[i] = f64::exp(a[i]); } }
    path_with_two_operands: powf(0.3), true { for i in 0..a.len() { out[i] = f64::powf(a[i], 0.3); } }
    path_as_a_value: sin(), true { out.assign(&a.mapv(f64::sin)); }
    alias: exp(), false { for i in 0..a.len() { out[i] = Wp::exp(a[i]); } }
    qualified: exp(), false { for i in 0..a.len() { out[i] = <f64>::exp(a[i]).max(<f64 as Float>::exp(a[i])); } }
    path_of_a_trait: exp(), false { for i in 0..a.len() { out[i] = Float::exp(a[i]); } }
    table_of_paths: exp(), false { out.assign(&a.mapv([f64::sin, f64::exp, f64::sqrt][1])); }
    whole_array: exp(), true { out.assign(&a.exp()); }
    whole_view: powf(0.3), true { out.assign(&a.slice(s![..]).powf(0.3)); }
    reference: exp(), true { out.assign(&a.map(|x| x.exp())); }
    mutable_reference: exp(), true { out.assign(a); out.map_inplace(|x| *x = x.exp()); }
    closure: exp(), true { let f = |x: f64| x.exp(); for i in 0..a.len() { out[i] = f(a[i]); } }
    in_azip: exp(), true { azip!((o in &mut *out, &x in a) *o = x.exp()); }
    in_producers_of_azip: exp(), false { azip!((o in &mut *out, &x in &a.exp()) *o = x); }
    in_matches: exp(), false {
        'serial: for i in 0..a.len() {
            let want = maths::exp(a[i]);
            out[i] = if matches!(a[i].exp(), x if x == want && x == a[i].exp()) { want } else { 0.0 };
        }
    }
    in_other_macros: exp(), false {
        'serial: for i in 0..a.len() {
            assert!(a[i].exp() == array![a[i].exp()][0] && std::vec![a[i].exp(); 2][1] == maths::exp(a[i]));
            out[i] = format!("{x}", x = a[i].exp()).parse().unwrap();
        }
    }
    in_a_repeated_array: exp(), false { 'serial: for i in 0..a.len() { out[i] = [a[i].exp(); 2][1]; } }
    index_with_effects: exp(), false {
        let mut next = 0..;
        'serial: for i in 0..a.len() { out[i] = a[next.next().unwrap()].exp(); }
    }
    argument_with_effects: powf(0.3), false {
        'serial: for i in 0..a.len() { let mut x = a[i]; out[i] = x.powf({ x = 0.3; x }); }
    }
    argument_with_a_closure: powf(0.3), false {
        'serial: for i in 0..a.len() { out[i] = a[i].powf([0.3].iter().map(|x| *x).sum()); }
    }
    deeply_nested: hypot(0.3), false {
        let zero = 0f64;
        'serial: for i in 0..a.len() {
            out[i] = zero.hypot(zero.hypot(zero.hypot(zero.hypot(zero.hypot(zero.hypot(a[i].hypot(0.3)))))));
        }
    }
    packed_field: exp(), false { 'serial: for i in 0..a.len() { let p = Packed(0, a[i]); out[i] = p.1.exp() + f64::from(p.0); } }
    boxed: exp(), false { 'serial: for i in 0..a.len() { out[i] = Box::new(&a[i]).exp(); } }
    array_in_a_struct: exp(), false {
        let state = State { fields: vec![a.clone()] };
        *out = state.fields[state.fields.len() - 1].exp();
    }
    base_of_a_call: log(3.0), false { 'serial: for i in 0..a.len() { out[i] = a[i].abs().log(3.0); } }
    base_of_a_view: log(3.0), false { *out = a.view().log(3.0); }
    sine_of_a_pair: sin(), false { 'serial: for i in 0..a.len() { out[i] = a[i].sin_cos().0; } }
    cosine_of_a_pair: cos(), false { 'serial: for i in 0..a.len() { out[i] = f64::sin_cos(a[i]).1; } }
}

#[test]
fn generic_programs() {
    #[program(strict)]
    fn real<T: Real>(a: &Array1<T>, out: &mut Array1<T>) {
        for i in 0..a.len() {
            out[i] = if i % 2 == 0 { a[i].exp() } else { T::exp(a[i]) };
        }
    }
    #[program]
    fn any_float<T: Float>(a: &Array1<T>, out: &mut Array1<T>) {
        *out = a.iter().map(|x| x.exp()).collect();
    }
    assert_eq!(check(real, maths::exp, f64::exp), 1);
    check(any_float, maths::exp, f64::exp);

    let single = Array1::linspace(0f32, 9.0, 1000);
    for program in [real, any_float] {
        let mut out = single.clone();
        foehn::on(Target::Plain, || program(&single, &mut out));
        assert_same_bits(single.mapv(maths::exp), out, "f32");
    }
}

#[test]
fn invariants_and_regions_that_decline() {
    #[program(strict)]
    fn add(x: f64, a: &Array1<f64>, out: &mut Array1<f64>) {
        out.assign(&(a.exp() + x.exp()));
    }
    for x in telling(maths::exp, f64::exp) {
        // Only the code as written stretches an axis of one element.
        for (length, declined) in [(20, 0), (1, 1)] {
            let mut out = Array1::zeros(20);
            let counts = counted(|| add(x, &Array1::from_elem(length, x), &mut out));
            assert_eq!((counts.declined, out.to_vec()), (declined, vec![2.0 * maths::exp(x); 20]));
        }
    }
}
