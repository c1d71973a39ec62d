//! The vector kernels are vector code. LLVM can stop vectorising without a word, so this reads the disassembly.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::hint::black_box;
use std::path::Path;
use std::process::Command;

use cavity_flow::cavity_flow;
use graupel::graupel;
use hdiff::hdiff;
use heat_3d::heat_3d;
use jacobi_2d::jacobi_2d;
use vadv::vadv;

const ARITHMETIC: [&str; 7] = ["vadd", "vsub", "vmul", "vdiv", "vsqrt", "vmin", "vmax"];

#[test]
#[ignore = "needs objdump and --release"]
fn stencils_and_scans_are_nothing_but_vector_code() {
    // The linker keeps only the kernels of these.
    let programs = [hdiff as *const (), vadv as _, jacobi_2d as _, heat_3d as _, cavity_flow as _, graupel as _];
    for_each_kernel(&std::env::current_exe().unwrap(), black_box(programs).len(), |label, code| {
        // A call would mean that the body was not inlined, and so runs point by point. A shift of a mask would
        // mean that it is put together lane by lane.
        let is_unwanted =
            |own: &&&str| is_scalar(own) || is_indirect(own) || own.contains("call") || own.contains("kshift");
        assert_eq!(code.iter().find(is_unwanted), None, "in {label}");
    });
}

/// The transport codes also copy corners across axes, and work out coefficients once for each level.
#[test]
#[ignore = "needs objdump and --release"]
fn all_workloads_compute_with_vectors() {
    for_each_kernel(Path::new(env!("CARGO_BIN_EXE_workload")), 7, |label, code| {
        let packed = code.iter().filter(|own| is_arithmetic(own, "pd")).count();
        let scalar = code.iter().filter(|own| is_scalar(own)).count();
        // A kernel on a mesh may call the panic for a bad table entry.
        let is_call = |own: &str| own.contains("call") && !own.contains("link::named::");
        let is_vector = 4 * scalar <= packed && !code.iter().any(|own| is_indirect(own) || is_call(own));
        assert!(packed == 0 || is_vector, "{label} has {scalar} scalar and {packed} packed instructions");
    });
}

/// Checks the instructions of each vector entry, of which at least `least` for each instruction set must compute.
fn for_each_kernel(binary: &Path, least: usize, check: impl Fn(&str, &[&str])) {
    let output =
        Command::new("objdump").args(["--disassemble", "--demangle", "--no-show-raw-insn"]).arg(binary).output();
    let output = output.expect("objdump is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let listing = String::from_utf8(output.stdout).unwrap();

    for (entry, register) in [("Entries::avx512", "%zmm"), ("Entries::avx2", "%ymm")] {
        let functions = listing.split("\n\n").filter_map(|function| function.split_once('\n'));
        let mut computing = 0;
        for (label, code) in functions.filter(|(label, _)| label.contains(entry)) {
            let code = Vec::from_iter(code.lines().filter_map(|line| Some(line.split_once('\t')?.1)));
            check(label, &code);

            // A kernel that only fills or copies has no arithmetic.
            let packed = Vec::from_iter(code.iter().filter(|instruction| is_arithmetic(instruction, "pd")));
            assert!(packed.is_empty() || packed.iter().any(|own| own.contains(register)), "{label} is narrow");
            computing += usize::from(!packed.is_empty());
        }
        assert!(computing >= least, "found only {computing} kernels named {entry}");
    }
}

fn is_scalar(instruction: &str) -> bool {
    is_arithmetic(instruction, "sd") || is_arithmetic(instruction, "ss")
}

fn is_indirect(instruction: &str) -> bool {
    instruction.contains("gather") || instruction.contains("scatter")
}

fn is_arithmetic(instruction: &str, suffix: &str) -> bool {
    ARITHMETIC.iter().any(|name| instruction.strip_prefix(name).is_some_and(|rest| rest.starts_with(suffix)))
}
