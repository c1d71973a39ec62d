use foehn::testing::ranks;
use foehn::{Field2, Sum, program};

use crate::{assert_same_on_any_cluster, noise};

#[program(strict)]
pub fn measure(a: &Field2<f64>) -> ([f64; 3], [usize; 3], bool) {
    let (ny, nx) = a.dim();
    let mut energy = Sum::new();
    let (mut peak, mut least, mut first, mut last, mut count, mut is_odd) = (f64::MIN, f64::MAX, 0, 0, 0, false);
    for j in (1..ny).rev() {
        for i in 1..nx - 2 {
            let level = (4.0 * a[[j, i]]).round();
            energy += 1e20 * a[[j, i]] * a[[j, i]];
            if level > peak {
                (peak, first) = (level, j * nx + i);
            }
            if level <= least {
                (least, last) = (level, j * nx + i);
            }
            count += usize::from(level > 0.0);
            is_odd |= a[[j, i]] > 0.49;
        }
    }
    ([energy.value(), peak, least], [first, last, count], is_odd)
}

#[test]
fn sums_extremes_and_their_places_with_ties() {
    assert_same_on_any_cluster(|cluster| {
        let scattered = |count: usize| cluster.by_owner((0..count).map(|n| n * n / 3 % cluster.size()));
        let decompositions = [cluster.blocks([17, 21]), cluster.blocks([17]), scattered(17), scattered(21).along([1])];
        decompositions.map(|decomposition| measure(&decomposition.from_shape_fn((17, 21), |(j, i)| noise(j, i))))
    });
}

#[test]
fn the_reductions_of_a_nest_share_one_collective() {
    let reductions = ranks(3, |cluster| {
        measure(&cluster.blocks([9]).zeros((9, 9)));
        cluster.take_traffic().reductions
    });
    assert_eq!(reductions, [1; 3]);
}

#[program(strict)]
fn normalise(a: &mut Field2<f64>, steps: usize) {
    let (ny, nx) = a.dim();
    for _ in 0..steps {
        let old = a.to_owned();
        let total = old.sum();
        for j in 1..ny {
            for i in 0..nx {
                a[[j, i]] = old[[j - 1, i]] / total + old[[j, i]];
            }
        }
    }
}

#[test]
fn a_sum_that_each_step_uses() {
    assert_same_on_any_cluster(|cluster| {
        let mut a = cluster.blocks([12, 10]).from_shape_fn((12, 10), |(j, i)| 1.0 + noise(j, i));
        normalise(&mut a, 5);
        a.gather_all()
    });
}
