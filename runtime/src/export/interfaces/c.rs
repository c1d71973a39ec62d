//! The header, for C and C++.

use super::super::Export;
use super::super::failure::{Code, MESSAGE_BYTES};
use super::super::kind::{ELEMENTS, Kind};
use super::{NOTICE, Names, comments};

/// The keywords of C and C++, and the macros and types that a parameter is likely to be named like.
const RESERVED: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit \
    continue decltype default delete do double dynamic_cast else enum errno error explicit export extern false float \
    for friend goto I if imaginary inline int linux long mutable namespace new noexcept noreturn not not_eq NULL \
    nullptr operator or or_eq private protected ptrdiff_t public register reinterpret_cast requires restrict return \
    short signed size_t sizeof static static_assert static_cast stderr stdin stdout struct switch template this \
    thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile wchar_t \
    while xor xor_eq";

pub fn header(library: &str, exports: &[&Export]) -> String {
    let types = ELEMENTS.iter().map(|element| format!("FOEHN_{} = {:#x}", element.rust.to_uppercase(), element.code.0));
    let codes = Code::ALL.map(|code| format!("{} = {}", code.name(), code as i32));
    let shared = include_str!("shared.h")
        .replace("@TYPES@", &Vec::from_iter(types).join(",\n    "))
        .replace("@CODES@", &codes.join(",\n    "))
        .replace("@MESSAGE_BYTES@", &MESSAGE_BYTES.to_string());
    let prototypes = String::from_iter(exports.iter().map(|export| prototype(export)));
    format!(
        "// {NOTICE}\n#ifndef FOEHN_LIBRARY_{library}\n#define FOEHN_LIBRARY_{library}\n\n{shared}\n\
         #ifdef __cplusplus\nextern \"C\" {{\n#endif\n\n{prototypes}#ifdef __cplusplus\n}}\n#endif\n#endif\n"
    )
}

fn prototype(export: &Export) -> String {
    let mut names = Names::new(RESERVED, false);
    let lines = String::from_iter(export.arguments().map(|(name, kind)| parameter(&names.take(name), kind)));
    format!("{}int {}_{}(\n{lines}    foehn_error *error);\n\n", comments(export, "//"), export.library, export.name)
}

fn parameter(name: &str, kind: &Kind) -> String {
    let own = kind.element.c;
    let declaration = match kind.rank {
        0 if kind.writable => format!("{own} *{name}"),
        0 if kind.optional => format!("const {own} *{name}"),
        0 => format!("{own} {name}"),
        _ => format!("const foehn_array *{name}"),
    };
    let notes = [
        (kind.rank > 0, &format!("rank {} of {own}", kind.rank)[..]),
        (kind.contiguous, "contiguous"),
        (kind.writable, "written"),
        (kind.optional, "may be NULL"),
    ];
    let notes = Vec::from_iter(notes.into_iter().filter(|&(applies, _)| applies).map(|(_, note)| note));
    format!("    {declaration},{}{}\n", if notes.is_empty() { "" } else { " // " }, notes.join(", "))
}
