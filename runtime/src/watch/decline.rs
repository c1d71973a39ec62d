//! Why a region has declined. The place that finds out leaves the reason for the code as written to pick up.

use std::cell::Cell;

use jzon::JsonValue;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Decline {
    Plain,
    /// The kernels have run on copies, or this is a callee of code that is being compared with them.
    Compared,
    Types,
    Requirement {
        number: usize,
        is_for_gpu: bool,
    },
    HugeIndex,
    NotRowMajor,
    OutOfRange,
    SwappedShapes,
    SharedScratch,
    Aliased,
    Unplanned,
}

thread_local! {
    static REASON: Cell<Option<Decline>> = const { Cell::new(None) };
}

impl Decline {
    /// Always `None`. The first reason that is given stands.
    #[cold]
    pub fn give<T>(self) -> Option<T> {
        if super::is_on() {
            REASON.set(REASON.get().or(Some(self)));
        }
        None
    }

    #[inline]
    pub fn unless(self, holds: bool) -> Option<()> {
        if holds { Some(()) } else { self.give() }
    }

    /// With no reason given, the region has not even been tried.
    pub fn take() -> Self {
        REASON.take().unwrap_or(Self::Types)
    }

    /// `region` holds the region's facts.
    pub fn explanation(self, region: &JsonValue) -> String {
        match self {
            Self::Requirement { number, is_for_gpu } => {
                let table = if is_for_gpu { &region["gpu"] } else { region };
                return format!("the kernels need `{}`", table["requirements"][number]);
            }
            Self::Plain => "the target is `plain`",
            Self::Compared => "it is being compared with its kernels",
            Self::Types => "a value is not of a type that foehn knows, or cannot be read ahead of its loop",
            Self::HugeIndex => "an integer in an index or a bound exceeds 2^40",
            Self::NotRowMajor => "it returns an array expression, and an array in that is not row-major",
            Self::OutOfRange => "an index would leave its array, unless a test on data prevents that",
            Self::SwappedShapes => "swapped arrays differ in shape",
            Self::SharedScratch => "scratch carries values from one iteration to the next",
            Self::Aliased => "an array that it writes may share memory with another",
            Self::Unplanned => "no plan suits these arrays",
        }
        .into()
    }
}

/// The region's requirement of this number does not hold.
#[cold]
#[inline(never)]
pub fn unmet(number: usize, is_for_gpu: bool) {
    Decline::Requirement { number, is_for_gpu }.give::<()>();
}
