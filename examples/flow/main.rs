//! Simulates a shear layer twice, compiled by foehn and as plain Rust, and compares the times and the results.

mod model;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use foehn::Target;
use foehn_examples::Animation;
use indicatif::{ProgressBar, ProgressStyle};
use ndarray::{Array2, s};

use model::{Flow, HALO, HEIGHT, WIDTH};

#[global_allocator]
static ALLOCATOR: foehn::ArrayAllocator = foehn::ArrayAllocator;

const STEPS_PER_FRAME: usize = 32;
const CENTISECONDS_PER_FRAME: u16 = 5;
const COLOURS: usize = 128;

/// Animates a Kelvin-Helmholtz instability, and times foehn against the same loops as plain Rust
#[derive(Parser)]
#[command(name = "flow")]
struct Options {
    /// Where the animation goes
    #[arg(short, long, default_value = "flow.gif")]
    output: PathBuf,
    /// How many frames to simulate
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..))]
    frames: u16,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

fn run(&Options { ref output, frames }: &Options) -> Result<()> {
    let palette = Vec::from_iter((0..COLOURS).map(|n| colorous::INFERNO.eval_rational(n, COLOURS).as_array()));
    let mut animation = Animation::create(output, (HEIGHT, WIDTH), &palette, CENTISECONDS_PER_FRAME)?;
    println!("Kelvin-Helmholtz instability: {WIDTH} x {HEIGHT} cells, {} steps", usize::from(frames) * STEPS_PER_FRAME);
    if cfg!(debug_assertions) {
        eprintln!("This is a debug build, which takes many minutes. Add --release.");
    }

    let (flow, time) = simulate("foehn", frames, |flow| animation.add(&picture(flow)))?;
    animation.finish()?;
    let (plain_flow, plain_time) = foehn::on(Target::Plain, || simulate("plain", frames, |_| Ok(())))?;

    println!("foehn is {:.1} times as fast", plain_time.div_duration_f64(time));
    println!("The animation is in {}", output.display());
    ensure!(flow.bits().eq(plain_flow.bits()), "the bits of the two results differ");
    println!("The results agree bit for bit");
    Ok(())
}

fn picture(flow: &Flow) -> Array2<u8> {
    let north_up = flow.dye.slice(s![HALO..HALO + HEIGHT;-1, HALO..HALO + WIDTH]);
    north_up.mapv(|dye| (dye.clamp(0.0, 1.0) * (COLOURS - 1) as f64) as u8)
}

/// The final flow, and the time spent advancing it. What `on_frame` does is not timed.
fn simulate(
    name: &'static str,
    frames: u16,
    mut on_frame: impl FnMut(&Flow) -> Result<()>,
) -> Result<(Flow, Duration)> {
    let style = ProgressStyle::with_template("{prefix} {bar:40.cyan/blue} {pos}/{len} frames")?;
    let progress = ProgressBar::new(frames.into()).with_style(style).with_prefix(name);
    let mut flow = Flow::shear_layer();
    let mut time = Duration::ZERO;
    for _ in 0..frames {
        let start = Instant::now();
        flow.advance(STEPS_PER_FRAME);
        time += start.elapsed();
        on_frame(&flow)?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    println!("{name} {:6.2} s", time.as_secs_f64());
    Ok((flow, time))
}
