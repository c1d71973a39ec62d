//! Calls from C, Fortran and Python.
//!
//! Every language hands over its arguments as [`Descriptor`]s. They are checked against the program's [`Kind`]s and
//! against each other, and only then become references.

mod descriptor;
mod failure;
mod floats;
mod forks;
mod interfaces;
mod kind;
mod outcome;
mod overlap;
mod parameter;
#[cfg(feature = "python")]
mod python;

use std::ffi::{c_int, c_void};
use std::panic::catch_unwind;

use descriptor::Descriptor;
pub use failure::Message;
use failure::{Code, Failure};
pub use interfaces::write_interfaces;
pub use inventory::submit;
use kind::Kind;
pub use outcome::Outcome;
use outcome::Values;
pub use parameter::Parameter;
#[cfg(feature = "python")]
pub use python::add_to_python;

/// Leads to a scalar or to the descriptor of an array. It is null for an absent argument.
pub type Address = *const c_void;

/// What the macro records of an exported program.
pub struct Export {
    /// The crate.
    pub library: &'static str,
    pub name: &'static str,
    pub doc: &'static [&'static str],
    /// Fortran lists the indices in the opposite order.
    pub reversed: bool,
    pub parameters: &'static [(&'static str, Kind)],
    pub results: &'static [(&'static str, Kind)],
    /// Calls the program, with arguments that have passed every check.
    pub invoke: unsafe fn(&[Descriptor]) -> Result<Values, Failure>,
}

pub struct Listed(pub &'static Export);

inventory::collect!(Listed);

impl Export {
    /// Those of all crates in the build, in an order that does not depend on the linker.
    fn all() -> Vec<&'static Self> {
        let mut all = Vec::from_iter(inventory::iter::<Listed>().map(|listed| listed.0));
        all.sort_by_key(|export| (export.library, export.name));
        all
    }

    /// The parameters, and then the places where C and Fortran receive the results.
    fn arguments(&self) -> impl Iterator<Item = &(&'static str, Kind)> {
        self.parameters.iter().chain(self.results)
    }

    /// The body of the C entry point.
    ///
    /// # Safety
    /// Each address is null or leads to what its kind says, the descriptors are true, and nothing else uses that memory
    /// during the call.
    #[inline]
    pub unsafe fn enter<const N: usize>(&self, addresses: [Address; N], error: *mut Message) -> c_int {
        unsafe { self.enter_with(&addresses, &mut [Descriptor::ABSENT; N], error) }
    }

    unsafe fn enter_with(&self, addresses: &[Address], arguments: &mut [Descriptor], error: *mut Message) -> c_int {
        for ((argument, &address), (_, kind)) in arguments.iter_mut().zip(addresses).zip(self.arguments()) {
            *argument = unsafe { Descriptor::at(address, kind) };
        }
        let outcome = unsafe { self.check(arguments).and_then(|()| self.run(arguments)) }.and_then(|values| {
            let places = &arguments[self.parameters.len()..];
            values.iter().zip(places).try_for_each(|(value, place)| unsafe { value.store(place) })
        });
        match outcome {
            Ok(()) => 0,
            Err(failure) => unsafe { failure.report(self.name, error) },
        }
    }

    /// The arguments with their names and kinds, less the optional ones that are absent.
    fn present<'a>(&self, arguments: &'a [Descriptor]) -> impl Iterator<Item = (&str, &Kind, &'a Descriptor)> {
        let named = self.arguments().zip(arguments).map(|((name, kind), argument)| (*name, kind, argument));
        named.filter(|(_, kind, argument)| !kind.optional || argument.is_present())
    }

    /// # Safety
    /// The descriptors are true.
    unsafe fn check(&self, arguments: &[Descriptor]) -> Result<(), Failure> {
        for (name, kind, argument) in self.present(arguments) {
            unsafe { argument.check(kind) }.map_err(|failure| failure.about(name))?;
        }
        for (name, _, written) in self.present(arguments).filter(|(_, kind, _)| kind.writable) {
            let mut others = self.present(arguments).filter(|&(.., other)| !std::ptr::eq(written, other));
            if let Some((other, ..)) = others.find(|(.., other)| overlap::between(written, other)) {
                return Err(Code::Overlap.with(format!("`{name}` is written, and overlaps `{other}`")));
            }
        }
        Ok(())
    }

    /// Calls the program, and does not unwind.
    ///
    /// # Safety
    /// The arguments have passed their checks, and nothing else uses their memory during the call.
    unsafe fn run(&self, arguments: &[Descriptor]) -> Result<Values, Failure> {
        for (.., argument) in self.present(arguments).filter(|(_, kind, _)| kind.writable) {
            unsafe { argument.settle_flags() };
        }
        let _floats = floats::Standard::enter();
        let invoke = || unsafe { (self.invoke)(arguments) };
        catch_unwind(|| forks::with_live_threads(invoke)).unwrap_or_else(|panic| Err(Failure::of_panic(&*panic)))
    }
}
