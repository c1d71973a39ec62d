//! The comparison must see each kind of difference, or a fuzzer that finds nothing proves nothing.

use foehn_fuzz::{Setup, Twin, Version};

fn symptom(plain: Version, compiled: Version, signed_zeros: bool) -> Option<String> {
    let setup = Setup { seed: 0, rank: 2, signed_zeros, departs: false };
    let difference = Twin { setup, plain, compiled, checks_overflow: true }.check().err()?;
    difference.lines().next().map(str::to_owned)
}

#[test]
fn a_change_of_one_bit_in_an_array_shows() {
    let nudge: Version = |data| {
        data.f32.b.view2().iter_mut().take(1).for_each(|x| *x = x.next_up());
        Vec::new()
    };
    assert_eq!(symptom(|_| Vec::new(), nudge, true).unwrap(), "gives other bits");
}

#[test]
fn the_sign_of_zero_counts_where_it_is_known_and_that_of_nan_never() {
    assert!(symptom(|_| vec![0.0], |_| vec![-0.0], true).is_some());
    assert!(symptom(|_| vec![0.0], |_| vec![-0.0], false).is_none());
    assert!(symptom(|_| vec![f64::NAN], |_| vec![-f64::NAN], true).is_none());
}

#[test]
fn both_versions_must_panic_or_neither() {
    assert_eq!(symptom(|_| panic!(), |_| Vec::new(), true).unwrap(), "panics only when plain");
    assert_eq!(symptom(|_| Vec::new(), |_| panic!(), true).unwrap(), "panics only when compiled");
    assert!(symptom(|_| panic!(), |_| panic!(), true).is_none());
}

#[test]
fn a_stencil_counts_as_optimised() {
    let twin = foehn_fuzz::twin! {
        Setup { seed: 0, rank: 1, signed_zeros: true, departs: false },
        |d| run(&mut d.f64.a.view1(), &d.f64.u.view1()),
        fn run(a: &mut ArrayRef1<f64>, u: &ArrayRef1<f64>) {
            for i in 1..a.len() {
                a[i] = u[i] - u[i - 1];
            }
        }
    };
    let coverage = twin.check().unwrap();
    assert!(coverage.optimised && coverage.vectorised);
}
