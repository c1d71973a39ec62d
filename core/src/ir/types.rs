//! What is known about types. The macro sees none, so it only groups the values that must share one. Kernels are generic
//! over the groups, and rustc checks each assumption made here before a kernel can run.

use super::{Table, Ty};

pub const PRIMITIVES: [&str; 13] =
    ["bool", "f32", "f64", "i8", "i16", "i32", "i64", "isize", "u8", "u16", "u32", "u64", "usize"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Number,
    /// An integer or `bool`.
    Bits,
    Integer,
    Float,
    Exactly(&'static str),
}

impl Kind {
    pub fn primitive(name: &str) -> Option<Self> {
        PRIMITIVES.into_iter().find(|&primitive| primitive == name).map(Self::Exactly)
    }

    /// Whether every type of this kind is also of the other.
    pub fn implies(self, other: Self) -> bool {
        match (self, other) {
            (_, Self::Scalar) | (Self::Float | Self::Integer, Self::Number) | (Self::Integer, Self::Bits) => true,
            _ if self == other => true,
            (Self::Exactly("bool"), _) => other == Self::Bits,
            (Self::Exactly("f32" | "f64"), _) => Self::Float.implies(other),
            (Self::Exactly(_), _) => Self::Integer.implies(other),
            _ => false,
        }
    }

    fn meet(self, other: Self) -> Option<Self> {
        [self, other, Self::Integer].into_iter().find(|kind| kind.implies(self) && kind.implies(other))
    }
}

/// A union-find structure.
#[derive(Clone, Default)]
pub struct Types {
    classes: Table<Ty, Class>,
    primitives: Vec<Ty>,
}

#[derive(Clone, Copy)]
enum Class {
    Root(Kind),
    Same(Ty),
}

/// Two types had to be the same, and cannot be.
pub struct Mismatch;

impl Types {
    pub fn fresh(&mut self, kind: Kind) -> Ty {
        if !matches!(kind, Kind::Exactly(_)) {
            return self.classes.push(Class::Root(kind));
        }
        self.primitives.iter().copied().find(|&ty| self.kind(ty) == kind).unwrap_or_else(|| {
            let ty = self.classes.push(Class::Root(kind));
            self.primitives.push(ty);
            ty
        })
    }

    pub fn exactly(&mut self, name: &'static str) -> Ty {
        self.fresh(Kind::Exactly(name))
    }

    fn find(&self, mut ty: Ty) -> (Ty, Kind) {
        loop {
            match self.classes[ty] {
                Class::Root(kind) => return (ty, kind),
                Class::Same(parent) => ty = parent,
            }
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Ty> + use<> {
        self.classes.ids()
    }

    pub fn root(&self, ty: Ty) -> Ty {
        self.find(ty).0
    }

    pub fn kind(&self, ty: Ty) -> Kind {
        self.find(ty).1
    }

    pub fn is(&self, ty: Ty, kind: Kind) -> bool {
        self.kind(ty).implies(kind)
    }

    pub fn unify(&mut self, a: Ty, b: Ty) -> Result<(), Mismatch> {
        let ((root_a, kind_a), (root_b, kind_b)) = (self.find(a), self.find(b));
        let root = root_a.min(root_b);
        let kind = kind_a.meet(kind_b).ok_or(Mismatch)?;
        for ty in [a, b, root_a, root_b] {
            self.classes[ty] = Class::Same(root);
        }
        self.classes[root] = Class::Root(kind);
        Ok(())
    }

    pub fn require(&mut self, ty: Ty, kind: Kind) -> Result<(), Mismatch> {
        if self.is(ty, kind) {
            return Ok(());
        }
        let other = self.fresh(kind);
        self.unify(ty, other)
    }
}
