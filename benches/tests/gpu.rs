//! Each workload on the GPU, against the CPU. These need one, or else `tests/shim/run`.

use foehn::Target;
use foehn::testing::{Counts, Tuning, counted, tuned};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};
use nonhydro::{Mesh, Model};

#[test]
fn every_workload_has_the_bits_of_the_cpu() {
    let as_if_large = Tuning { planes: Some(4), block: Some(8), ..Tuning::default() };
    for workload in WORKLOADS {
        for (sizes, count, layout, tuning) in
            [([13, 19, 11], 4, Layout::Fortran, Tuning::default()), ([37, 41, 29], 3, Layout::Tuned, as_if_large)]
        {
            let case = Case::seeded(workload, sizes, count, layout);
            let expected = foehn::on(Target::Cpu, || case.clone().into_bits());
            let compare = || assert!(case.into_bits() == expected, "{} differs at {sizes:?}", workload.name);
            let counts = foehn::on(Target::Cuda, || tuned(tuning, || counted(compare)));
            assert!(counts.launches > 0 && counts.declined == 0, "{}: {counts:?}", workload.name);
        }
    }
}

#[test]
fn later_calls_move_nothing_and_take_few_launches() {
    let most = [
        ("hdiff", 1),
        ("vadv", 1),
        ("jacobi_2d", 8),
        ("heat_3d", 8),
        ("cavity_flow", 56),
        ("fvtp2d", 10),
        ("tra_adv", 21),
        ("graupel", 2),
        ("icon_diffusion", 6),
    ];
    for (workload, (name, most)) in
        WORKLOADS.iter().map(|own| (own, most.iter().find(|most| most.0 == own.name).unwrap()))
    {
        let mut case = Case::seeded(workload, [13, 19, 11], 4, Layout::Fortran);
        let mut call = || foehn::try_on(Target::Cuda, || counted(|| case.call())).unwrap();
        call();
        let Counts { transfers, launches, plans, .. } = call();
        assert!(
            transfers == 0 && plans == 0 && launches <= *most,
            "{name}: {transfers} transfers, {launches} launches"
        );
    }
}

#[test]
fn the_model_with_many_programs_has_the_bits_of_the_cpu() {
    let state = |target| {
        let mut model = Model::new(Mesh::patch(3, 4), 9, 1.0, false);
        let courant = foehn::on(target, || model.advance(3));
        let (now, moved) = (&model.now, &model.diagnostic.mass_moved);
        (courant, [&now.vn, &now.w, &now.rho, &now.theta, &now.exner, moved].map(|field| field.mapv(f64::to_bits)))
    };
    let expected = state(Target::Cpu);
    let counts = counted(|| assert!(state(Target::Cuda) == expected));
    assert!(counts.launches > 0 && counts.declined == 0, "{counts:?}");
}

mod shim {
    use std::process::Command;

    #[test]
    fn the_runner_says_what_is_missing_and_does_not_panic() {
        let folder = tempfile::tempdir().unwrap();
        let run = |name: &str, value: &str| {
            let case = concat!(env!("CARGO_MANIFEST_DIR"), "/workloads/tra_adv/case.npz");
            let mut command = Command::new(env!("CARGO_BIN_EXE_workload"));
            command.current_dir(&folder).args(["tra_adv", case, "out.npz", "--target", "cuda", "--seconds", "0"]);
            let output = command.env(name, value).output().unwrap();
            (output.status.code(), String::from_utf8(output.stderr).unwrap(), folder.path().join("out.npz").exists())
        };
        for (name, value, cause) in [
            ("LD_LIBRARY_PATH", "none", "no CUDA driver"),
            ("SHIM_DEVICES", "0", "no CUDA device"),
            ("SHIM_BYTES", "5000", "no device memory left"),
        ] {
            let (code, message, has_written) = run(name, value);
            assert!(message.starts_with(&format!("error: {cause}")) && message.lines().count() == 1, "{message}");
            assert_eq!((code, has_written), (Some(1), false));
        }
        assert_eq!(run("SHIM_DEVICES", "1"), (Some(0), String::new(), true));
    }
}
