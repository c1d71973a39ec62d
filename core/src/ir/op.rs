//! The closed set of scalar operations. None of them panics: where the user's would, a separate `Check` does.

use super::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Neg,
    Shl,
    Shr,
    Not,
    And,
    Or,
    Xor,
    Less,
    LessOrEqual,
    Equal,
    Cast,
    Select,
    /// As the value of a store: adds its operand to the target exactly. Simplifying leaves none of these.
    Accumulate,
    /// One of [`METHODS`], or a part of one.
    Method(&'static str),
}

/// The types of a method's arguments and result. The receiver's is called "same".
pub struct Signature {
    pub receiver: Kind,
    pub arguments: &'static [Option<&'static str>],
    pub result: Option<&'static str>,
}

const SAME: Option<&str> = None;

const fn like(receiver: Kind, arguments: &'static [Option<&'static str>]) -> Signature {
    Signature { receiver, arguments, result: SAME }
}

/// The runtime's scalar traits have a function `of_<name>` for each, unless the front end spells it by others.
pub const METHODS: &[(&str, Signature)] = &[
    ("abs signum", like(Kind::Number, &[])),
    ("min max div_euclid rem_euclid", like(Kind::Number, &[SAME])),
    ("clamp", like(Kind::Number, &[SAME, SAME])),
    ("saturating_add saturating_sub wrapping_add wrapping_sub wrapping_mul", like(Kind::Integer, &[SAME])),
    ("div_ceil", like(Kind::Integer, &[SAME])),
    ("is_multiple_of", Signature { receiver: Kind::Integer, arguments: &[SAME], result: Some("bool") }),
    ("pow", like(Kind::Integer, &[Some("u32")])),
    ("sqrt cbrt recip floor ceil round round_ties_even trunc fract to_degrees to_radians", like(Kind::Float, &[])),
    ("exp exp2 exp_m1 ln ln_1p log2 log10", like(Kind::Float, &[])),
    ("sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh", like(Kind::Float, &[])),
    ("log powf atan2 hypot copysign", like(Kind::Float, &[SAME])),
    ("mul_add", like(Kind::Float, &[SAME, SAME])),
    ("powi", like(Kind::Float, &[Some("i32")])),
    (
        "is_nan is_finite is_infinite is_sign_negative is_sign_positive",
        Signature { receiver: Kind::Float, arguments: &[], result: Some("bool") },
    ),
];

/// The functions that foehn computes in its own way, and what each costs.
const ELEMENTARY: &[(&str, usize)] = &[
    ("exp exp2 hypot", 30),
    ("exp_m1 ln log2 log10 cbrt asin acos", 45),
    ("ln_1p atan sin cos", 55),
    ("log atan2 tan sinh cosh tanh atanh", 80),
    ("powf asinh acosh", 125),
];

/// The forms of these functions for usual arguments and for huge ones.
const HALVES: [[&str; 3]; 3] =
    [["sin", "sin_near", "sin_far"], ["cos", "cos_near", "cos_far"], ["tan", "tan_near", "tan_far"]];

impl Op {
    /// Whether foehn has its own version of this.
    pub fn is_elementary(self) -> bool {
        self.elementary_cost().is_some()
    }

    pub fn halves(self) -> Option<[Self; 2]> {
        let [_, halves @ ..] = HALVES.into_iter().find(|&[whole, ..]| self == Self::Method(whole))?;
        Some(halves.map(Self::Method))
    }

    /// A half counts as its whole. The one for huge arguments takes longer, but seldom runs.
    fn elementary_cost(self) -> Option<usize> {
        let Self::Method(name) = self else { return None };
        let name = HALVES.iter().find(|names| names.contains(&name)).map_or(name, |[whole, ..]| whole);
        ELEMENTARY.iter().find(|(names, _)| names.split(' ').any(|own| own == name)).map(|&(_, cost)| cost)
    }

    pub fn method(name: &str) -> Option<(Self, &'static Signature)> {
        let find =
            |(names, signature): &'static (&str, _)| Some((names.split(' ').find(|&own| own == name)?, signature));
        METHODS.iter().find_map(find).map(|(name, signature)| (Self::Method(name), signature))
    }

    /// The runtime's name for the way in which the user's operation can panic.
    pub fn risk(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "Add",
            Self::Sub => "Sub",
            Self::Mul => "Mul",
            Self::Div | Self::Method("div_euclid") => "Div",
            Self::Rem | Self::Method("rem_euclid") => "Rem",
            Self::Neg => "Neg",
            Self::Shl | Self::Shr => "Shift",
            Self::Method("abs") => "Abs",
            Self::Method("pow") => "Pow",
            Self::Method("clamp") => "Clamp",
            _ => return None,
        })
    }

    /// The operator, for those that have one.
    pub fn symbol(self) -> Option<&'static str> {
        Some(match self {
            Self::Add => "+",
            Self::Sub | Self::Neg => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Not => "!",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Equal => "==",
            Self::Cast | Self::Select | Self::Accumulate | Self::Method(_) => return None,
        })
    }

    /// In units of one vector addition.
    pub fn cost(self) -> usize {
        match self {
            Self::Div | Self::Method("sqrt" | "recip") => 10,
            Self::Method("min" | "max" | "clamp" | "signum" | "powi" | "round" | "fract") => 3,
            Self::Method("abs" | "copysign" | "mul_add" | "floor" | "ceil" | "trunc") => 1,
            Self::Method(name) if name.starts_with("is_") || name.contains("ing_") => 1,
            Self::Rem | Self::Method(_) => self.elementary_cost().unwrap_or(100),
            _ => 1,
        }
    }
}
