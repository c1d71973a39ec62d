//! How near the large sizes come to what the memory and the adders allow. Both are measured beside each workload.

use std::time::{Duration, Instant};

use foehn::{Field1, program};
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

/// A workload, its large size and count, and for each point the values that it must read or write and its additions.
const PROBLEMS: [(&str, [usize; 3], usize, usize, usize); 7] = [
    ("hdiff", [256, 256, 160], 0, 3, 12),
    ("vadv", [256, 256, 160], 0, 6, 12),
    ("jacobi_2d", [2800, 2800, 1], 20, 3, 40 * 4),
    ("heat_3d", [200, 200, 200], 10, 3, 20 * 6),
    // The count is both the steps and the iterations in each: 196 in all, where the race has 200.
    ("cavity_flow", [1001, 1001, 1], 14, 6, 14 * (14 * 4 + 32)),
    ("fvtp2d", [79, 192, 192], 0, 7, 50),
    ("tra_adv", [75, 256, 256], 1, 9, 34),
];
const ADDITIONS: usize = 32;

#[program(strict)]
fn stream(sum: &mut Field1<f64>, a: &Field1<f64>, b: &Field1<f64>, c: &Field1<f64>) {
    for i in 0..sum.len() {
        sum[i] += a[i] + b[i] + c[i];
    }
}

#[program(strict)]
fn add(a: &mut Field1<f64>, step: f64, passes: usize) {
    for _ in 0..passes {
        for i in 0..a.len() {
            let mut x = a[i];
            for _ in 0..32 {
                x += step;
            }
            a[i] = x;
        }
    }
}

fn least(mut work: impl FnMut()) -> f64 {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64()
    };
    (0..5).map(time).fold(f64::INFINITY, f64::min)
}

fn main() {
    let [mut sum, a, b, c] = [(); 4].map(|()| Field1::from_elem(1 << 24, 1.0));
    let (mut small, passes) = (Field1::zeros(2048 * rayon::current_num_threads()), 10_000);
    println!("| workload | ms | GB/s | G adds/s | bound by | limit, ms | share |\n|---|--:|--:|--:|---|--:|--:|");
    for (name, sizes, count, values, additions) in PROBLEMS {
        let workload = WORKLOADS.iter().find(|workload| workload.name == name).expect("it is in the table");
        let mut samples = Case::seeded(workload, sizes, count, Layout::Tuned)
            .sample(Duration::from_millis(500))
            .expect("the target works");
        samples.sort();
        let time = samples[samples.len() / 2].as_secs_f64();
        let values_per_second = (5 * a.len()) as f64 / least(|| stream(&mut sum, &a, &b, &c));
        let additions_per_second = (ADDITIONS * passes * small.len()) as f64 / least(|| add(&mut small, 1.0, passes));

        let points = sizes.iter().product::<usize>() as f64;
        let (memory, adders) = (values as f64 / values_per_second, additions as f64 / additions_per_second);
        let (bound, limit) = if memory > adders { ("memory", points * memory) } else { ("adders", points * adders) };
        let [bandwidth, rate] = [8.0 * values_per_second, additions_per_second].map(|rate| rate / 1e9);
        let [share, time, limit] = [100.0 * limit / time, 1e3 * time, 1e3 * limit];
        println!("| {name} | {time:.1} | {bandwidth:.0} | {rate:.0} | {bound} | {limit:.1} | {share:.0}% |");
    }
}
