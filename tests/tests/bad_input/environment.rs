//! `FOEHN_TARGET` and `FOEHN_ISA`. Each test runs itself again in a process of its own, with the variable set.

use foehn::testing::{Counts, counted};
use foehn::{Target, program};
use foehn_tests::{catch, rerun};

#[program(strict)]
fn double(a: &mut [f64]) {
    for i in 0..a.len() {
        a[i] *= 2.0;
    }
}

fn call() -> Counts {
    let mut a = [1.0; 40];
    let counts = counted(|| double(&mut a));
    assert_eq!(a, [2.0; 40]);
    counts
}

#[test]
fn a_bad_target_lists_the_valid_ones() {
    rerun(&[("FOEHN_TARGET", "abacus")], || {
        assert_eq!(catch(call).unwrap_err(), "FOEHN_TARGET: unknown target `abacus`; choose one of: cpu, cuda, plain");
    });
}

#[test]
fn a_bad_instruction_set_lists_the_valid_ones() {
    rerun(&[("FOEHN_ISA", "mmx")], || {
        let message = "FOEHN_ISA: unknown instruction set `mmx`; choose one of: baseline, avx2, avx512";
        assert_eq!(catch(call).unwrap_err(), message);
    });
}

#[test]
fn the_plain_target_runs_no_kernel_unless_the_code_chooses_another() {
    rerun(&[("FOEHN_TARGET", "plain")], || {
        assert_eq!(call(), Counts::default());
        assert_eq!(foehn::on(Target::Cpu, call).compiled, 1);
    });
}

#[test]
fn an_empty_variable_is_an_unset_one() {
    rerun(&[("FOEHN_TARGET", "")], || assert_eq!(call().compiled, 1));
}

#[test]
fn a_panic_undoes_the_choice_of_a_target() {
    assert!(catch(|| foehn::on(Target::Plain, || panic!("on purpose"))).is_err());
    assert_eq!(call().compiled, 1);
}
