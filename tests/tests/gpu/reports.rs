//! The profile, the report and the debugging modes, on the GPU.

use foehn::{Target, explain, on, program};
use foehn_tests::{catch, rerun};
use serde_json::Value;

#[program(strict)]
fn logarithms(a: &[f64], out: &mut [f64]) {
    for i in 0..a.len() {
        out[i] = a[i].ln();
    }
}

#[test]
fn the_trace_has_each_transfer_and_the_report_has_the_cuda() {
    let call = |_| on(Target::Cuda, || logarithms(&[1.0; 50], &mut [0.0; 50]));
    let (_, report) = explain(|| (0..3).for_each(call));
    let trace: Value = serde_json::from_str(&report.trace()).unwrap();
    for name in ["transfers to the GPU", "transfers from the GPU"] {
        let transfers = trace["traceEvents"].as_array().unwrap().iter().filter(|event| event["name"] == name);
        assert_eq!(Vec::from_iter(transfers.map(|event| event["args"]["bytes"].as_u64())), [Some(400); 3]);
        assert!(report.profile().contains(name));
    }

    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    report.save(&file).unwrap();
    let model: Value = serde_json::from_reader(file).unwrap();
    let (program, region) = (&model["programs"][0], &model["programs"][0]["regions"][0]);
    let code = &program["code"][region["gpu"]["steps"][0]["code"].as_u64().unwrap() as usize];
    assert!(region["compiled"] == 3 && code.as_str().unwrap().contains("DEVICE Results point"), "{code}");
}

#[test]
fn both_debugging_modes_check_the_gpu() {
    let call = || on(Target::Cuda, || logarithms(&[1.0, 2.0, -1.0], &mut [0.0; 3]));
    let check = || match catch(call) {
        Ok(()) => eprintln!("agreed"),
        Err(message) => eprintln!("{message}"),
    };
    assert_eq!(rerun(&[("FOEHN_DEBUG", "compare")], check), "agreed\n");
    assert!(rerun(&[("FOEHN_DEBUG", "nan")], check).contains("`out[2]` becomes NaN at "));
}
