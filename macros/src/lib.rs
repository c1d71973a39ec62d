//! The `#[program]` attribute. Name it through the `foehn` crate.

mod files;

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use proc_macro::{Span, TokenStream};

/// Compiles a function's loops over arrays into fused, vectorised, parallel code with the same results.
///
/// It also goes on a method, or on a whole `impl` block. Calls to other programs are inlined.
///
/// Code that cannot be analysed runs as written, with a warning that gives the reason. The label in `'serial: for` says
/// that a loop is meant to stay serial.
///
/// | Option | Effect |
/// |---|---|
/// | `strict` | That warning is an error. |
/// | `fast_math` | Floating-point results may differ from those of the plain function. |
/// | `export` | C, Fortran and Python can call it. With `export(reversed)`, Fortran lists the indices backwards. |
/// | `opaque(f, ..)` | Calls to `f` stay calls. With the program's own name, calls to the program do. |
/// | `store(t, ..)`, `inline(t, ..)` | A hint to store these temporary arrays, or to compute them where they are read. |
/// | `tile(8, 512)`, `time_depth(4)` | Hints for the size of a tile, and the time steps that it takes at once. |
#[proc_macro_attribute]
pub fn program(options: TokenStream, item: TokenStream) -> TokenStream {
    if is_in_editor() {
        return item;
    }
    let site = foehn_core::Site { id: unique_id(&item), seems_associated: seems_associated() };
    let traps = std::env::var("FOEHN_DEBUG").is_ok_and(|mode| mode.trim().eq_ignore_ascii_case("nan"));
    let options = if traps { TokenStream::from_iter("__trap,".parse().into_iter().chain([options])) } else { options };
    let options = TokenStream::from_iter([files::guesses(&item), options]);
    foehn_core::expand(options.into(), item.into(), site).into()
}

/// The later steps of `#[program]`.
#[doc(hidden)]
#[proc_macro]
pub fn resume(state: TokenStream) -> TokenStream {
    foehn_core::resume(state.into()).into()
}

/// rust-analyzer completes only where a half-typed name leaves the expansion's shape alone. The function as written has
/// the same meaning, and the editor's `cargo check` still shows the warnings.
fn is_in_editor() -> bool {
    let is_editor = |name: &std::ffi::OsStr| name.to_string_lossy().starts_with("rust-analyzer");
    std::env::current_exe().is_ok_and(|program| program.file_name().is_some_and(is_editor))
}

/// The same in every build of the same source. A `macro_rules!` can stamp out equal items, so repeats are counted.
fn unique_id(item: &TokenStream) -> u64 {
    static TAKEN: Mutex<BTreeSet<u64>> = Mutex::new(BTreeSet::new());
    let mut hasher = DefaultHasher::new();
    let build = ["CARGO_PKG_NAME", "CARGO_PKG_VERSION", "CARGO_CRATE_NAME", "CARGO_BIN_NAME"];
    (build.map(std::env::var_os), Span::call_site().file(), item.to_string()).hash(&mut hasher);
    let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    while !taken.insert(hasher.finish()) {
        hasher.write_u8(0);
    }
    hasher.finish()
}

/// Nothing tells a macro what it stands in, and a function without `self` looks the same everywhere. So this goes by the
/// indentation of the lines above. A wrong yes only keeps the function from being inlined.
fn seems_associated() -> bool {
    let site = Span::call_site();
    let path = site.local_file().filter(|_| site.column() > 1);
    let Some(text) = path.and_then(|path| std::fs::read_to_string(path).ok()) else { return false };
    let above = Vec::from_iter(text.lines().take(site.line().saturating_sub(1)));
    let is_header = |line: &&&str| {
        let rest = line.trim_start();
        line.len() - rest.len() + 1 < site.column()
            && rest.starts_with(char::is_alphabetic)
            && !rest.starts_with("where")
    };
    let words = above.iter().rfind(is_header).into_iter().flat_map(|line| line.split([' ', '<']));
    words.take_while(|&word| word != "fn").any(|word| word == "impl" || word == "trait")
}
