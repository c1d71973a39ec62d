//! Reports. `model` joins the compiler's facts with what a run has shown, and each format is printed from that.

mod dot;
mod model;
mod page;
mod text;

use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;
use std::{fmt, fs, io};

use crate::profile::{self, Books, Ledger, Roofs};

/// Runs `work`, and reports on the programs that it calls from this thread: what became of their loops, how they were
/// planned, and where the time went. `FOEHN_EXPLAIN` and `FOEHN_PROFILE` do the same for a whole process.
///
/// ```
/// #[foehn::program]
/// fn double(a: &mut [f64]) {
///     for i in 0..a.len() {
///         a[i] *= 2.0;
///     }
/// }
///
/// let ((), report) = foehn::explain(|| double(&mut [1.0; 100]));
/// assert!(report.to_string().contains("parallel, vector axis"));
/// ```
pub fn explain<R>(work: impl FnOnce() -> R) -> (R, Report) {
    let ledger = Ledger::new();
    (profile::into(&ledger, work), Report::of(&ledger))
}

/// What [`explain`] has found. It displays as the source with a verdict on each loop.
///
/// ```
/// let ((), report) = foehn::explain(|| ());
/// assert_eq!(report.to_string(), "no program with loops over arrays was called\n");
/// ```
pub struct Report {
    books: Books,
    wall: Duration,
    roofs: OnceLock<Roofs>,
}

impl Report {
    /// The extensions that [`save`](Self::save) knows.
    ///
    /// ```
    /// assert!(foehn::Report::FORMATS.contains(&"html"));
    /// ```
    pub const FORMATS: [&str; 4] = ["html", "txt", "json", "dot"];

    pub(crate) fn of(ledger: &Ledger) -> Self {
        let books = ledger.books();
        Self { wall: books.opened.elapsed(), books: books.clone(), roofs: OnceLock::new() }
    }

    fn roofs(&self) -> Roofs {
        *self.roofs.get_or_init(|| Roofs::measure(self.books.threads))
    }

    /// Writes the report in the format that the path's extension names: `html` for a page that needs no other file, `txt`
    /// for the text, `json` for all the data, or `dot` for the graphs.
    ///
    /// ```
    /// let ((), report) = foehn::explain(|| ());
    /// let error = report.save("report.pdf").unwrap_err();
    /// assert!(error.to_string().ends_with("one of: .html, .txt, .json, .dot"));
    /// ```
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let contents = match path.as_ref().extension().and_then(|extension| extension.to_str()) {
            Some("html") => page::page(&model::model(self, Some(self.roofs()))),
            Some("txt") => self.to_string(),
            Some("json") => model::model(self, Some(self.roofs())).dump(),
            Some("dot") => dot::dot(&model::model(self, None)),
            _ => {
                let message = format!("a report's path must end in one of: .{}", Self::FORMATS.join(", ."));
                return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
            }
        };
        fs::write(path, contents)
    }

    /// A table of the time and the bytes of each program and kernel. The first call measures the speed of the memory.
    ///
    /// ```
    /// let ((), report) = foehn::explain(|| ());
    /// assert!(report.profile().contains("GB/s"));
    /// ```
    pub fn profile(&self) -> String {
        profile::table(&self.books, self.wall, self.roofs())
    }

    /// The calls on a timeline, as JSON that Perfetto opens.
    ///
    /// ```
    /// let ((), report) = foehn::explain(|| ());
    /// assert!(report.trace().contains("traceEvents"));
    /// ```
    pub fn trace(&self) -> String {
        profile::trace(&self.books)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        text::write(&model::model(self, None), out)
    }
}
