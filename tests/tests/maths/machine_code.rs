//! The kernels of the functions are vector code. LLVM can stop vectorising without a word, so this reads them.

use std::process::Command;

use crate::functions::all;

const ARITHMETIC: [&str; 8] = ["vadd", "vsub", "vmul", "vdiv", "vsqrt", "vfm", "vfnm", "vround"];

#[test]
#[ignore = "needs objdump and --release"]
fn kernels_are_nothing_but_vector_code() {
    let arguments = ["--disassemble", "--demangle", "--no-show-raw-insn"];
    let output = Command::new("objdump").args(arguments).arg(std::env::current_exe().unwrap()).output();
    let listing = String::from_utf8(output.expect("objdump is installed").stdout).unwrap();

    for (entry, register) in [("Entries::avx512", "%zmm"), ("Entries::avx2", "%ymm")] {
        let functions = listing.split("\n\n").filter_map(|function| function.split_once('\n'));
        let mut wide = 0;
        for (label, code) in functions.filter(|(label, _)| label.contains(entry)) {
            let code = Vec::from_iter(code.lines().filter_map(|line| line.split_once('\t')?.1.split_once(' ')));
            let arithmetic = || code.iter().filter(|(name, _)| ARITHMETIC.iter().any(|own| name.starts_with(own)));
            // Only a function has fused operations. Other kernels in this binary may be as they like.
            if !arithmetic().any(|(name, _)| name.starts_with("vf")) {
                continue;
            }
            let scalar = arithmetic().find(|(name, _)| name.ends_with("sd") || name.ends_with("ss"));
            let other = code.iter().find(|(name, _)| name.contains("call") || name.contains("gather"));
            assert_eq!(scalar.or(other), None, "in {label}");
            wide += usize::from(arithmetic().any(|(_, operands)| operands.contains(register)));
        }
        let least = all::<f32>().len() + all::<f64>().len();
        assert!(wide >= least, "only {wide} kernels named {entry} use {register}");
    }
}
