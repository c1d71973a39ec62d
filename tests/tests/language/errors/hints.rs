#[foehn::program(store(halve))]
fn misspelt(a: &mut [f64]) {
    let mut half = vec![0.0; a.len()];
    for i in 0..a.len() {
        half[i] = 0.5 * a[i];
    }
    for i in 1..a.len() {
        a[i] = half[i - 1];
    }
}

#[foehn::program(store(t), inline(t))]
fn contrary() {}

#[foehn::program(tile(0))]
fn empty_tile() {}

#[foehn::program(tile(1, 2, 3, 4))]
fn too_many_sizes() {}

#[foehn::program(time_depth())]
fn no_depth() {}

fn main() {}
