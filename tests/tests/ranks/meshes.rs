use foehn::testing::{counted, ranks};
use foehn::{Cluster, Decomposition, Field1, Field2, program};
use ndarray::prelude::*;

use crate::{assert_has, assert_same_on_any_cluster, failure, noise};

pub const CELLS: usize = 60;
pub const EDGES: usize = 85;
const NONE: u32 = u32::MAX;

pub struct Mesh {
    pub cells: Decomposition,
    edges: Decomposition,
    /// Numbered from one, with zero to skip.
    c2e: Field2<i32>,
    e2c: Field2<u32>,
}

pub fn mesh(cluster: &Cluster) -> Mesh {
    let cell_of = |e: usize, side: usize| (e * CELLS / EDGES + 7 * side) % CELLS;
    let cells = cluster.by_curve(&Vec::from_iter((0..CELLS).map(|c| [(c % 8) as f64, (c / 8) as f64])));
    let edges = cluster.by_owner((0..EDGES).map(|e| cells.owner([cell_of(e, 0)])));
    let c2e = cells.from_shape_fn((CELLS, 3), |(c, j)| {
        if (c + j) % 7 == 0 { 0 } else { ((c * EDGES / CELLS + 5 * j) % EDGES + 1) as i32 }
    });
    let e2c = edges.from_shape_fn(
        (EDGES, 2).f(),
        |(e, side)| if side == 1 && e % 9 == 0 { NONE } else { cell_of(e, side) as u32 },
    );
    Mesh { cells, edges, c2e, e2c }
}

#[program(strict)]
pub fn diffuse(mesh: &Mesh, h: &mut Field2<f64>, weight: &[f64], walls: usize, steps: usize) {
    let (levels, cells) = h.dim();
    let edges = mesh.e2c.nrows();
    for _ in 0..steps {
        let mut flux = Array2::from_elem((levels, edges), 0.25);
        for k in 0..levels {
            for e in walls..edges {
                let (own, other) = (mesh.e2c[[e, 0]], mesh.e2c[[e, 1]]);
                flux[[k, e]] =
                    weight[e] * (h[[k, if other == NONE { own } else { other } as usize]] - h[[k, own as usize]]);
            }
        }
        for k in 1..levels {
            for c in 0..cells {
                for j in 0..3 {
                    if mesh.c2e[[c, j]] > 0 {
                        h[[k, c]] += 0.1 * flux[[k - 1, (mesh.c2e[[c, j]] - 1) as usize]];
                    }
                }
            }
        }
    }
}

#[test]
fn skips_zones_and_an_ordinary_array_in_both_layouts() {
    for is_f in [false, true] {
        assert_same_on_any_cluster(|cluster| {
            let (mesh, weight) = (mesh(cluster), Vec::from_iter((0..EDGES).map(|e| noise(e, 1))));
            let mut h = mesh.cells.along([1]).from_shape_fn((9, CELLS).set_f(is_f), |(k, c)| noise(k, c));
            [(11, 3), (0, 1), (11, 3)]
                .map(|(walls, steps)| (diffuse(&mesh, &mut h, &weight, walls, steps), h.gather_all()))
        });
    }
}

#[program(strict)]
fn two_hops(mesh: &Mesh, h: &Field1<f64>, on_edges: &mut Array1<f64>) -> Field1<f64> {
    let mut out = Field1::zeros(h.len());
    for c in 0..h.len() {
        let e = mesh.c2e[[c, 1]];
        out[c] = h[if e > 0 { mesh.e2c[[(e - 1) as usize, 0]] as usize } else { c }];
    }
    for e in 0..on_edges.len() {
        on_edges[e] += out[mesh.e2c[[e, 0]] as usize];
    }
    out
}

#[test]
fn a_table_in_a_table_and_results_that_were_not_distributed() {
    assert_same_on_any_cluster(|cluster| {
        let (mesh, mut on_edges) = (mesh(cluster), Array1::from_shape_fn(EDGES, |e| noise(e, 2)));
        let out = two_hops(&mesh, &mesh.cells.from_shape_fn(CELLS, |c| noise(c, 0)), &mut on_edges);
        (out.gather_all(), on_edges)
    });
}

#[program(strict)]
fn first_cell(e2c: &Field2<u32>, h: &Field1<f64>, out: &mut Field1<f64>) {
    for e in 0..out.len() {
        out[e] = h[e2c[[e, 0]] as usize];
    }
}

#[test]
fn a_changed_table_is_followed_and_an_unchanged_one_is_not_planned_again() {
    ranks(3, |cluster| {
        let Mesh { cells, edges, mut e2c, .. } = mesh(cluster);
        let (h, mut out) = (cells.from_shape_fn(CELLS, |c| c as f64), edges.zeros(EDGES));
        for plans in [1, 0, 1] {
            assert_eq!(counted(|| first_cell(&e2c, &h, &mut out)).plans, plans);
            assert_eq!(out.gather_all(), e2c.gather_all().column(0).mapv(f64::from));
            if plans == 0 {
                e2c.local_mut().column_mut(0).mapv_inplace(|c| (c + 31) % CELLS as u32);
            }
        }
    });
}

#[program(strict)]
fn add_side(mesh: &Mesh, side: usize, flux: &Field1<f64>, out: &mut Field1<f64>) {
    for c in 0..out.len() {
        if mesh.c2e[[c, side]] != 0 {
            out[c] += flux[(mesh.c2e[[c, side]] - 1) as usize];
        }
    }
}

#[test]
fn each_call_may_follow_another_slot_of_a_table() {
    assert_same_on_any_cluster(|cluster| {
        let mesh = mesh(cluster);
        let (flux, mut out) = (mesh.edges.from_shape_fn(EDGES, |e| noise(e, 3)), mesh.cells.zeros(CELLS));
        (0..3).for_each(|side| add_side(&mesh, side, &flux, &mut out));
        out.gather_all()
    });
}

#[test]
fn an_entry_out_of_range_is_reported() {
    let message = failure(|cluster| {
        let Mesh { cells, edges, .. } = mesh(cluster);
        let e2c = edges.from_shape_fn((EDGES, 2), |(e, _)| if e == 80 { 60 } else { 3 });
        first_cell(&e2c, &cells.zeros(CELLS), &mut edges.zeros(EDGES));
    });
    assert_has(&message, &["index [60] is out of range for `h`, whose shape is [60]", "row 80 of `e2c` holds 60"]);
}

#[test]
fn an_entry_that_is_skipped_is_not_blamed() {
    #[program(strict)]
    fn inland(cell_of: &Field1<i32>, is_coast: &Field1<bool>, h: &Field1<f64>, out: &mut Field1<f64>) {
        for e in 0..out.len() {
            if !is_coast[e] {
                out[e] = h[cell_of[e] as usize];
            }
        }
    }
    let message = failure(|cluster| {
        let (cells, edges) = (mesh(cluster).cells, cluster.by_owner((0..EDGES).map(|e| e / 30)));
        let cell_of = edges.from_shape_fn(EDGES, |e| if (70..80).contains(&e) { -1 } else { 3 });
        let is_coast = edges.from_shape_fn(EDGES, |e| e >= 70 && e != 74);
        inland(&cell_of, &is_coast, &cells.zeros(CELLS), &mut edges.zeros(EDGES));
    });
    assert_has(&message, &["row 74 of `cell_of` holds -1"]);
}

#[program(strict)]
fn numbers(e2c: &Field2<u32>, h: &Field1<f64>, out: &mut Field1<f64>, way: usize, limit: u32) {
    if way == 0 {
        for e in 0..out.len() {
            out[e] = e as f64;
        }
    } else if way == 1 {
        for e in 0..out.len() {
            out[e] = h[e2c[[e, 0]] as usize] + e2c[[e, 0]] as f64;
        }
    } else if way == 2 {
        for c in 1..h.len() {
            out[c] = h[c - 1];
        }
    } else {
        for e in 0..out.len() {
            out[e] = if e2c[[e, 0]] < limit { h[e2c[[e, 0]] as usize] } else { 0.0 };
        }
    }
}

#[test]
fn what_a_new_numbering_would_change_is_refused() {
    let reasons = [
        "computes with the number",
        "also serve as numbers",
        "something other than its loop",
        "compares an element's number",
    ];
    for (way, reason) in reasons.into_iter().enumerate() {
        let message = failure(|cluster| {
            let Mesh { cells, edges, e2c, .. } = mesh(cluster);
            let (h, mut out) = (cells.zeros(CELLS), edges.zeros(EDGES));
            numbers(&e2c, &h, &mut out, 3, CELLS as u32);
            numbers(&e2c, &h, &mut out, way, 30);
        });
        assert_has(&message, &["the loop at line", reason]);
    }
}

#[program(strict)]
fn three_hops(next: &Field1<usize>, h: &Field1<f64>, out: &mut Field1<f64>) {
    for c in 0..out.len() {
        out[c] = h[next[next[next[c]]]];
    }
}

#[test]
fn a_chain_of_tables_whose_length_the_planner_cannot_see_is_refused() {
    let message = failure(|cluster| {
        let cells = mesh(cluster).cells;
        three_hops(&cells.from_shape_fn(CELLS, |c| (c + 7) % CELLS), &cells.zeros(CELLS), &mut cells.zeros(CELLS));
    });
    assert_has(&message, &["comes back to one of them", "a table for several hops"]);
}
