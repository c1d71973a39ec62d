//! A bad entry panics, with the table, the row and the value.

use foehn::testing::{Tuning, tuned};
use foehn::{Target, program};
use foehn_tests::{Data, Layout, TARGETS, catch};
use ndarray::prelude::*;

use crate::table;

struct Mesh {
    v2e: Array2<i32>,
    e2c: Array2<i32>,
}

#[program(strict)]
fn around(mesh: &Mesh, h: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>) {
    let (levels, vertices) = out.dim();
    let at_edge = Array2::from_shape_fn((levels, mesh.e2c.nrows()), |(k, e)| h[[k, mesh.e2c[[e, 0]] as usize]]);
    for k in 0..levels {
        for v in 0..vertices {
            for j in 0..3 {
                let e = mesh.v2e[[v, j]];
                if e != -1 {
                    out[[k, v]] += at_edge[[k, e as usize]];
                }
            }
        }
    }
}

/// Calls `work` on good data in each layout and on several threads, then spoils the mesh and calls it again.
#[track_caller]
fn assert_blames(spoil: impl Fn(&mut Mesh), start: &str, end: &str) {
    for (layout, threads, levels) in Layout::ALL.into_iter().flat_map(|layout| [(layout, 1, 2), (layout, 3, 17)]) {
        let data = &mut Data::new(1, layout);
        let mut mesh = Mesh { v2e: table(data, (70, 3), 200), e2c: table(data, (200, 1), 90) };
        let (h, mut out) = (data.field((levels, 90)), data.field((levels, 70)));
        tuned(Tuning { threads: Some(threads), ..Tuning::default() }, || {
            if levels > 2 {
                around(&mesh, &h, &mut out);
            }
            spoil(&mut mesh);
            for &target in TARGETS {
                let message = catch(|| foehn::on(target, || around(&mesh, &h, &mut out))).unwrap_err();
                // Whichever of the GPU's threads fails first names its own level.
                let (_, rest) = message.split_once(',').unwrap();
                let message = if target == Target::Cuda { format!("index [0,{rest}") } else { message };
                assert!(message.starts_with(start) && message.ends_with(end), "{message}");
            }
        });
    }
}

#[test]
fn an_entry_beyond_either_end() {
    for (row, entry) in [(0, 200), (69, -2), (35, i32::MAX), (12, i32::MIN)] {
        let start = format!("index [0, {entry}] is out of range for `at_edge`");
        assert_blames(|mesh| mesh.v2e[[row, 2]] = entry, &start, &format!(": row {row} of `mesh.v2e` holds {entry}"));
    }
}

#[test]
fn a_skip_value_where_none_is_expected() {
    assert_blames(
        |mesh| mesh.e2c[[199, 0]] = -1,
        "index [0, -1] is out of range for `h`",
        ": row 199 of `mesh.e2c` holds -1",
    );
}

#[test]
fn a_level_offset_beyond_the_column() {
    #[program(strict)]
    fn lifted(a: &ArrayRef2<f64>, next: &[u32], offsets: &ArrayRef2<i32>, out: &mut ArrayRef2<f64>) {
        let (levels, count) = out.dim();
        for k in 0..levels {
            for c in 0..count {
                out[[k, c]] = a[[(k as i32 + offsets[[k, c]]) as usize, next[c] as usize]] + a[[k, next[c] as usize]];
            }
        }
    }
    let (a, mut out, mut offsets) = (Array2::ones((20, 50)), Array2::zeros((20, 50)), Array2::zeros((20, 50)));
    offsets[[18, 31]] = 2;
    let messages =
        Vec::from_iter(TARGETS.iter().map(|&on| catch(|| foehn::on(on, || lifted(&a, &[7; 50], &offsets, &mut out)))));
    assert!(messages.iter().all(|message| *message == messages[0]), "{messages:?}");
    let message = messages[0].clone().unwrap_err();
    assert!(message.starts_with("index [20, 7] is out of range for `a`"), "{message}");
    assert!(message.ends_with(": row [18, 31] of `offsets` holds 2"), "{message}");
}

/// The kernel has to read something in place of a skipped neighbour.
#[test]
fn nan_in_a_column_that_no_entry_names_reaches_no_result() {
    let mesh = Mesh {
        v2e: Array2::from_shape_fn((40, 3), |(_, j)| [5, -1, 6][j]),
        e2c: Array2::from_shape_fn((9, 1), |(e, _)| e as i32),
    };
    let mut h = Array2::from_elem((17, 9), f64::NAN);
    h.slice_mut(s![.., 5..7]).fill(1.5);
    let mut out = Array2::zeros((17, 40));
    around(&mesh, &h, &mut out);
    assert_eq!(out, Array2::from_elem((17, 40), 3.0));
}
