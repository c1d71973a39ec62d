use std::mem;

use foehn::testing::{counted, ranks};
use foehn::{Field1, Field2, Field3, program};
use ndarray::prelude::*;

use crate::{assert_same_on_any_cluster, noise};

#[program(strict)]
pub fn periodic(a: &mut Field2<f64>, b: &mut Field2<f64>, steps: usize) {
    let (ny, nx) = a.dim();
    for _ in 0..steps {
        for j in 0..ny {
            for i in 0..nx {
                let (south, north, west, east) = ((j + ny - 1) % ny, (j + 1) % ny, (i + nx - 1) % nx, (i + 1) % nx);
                b[[j, i]] = 0.3 * (a[[south, west]] + a[[north, i]]) + 0.2 * (a[[j, east]] + a[[north, east]]);
            }
        }
        mem::swap(a, b);
    }
}

#[test]
fn periodic_borders_and_corners_over_many_steps() {
    for (shape, steps) in [([20, 23], 1), ([20, 23], 7), ([5, 4], 3), ([30, 9], 131)] {
        assert_same_on_any_cluster(|cluster| {
            let grid = cluster.blocks(shape);
            let (mut a, mut b) = (grid.from_shape_fn(shape, |(j, i)| noise(j, i)), grid.zeros(shape.f()));
            periodic(&mut a, &mut b, steps);
            (a.gather_all(), b.gather_all())
        });
    }
}

#[test]
fn a_periodic_border_costs_only_its_rows() {
    let traffic = ranks(4, |cluster| {
        let rows = cluster.blocks([400]);
        periodic(&mut rows.zeros((400, 50)), &mut rows.zeros((400, 50)), 1);
        let traffic = cluster.take_traffic();
        [traffic.messages, traffic.bytes]
    });
    assert_eq!(traffic, [[2, 2 * 50 * 8]; 4]);
}

#[program(strict)]
fn divergence(u: &Field3<f64>, v: &Field3<f64>, area: &Field2<f64>, dz: &Field1<f64>, out: &mut Field3<f64>) {
    let (nz, ny, nx) = out.dim();
    for k in 0..nz {
        for j in 0..ny {
            for i in 0..nx {
                out[[k, j, i]] =
                    (u[[k, j, i + 1]] - u[[k, j, i]] + v[[k, j + 1, i]] - v[[k, j, i]]) * dz[k] / area[[j, i]];
            }
        }
    }
}

#[test]
fn staggered_and_replicated_fields_on_uneven_blocks() {
    assert_same_on_any_cluster(|cluster| {
        let mut rows = vec![1; cluster.size()];
        rows[cluster.size() / 2] = 12 - cluster.size();
        [cluster.blocks([11, 13]), cluster.blocks_of([&rows, &[13]])].map(|surface| {
            let volume = surface.along([1, 2]);
            let [u, v, mut out] = [(3, 11, 14), (3, 12, 13), (3, 11, 13)]
                .map(|shape| volume.from_shape_fn(shape, |(k, j, i)| noise(k + 3 * j, i)));
            let area = surface.from_shape_fn((11, 13), |(j, i)| 1.0 + noise(i, j));
            divergence(&u, &v, &area, &Field1::from_shape_fn(3, |k| noise(k, 0)), &mut out);
            out.gather_all()
        })
    });
}

#[program(strict)]
fn smooth(a: &Field2<f64>, out: &mut Field2<f64>) {
    let (ny, nx) = a.dim();
    for j in 1..ny - 1 {
        for i in 0..nx {
            out[[j, i]] = a[[j - 1, i]] + a[[j + 1, i]];
        }
    }
}

#[program(strict)]
fn slope(a: &Field2<f64>, out: &mut Field2<f64>) {
    let (ny, nx) = a.dim();
    for j in 1..ny - 1 {
        for i in 0..nx {
            out[[j, i]] = a[[j + 1, i]] - a[[j - 1, i]];
        }
    }
}

#[test]
fn only_stale_halos_are_sent() {
    ranks(2, |cluster| {
        let rows = cluster.blocks([10]);
        let (mut a, mut b) = (rows.from_shape_fn((10, 4), |(j, i)| noise(j, i)), rows.zeros((10, 4)));
        let messages = |program: fn(&Field2<f64>, &mut Field2<f64>), from: &_, to: &mut _| {
            program(from, to);
            cluster.take_traffic().messages
        };
        assert_eq!(
            [messages(smooth, &a, &mut b), messages(smooth, &a, &mut b), messages(slope, &a, &mut b)],
            [1, 0, 0]
        );
        assert_eq!(messages(smooth, &a.clone(), &mut b), 0);
        assert_eq!([messages(smooth, &b, &mut a), messages(slope, &a, &mut b)], [1, 1]);
        a.local_mut().fill(2.0);
        assert_eq!(messages(smooth, &a, &mut b), 1);
        assert!(b.gather_all().slice(s![1..9, ..]).iter().all(|&sum| sum == 4.0));
    });
}

#[program(strict)]
fn reporting(t: &mut Field2<f64>, forcing: &Field3<f64>, report: &mut dyn FnMut(f64)) -> Field2<f64> {
    let ((ny, nx), (steps, _, _)) = (t.dim(), forcing.dim());
    let mut lap = Field2::zeros((ny, nx));
    let mut last = Array2::zeros((ny, nx));
    for step in 0..steps {
        let mut peak: f64 = 0.0;
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] + t[[j, i + 1]] + forcing[[step, j + 1, i]];
                peak = peak.max(lap[[j, i]]);
            }
        }
        report(peak + last[[2, 2]]);
        for j in 1..ny - 1 {
            for i in 1..nx - 1 {
                t[[j, i]] += 0.1 * (lap[[j + 1, i]] - lap[[j, i - 1]]);
                last[[j, i]] = t[[j, i]];
            }
        }
    }
    lap
}

#[test]
fn a_time_loop_that_reports_keeps_its_temporaries() {
    assert_same_on_any_cluster(|cluster| {
        let grid = cluster.blocks([14, 15]);
        let mut t = grid.from_shape_fn((14, 15), |(j, i)| noise(j, i));
        let forcing = grid.along([1, 2]).from_shape_fn((9, 14, 15), |(step, j, i)| noise(step + j, step * i));
        let (mut reports, mut lap) = (Vec::new(), None);
        let counts = counted(|| lap = Some(reporting(&mut t, &forcing, &mut |peak| reports.push(peak))));
        let lap = lap.unwrap();
        assert!(counts.plans <= 3, "{counts:?}");
        assert_eq!(lap.local().len() < lap.len(), cluster.size() > 1);
        (t.gather_all(), lap.gather_all(), reports)
    });
}

#[program(strict)]
fn rearrange(a: &Field2<f64>, out: &mut Field2<f64>, section: &mut Vec<f64>, row: usize) {
    let (n, _) = a.dim();
    for j in 0..n {
        for i in 0..n {
            out[[j, i]] = a[[i, j]] - a[[n - 1 - j, i]] * a[[0, 0]];
        }
    }
    for i in 0..n {
        section[i] = out[[row, i]];
    }
}

#[program(strict)]
fn copy_row(from: &Field2<f64>, row: usize, to: &mut Array1<f64>) {
    to.assign(&from.row(row));
}

#[test]
fn transposes_mirrors_and_rows_between_two_decompositions() {
    assert_same_on_any_cluster(|cluster| {
        let a = cluster.blocks([9, 9]).from_shape_fn((9, 9), |(j, i)| noise(j, i));
        let mut out = cluster.blocks([9]).along([1]).zeros((9, 9));
        [0, 4, 8].map(|row| {
            let (mut section, mut copy) = (vec![0.0; 9], Array1::zeros(9));
            rearrange(&a, &mut out, &mut section, row);
            copy_row(&a, row, &mut copy);
            (out.gather_all(), section, copy)
        })
    });
}
