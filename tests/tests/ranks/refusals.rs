//! What cannot be distributed ends the run, with the line and the way out.

use foehn::{Field1, Field2, program};
use ndarray::prelude::*;

use crate::{assert_has, assert_same_on_any_cluster, failure, noise};

const SCAN: u32 = line!() + 4;
#[program(strict)]
fn scan(a: &mut Field2<f64>) {
    let (nk, ni) = a.dim();
    for k in 1..nk {
        for i in 0..ni {
            a[[k, i]] += a[[k - 1, i]];
        }
    }
}

#[test]
fn a_scan_along_a_split_axis() {
    let message = failure(|cluster| scan(&mut cluster.blocks([9]).zeros((9, 9))));
    assert_has(&message, &[&format!("line {SCAN} cannot be distributed: it is a scan"), "Split another axis"]);
    assert_same_on_any_cluster(|cluster| {
        let mut a = cluster.blocks([9]).along([1]).from_shape_fn((9, 9), |(k, i)| noise(k, i));
        scan(&mut a);
        a.gather_all()
    });
}

#[test]
fn a_scan_over_a_mesh_of_one_element() {
    #[program(strict)]
    fn totals(a: &Field2<f64>, out: &mut Field1<f64>) {
        let (nk, cells) = a.dim();
        for k in 0..nk {
            for c in 0..cells {
                out[k] += a[[k, c]];
            }
        }
    }
    let message = failure(|cluster| totals(&cluster.by_owner([1]).along([1]).zeros((4, 1)), &mut Field1::zeros(4)));
    assert_has(&message, &["it is a scan or an ordered sum"]);
}

const ORDERED_SUM: u32 = line!() + 5;
#[program]
fn ordered_sum(a: &Field1<f64>) -> f64 {
    let mut total = 0.0;
    'serial: for i in 0..a.len() {
        total += a[i];
    }
    total
}

#[test]
fn an_ordered_sum() {
    let message = failure(|cluster| _ = ordered_sum(&cluster.blocks([9]).zeros(9)));
    assert_has(&message, &[&format!("line {ORDERED_SUM} needs the whole"), "`foehn::Sum`"]);
}

const PRINTED_SUM: u32 = line!() + 3;
#[program]
fn printed_sum(a: &Field1<f64>) -> String {
    format!("{}", a.sum())
}

#[program(strict)]
fn double(a: &mut ArrayRef1<f64>) {
    *a *= 2.0;
}

#[test]
fn a_host_statement() {
    let message = failure(|cluster| _ = printed_sum(&cluster.blocks([9]).zeros(9)));
    assert_has(&message, &[&format!("line {PRINTED_SUM} needs the whole")]);
    let (message, line) = (failure(|cluster| cluster.blocks([9]).zeros(9)[4] = 1.0), line!());
    assert_has(&message, &[&format!("line {line} needs the whole of a field of shape [9]"), "`local_mut` or `gather`"]);
    let (message, line) = (failure(|cluster| double(&mut cluster.blocks([9]).zeros(9))), line!());
    assert_has(&message, &[&format!("line {line} needs"), "as a `Field`, not an `ArrayRef`"]);
}

#[program(strict)]
fn shifted(a: &Field1<f64>, by: usize, out: &mut Field1<f64>) {
    for i in 0..out.len() {
        out[i] = a[i + by];
    }
}

#[test]
fn a_region_that_declines() {
    let message = failure(|cluster| shifted(&cluster.blocks([9]).zeros(9), 1, &mut cluster.blocks([9]).zeros(9)));
    assert_has(&message, &["needs the whole", "an index is out of range"]);
}

#[program(strict)]
fn look_up(a: &Field1<f64>, places: &Field1<usize>, out: &mut Field1<f64>) {
    for i in 0..out.len() {
        out[i] = a[places[i]];
    }
}

#[test]
fn an_index_from_data_along_a_split_axis() {
    let message = failure(|cluster| {
        let grid = cluster.blocks([9]);
        look_up(&grid.zeros(9), &grid.zeros(9), &mut grid.zeros(9));
    });
    assert_has(&message, &["cannot be distributed: an index from data", "`gather_all`"]);
    assert_same_on_any_cluster(|cluster| {
        let grid = cluster.blocks([9]);
        let (whole, mut out) = (grid.from_shape_fn(9, |i| noise(i, 0)).gather_all().into(), grid.zeros(9));
        look_up(&whole, &grid.from_shape_fn(9, |i| i * 5 % 9), &mut out);
        out.gather_all()
    });
}

#[program(strict)]
fn unused_quotients(a: &Field1<i32>, out: &mut Field1<i32>) {
    let quotients = Array1::from_shape_fn(a.len(), |i| 100 / a[i]);
    for i in 0..2 {
        out[i] = quotients[i];
    }
}

#[test]
fn a_panic_in_a_value_that_no_rank_needs_is_not_lost() {
    let message = failure(|cluster| {
        let grid = cluster.blocks([9]);
        unused_quotients(&grid.from_shape_fn(9, |i| 7 - i as i32), &mut grid.zeros(9));
    });
    assert_has(&message, &["divide by zero"]);
}

#[test]
fn a_call_that_only_one_rank_makes() {
    for lone in 0..3 {
        let message = failure(|cluster| {
            let grid = cluster.blocks([9]);
            let mut a = grid.zeros(9);
            if cluster.rank() == lone {
                drop(if lone == 0 { a.gather() } else { Some(a.local_mut().to_owned()) });
            }
            shifted(&a, 1, &mut grid.zeros(8));
        });
        assert_has(&message, &["have not done the same things", "out of any test of the rank"]);
    }
}

#[program(strict)]
fn scale(a: &mut Field1<f64>, shift: i8, factor: f64) {
    for i in 0..a.len() {
        a[i] = factor * a[i] + shift as f64;
    }
}

#[test]
fn a_call_that_only_one_rank_makes_while_the_others_run_far_ahead() {
    let message = failure(|cluster| {
        let mut a = cluster.blocks([9]).zeros(9);
        if cluster.rank() == 0 {
            a.gather();
        }
        (0..5000).for_each(|_| _ = a.local_mut());
        (0..5000).for_each(|_| scale(&mut a, 0, 1.0));
    });
    assert_has(&message, &["have not done the same things"]);
}

#[test]
fn ranks_that_agree_may_run_long_without_a_halo() {
    assert_same_on_any_cluster(|cluster| {
        let mut a = cluster.blocks([9]).from_shape_fn(9, |i| noise(i, 0));
        (0..2100).for_each(|_| scale(&mut a, 1, 0.5));
        a.gather_all()
    });
}

#[test]
fn scalars_that_differ() {
    let message = failure(|cluster| scale(&mut cluster.blocks([9]).zeros(9), cluster.rank() as i8, 1.0));
    assert_has(&message, &["have not done the same things", "`broadcast` a value that may differ"]);
}

#[test]
fn levels_that_differ() {
    #[program(strict)]
    fn level(a: &Field2<f64>, k: usize, out: &mut Field1<f64>) {
        for i in 0..out.len() {
            out[i] = a[[k, i]];
        }
    }
    let message = failure(|cluster| {
        let grid = cluster.blocks([9]);
        level(&grid.along([1]).zeros((3, 9)), cluster.rank(), &mut grid.zeros(9));
    });
    assert_has(&message, &["have not done the same things"]);
}

#[test]
fn programs_that_differ() {
    #[program(strict)]
    fn negate(a: &mut Field1<f64>) {
        for i in 0..a.len() {
            a[i] = -a[i];
        }
    }
    #[program(strict)]
    fn square(a: &mut Field1<f64>) {
        for i in 0..a.len() {
            a[i] *= a[i];
        }
    }
    let message = failure(|cluster| [negate, square, square][cluster.rank()](&mut cluster.blocks([9]).zeros(9)));
    assert_has(&message, &["have not done the same things"]);
}

#[test]
fn fields_that_differ() {
    let uses: [fn(&mut Field1<f64>); 3] = [|a| _ = a.local_mut(), |a| scale(a, 0, 2.0), |a| drop(a.gather())];
    for use_it in uses {
        let message = failure(|cluster| {
            let mut fields = [(); 2].map(|()| cluster.blocks([9]).zeros(9));
            use_it(&mut fields[cluster.rank() % 2]);
        });
        assert_has(&message, &["have not done the same things", "the same fields"]);
    }
}

#[test]
fn decompositions_that_do_not_fit() {
    assert_has(&failure(|cluster| drop(cluster.by_owner([0, 3]))), &["element 1 is given to rank 3", "only 3 ranks"]);
    assert_has(&failure(|cluster| drop(cluster.blocks_of([&[4, 5]]))), &["[2] blocks for 3 ranks"]);
    assert_has(&failure(|cluster| drop(cluster.by_curve(&[[0.0], [f64::NAN]]))), &["element 1 lies at [NaN]"]);
    assert_has(&failure(|cluster| drop(cluster.blocks([4, 5]).zeros::<f64, _>(4))), &["has no axis 1"]);
    assert_has(&failure(|cluster| drop(cluster.by_owner([0, 1]).zeros::<f64, _>((5, 2)))), &["2 elements", "`along`"]);
    assert_has(&failure(|cluster| drop(cluster.blocks([4]).scatter::<f64, Ix1>(None))), &["rank 0 must pass"]);
}
