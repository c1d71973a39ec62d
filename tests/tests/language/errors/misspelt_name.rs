#[foehn::program]
fn scale(a: &mut [f64], factor: f64) {
    for i in 0..a.len() {
        a[i] *= factr;
    }
}

fn main() {
    scale(&mut [1.0], 2.0);
}
