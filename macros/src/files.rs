//! Reads the source files beside a program, which `core` may not do.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foehn_core::Declarations;
use proc_macro::{TokenStream, TokenTree};

const MOST_FILES: usize = 200;

/// The option that carries guesses at the item's constants.
pub fn guesses(item: &TokenStream) -> TokenStream {
    static FOLDERS: Mutex<BTreeMap<PathBuf, Vec<(PathBuf, Declarations)>>> = Mutex::new(BTreeMap::new());
    // A macro of another file may have written the attribute.
    let name = item
        .clone()
        .into_iter()
        .skip_while(|token| !matches!(token, TokenTree::Ident(word) if matches!(&word.to_string()[..], "fn" | "impl")))
        .nth(1);
    let Some(own) = name.and_then(|name| name.span().local_file()).and_then(|file| file.canonicalize().ok()) else {
        return TokenStream::new();
    };
    let folder = own.parent().unwrap_or(&own);
    let mut folders = FOLDERS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut files = Vec::from_iter(folders.entry(folder.into()).or_insert_with(|| read(folder)).iter());
    files.sort_by_key(|(path, _)| *path != own);
    foehn_core::guess_constants(&item.clone().into(), &Vec::from_iter(files.into_iter().map(|(_, file)| file))).into()
}

fn read(folder: &Path) -> Vec<(PathBuf, Declarations)> {
    let mut paths = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "rs") && path.is_file());
    paths.sort();
    let read = |path: PathBuf| std::fs::read_to_string(&path).ok().map(|text| (path, Declarations::of(&text)));
    paths.into_iter().take(MOST_FILES).filter_map(read).collect()
}
