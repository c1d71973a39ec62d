//! The functions can be printed in another language without being written again.

use std::cell::RefCell;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::format::{Constants, Format};
use super::{circular, exponentials, powers};

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// A `double` or a `bool`, by the number of the line of CUDA that defines it.
#[derive(Clone, Copy)]
struct Traced(usize);

fn line(text: impl FnOnce(usize) -> String) -> Traced {
    LINES.with_borrow_mut(|lines| {
        lines.push(text(lines.len()));
        Traced(lines.len() - 1)
    })
}

fn define(value: String) -> Traced {
    line(|number| format!("auto v{number} = {value};"))
}

impl std::fmt::Display for Traced {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "v{}", self.0)
    }
}

macro_rules! printed {
    ($($name:ident($($operand:ident: $type:ty),*) $text:literal;)*) => {$(
        fn $name(self, $($operand: $type),*) -> Self {
            define(format!($text, self, $($operand),*))
        }
    )*};
}

macro_rules! operators {
    ($($trait:ident::$name:ident $operands:tt $text:literal;)*) => {$(
        impl $trait for Traced {
            type Output = Self;
            printed!($name $operands $text;);
        }
    )*};
}

operators! {
    Add::add(b: Self) "__dadd_rn({}, {})";
    Sub::sub(b: Self) "__dsub_rn({}, {})";
    Mul::mul(b: Self) "__dmul_rn({}, {})";
    Div::div(b: Self) "{} / {}";
    BitAnd::bitand(b: Self) "{} && {}";
    BitOr::bitor(b: Self) "{} || {}";
    Neg::neg() "-{}";
    Not::not() "!{}";
}

impl Format for Traced {
    type Mask = Self;
    const FRACTION: i32 = f64::FRACTION;
    const BIAS: i32 = f64::BIAS;
    const CONSTANTS: Constants = f64::CONSTANTS;

    fn of(constant: f64) -> Self {
        define(format!("of_bits({:#x}ull)", constant.to_bits()))
    }

    fn select(mask: Self, then: Self, otherwise: Self) -> Self {
        define(format!("{mask} ? {then} : {otherwise}"))
    }

    fn branch(mask: Self, then: impl Fn() -> [Self; 3], otherwise: impl Fn() -> [Self; 3]) -> [Self; 3] {
        let results @ [a, b, c] = [0.0; 3].map(Self::of);
        let finish = |[x, y, z]: [Self; 3], end| line(|_| format!("{a} = {x}; {b} = {y}; {c} = {z}; {end}"));
        line(|_| format!("if ({mask}) {{"));
        finish(then(), "} else {");
        finish(otherwise(), "}");
        results
    }

    printed! {
        mul_add(b: Self, c: Self) "fma({}, {}, {})";
        sqrt() "sqrt({})";
        abs() "fabs({})";
        copysign(b: Self) "copysign({}, {})";
        round_ties_even() "rint({})";
        less(b: Self) "{} < {}";
        equals(b: Self) "{} == {}";
        add_bits(b: Self) "of_bits(bits({}) + bits({}))";
        sub_bits(b: Self) "of_bits(bits({}) - bits({}))";
        shift_left(count: i32) "of_bits(bits({}) << {})";
        shift_right(count: i32) "of_bits(bits({}) >> {})";
    }
}

fn print(function: impl Fn(Traced) -> Traced) -> String {
    let result = function(define("x".into()));
    format!("{}\nreturn {result};", LINES.take().join("\n"))
}

#[test]
fn functions_print_as_cuda() {
    let [exp, powf, sin] = [print(exponentials::exp), print(|x| powers::powf(x, x)), print(circular::sin)];
    for coefficient in f64::CONSTANTS.exp {
        let bits = format!("{:#x}", coefficient.to_bits());
        assert!(exp.contains(&bits) && powf.contains(&bits), "{exp}");
    }
    assert_eq!([&exp, &powf, &sin].map(|text| text.matches(" / ").count()), [0, 1, 0]);
    assert_eq!([&exp, &powf, &sin].map(|text| text.matches("if (").count()), [0, 0, 1]);
}
