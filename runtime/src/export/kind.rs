//! What a parameter or result is, in terms that all the languages share.

use std::ffi::c_int;

use crate::scalar::Scalar;

#[derive(Clone, Copy)]
pub struct Kind {
    pub(super) element: Element,
    /// Zero for a scalar.
    pub(super) rank: usize,
    pub(super) writable: bool,
    pub(super) optional: bool,
    /// A slice, whose elements must follow each other.
    pub(super) contiguous: bool,
}

impl Kind {
    pub(super) const fn of<T: Primitive>(rank: usize, writable: bool) -> Self {
        Self { element: T::ELEMENT, rank, writable, optional: false, contiguous: false }
    }

    /// A scalar that the program only reads.
    pub(super) fn is_value(&self) -> bool {
        self.rank == 0 && !self.writable
    }
}

/// A primitive type, with its name in each language.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Element {
    pub(super) rust: &'static str,
    pub(super) c: &'static str,
    pub(super) fortran: &'static str,
    pub(super) code: TypeCode,
}

impl Element {
    pub(super) fn python(&self) -> &'static str {
        match self.code.letter() {
            b'f' => "float",
            b'b' => "bool",
            _ => "int",
        }
    }
}

/// NumPy's letter for a kind of number, times 256, plus its size in bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct TypeCode(pub(super) c_int);

impl TypeCode {
    pub(super) const fn new(letter: u8, bytes: usize) -> Self {
        Self(256 * letter as c_int + bytes as c_int)
    }

    pub(super) fn letter(self) -> u8 {
        (self.0 >> 8) as u8
    }

    pub(super) fn bytes(self) -> usize {
        usize::from(self.0 as u8)
    }
}

/// As NumPy spells it.
impl std::fmt::Display for TypeCode {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bits = 8 * self.bytes();
        match u8::try_from(self.0 >> 8) {
            Ok(b'f') => write!(out, "float{bits}"),
            Ok(b'i') => write!(out, "int{bits}"),
            Ok(b'u') => write!(out, "uint{bits}"),
            Ok(b'b') if bits == 8 => write!(out, "bool"),
            _ => write!(out, "an unknown type"),
        }
    }
}

pub trait Primitive: Scalar {
    const ELEMENT: Element;
}

/// Calls a macro with a row for each primitive type. The second column is what C passes, with any bits valid.
/// Fortran has no unsigned integers, so it passes their bits.
macro_rules! with_primitives {
    ($callback:ident) => {
        $callback! {
            f32, f32, b'f', "float", "real(c_float)";
            f64, f64, b'f', "double", "real(c_double)";
            i8, i8, b'i', "int8_t", "integer(c_int8_t)";
            i16, i16, b'i', "int16_t", "integer(c_int16_t)";
            i32, i32, b'i', "int32_t", "integer(c_int32_t)";
            i64, i64, b'i', "int64_t", "integer(c_int64_t)";
            isize, isize, b'i', "ptrdiff_t", "integer(c_intptr_t)";
            u8, u8, b'u', "uint8_t", "integer(c_int8_t)";
            u16, u16, b'u', "uint16_t", "integer(c_int16_t)";
            u32, u32, b'u', "uint32_t", "integer(c_int32_t)";
            u64, u64, b'u', "uint64_t", "integer(c_int64_t)";
            usize, usize, b'u', "size_t", "integer(c_size_t)";
            bool, u8, b'b', "bool", "logical(c_bool)";
        }
    };
}
pub(super) use with_primitives;

macro_rules! primitives {
    ($($rust:ident, $raw:ty, $letter:literal, $c:literal, $fortran:literal;)*) => {
        pub(super) const ELEMENTS: &[Element] = &[$($rust::ELEMENT),*];

        $(impl Primitive for $rust {
            const ELEMENT: Element = Element {
                rust: stringify!($rust),
                c: $c,
                fortran: $fortran,
                code: TypeCode::new($letter, size_of::<$rust>()),
            };
        })*
    };
}
with_primitives!(primitives);
