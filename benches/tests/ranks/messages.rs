//! What a rank sends, against the least that it could.

use foehn::Cluster;
use foehn::testing::{Traffic, Tuning, ranks, tuned};
use foehn_benches::distributed;

const WORD: usize = size_of::<f64>();

/// Each rank's traffic in a step after the first, when the constant fields have been sent.
fn traffic<F: FnMut()>(size: usize, set_up: impl Fn(&Cluster) -> F + Sync) -> Vec<Traffic> {
    ranks(size, |cluster| {
        let mut step = set_up(cluster);
        step();
        cluster.take_traffic();
        step();
        cluster.take_traffic()
    })
}

fn sent(traffic: &[Traffic]) -> Vec<[usize; 3]> {
    traffic.iter().map(|own| [own.exchanges, own.messages, own.bytes]).collect()
}

/// A result reads a diamond of radius 2. So across a border of `n` points, a block needs `n + 2` points of the nearer
/// row and `n` of the farther. Footprints are boxes, which adds the 6 points that fill out both rows to `n + 4`.
#[test]
fn hdiff_sends_two_rows_to_each_neighbour_once() {
    let (n, levels) = (24, 5);
    let rows = traffic(3, |cluster| distributed::hdiff(&cluster.blocks([n]), [n, n, levels]));
    let border = ((n + 2) + n + 6) * levels * WORD;
    assert_eq!(sent(&rows), [[1, 1, border], [1, 2, 2 * border], [1, 1, border]]);
    assert!(rows.iter().all(|own| own.overlapped_points > 0));

    // A block of 12 by 12 has 2 rows of 14 on two sides, with the grid's own rim, and a corner of 2 by 2.
    let blocks = traffic(4, |cluster| distributed::hdiff(&cluster.blocks([n, n]), [n, n, levels]));
    assert_eq!(sent(&blocks), [[1, 3, (2 * 2 * 14 + 4) * levels * WORD]; 4]);
}

/// Each sweep moves a value one row. One exchange for `s` sweeps therefore needs `s` rows of `a`, and the two fixed
/// ends of `s - 1` rows of `b`. Footprints are boxes, which adds the two ends of the farthest row of `a`.
/// An exchange for each sweep would take `s` messages for about the same bytes.
#[test]
fn jacobi_2d_sends_one_deep_halo_for_many_steps() {
    let (rows, columns) = (300, 100);
    let halo = |sweeps: usize| (sweeps * columns + 2 * (sweeps - 1)) * WORD;
    let set_up =
        |steps| move |cluster: &Cluster| distributed::jacobi_2d(&cluster.blocks([rows]), [rows, columns], steps);
    let short = traffic(3, set_up(3));
    assert_eq!(sent(&short), [[1, 1, halo(6)], [1, 2, 2 * halo(6)], [1, 1, halo(6)]]);
    assert!(short.iter().all(|own| own.overlapped_points > 2 * own.waiting_points), "{short:?}");

    let long = traffic(2, set_up(100));
    assert!(long.iter().all(|own| (2..=20).contains(&own.exchanges) && own.messages == own.exchanges), "{long:?}");
    let forced = traffic(2, |cluster| {
        let mut step = set_up(100)(cluster);
        move || tuned(Tuning { depth: Some(4), ..Tuning::default() }, &mut step)
    });
    assert_eq!(sent(&forced), [[25, 25, 25 * halo(8)]; 2]);
}

/// An edge reads the vertices of its diamond, and a vertex its six edges, twice over. For rows `a..b` of the torus that
/// is all three edges of rows `a - 2..b + 2`, and the two of row `a - 3` that go north: 14 for each column.
#[test]
fn icon_diffusion_sends_the_wind_on_two_rings_once() {
    let (rows, columns, levels) = (24, 10, 9);
    let all = traffic(4, |cluster| {
        let grid = cluster.blocks_of([&[rows / 4; 4], &[columns]]);
        distributed::icon_diffusion(cluster, &grid, [rows, columns, levels])
    });
    assert_eq!(sent(&all), [[1, 2, 14 * columns * levels * WORD]; 4]);
}
