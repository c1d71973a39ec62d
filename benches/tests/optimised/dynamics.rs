//! The large program keeps its bits, fuses, and behaves like an atmosphere.

use foehn::Target;
use foehn::testing::{Isa, Tuning, counted, tuned};
use nonhydro::{Mesh, Model};

fn bits(mut model: Model, steps: usize) -> Vec<u64> {
    let courant = model.advance(steps);
    let Model { now, new, diagnostic, .. } = &model;
    let levels = [now, new].into_iter().flat_map(|state| [&state.vn, &state.w, &state.rho, &state.theta, &state.exner]);
    let fields = levels.chain([&diagnostic.vt, &diagnostic.mass_moved, &diagnostic.exner_before]);
    let values = fields.flat_map(|field| field.iter().copied()).chain([courant]);
    values.inspect(|value| assert!(value.is_finite())).map(f64::to_bits).collect()
}

#[test]
fn any_layout_thread_count_and_instruction_set_gives_the_plain_bits() {
    for (rows, columns, levels) in [(1, 2, 3), (7, 9, 19)] {
        let model = |levels_contiguous| Model::new(Mesh::patch(rows, columns), levels, 1.0, levels_contiguous);
        let plain = foehn::on(Target::Plain, || bits(model(false), 3));
        for (isa, threads) in Isa::available().into_iter().flat_map(|isa| [1, 2, 7].map(|threads| (isa, threads))) {
            for levels_contiguous in [false, true] {
                let tuning = Tuning { isa: Some(isa), threads: Some(threads), layout: Some(1), ..Tuning::default() };
                let compare = || assert!(bits(model(levels_contiguous), 3) == plain, "{tuning:?}, {levels} levels");
                assert_eq!(tuned(tuning, || counted(compare)).declined, 0);
            }
        }
    }
}

#[test]
fn a_step_is_one_region_and_one_pass_with_no_whole_temporary() {
    for levels_contiguous in [false, true] {
        let mut model = Model::new(Mesh::patch(16, 16), 32, 1.0, levels_contiguous);
        let counts = tuned(Tuning { threads: Some(2), ..Tuning::default() }, || counted(|| _ = model.advance(1)));
        assert_eq!((counts.compiled, counts.segments, counts.whole_temporaries), (1, 1, 0), "{counts:?}");
        assert!(counts.vector_points > 10 * counts.scalar_points, "{counts:?}");
    }
}

#[test]
fn air_at_rest_stays_at_rest() {
    let mut model = Model::new(Mesh::patch(4, 5), 10, 0.0, true);
    assert!(model.advance(5) < 1e-15);
    assert!(model.now.vn.iter().all(|&wind| wind.abs() < 1e-12));
}

#[test]
fn a_warm_bubble_stirs_the_air_and_keeps_its_mass() {
    let mut model = Model::new(Mesh::patch(6, 6), 12, 1.0, true);
    let mass = |model: &Model| (&*model.now.rho * &*model.metrics.dz).sum();
    let before = mass(&model);
    let courant = model.advance(200);
    assert!((1e-5..0.1).contains(&courant), "{courant}");
    assert!((mass(&model) / before - 1.0).abs() < 1e-13);
}
