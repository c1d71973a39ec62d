//! Times a step of the large program, plain and compiled, in both layouts.

use std::time::Instant;

use foehn::Target;
use nonhydro::{Mesh, Model};

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

fn median_ms(model: &mut Model, target: Target, samples: usize) -> f64 {
    let step = |_| {
        let start = Instant::now();
        foehn::on(target, || model.advance(1));
        1e3 * start.elapsed().as_secs_f64()
    };
    let mut times = Vec::from_iter((0..samples).map(step));
    times.sort_by(f64::total_cmp);
    times[samples / 2]
}

fn main() {
    println!("| cells | contiguous | plain ms | foehn ms |\n|--:|---|--:|--:|");
    for side in [12, 100] {
        for (contiguous, is_levels) in [("levels", true), ("elements", false)] {
            let mut model = Model::new(Mesh::patch(side, side), 65, 1.0, is_levels);
            let (plain, compiled) = (median_ms(&mut model, Target::Plain, 1), median_ms(&mut model, Target::Cpu, 11));
            println!("| {} | {contiguous} | {plain:.2} | {compiled:.2} |", 2 * side * side);
        }
    }
}
