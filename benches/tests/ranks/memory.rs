//! A rank's memory falls with their number.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use foehn::Cluster;
use foehn::testing::ranks;
use foehn_benches::distributed;

thread_local! {
    /// The bytes that the thread holds, and the most that it has held.
    static HELD: Cell<[isize; 2]> = const { Cell::new([0; 2]) };
}

struct Counting;

fn count(bytes: isize) {
    let [now, most] = HELD.get();
    HELD.set([now + bytes, most.max(now + bytes)]);
}

// SAFETY: every request goes to `System`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, start: *mut u8, layout: Layout) {
        count(-(layout.size() as isize));
        unsafe { System.dealloc(start, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Making the fields, planning and a step are all counted.
fn assert_falls<F: FnMut()>(name: &str, set_up: impl Fn(&Cluster) -> F + Sync) {
    let peak = |size| ranks(size, |cluster| (set_up(cluster)(), HELD.get()[1]).1).into_iter().max().unwrap() as f64;
    let peaks = [1, 2, 4, 8].map(peak);
    println!("{name}: {:.1?} MB on 1, 2, 4 and 8 ranks", peaks.map(|bytes| bytes / 1e6));
    assert!(peaks.windows(2).all(|pair| pair[1] < 0.75 * pair[0]) && peaks[3] < peaks[0] / 4.0, "{name}: {peaks:?}");
}

#[test]
fn eight_ranks_each_need_under_a_quarter_of_one() {
    assert_falls("hdiff", |cluster| distributed::hdiff(&cluster.blocks([160, 160]), [160, 160, 32]));
    assert_falls("jacobi_2d", |cluster| distributed::jacobi_2d(&cluster.blocks([1000, 1000]), [1000, 1000], 1));
    assert_falls("icon_diffusion", |cluster| {
        distributed::icon_diffusion(cluster, &cluster.blocks([96, 96]), [96, 96, 16])
    });
}
