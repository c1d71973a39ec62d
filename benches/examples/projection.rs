//! Projects weak and strong scaling. Up to 1,000 ranks, as threads, make their real plans and take a step. What each
//! sends and computes then goes into a model of a network. Only the time for a point is measured, on one thread.

use std::time::Instant;

use foehn::Cluster;
use foehn::testing::{Traffic, Tuning, counted, ranks, tuned};
use foehn_benches::distributed;

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

/// In seconds, for each message and each byte that a rank sends.
const LATENCY: f64 = 2e-6;
const BYTE: f64 = 1.0 / 2e9;

/// The ranks along each side of the grid.
const CLUSTERS: [[usize; 2]; 3] = [[5, 2], [10, 10], [40, 25]];

type Step = Box<dyn FnMut()>;

struct Model {
    name: &'static str,
    /// The side of a rank's block for weak scaling, and that of the whole grid for strong.
    block: usize,
    whole: usize,
    set_up: fn(&Cluster, [usize; 2]) -> Step,
}

const MODELS: [Model; 3] = [
    Model {
        name: "hdiff",
        block: 32,
        whole: 600,
        set_up: |cluster, [ni, nj]| Box::new(distributed::hdiff(&cluster.blocks([ni, nj]), [ni, nj, 80])),
    },
    Model {
        name: "jacobi_2d",
        block: 256,
        whole: 6000,
        set_up: |cluster, grid| Box::new(distributed::jacobi_2d(&cluster.blocks(grid), grid, 20)),
    },
    Model {
        name: "icon_diffusion",
        block: 16,
        whole: 400,
        set_up: |cluster, [rows, columns]| {
            Box::new(distributed::icon_diffusion(cluster, &cluster.blocks([rows, columns]), [rows, columns, 65]))
        },
    },
];

impl Model {
    /// What `measure` says of a step on each rank, once the constant fields have been sent.
    fn step<R: Send>(
        &self,
        size: usize,
        grid: [usize; 2],
        measure: impl Fn(&Cluster, &mut dyn FnMut()) -> R + Sync,
    ) -> Vec<R> {
        let work = |cluster: &Cluster| {
            let mut step = (self.set_up)(cluster, grid);
            step();
            cluster.take_traffic();
            measure(cluster, &mut step)
        };
        ranks(size, |cluster| tuned(Tuning { threads: Some(1), ..Tuning::default() }, || work(cluster)))
    }

    /// The seconds for a step on one rank, and the points that its kernels compute.
    fn alone(&self, grid: [usize; 2]) -> (f64, f64) {
        let measure = |_: &Cluster, step: &mut dyn FnMut()| {
            let seconds = |_| {
                let start = Instant::now();
                step();
                start.elapsed().as_secs_f64()
            };
            let (seconds, counts) = ((0..5).map(seconds).fold(f64::MAX, f64::min), counted(step));
            (seconds, (counts.scalar_points + counts.vector_points) as f64)
        };
        self.step(1, grid, measure)[0]
    }

    fn print_row(&self, scaling: &str, size: usize, grid: [usize; 2], per_point: f64, ideal: f64) {
        let seconds = |own: &Traffic| {
            let network = own.messages as f64 * LATENCY + own.bytes as f64 * BYTE;
            (own.overlapped_points as f64 * per_point).max(network) + own.waiting_points as f64 * per_point
        };
        let all = self.step(size, grid, |cluster, step| (step(), cluster.take_traffic()).1);
        let slowest = all.iter().max_by(|a, b| seconds(a).total_cmp(&seconds(b))).expect("there are ranks");
        let (Traffic { exchanges, messages, bytes, .. }, time) = (*slowest, seconds(slowest));
        let redundant = (slowest.overlapped_points + slowest.waiting_points) as f64 * per_point / ideal - 1.0;
        println!(
            "| `{}` | {scaling} | {size} | {exchanges} | {messages} | {:.0} | {:.0}% | {:.3} | {:.0}% |",
            self.name,
            bytes as f64 / 1e3,
            1e2 * redundant.max(0.0),
            1e3 * time,
            1e2 * ideal / time,
        );
    }
}

fn main() {
    println!("| Workload | Scaling | Ranks | Exchanges | Messages | kB | Redundant | ms | Efficiency |");
    println!("|---|---|--:|--:|--:|--:|--:|--:|--:|");
    for model in &MODELS {
        let (seconds, points) = model.alone([model.whole; 2]);
        for [down, across] in CLUSTERS {
            let share = (model.block as f64 / model.whole as f64).powi(2);
            model.print_row(
                "weak",
                down * across,
                [down * model.block, across * model.block],
                seconds / points,
                seconds * share,
            );
        }
        for size in CLUSTERS.map(|[down, across]| down * across) {
            model.print_row("strong", size, [model.whole; 2], seconds / points, seconds / size as f64);
        }
    }
}
