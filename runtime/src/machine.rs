//! What the processor offers.

use std::str::FromStr;
use std::sync::LazyLock;

use crate::environment::{choose, variable};

/// An instruction set that kernels are compiled for. Outside x86-64 there is only the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Isa {
    Baseline,
    Avx2,
    Avx512,
}

impl FromStr for Isa {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        choose("instruction set", name, &[("baseline", Self::Baseline), ("avx2", Self::Avx2), ("avx512", Self::Avx512)])
    }
}

impl Isa {
    /// Those that this processor runs, the widest last.
    pub fn available() -> Vec<Self> {
        [Self::Baseline, Self::Avx2, Self::Avx512].into_iter().filter(|isa| isa.is_available()).collect()
    }

    /// The widest available one that is not above `limit`, or else above `FOEHN_ISA`.
    pub(crate) fn widest(limit: Option<Self>) -> Self {
        let limit = limit.or_else(|| variable("FOEHN_ISA").unwrap_or_else(|error| panic!("{error}")));
        Self::available().into_iter().rfind(|&isa| limit.is_none_or(|limit| isa <= limit)).unwrap_or(Self::Baseline)
    }

    /// Must cover the features that `kernel::Entries` enables.
    #[cfg(target_arch = "x86_64")]
    fn is_available(self) -> bool {
        macro_rules! has {
            ($($feature:tt)*) => { $(is_x86_feature_detected!($feature))&&* };
        }
        match self {
            Self::Baseline => true,
            Self::Avx2 => has!("avx2" "fma"),
            Self::Avx512 => has!("avx2" "fma" "avx512f" "avx512dq" "avx512vl" "avx512bw"),
        }
    }

    #[cfg(not(target_arch = "x86_64"))]
    fn is_available(self) -> bool {
        self == Self::Baseline
    }
}

/// Sizes in bytes.
pub(crate) struct Caches {
    /// The second level, which each core has to itself.
    pub private: usize,
    pub shared: usize,
}

pub(crate) static CACHES: LazyLock<Caches> =
    LazyLock::new(|| Caches { private: cache_size(2).unwrap_or(1 << 20), shared: cache_size(3).unwrap_or(32 << 20) });

/// As Linux reports it, where entries 0 and 1 are the two halves of the first level.
fn cache_size(level: usize) -> Option<usize> {
    let text = std::fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{level}/size")).ok()?;
    Some(text.trim().strip_suffix('K')?.parse::<usize>().ok()? << 10)
}
