//! Each workload has the bits of its plain function, however it is run.

use foehn::Target;
use foehn::testing::{Isa, Tuning, counted, tuned};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};
use rayon::ThreadPoolBuilder;

/// Sizes and counts of steps: below one vector, a few vectors, and enough to share among threads.
const PROBLEMS: [([usize; 3], usize); 4] = [([4, 5, 3], 1), ([13, 19, 11], 4), ([37, 41, 29], 3), (LARGE, 3)];
const LARGE: [usize; 3] = [211, 157, 3];

#[test]
fn any_layout_thread_count_and_instruction_set_gives_the_plain_bits() {
    let pools = [1, 2, 7].map(|threads| ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let tunings = |threads| Isa::available().into_iter().map(move |isa| tuning(isa, threads));
    for workload in WORKLOADS {
        for (sizes, count) in PROBLEMS {
            let case = |layout| Case::seeded(workload, sizes, count, layout);
            let plain = foehn::on(Target::Plain, || case(Layout::File).into_bits());
            let finite = plain.iter().flat_map(|(_, bits)| bits).all(|&bits| f64::from_bits(bits).is_finite());
            assert!(finite, "{} blew up at {sizes:?}, so equal bits would prove little", workload.name);

            for layout in [Layout::File, Layout::Fortran, Layout::Tuned] {
                let case = case(layout);
                for pool in &pools {
                    let threads = pool.current_num_threads();
                    for tuning in tunings(threads) {
                        let at = format!("{} at {sizes:?}, {layout:?} layout, {tuning:?}", workload.name);
                        let (case, plain) = (case.clone(), &plain);
                        let compare = || assert!(case.into_bits() == *plain, "the bits differ: {at}");
                        let counts = pool.install(|| tuned(tuning, || counted(compare)));
                        assert!(counts.compiled > 0 && counts.declined == 0, "{counts:?}: {at}");
                        assert!(sizes != LARGE || counts.threads == threads, "{counts:?}: {at}");
                    }
                }
            }
        }
    }
}

fn tuning(isa: Isa, threads: usize) -> Tuning {
    Tuning { isa: Some(isa), threads: Some(threads), ..Tuning::default() }
}
