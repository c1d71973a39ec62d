//! Machines that lack something, and the cache on disk. Each test runs itself again in processes of its own.

use std::fs;

use foehn::testing::counted;
use foehn::{Field2, GpuError, Target, on, program, try_on};
use foehn_tests::{catch, rerun};

use crate::{on_gpu, ripples, smooth};

/// A library path with these folders of the shim's.
fn libraries(folders: &[&str]) -> String {
    let home = std::env::var("SHIM_HOME").expect("this test runs under tests/shim/run");
    Vec::from_iter(folders.iter().map(|folder| format!("{home}/{folder}"))).join(":")
}

fn assert_refused(variables: &[(&str, &str)], error: GpuError, advice: &str) {
    rerun(variables, || {
        let mut t = ripples((5, 5));
        assert_eq!(try_on(Target::Cuda, || smooth(&mut t, 0.1)), Err(error.clone()));
        assert_eq!(t.to_gpu(), Err(error.clone()));
        let message = catch(|| on(Target::Cuda, || smooth(&mut t, 0.1))).unwrap_err();
        assert!(message == error.to_string() && message.contains(advice), "{message}");
        assert_eq!(t, ripples((5, 5)));
    });
}

#[test]
fn the_driver_is_missed_first() {
    assert_refused(&[("LD_LIBRARY_PATH", "none")], GpuError::NoDriver, "install NVIDIA's driver");
}

#[test]
fn an_old_driver_is_none() {
    assert_refused(&[("SHIM_VERSION", "11080")], GpuError::NoDriver, "install NVIDIA's driver");
}

#[test]
fn nvrtc_is_missed_before_a_device() {
    let variables = [("LD_LIBRARY_PATH", &libraries(&["cuda"])[..]), ("SHIM_DEVICES", "0")];
    assert_refused(&variables, GpuError::NoCompiler, "pip install nvidia-cuda-nvrtc");
}

#[test]
fn the_nvrtc_of_either_version_is_found() {
    for wheel in ["nvidia/cu13/lib", "nvidia/cuda_nvrtc/lib"] {
        let variables = [("LD_LIBRARY_PATH", &libraries(&["cuda", wheel])[..]), ("SHIM_DEVICES", "0")];
        assert_refused(&variables, GpuError::NoDevice, "nvidia-smi");
    }
}

#[test]
fn nvrtc_13_is_too_new_for_a_driver_of_12() {
    assert_refused(&[("SHIM_VERSION", "12080")], GpuError::CompilerTooNew { driver: 12 }, "update the driver");
}

#[test]
fn nvrtc_12_compiles_too() {
    let nvrtc = libraries(&["nvidia/cuda_nvrtc/lib/libnvrtc.so.12"]);
    rerun(&[("SHIM_VERSION", "12080"), ("SHIM_NVRTC", &nvrtc)], || _ = checked_call());
}

#[test]
fn running_out_of_memory_loses_nothing() {
    // Room for the field, but not for its temporary too.
    rerun(&[("SHIM_BYTES", "120000")], || {
        let (mut small, mut large) = (ripples((9, 9)), ripples((100, 100)));
        let outcome = try_on(Target::Cuda, || [&mut small, &mut large].map(|t| smooth(t, 0.1)));
        assert!(matches!(outcome, Err(GpuError::OutOfMemory { needed: 80_000, free: ..80_000 })), "{outcome:?}");
        assert!(outcome.unwrap_err().to_string().starts_with("no device memory left"));
        let mut expected = ripples((9, 9));
        on(Target::Plain, || smooth(&mut expected, 0.1));
        assert_eq!((small, large), (expected, ripples((100, 100))));
        checked_call();
    });
}

/// Gives the modules that were compiled, and those that were found.
fn checked_call() -> (usize, usize) {
    #[program(strict)]
    fn halve(t: &mut Field2<f32>) -> f32 {
        t.mapv_inplace(|value| 0.5 * value.sin());
        t.sum()
    }
    let work = || {
        let mut t = ripples((6, 7));
        smooth(&mut t, 0.1);
        halve(&mut t.mapv(|value| value as f32).into())
    };
    let expected = on(Target::Plain, work);
    let counts = on_gpu(|| assert_eq!(work(), expected));
    (counts.compiled_modules, counts.cached_modules)
}

#[test]
fn a_second_process_finds_every_kernel_and_rebuilds_the_damaged() {
    let folder = tempfile::tempdir().unwrap();
    let process = |expected: (usize, usize)| {
        let expected = format!("{expected:?}");
        rerun(&[("FOEHN_CACHE", folder.path().to_str().unwrap()), ("EXPECTED", &expected)], || {
            assert_eq!(Ok(format!("{:?}", checked_call())), std::env::var("EXPECTED"));
        });
    };
    process((2, 0));
    process((0, 2));
    let entries = Vec::from_iter(fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()));
    let [first, second] = [0, 1].map(|number| fs::read(&entries[number]).unwrap());
    let mut flipped = first.clone();
    flipped[first.len() - 100] ^= 1;
    for damaged in [&first[..first.len() / 2], &flipped, &second, &[]] {
        fs::write(&entries[0], damaged).unwrap();
        process((1, 1));
    }
    process((0, 2));
}

#[test]
fn processes_that_start_together_share_the_cache() {
    let folder = tempfile::tempdir().unwrap();
    let test = std::thread::current().name().unwrap().to_owned();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            let process = || rerun(&[("FOEHN_CACHE", folder.path().to_str().unwrap())], || _ = checked_call());
            std::thread::Builder::new().name(test.clone()).spawn_scoped(scope, process).unwrap();
        }
    });
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_cache_that_cannot_be_written_is_only_reported() {
    let messages = rerun(&[("FOEHN_CACHE", "/dev/null/cache")], || assert_eq!(checked_call(), (2, 0)));
    assert_eq!(messages.matches("cannot keep GPU kernels in /dev/null/cache").count(), 1, "{messages}");
}

#[test]
fn loops_that_run_as_written_say_so_once() {
    #[program(strict)]
    fn shift(a: &mut [f64], b: &[f64], by: &[usize], n: usize) {
        for i in 0..n {
            if by[i] > 0 {
                a[i] = b[i + 1];
            }
        }
    }
    let messages = rerun(&[("FOEHN_TARGET", "cuda")], || {
        for _ in 0..2 {
            let mut a = [0.0; 3];
            assert_eq!(counted(|| shift(&mut a, &[1.0, 2.0, 3.0], &[1, 1, 0], 3)).declined, 1);
            assert_eq!(a, [2.0, 3.0, 0.0]);
        }
    });
    assert_eq!(messages.matches("ran on the CPU").count(), 1, "{messages}");
    assert!(messages.contains("shim.rs"), "{messages}");
}
