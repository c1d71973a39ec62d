//! Prints the functions as CUDA C++, by running them on numbers that write down what is done to them.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::format::{Constants, Format};
use crate::scalar::Scalar;

thread_local! {
    static LINES: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// An `F` or a `bool`, by the number of the line that defines it.
#[derive(Clone, Copy)]
pub struct Traced<F>(usize, PhantomData<F>);

fn line(text: impl FnOnce(usize) -> String) -> usize {
    LINES.with_borrow_mut(|lines| {
        lines.push(text(lines.len()));
        lines.len() - 1
    })
}

fn define<F>(value: String) -> Traced<F> {
    Traced(line(|number| format!("auto v{number} = {value};")), PhantomData)
}

impl<F> fmt::Display for Traced<F> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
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
        impl<F> $trait for Traced<F> {
            type Output = Self;
            printed!($name $operands $text;);
        }
    )*};
}

operators! {
    Add::add(b: Self) "{} + {}";
    Sub::sub(b: Self) "{} - {}";
    Mul::mul(b: Self) "{} * {}";
    Div::div(b: Self) "{} / {}";
    BitAnd::bitand(b: Self) "{} && {}";
    BitOr::bitor(b: Self) "{} || {}";
    Neg::neg() "-{}";
    Not::not() "!{}";
}

impl<F: Format> Format for Traced<F> {
    type Mask = Self;
    const FRACTION: i32 = F::FRACTION;
    const BIAS: i32 = F::BIAS;
    const CONSTANTS: Constants = F::CONSTANTS;

    fn of(constant: f64) -> Self {
        define(format!("literal<T>({:#x}ull, {:#x}u)", constant.to_bits(), (constant as f32).to_bits()))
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
        add_bits(b: Self) "of_bits<T>(bits({}) + bits({}))";
        sub_bits(b: Self) "of_bits<T>(bits({}) - bits({}))";
        shift_left(count: i32) "of_bits<T>(bits({}) << {})";
        shift_right(count: i32) "of_bits<T>(bits({}) >> {})";
    }
}

/// The definition of the function `name`, which `body` computes from the parameters.
pub fn print<F: Format + Scalar, const N: usize>(
    name: &str,
    parameters: [&str; N],
    body: impl Fn([Traced<F>; N]) -> Traced<F>,
) -> String {
    let (ty, result) = (F::NAME, body(parameters.map(|parameter| define(parameter.into()))));
    let (parameters, lines) = (parameters.map(|name| format!("{ty} {name}")).join(", "), LINES.take().join("\n  "));
    format!("__device__ inline {ty} {name}({parameters}) {{\n  using T = {ty};\n  {lines}\n  return {result};\n}}\n")
}
