#![allow(dead_code)]
mod field;
mod memory;
mod scalar;
pub use field::{Field, Field1, Field2, Field3, Field4};
pub use foehn_macros::program;
pub use memory::ArrayAllocator;
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target { Cpu, Plain }
impl std::str::FromStr for Target {
    type Err = String;
    fn from_str(name: &str) -> Result<Self, String> {
        match name { "cpu" => Ok(Self::Cpu), "plain" => Ok(Self::Plain), _ => Err(format!("unknown target `{name}`; the targets are cpu and plain")) }
    }
}
pub fn on<R>(_: Target, work: impl FnOnce() -> R) -> R { work() }
