use std::num::Wrapping;

#[foehn::program]
fn lenient(a: &mut [f64], counts: &mut [Wrapping<u8>], step: Wrapping<u8>) {
    for i in 1..a.len() {
        a[i] += a[i - 1];
    }
    'serial: for i in 1..a.len() {
        a[i] -= a[i - 1];
    }
    for i in 0..counts.len() {
        counts[i] += step;
    }
}

#[foehn::program(strict)]
fn unknown_types_are_an_error(counts: &mut [Wrapping<u8>], step: Wrapping<u8>) {
    for i in 0..counts.len() {
        counts[i] += step;
    }
}

fn main() {}
