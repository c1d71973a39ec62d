//! The text that the macro gives, and its messages.

use std::process::Command;

const SOURCE: &str = "impl Model {
    fn flux(&self, j: usize, i: usize) -> f64 { self.zeta[[j, i]] * GAIN + self.mu * self.alpha[[j, i]] }
    fn step(&self, out: &mut Array2<f64>) {
        for j in 0..out.nrows() { for i in 0..out.ncols() { out[[j, i]] = self.flux(j, i) * zulu + mike * able; } }
    }
}";

fn expansion() -> String {
    let site = foehn_core::Site { id: 1, seems_associated: false };
    foehn_core::expand("strict".parse().unwrap(), SOURCE.parse().unwrap(), site).to_string()
}

#[test]
#[ignore = "the next test runs it in other processes"]
fn print_expansion() {
    println!("{}", expansion());
}

#[test]
fn expansions_in_separate_processes_are_identical() {
    for _ in 0..3 {
        let mut command = Command::new(std::env::current_exe().unwrap());
        let output = command.args(["--ignored", "--nocapture", "print_expansion"]).output().unwrap();
        assert!(String::from_utf8(output.stdout).unwrap().contains(&expansion()));
    }
}

#[test]
fn leaves_follow_source_order_and_not_sorted_names() {
    let expansion = expansion().replace(' ', "");
    assert!(!expansion.contains("compile_error"));
    for names in [&["zulu", "mike", "able"][..], &["__foehn_self.zeta", "__foehn_self.alpha"]] {
        let positions = names.iter().map(|name| expansion.find(&format!("Leaf(&{name})")).unwrap());
        assert!(positions.is_sorted());
    }
}

/// `TRYBUILD=overwrite` renews the expected messages.
#[test]
fn a_call_that_keeps_a_loop_serial_says_why() {
    trybuild::TestCases::new().compile_fail("tests/calls/errors/*.rs");
}
