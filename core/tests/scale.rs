//! Large programs cost the compiler no more than their size.

use std::fs;
use std::path::Path;
use std::process::Command;

/// Each stencil reads the one before at three points, so that inlining them all would take `3 ^ count` reads.
fn stencils(count: usize) -> String {
    let stencil = |k: usize| {
        format!(
            "let mut t{} = vec![0.0; n];
            for i in 1..n - 1 {{ t{0}[i] = t{k}[i - 1] + 0.5 * t{k}[i] - t{k}[i + 1]; }}\n",
            k + 1
        )
    };
    let body = String::from_iter((0..count).map(stencil));
    format!(
        "pub fn stencils(t0: &[f64], out: &mut [f64]) {{
            let n = t0.len();
            {body}
            for i in 0..n {{ out[i] = t{count}[i]; }}
        }}"
    )
}

/// Functions with a loop, each of which calls the one before. `receiver` and `prefix` make methods of them.
fn chain(length: usize, receiver: &str, prefix: &str) -> impl Iterator<Item = String> {
    (0..=length).map(move |k| {
        let call = k.checked_sub(1).map(|callee| format!("{prefix}step{callee}(a);")).unwrap_or_default();
        format!(
            "pub fn step{k}({receiver} a: &mut [f64]) {{ {call} for i in 0..a.len() {{ a[i] = 0.5 * a[i] + 1.0; }} }}\n"
        )
    })
}

/// Doubling the program may little more than double its expansion.
#[track_caller]
fn assert_linear(size: usize, source: impl Fn(usize) -> String) {
    let [half, whole] = [size / 2, size].map(|size| {
        let site = foehn_core::Site { id: 1, seems_associated: false };
        let text = foehn_core::expand("strict".parse().unwrap(), source(size).parse().unwrap(), site).to_string();
        assert!(text.contains("__foehn_run") && !text.contains("compile_error"));
        text.len()
    });
    assert!(2 * whole < 5 * half, "the expansion grows from {half} to {whole} bytes");
}

#[test]
fn the_expansion_of_300_stencils_is_linear() {
    assert_linear(300, stencils);
}

#[test]
fn the_expansion_of_400_costly_branches_is_linear() {
    assert_linear(400, |count| {
        let branch = |k: usize| format!("if x > {k}.0 {{ y = (x + y).exp(); if y < x {{ x = y.ln(); }} }}");
        let body = String::from_iter((0..count).map(branch));
        format!(
            "fn f(a: &mut [f64]) {{ for i in 0..a.len() {{ let (mut x, mut y) = (a[i], 0.0); {body} a[i] = x + y; }} }}"
        )
    });
}

#[test]
fn the_expansion_of_nested_functions_is_linear() {
    for (open, close) in [("x.hypot(", ")"), ("b[", " as usize].ln()"), ("(", ").abs().log(x)")] {
        assert_linear(24, |depth| {
            let value = format!("{}x{}", open.repeat(depth), close.repeat(depth));
            format!("fn f(a: &mut [f64], b: &[f64], x: f64) {{ for i in 0..a.len() {{ a[i] += {value}; }} }}")
        });
    }
}

/// Only methods are inlined without rustc's help.
#[test]
fn the_expansion_of_a_chain_of_50_calls_is_linear() {
    assert_linear(50, |length| format!("impl Model {{ {} }}", String::from_iter(chain(length, "&self,", "self."))));
}

#[test]
#[ignore = "it builds foehn anew"]
fn both_are_checked_within_two_gigabytes() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let package = Path::new(env!("CARGO_TARGET_TMPDIR")).join("scale");
    let manifest = format!(
        "package = {{ name = 'scale', edition = '2024' }}\nlib.path = 'lib.rs'\ndependencies.foehn.path = {:?}\n[workspace]",
        root.join("runtime")
    );
    let programs = chain(50, "", "").chain([stencils(300)]).map(|source| format!("#[foehn::program(strict)] {source}"));
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::write(package.join("lib.rs"), String::from_iter(programs)).unwrap();
    fs::copy(root.join("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    let script = "ulimit -v 2097152 && exec \"$0\" check --quiet --offline --target-dir target";
    assert!(Command::new("sh").args(["-c", script, env!("CARGO")]).current_dir(package).status().unwrap().success());
}
