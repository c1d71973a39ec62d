//! A function that only shares a name with one of std's keeps its meaning, and its way of taking its operands.

#![deny(warnings)]
#![forbid(unsafe_code)]
#![allow(clippy::all)]

use std::fmt::Debug;
use std::ops::{Deref, Index};

use foehn::program;
use foehn_tests::twin;

/// It is not `Copy`, and a method that it lacks goes to the float.
#[derive(Debug)]
struct Dual(f64);

impl Dual {
    fn exp(self) -> Self {
        Self(self.0 + 1.0)
    }

    fn ln(&self) -> f64 {
        self.0 - 1.0
    }

    fn powf(&self, other: impl FnOnce() -> i32) -> f64 {
        self.0 + f64::from(other())
    }
}

impl Deref for Dual {
    type Target = f64;

    fn deref(&self) -> &f64 {
        &self.0
    }
}

type Du = Dual;

#[derive(Debug, Default)]
struct Journal(Vec<String>);

impl Journal {
    fn log(&mut self, line: String) -> &mut Self {
        self.0.push(line);
        self
    }
}

struct Sink;

impl Sink {
    fn log(&self, to: &mut Vec<u8>) {
        to.push(1);
    }

    fn hypot(&self, level: Option<u8>) -> bool {
        level.is_some()
    }
}

struct Key(usize);

impl Index<Key> for Vec<f64> {
    type Output = f64;

    fn index(&self, key: Key) -> &f64 {
        &self[key.0]
    }
}

trait Odd {
    fn sin(self) -> Self;
}

impl Odd for f64 {
    fn sin(self) -> f64 {
        -self
    }
}

mod free {
    pub fn exp(x: f64) -> f64 {
        x
    }
}

macro_rules! cases {
    ($($name:ident { $($body:tt)* })*) => {$(
        #[test]
        fn $name() {
            let twin = twin!(#[program] fn run() -> Box<dyn Debug> { Box::new({ $($body)* }) });
            assert_eq!(format!("{:?}", (twin.compiled)()), format!("{:?}", (twin.plain)()));
        }
    )*};
}

cases! {
    by_value { let x = Dual(2.0); x.exp().exp() }
    by_reference { let x = Dual(2.0); (x.ln(), x.ln(), x) }
    out_of_a_field { let pair = (Dual(2.0), Dual(3.0)); (pair.0.exp(), pair.1.exp()) }
    with_a_closure { let x = Dual(2.0); (x.powf(|| 3), x.powf(Box::new(|| 4)), x) }
    by_path { (Du::exp(Dual(2.0)), Du::ln(&Dual(2.0)), Some(Dual(1.0)).map(<Dual>::exp), free::exp(2.0)) }
    of_a_trait_on_floats { (<f64 as Odd>::sin(2.0), Odd::sin(2.0)) }
    inferred_argument { let mut journal = Journal::default(); journal.log("a".into()); (journal, Sink.hypot(None)) }
    chained_on_a_temporary { Journal::default().log("a".into()).log(format!("b")).0.len() }
    reborrowed_argument { let mut bytes = Vec::new(); let to = &mut bytes; Sink.log(to); Sink.log(to); bytes }
    key_that_moves { let (values, key) = (vec![0.0, 1.0], Key(1)); values[key].ln() }
    in_a_vec_by_mutable_reference {
        let (mut journals, mut next) = (vec![Journal::default(), Journal::default()], 0..);
        journals[next.next().unwrap()].log(next.next().unwrap().to_string());
        let last = 1;
        journals[last].log(String::new());
        journals
    }
}

#[test]
fn of_a_bound() {
    #[program]
    fn apply<T: Odd + Copy>(x: T) -> [T; 2] {
        [x.sin(), T::sin(x)]
    }
    assert_eq!(apply(2.0), [-2.0; 2]);
}
