//! The files that declare exported programs to other languages.

mod c;
mod fortran;
pub(super) mod python;

use std::io;
use std::path::Path;

use super::Export;

/// Writes the interfaces of every `#[program(export)]` in the build into `folder`, which it creates if need be.
///
/// A crate `model` gets the C header `model.h`, the Fortran module `model_mod.f90` and the Python stub `model.pyi`.
/// Files that are up to date are left alone, so that `make` rebuilds nothing. To call this from a binary beside a
/// library, link that with `use model as _;`.
///
/// ```
/// #[foehn::program(export)]
/// fn halve(a: &mut ndarray::ArrayRef1<f64>) {
///     *a *= 0.5;
/// }
///
/// # fn main() -> std::io::Result<()> {
/// let folder = std::env::temp_dir().join(format!("interfaces-{}", std::process::id()));
/// foehn::write_interfaces(&folder)?;
/// assert_eq!(folder.read_dir()?.count(), 3);
/// # std::fs::remove_dir_all(folder) }
/// ```
pub fn write_interfaces(folder: impl AsRef<Path>) -> io::Result<()> {
    write_all(folder.as_ref())
}

fn write_all(folder: &Path) -> io::Result<()> {
    let exports = Export::all();
    if exports.is_empty() {
        return Err(io::Error::other("no `#[program(export)]` is linked in; add `use <its crate> as _;`"));
    }
    for exports in exports.chunk_by(|a, b| a.library == b.library) {
        let library = exports[0].library;
        let files = [
            (format!("{library}.h"), c::header(library, exports)),
            (format!("{library}_mod.f90"), fortran::module(library, exports)),
            (format!("{library}.pyi"), python::stub(exports)),
        ];
        for (name, text) in files {
            let path = folder.join(name);
            let named = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", path.display()));
            std::fs::create_dir_all(folder).and_then(|()| update(&path, &text)).map_err(named)?;
        }
    }
    Ok(())
}

/// Every file has this near its start.
const NOTICE: &str = "Written by foehn from the programs' source. Edits are lost.";

fn update(path: &Path, text: &str) -> io::Result<()> {
    match std::fs::read(path) {
        Ok(old) if old == text.as_bytes() => return Ok(()),
        Ok(old) if !String::from_utf8_lossy(&old).contains(NOTICE) => {
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, "foehn did not write this file; move it away"));
        }
        Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let draft = path.with_added_extension(std::process::id().to_string());
    std::fs::write(&draft, text).and_then(|()| std::fs::rename(&draft, path)).inspect_err(|_| {
        let _ = std::fs::remove_file(&draft);
    })
}

/// The lines of a program's documentation.
fn doc_lines(export: &Export) -> impl Iterator<Item = String> {
    let lines = export.doc.iter().flat_map(|part| part.split('\n'));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(line).replace(char::is_control, " ").trim_end().to_string())
}

/// The documentation as comments. The C preprocessor, which Fortran uses too, finds nothing in them to act on.
fn comments(export: &Export, start: &str) -> String {
    let comment = |line: String| {
        let line = line.replace("/*", "/ *").replace("??", "? ?").replace("??", "? ?");
        let end = if line.ends_with('\\') { "." } else { "" };
        format!("{start} {line}{end}").trim_end().to_string() + "\n"
    };
    doc_lines(export).map(comment).collect()
}

/// Gives out names that are valid in a language and distinct, each as close as can be to the one in Rust.
struct Names {
    taken: Vec<String>,
    ignores_case: bool,
}

impl Names {
    /// Fortran's limit is 63, which leaves room to tell names apart.
    const LONGEST: usize = 58;

    fn new(reserved: &str, ignores_case: bool) -> Self {
        Self { taken: reserved.split_whitespace().map(String::from).collect(), ignores_case }
    }

    fn take(&mut self, wish: &str) -> String {
        let mut base = wish.trim_start_matches('_').to_string();
        if !base.is_ascii() || !base.starts_with(char::is_alphabetic) {
            base = "unnamed".into();
        } else if base.to_lowercase().starts_with("foehn_") && !base.ends_with("_mod") {
            // The interfaces' own names start like this.
            base.insert_str(0, "my_");
        }
        base.truncate(Self::LONGEST);
        let is_same = |a: &str, b: &str| a == b || self.ignores_case && a.eq_ignore_ascii_case(b);
        let mut candidates = [base.clone(), format!("{base}_")].into_iter().chain((2..).map(|n| format!("{base}_{n}")));
        let name = candidates.find(|name| !self.taken.iter().any(|taken| is_same(taken, name))).unwrap_or_default();
        self.taken.push(name.clone());
        name
    }
}
