//! Looks for cliffs: times the structured workloads from 8 points a side to ten times their large size.

use std::time::{Duration, Instant};

use clap::Parser;
use foehn::Target;
use foehn_benches::WORKLOADS;
use foehn_runner::{Case, Layout};

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

/// A workload, its axes, the count that it is seeded with, and the points of its small and large size.
const PROBLEMS: [(&str, usize, usize, [usize; 2]); 7] = [
    ("hdiff", 3, 0, [32 * 32 * 60, 256 * 256 * 160]),
    ("vadv", 3, 0, [32 * 32 * 60, 256 * 256 * 160]),
    ("jacobi_2d", 2, 10, [150 * 150, 2800 * 2800]),
    ("heat_3d", 3, 10, [25 * 25 * 25, 200 * 200 * 200]),
    ("cavity_flow", 2, 5, [61 * 61, 1001 * 1001]),
    ("fvtp2d", 3, 0, [24 * 24 * 79, 192 * 192 * 79]),
    ("tra_adv", 3, 1, [32 * 32 * 31, 256 * 256 * 75]),
];
const LEAST_SIDE: usize = 8;
/// The short axis of a flat shape is this many times shorter than the others, if that leaves it the least side.
const FLATNESS: f64 = 8.0;
const TOLERATED: f64 = 1.5;

/// Prints nanoseconds per point for each size, and marks what is out of line
#[derive(Parser)]
struct Options {
    /// The workloads [default: all seven]
    names: Vec<String>,
    /// Where to stop, as a multiple of the large size's points
    #[arg(long, default_value_t = 10.0)]
    up_to: f64,
}

fn main() {
    let options = Options::parse();
    println!("| workload | shape | C | Fortran | plain | |\n|---|---|--:|--:|--:|---|");
    for (name, axes, count, [small, large]) in PROBLEMS {
        if !options.names.is_empty() && !options.names.iter().any(|own| own == name) {
            continue;
        }
        let workload = WORKLOADS.iter().find(|workload| workload.name == name).expect("it is in the table");
        let last = options.up_to * large as f64;
        let doubled = (0..).map(|step| (LEAST_SIDE.pow(axes as u32) << step) as f64);
        let mut before = f64::INFINITY;
        for (step, points) in doubled.take_while(|&points| points < 2.0 * last).enumerate() {
            let shape = shape(points.min(last), axes, step);
            let points: usize = shape.iter().product();
            let mut cases = [Layout::File, Layout::Fortran].map(|layout| Case::seeded(workload, shape, count, layout));
            let [c, fortran, plain] = time(&mut cases).map(|time| time.as_secs_f64() * 1e9 / points as f64);
            let faults = [("rise", c > TOLERATED * before), ("layout", fortran > TOLERATED * c), ("slow", c > plain)];
            let faults = Vec::from_iter(faults.iter().filter(|fault| fault.1).map(|fault| fault.0)).join(", ");
            println!("| {name} | {:?} | {c:.2} | {fortran:.2} | {plain:.1} | {faults} |", &shape[..axes]);
            before = if points >= small { c } else { f64::INFINITY };
        }
    }
}

/// In turn: powers of two, primes, a short first axis, even sides, and a short last axis.
fn shape(points: f64, axes: usize, step: usize) -> [usize; 3] {
    let (mut shape, mut left) = ([1; 3], points);
    let order = Vec::from_iter((0..axes).map(|axis| if step % 5 == 4 { axes - 1 - axis } else { axis }));
    for (placed, &axis) in order.iter().enumerate() {
        let others = (axes - placed - 1) as f64;
        let side = left.powf(1.0 / (others + 1.0));
        let side = match step % 5 {
            0 if others > 0.0 => side.log2().round().exp2(),
            2 | 4 if placed == 0 => side / FLATNESS.powf(others / axes as f64),
            _ => side,
        };
        let side = (side.round() as usize).max(LEAST_SIDE);
        let is_prime = |number: &usize| (2..=number.isqrt()).all(|factor| !number.is_multiple_of(factor));
        shape[axis] = if step % 5 == 1 { (side..).find(is_prime).expect("primes go on") } else { side };
        left /= shape[axis] as f64;
    }
    shape
}

/// The two layouts, and the first one's plain function. Each is the least of a few medians, since the host drifts.
fn time(cases: &mut [Case; 2]) -> [Duration; 3] {
    let median = |case: &mut Case| {
        let mut samples = case.sample(Duration::from_millis(10)).expect("the target works");
        samples.sort();
        samples[samples.len() / 2]
    };
    let (began, mut least) = (Instant::now(), [Duration::MAX; 3]);
    while began.elapsed() < Duration::from_millis(150) {
        let [c, fortran] = cases.each_mut().map(median);
        let plain = foehn::on(Target::Plain, || {
            let start = Instant::now();
            cases[0].call();
            if c < Duration::from_millis(1) { median(&mut cases[0]) } else { start.elapsed() }
        });
        least = [c.min(least[0]), fortran.min(least[1]), plain.min(least[2])];
    }
    least
}
