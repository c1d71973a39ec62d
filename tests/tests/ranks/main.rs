//! Programs on distributed fields. The ranks are threads, except in `processes`.

mod fields;
#[cfg(feature = "cuda")]
mod gpu;
mod grids;
mod meshes;
mod processes;
mod reductions;
mod refusals;

use foehn::Cluster;
use foehn::testing::ranks;
use foehn_tests::{Bits, assert_same_bits, catch};

/// Asserts that every rank of several clusters gets the bits that the code as written gives alone.
fn assert_same_on_any_cluster<B: Bits>(work: impl Fn(&Cluster) -> B + Sync) {
    let alone = foehn::on(foehn::Target::Plain, || work(&Cluster::alone())).bits();
    for size in [2, 3, 4, 6] {
        for (rank, bits) in ranks(size, |cluster| work(cluster).bits()).into_iter().enumerate() {
            assert_same_bits(alone.clone(), bits, &format!("rank {rank} of {size}"));
        }
    }
}

/// The message that three ranks end with.
fn failure(work: impl Fn(&Cluster) + Sync) -> String {
    catch(|| ranks(3, work)).expect_err("the ranks should fail")
}

#[track_caller]
fn assert_has(message: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| message.contains(part)), "{parts:?} are not all in: {message}");
}

fn noise(a: usize, b: usize) -> f64 {
    (((a * 7919 + b * 104_729 + 1) as f64).sqrt() * 1e3).fract() - 0.5
}
