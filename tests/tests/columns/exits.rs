//! `return` from anywhere in a function or closure, and `break` from a block.

use foehn::program;

use crate::at_each_point;

#[program]
fn classify(x: f64, y: f64) -> (f64, i32) {
    let mut scale = 2.0;
    if x > 0.0 {
        if y > 0.5 {
            return (x * y, 1);
        }
        scale = y;
    } else if y < -0.5 {
        return (0.0, 2);
    }
    for weight in [0.25, 0.5, 1.0] {
        if x.abs() < weight {
            return (weight * scale, 3);
        }
        scale += 1.0;
    }
    (scale, 4)
}

#[program]
fn clip(x: &mut ndarray::ArrayRef2<f64>, k: usize, i: usize, limit: f64) {
    if limit != 0.0 {
        if x[[k, i]] < limit {
            return;
        }
        x[[k, i]] = limit;
    }
    x[[k, i]] *= 0.5;
}

at_each_point! { a, out, k, i;
    a_function_returns_from_nested_branches_and_short_loops {
        let (value, kind) = classify(a[[k, i]], out[[k, i]]);
        out[[k, i]] = value + kind as f64;
    }
    no_store_follows_a_return {
        clip(out, k, i, a[[k, i]]);
        out[[k, i]] += 1.0;
    }
    a_closure_returns_only_from_itself {
        let limited = |x: f64| {
            if x < 0.0 {
                return 0.25;
            }
            x * x
        };
        out[[k, i]] = limited(a[[k, i]]) - limited(out[[k, i]]);
    }
}
