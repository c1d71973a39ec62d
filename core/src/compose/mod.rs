//! How a program sees the programs that it calls, in any module or crate.
//!
//! A macro cannot resolve a name, but rustc can be made to. Each program also exports a macro of its own name, which
//! answers with its source (`source`, `library`). A caller imports the names that it calls (`probes`) as macros, one
//! after the other (`chain`), and is compiled when the last has answered. Whatever only the callee's scope can name, such
//! as a private field, is read through a hidden struct in the callee's body (`home`).

pub mod chain;
mod home;
mod library;
pub mod probes;
pub mod source;

pub use home::{home, home_of};
pub use library::{Callee, Definition, Library, Offers, Parameter, TALLEST, Unit};
pub use probes::receivers;
