//! Each workload has the bits of its plain function, however it is run.

use foehn::Target;
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};
use rayon::ThreadPoolBuilder;

/// Sizes and counts of steps: below one vector, a few vectors, and enough to share among threads.
const PROBLEMS: [([usize; 3], usize); 4] = [([3, 5, 3], 1), ([13, 19, 11], 4), ([37, 41, 29], 3), ([211, 157, 3], 3)];

#[test]
fn any_layout_and_thread_count_gives_the_plain_bits() {
    let pools = [1, 2, 7].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    for workload in WORKLOADS {
        for (sizes, count) in PROBLEMS {
            let case = |layout| Case::seeded(workload, sizes, count, layout);
            let plain = foehn::on(Target::Plain, || case(Layout::File).into_bits());
            let finite = plain.iter().flat_map(|(_, bits)| bits).all(|&bits| f64::from_bits(bits).is_finite());
            assert!(finite, "{} blew up at {sizes:?}, so equal bits would prove little", workload.name);

            for layout in [Layout::File, Layout::Fortran, Layout::Tuned] {
                for pool in &pools {
                    let same = pool.install(|| case(layout).into_bits()) == plain;
                    let threads = pool.current_num_threads();
                    assert!(same, "{} differs at {sizes:?}, {layout:?} layout, {threads} threads", workload.name);
                }
            }
        }
    }
}
