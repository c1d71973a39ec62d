use foehn::testing::ranks;
use foehn::{Cluster, Decomposition, Field3, compare};
use ndarray::prelude::*;

use crate::noise;

fn decompositions(cluster: &Cluster) -> [Decomposition; 3] {
    let scattered = cluster.by_owner((0..7).map(|element| element * 5 % cluster.size()));
    [cluster.blocks([2]), cluster.blocks([5, 7]).along([1, 2]), scattered.along([2])]
}

fn whole() -> Array3<f32> {
    Array3::from_shape_fn((2, 5, 7).f(), |(k, j, i)| noise(k + 2 * j, i) as f32)
}

#[test]
fn scatter_gather_and_the_local_part_agree() {
    for size in [1, 4, 6] {
        let counts = ranks(size, |cluster| {
            decompositions(cluster).map(|decomposition| {
                let on_root = (cluster.rank() == 0).then(whole);
                let field = decomposition.scatter(on_root.as_deref());
                assert_eq!((field.dim(), field.gather(), field.gather_all()), ((2, 5, 7), on_root, whole()));
                let own = (0..3).map(Axis).fold(whole(), |own, axis| own.select(axis, &field.local_indices(axis)));
                assert_eq!(field.local(), own);
                assert_eq!(decomposition.distribute(&whole()).local(), own);
                own.len()
            })
        });
        assert!((0..3).all(|which| counts.iter().map(|own| own[which]).sum::<usize>() == 70));
    }
}

#[test]
fn a_curve_gives_equal_and_compact_parts() {
    let points = Vec::from_iter((0..256).map(|n| n * 77 % 256).map(|n| [f64::from(n / 16), f64::from(n % 16)]));
    for own in ranks(4, |cluster| cluster.by_curve(&points).zeros::<bool, _>(256).local_indices(Axis(0))) {
        let quadrant = |element: usize| points[element].map(|x| x < 8.0);
        assert!(own.len() == 64 && own.iter().all(|&element| quadrant(element) == quadrant(own[0])));
    }
}

#[test]
fn every_rank_gets_one_report_of_the_worst_difference() {
    let mut changed = whole();
    changed[[0, 1, 1]] = changed[[0, 1, 1]].next_down();
    changed[[1, 4, 6]] = changed[[1, 4, 6]].next_up().next_up().next_up();
    let reports = ranks(4, |cluster| {
        let grid = cluster.blocks([5, 7]).along([1, 2]);
        let (field, reference) = (grid.distribute(&changed), grid.distribute(&whole()));
        assert_eq!(compare("wind", &reference, &Field3::from(whole())), Ok(()));
        assert_eq!(compare("wind", &field, &reference), compare("wind", &field, &Field3::from(whole())));
        compare("wind", &field, &reference).unwrap_err()
    });
    let report = &reports[0];
    assert!(reports.iter().all(|other| other == report));
    assert_eq!(
        (&*report.field, report.count, &report.index[..], report.rank, report.ulps),
        ("wind", 2, &[1, 4, 6][..], 3, 3)
    );
}

#[test]
fn distances_cross_zero_and_know_nan_and_integers() {
    fn ulps<T: foehn::__private::Scalar>(a: T, b: T) -> u64 {
        compare("x", &array![a].into(), &array![b].into()).map_or_else(|mismatch| mismatch.ulps, |()| 0)
    }
    assert_eq!(
        [ulps(0.0, -0.0), ulps(-5e-324, 5e-324), ulps(f64::NAN, -f64::NAN), ulps(f32::NAN, 1.0)],
        [1, 3, 0, u64::MAX]
    );
    assert_eq!([ulps(-3_i8, 4), ulps(u64::MAX, 1), ulps(true, false)], [7, u64::MAX - 1, 1]);
}
