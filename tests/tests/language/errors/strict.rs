#[foehn::program(strict)]
fn accumulate(a: &mut [f64]) {
    for i in 1..a.len() {
        a[i] += a[i - 1];
    }
}

fn main() {
    accumulate(&mut [1.0, 2.0]);
}
