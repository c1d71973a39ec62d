//! The vector kernels are vector code. LLVM can stop vectorising without a word, so this reads the disassembly.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::process::Command;

use foehn_benches::WORKLOADS;

const ARITHMETIC: [&str; 7] = ["vadd", "vsub", "vmul", "vdiv", "vsqrt", "vmin", "vmax"];

#[test]
#[ignore = "needs objdump and --release"]
fn every_vector_entry_is_packed_arithmetic() {
    let arguments = ["--disassemble", "--demangle", "--no-show-raw-insn", env!("CARGO_BIN_EXE_workload")];
    let output = Command::new("objdump").args(arguments).output().expect("objdump is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();

    for (entry, register) in [("Entries::avx512", "%zmm"), ("Entries::avx2", "%ymm")] {
        let functions = listing.split("\n\n").filter_map(|function| function.split_once('\n'));
        let mut computing = 0;
        for (label, code) in functions.filter(|(label, _)| label.contains(entry)) {
            let instructions = || code.lines().filter_map(|line| Some(line.split_once('\t')?.1));
            let unwanted = instructions().find(|instruction| is_unwanted(instruction));
            assert_eq!(unwanted, None, "in {label}");

            // A kernel that only fills or copies has no arithmetic.
            let packed = Vec::from_iter(instructions().filter(|instruction| is_arithmetic(instruction, "pd")));
            assert!(packed.is_empty() || packed.iter().any(|own| own.contains(register)), "{label} is narrow");
            computing += usize::from(!packed.is_empty());
        }
        assert!(computing >= WORKLOADS.len(), "found only {computing} kernels named {entry}");
    }
}

/// A call would mean that the body was not inlined, and so runs point by point.
fn is_unwanted(instruction: &str) -> bool {
    is_arithmetic(instruction, "sd")
        || is_arithmetic(instruction, "ss")
        || ["gather", "scatter", "call"].iter().any(|name| instruction.contains(name))
}

fn is_arithmetic(instruction: &str, suffix: &str) -> bool {
    ARITHMETIC.iter().any(|name| instruction.strip_prefix(name).is_some_and(|rest| rest.starts_with(suffix)))
}
