//! Why code stays as written.

use proc_macro2::Span;

#[derive(Clone, Debug)]
pub struct Refusal {
    pub span: Span,
    pub reason: String,
    pub way_out: &'static str,
}

impl Refusal {
    pub fn new(span: Span, reason: impl Into<String>, way_out: &'static str) -> Self {
        Self { span, reason: reason.into(), way_out }
    }

    /// The same reason with another way out.
    pub fn instead(self, way_out: &'static str) -> Self {
        Self { way_out, ..self }
    }
}
