//! On ranks that are threads, which are quick to start.

use foehn::testing::{Tuning, counted, ranks, tuned};
use foehn::{Cluster, Decomposition, Field, compare};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};
use ndarray::Dimension;
use nonhydro::{Mesh, Model};

#[test]
fn any_size_layout_and_depth_gives_the_bits_of_one_process() {
    // The first size has fewer rows than there are ranks. An odd count turns the options on.
    let trials = [
        ([4, 5, 3], 1, 7, Layout::File, None),
        ([13, 19, 11], 4, 4, Layout::Fortran, Some(1)),
        ([23, 29, 17], 3, 6, Layout::Tuned, Some(2)),
        ([31, 37, 12], 5, 2, Layout::File, None),
    ];
    for workload in WORKLOADS {
        for (sizes, count, size, layout, depth) in trials {
            let case = Case::seeded(workload, sizes, count, layout);
            let twice = |mut case: Case| (case.call(), case.into_bits()).1;
            let results = ranks(size, |cluster| {
                let (case, mut bits) = (case.clone().distributed(cluster), Vec::new());
                let tuning = Tuning { depth, threads: Some(1 + cluster.rank() % 2), ..Tuning::default() };
                let counts = tuned(tuning, || counted(|| bits = twice(case)));
                assert!(counts.compiled > 0 && counts.declined == 0, "{counts:?}");
                bits
            });
            assert!(results[0] == twice(case), "{} differs at {sizes:?} on {size} ranks", workload.name);
        }
    }
}

fn distribute_model(model: &mut Model, cluster: &Cluster) {
    let Model { mesh, metrics, now, new, diagnostic } = model;
    let cells = cluster.by_curve(&mesh.centres);
    let follow =
        |table: &foehn::Field2<i32>| cluster.by_owner(table.column(0).iter().map(|&c| cells.owner([c as usize])));
    let (edges, vertices) = (follow(&mesh.e2c), follow(&mesh.v2c));
    fn keep<T: foehn::__private::Scalar, D: Dimension>(on: &Decomposition, axis: usize, field: &mut Field<T, D>) {
        *field = on.along([axis]).distribute(field);
    }
    macro_rules! keep {
        ($($on:ident $axis:literal: $($field:expr),*;)*) => { $($(keep(&$on, $axis, &mut $field);)*)* };
    }
    keep! {
        cells 0: mesh.c2e, mesh.c2c, mesh.edge_to_cell, mesh.divergence, mesh.laplacian;
        edges 0: mesh.e2c, mesh.e2v, mesh.inv_length, mesh.inv_distance, mesh.coriolis, mesh.cell_to_edge, mesh.tangential;
        vertices 0: mesh.v2e, mesh.v2c, mesh.curl, mesh.cell_to_vertex;
        cells 1: metrics.dz, metrics.dz_half, metrics.weight_below, metrics.theta_ref, metrics.exner_ref, metrics.exner_ref_slope;
        edges 1: metrics.dz_edge, metrics.level_offset, metrics.height_left;
        cells 1: now.w, now.rho, now.theta, now.exner, new.w, new.rho, new.theta, new.exner;
        cells 1: diagnostic.exner_forcing, diagnostic.exner_before;
        edges 1: now.vn, new.vn, diagnostic.vt, diagnostic.mass_moved, diagnostic.vn_forcing;
    }
}

#[test]
fn a_whole_dynamical_core_gives_the_bits_of_one_process() {
    for (size, levels_contiguous) in [(3, true), (4, false)] {
        let start = Model::new(Mesh::patch(14, 12), 9, 1.0, levels_contiguous);
        let mut reference = start.clone();
        let courant = reference.advance(3);
        ranks(size, |cluster| {
            let mut model = start.clone();
            distribute_model(&mut model, cluster);
            assert_eq!(model.advance(2).max(model.advance(1)), courant);
            let fields = |Model { now, diagnostic, .. }: &Model| {
                [&now.vn, &now.w, &now.rho, &now.theta, &now.exner, &diagnostic.mass_moved].map(Clone::clone)
            };
            for (field, reference) in fields(&model).iter().zip(fields(&reference)) {
                assert_eq!(compare("a prognostic field", field, &reference), Ok(()));
            }
        });
    }
}
