//! The runner on real ranks.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use foehn_benches::WORKLOADS;
use foehn_tests::mpirun;
use tempfile::TempDir;

const RUNNER: &str = env!("CARGO_BIN_EXE_workload");

/// On the workload's largest case. With no ranks, it runs without MPI.
fn run(ranks: usize, workload: &str, output: &Path, options: &[&str]) -> Output {
    let files = Path::new(env!("CARGO_MANIFEST_DIR")).join("workloads").join(workload).read_dir().unwrap();
    let cases =
        files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|own| own == "npz"));
    let input = cases.max_by_key(|path| path.metadata().unwrap().len()).unwrap();
    let mut command = if ranks == 0 { Command::new(RUNNER) } else { mpirun(ranks) };
    command.args(if ranks == 0 { &[][..] } else { &[RUNNER, "--target", "mpi"] });
    command.arg(workload).arg(input).arg(output).args(options).output().unwrap()
}

#[test]
fn each_workload_writes_the_file_of_one_process() {
    let folder = TempDir::new().unwrap();
    for name in WORKLOADS.iter().map(|workload| workload.name) {
        let written = |ranks: usize, layout: &str| {
            let output = folder.path().join(format!("{name}-{ranks}-{layout}.npz"));
            let run = run(ranks, name, &output, &["--layout", layout]);
            assert!(run.status.success(), "{name} on {ranks} ranks: {}", String::from_utf8_lossy(&run.stderr));
            fs::read(output).unwrap()
        };
        let layouts: &[_] =
            if ["icon_diffusion", "graupel"].contains(&name) { &["file", "fortran"] } else { &["tuned"] };
        let alone = written(0, "file");
        for (layout, ranks) in layouts.iter().flat_map(|layout| [1, 2, 3, 4, 6].map(|ranks| (layout, ranks))) {
            assert!(written(ranks, layout) == alone, "{name} differs on {ranks} ranks in the layout {layout}");
        }
    }
}

#[test]
fn only_rank_0_prints_the_timing() {
    let folder = TempDir::new().unwrap();
    let run = run(3, "jacobi_2d", &folder.path().join("out.npz"), &["--seconds", "0"]);
    assert!(run.status.success());
    assert_eq!(String::from_utf8(run.stdout).unwrap().matches("median_ms").count(), 1);
}

#[test]
fn an_error_on_rank_0_ends_all_ranks() {
    let folder = TempDir::new().unwrap();
    let run = run(3, "hdiff", &folder.path().join("missing/out.npz"), &[]);
    assert!(!run.status.success());
    assert!(String::from_utf8(run.stderr).unwrap().contains("error on rank 0 of 3: cannot write"));
}
