#![allow(unused)]

use foehn::program;

/// Declares a strict program that gives each element this value.
macro_rules! callers {
    ($($name:ident: |$a:ident, $i:ident| $value:expr;)*) => {$(
        #[program(strict)]
        fn $name($a: &mut [f64]) {
            for $i in 0..$a.len() {
                $a[$i] = $value;
            }
        }
    )*};
}

#[program]
extern "C" fn foreign(x: f64) -> f64 {
    x
}

#[program]
fn first(a: &mut [f64]) -> &mut f64 {
    &mut a[0]
}

#[program]
fn with_static(x: f64) -> f64 {
    static SCALE: f64 = 2.0;
    SCALE * x
}

macro_rules! shadowing {
    ($x:ident) => {
        #[program]
        fn twins($x: f64) -> f64 {
            let x = 2.0;
            x * $x
        }
    };
}
shadowing!(x);

const GRAVITY: f64 = 9.81;

macro_rules! rooted {
    () => {
        #[program]
        fn weight(x: f64) -> f64 {
            $crate::GRAVITY * x
        }
    };
}
rooted!();

struct Grid;

#[program]
impl Grid {
    fn boxed(self: &Self, x: f64) -> f64 {
        x
    }

    #[program(opaque(hidden))]
    fn hidden(&self, x: f64) -> f64 {
        x
    }

    #[program(strict)]
    fn calls_boxed(&self, a: &mut [f64]) {
        for i in 0..a.len() {
            a[i] = self.boxed(a[i]);
        }
    }

    #[program(strict)]
    fn calls_hidden(&self, a: &mut [f64]) {
        for i in 0..a.len() {
            a[i] = self.hidden(a[i]);
        }
    }
}

/// Each function has a loop, and calls the one before.
macro_rules! chain {
    ($callee:ident $name:ident $($rest:ident)*) => {
        #[program]
        fn $name(x: f64) -> f64 {
            let mut y = $callee(x);
            for _ in 0..2 {
                y *= x;
            }
            y
        }
        chain!($name $($rest)*);
    };
    ($last:ident) => {};
}

#[program]
fn power0(x: f64) -> f64 {
    x
}
chain!(power0 power1 power2 power3 power4 power5 power6 power7 power8);

/// Doubles the statements for each `x`.
macro_rules! lengthy {
    ($y:ident [x $($more:tt)*] $($body:tt)*) => { lengthy!($y [$($more)*] $($body)* $($body)*); };
    ($y:ident [] $($body:tt)*) => {
        #[program]
        fn long(mut $y: f64) -> f64 {
            $($body)*
            $y
        }
    };
}
lengthy!(y [x x x x x x x x x] y = y * 1.000000000000000000000000000000000000000000000000000000000000001;);

struct Model;

#[program]
impl Model {
    fn f0(&self, x: f64) -> f64 { let mut y = x; for _ in 0..2 { y *= x } y }
    fn f1(&self, x: f64) -> f64 { let mut y = self.f0(x); for _ in 0..2 { y *= x } y }
    fn f2(&self, x: f64) -> f64 { let mut y = self.f1(x); for _ in 0..2 { y *= x } y }
    fn f3(&self, x: f64) -> f64 { let mut y = self.f2(x); for _ in 0..2 { y *= x } y }
    fn f4(&self, x: f64) -> f64 { let mut y = self.f3(x); for _ in 0..2 { y *= x } y }
    fn f5(&self, x: f64) -> f64 { let mut y = self.f4(x); for _ in 0..2 { y *= x } y }
    fn f6(&self, x: f64) -> f64 { let mut y = self.f5(x); for _ in 0..2 { y *= x } y }
    fn f7(&self, x: f64) -> f64 { let mut y = self.f6(x); for _ in 0..2 { y *= x } y }
    fn f8(&self, x: f64) -> f64 { let mut y = self.f7(x); for _ in 0..2 { y *= x } y }

    #[program(strict)]
    fn calls_deep_methods(&self, a: &mut [f64]) {
        for i in 0..a.len() {
            a[i] = self.f8(a[i]);
        }
    }
}

#[program]
fn power(x: f64, n: usize) -> f64 {
    let mut y = 1.0;
    for _ in 0..n {
        y *= x;
    }
    y
}

#[program(strict)]
fn calls_many_loops(a: &mut [f64], n: usize) {
    for i in 0..a.len() {
        let row = |x: f64| -> f64 { (0..21).map(|_| power(x, n)).sum() };
        a[i] = (0..21).map(|_| row(a[i])).sum();
    }
}

#[program]
fn apply(f: fn(f64) -> f64, x: f64) -> f64 {
    f(x)
}

#[program]
fn shift(old: [f64; 2], new: &mut [f64; 2]) -> f64 {
    new[0] = old[1];
    old[0]
}

#[program(strict)]
fn passes_a_copy(a: &mut [f64], mut pair: [f64; 2]) {
    for i in 0..a.len() {
        a[i] = shift(pair, &mut pair);
    }
}

callers! {
    passes_a_closure: |a, i| apply(|x| x, a[i]);
    calls_long: |a, i| long(a[i]);
    calls_foreign: |a, i| foreign(a[i]);
    calls_first: |a, i| *first(a);
    calls_with_static: |a, i| with_static(a[i]);
    calls_twins: |a, i| twins(a[i]);
    calls_weight: |a, i| weight(a[i]);
    calls_deep: |a, i| power8(a[i]);
}

fn main() {}
