use foehn::program;

fn plain(x: f64) -> f64 {
    x
}

#[program]
fn noisy(x: f64) -> f64 {
    println!("{x}");
    x
}

#[program]
fn indirect(x: f64) -> f64 {
    noisy(x)
}

#[program]
fn twice<T: std::ops::Add<Output = T> + Copy>(x: T) -> T {
    x + x
}

struct Grid(f64);

impl Grid {
    fn dx(&self) -> f64 {
        self.0
    }
}

struct Layer<T>(T);

#[program]
fn depth<T: foehn::Real>(layer: &Layer<T>) -> T {
    layer.0
}

#[program(strict)]
fn caller(a: &mut [f64], grid: &Grid, layer: &Layer<f64>) {
    for i in 0..a.len() {
        a[i] = plain(a[i]);
    }
    for i in 0..a.len() {
        a[i] = indirect(a[i]);
    }
    for i in 0..a.len() {
        a[i] = twice(a[i]);
    }
    for i in 0..a.len() {
        a[i] = grid.dx();
    }
    for i in 0..a.len() {
        a[i] = depth(layer);
    }
}

fn main() {}
