fn limiter(x: f64) -> f64 {
    x
}

#[foehn::program]
fn limit(x: f64) -> f64 {
    limitter(x)
}

fn main() {}
