//! Attributes, labels, exits, methods and other syntax around and inside loops.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use std::pin::pin;
use std::task::{Context, Waker};

use foehn::program;
use ndarray::prelude::*;

crate::cases!(
    #[program(strict)]
    fn attributes_on_statements(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        #[allow(unused_variables)]
        let unused = 1.0;
        #[allow(unused_mut)]
        let mut scale = 2.0;
        #[allow(clippy::all)]
        for i in 0..a.len() {
            #[allow(unused_parens)]
            let x = (a[i]);
            out[i] = scale * x;
        }
    }

    #[program]
    fn code_that_is_configured_away(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let scale = 2.0;
        #[cfg(false)]
        let scale = no_such_thing;
        for i in 0..a.len() {
            out[i] = scale * a[i];
            #[cfg(false)]
            {
                out[i] = 0.0;
            }
        }
        #[cfg(false)]
        for i in 0..a.len() {
            out[i] = missing[i];
        }
    }

    #[program]
    fn an_inner_attribute(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        #![allow(unused_variables)]
        for i in 0..a.len() {
            let unused = a[i];
            out[i] = 1.0;
        }
    }

    #[program(strict)]
    fn labels_and_exits_of_inner_loops(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        'cells: for i in 0..a.len() - 3 {
            'neighbours: for n in 0..3 {
                if a[i + n] > 0.8 {
                    continue 'cells;
                }
                if a[i + n] < -0.5 {
                    break 'neighbours;
                }
                out[i] += a[i + n];
            }
            out[i] *= 2.0;
        }
    }

    #[program]
    fn exits_from_a_time_loop_beside_a_nest(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let mut steps = 0;
        loop {
            for i in 0..a.len() {
                out[i] = 0.5 * out[i] + a[i];
            }
            steps += 1;
            if steps < 3 {
                continue;
            }
            break steps;
        }
    }

    #[program]
    fn a_labelled_block_around_a_nest(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        'found: {
            for i in 0..a.len() {
                out[i] = a[i];
            }
            if out[0] > 0.0 {
                break 'found 1.0;
            }
            2.0
        }
    }

    #[program]
    fn an_early_return_and_a_question_mark(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> usize {
        let first = || {
            for i in 0..a.len() {
                a.get(i + 30)?;
                if a[i] > 0.9 {
                    return Some(i);
                }
            }
            None
        };
        for i in 0..a.len() {
            if a[i] > 0.95 {
                return i;
            }
            out[i] = 1.0;
        }
        first().unwrap_or(99)
    }

    #[program]
    fn a_return_from_a_closure(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let limit = |x: f64| {
            if x < 0.0 {
                return 0.0;
            }
            x
        };
        for i in 0..a.len() {
            out[i] = limit(a[i]);
        }
    }

    #[program]
    fn nests_in_every_kind_of_expression(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        match a.len() {
            0 => (),
            n => {
                for i in 0..n {
                    out[i] += a[i]
                }
            }
        }
        let () = for i in 0..a.len() {
            out[i] *= a[i]
        };
        (0..2).for_each(|_| {
            for i in 0..a.len() {
                out[i] -= a[i]
            }
        });
        if let [n] = *a.shape()
            && n > 1
        {
            for i in 1..n {
                out[i] += a[i - 1]
            }
        }
    }

    #[program(strict)]
    fn the_order_of_evaluation(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for i in 0..a.len() {
            let mut x = a[i];
            let y = x + {
                x *= 3.0;
                x
            };
            x += {
                x = 1.0;
                y
            };
            (out[i], x) = (x, out[i]);
            out[i] -= x;
        }
    }

    #[program]
    fn locals_are_dropped_in_their_order(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<u8> {
        struct Loud<'a>(&'a std::cell::RefCell<Vec<u8>>, u8);
        impl Drop for Loud<'_> {
            fn drop(&mut self) {
                self.0.borrow_mut().push(self.1);
            }
        }
        let log = std::cell::RefCell::new(Vec::new());
        {
            let loud = Loud(&log, 1);
            std::hint::black_box(&loud);
            let _moved = loud;
            for i in 0..a.len() {
                out[i] = a[i];
            }
            log.borrow_mut().push(2);
        }
        log.into_inner()
    }

    #[program]
    fn a_nested_function_and_an_unreachable_nest(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        fn inner(a: &mut [f64]) {
            for i in 0..a.len() {
                a[i] = 1.0;
            }
        }
        inner(&mut []);
        if false {
            for i in 0..a.len() {
                out[i + 99] = a[i];
            }
        }
        for i in 5..5 {
            out[i + 99] = 1.0
        }
    }

    #[program(strict)]
    fn a_loop_variable_that_is_changed(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        for mut i in 0..a.len() - 1 {
            i += 1;
            out[i] = a[i];
        }
    }
);

struct Model {
    u: Array1<f64>,
    gain: f64,
}

impl Model {
    const BIAS: f64 = 1.0;

    #[program(strict)]
    fn step(&mut self) -> &mut Self {
        for i in 0..self.u.len() {
            self.u[i] = self.gain * self.u[i] + Self::BIAS;
        }
        self
    }
}

trait Decay {
    const RATE: f64;

    #[program(strict)]
    fn decay(a: &mut [f64]) {
        for i in 0..a.len() {
            a[i] *= Self::RATE;
        }
    }
}

impl Decay for Model {
    const RATE: f64 = 0.5;
}

#[test]
fn methods_and_provided_methods() {
    let mut model = Model { u: Array1::ones(37), gain: 2.0 };
    Model::decay(model.step().step().u.as_slice_mut().unwrap());
    assert_eq!(model.u, Array1::from_elem(37, 3.5));
}

#[test]
fn an_async_function_can_be_sent() {
    #[program(strict)]
    async fn twice(a: &mut [f64]) {
        let mut halves = vec![0.0; a.len()];
        for i in 0..a.len() {
            halves[i] = 0.5 * a[i];
        }
        std::future::ready(()).await;
        for i in 0..a.len() {
            a[i] += halves[i];
        }
    }
    fn finish(future: impl Future + Send) {
        assert!(pin!(future).poll(&mut Context::from_waker(Waker::noop())).is_ready());
    }
    let mut a = [2.0; 37];
    finish(twice(&mut a));
    assert_eq!(a, [3.0; 37]);
}

/// A program whose expression each `longer` doubles, and each `deeper` wraps in five more brackets.
macro_rules! grown {
    ($a:ident $i:ident [$($tokens:tt)*]) => {
        foehn_tests::twin!(
            #[program]
            fn run($a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
                for $i in 0..$a.len() {
                    out[$i] = $($tokens)*;
                }
            }
        )
    };
    ($a:ident $i:ident [$($tokens:tt)*] longer $($rest:tt)*) => { grown!($a $i [$($tokens)* - $($tokens)*] $($rest)*) };
    ($a:ident $i:ident [$($tokens:tt)*] deeper $($rest:tt)*) => {
        grown!($a $i [(1.0 + (0.5 * (2.0 - (0.1 * ($a[$i] + $($tokens)*)))))] $($rest)*)
    };
}

#[test]
fn long_and_deep_expressions() {
    crate::check(grown!(a i [a[i]] longer longer longer longer longer longer longer longer longer));
    crate::check(
        grown!(a i [a[i]] deeper deeper deeper deeper deeper deeper deeper deeper deeper deeper deeper deeper),
    );
}
