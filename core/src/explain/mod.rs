//! The facts about a program from which the runtime makes its reports, and finds lines while debugging.
//!
//! They leave as a few string literals, which cost rustc next to nothing: the JSON, and beside it the texts of the
//! functions and kernels, which then need no escaping here. Whatever needs the sizes or a picture is the runtime's job.

mod graph;
mod listing;
mod region;
mod verdicts;

use jzon::{JsonValue, object};
pub use listing::{Lines, Marked, listing};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
pub use region::{Compiled, Contents, Description};

use crate::compose::Library;
use crate::ir::Refusal;

pub struct Facts {
    pub id: u64,
    /// The programs whose lines are named, starting with this one.
    listed: Vec<u64>,
    regions: Vec<JsonValue>,
    /// On the statements that run as written.
    verdicts: Vec<JsonValue>,
    kernels: Vec<String>,
    /// The names of those that a hint could be about.
    pub temporaries: Vec<String>,
}

/// Why a statement that works on arrays is part of no region.
pub enum AsWritten<'a> {
    /// It has the label `'serial`.
    Meant,
    /// There are regions within it.
    Around(Option<&'a Refusal>),
    Serial(&'a Refusal),
    /// A call to a program.
    Call,
}

impl Facts {
    pub fn new(id: u64) -> Self {
        let (regions, verdicts, kernels, temporaries) = Default::default();
        Self { id, listed: vec![id], regions, verdicts, kernels, temporaries }
    }

    pub fn regions(&self) -> usize {
        self.regions.len()
    }

    pub fn is_empty(&self) -> bool {
        self.regions.is_empty() && self.verdicts.is_empty()
    }

    pub fn as_written(&mut self, line: usize, why: AsWritten) {
        let reason = |Refusal { reason, way_out, .. }: &Refusal| format!("{reason}; {way_out}");
        let (kind, text) = match why {
            AsWritten::Meant => ("host", "serial, as its label says".into()),
            AsWritten::Around(None) => ("host", "runs as written, and its body is compiled".into()),
            AsWritten::Around(Some(why)) => {
                ("host", format!("runs as written, and its body is compiled: {}", reason(why)))
            }
            AsWritten::Serial(why) => ("serial", format!("stays serial: {}", reason(why))),
            AsWritten::Call => ("host", "calls a program, which has kernels of its own".into()),
        };
        self.verdicts.push(object! { at: [0, line], kind: kind, texts: [text] });
    }

    /// The position of a program's text among the listings.
    fn listing_of(&mut self, program: u64) -> usize {
        self.listed.iter().position(|&own| own == program).unwrap_or_else(|| {
            self.listed.push(program);
            self.listed.len() - 1
        })
    }

    /// The expression that tells the runtime that a call has begun. Its value ends the call when it is dropped.
    pub fn entry(self, own: Literal, library: &Library) -> TokenStream {
        let Self { id, listed, regions, verdicts, kernels, .. } = self;
        let json = object! { regions: regions, verdicts: verdicts }.dump();
        let listings = listed[1..].iter().map(|&program| library.listing(program));
        // Naming the variable has cargo build the program anew when it changes, as the macro reads it too.
        quote!(::foehn::__private::enter(&::foehn::__private::Facts {
            id: #id,
            json: #json,
            listings: &[#own, #(#listings),*],
            kernels: &[#(#kernels),*],
            built_for: ::core::option_env!("FOEHN_DEBUG"),
        }))
    }
}
