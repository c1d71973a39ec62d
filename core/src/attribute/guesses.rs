//! Guesses the small integers that the source spells by a name: lengths, as in `[f64; Q]` or `type State = [f64; 4]`,
//! and the entries of tables of offsets. With those, loops unroll and subscripts are affine.
//!
//! A macro cannot evaluate a constant, but it can read the files around it. A region that uses a guess requires it to
//! be right, so a wrong one costs only speed.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::ParseStream;

use crate::ir::Kind;
use crate::syntax::{spelling, words};

/// As long as the loops that are unrolled.
const LARGEST: i64 = 32;
const MOST_ENTRIES: usize = 100;

/// What one file says.
#[derive(Default)]
pub struct Declarations {
    /// Constants and aliases of arrays, each with the text of its value or length.
    values: Vec<(String, String)>,
    /// The names that the length of some fixed array starts with.
    lengths: Vec<String>,
}

impl Declarations {
    pub fn of(text: &str) -> Self {
        let constant = |rest: &str| {
            let (name, ty) = first_part(rest, "=\n").split_once(": ")?;
            let (ty, (_, rest)) = (ty.trim_end(), rest.split_once('=')?);
            let element = first_part(ty.trim_start_matches(['[', '(']), ";,");
            // One of another type still hides a namesake in another file.
            let is_integer = Kind::primitive(element).is_some_and(|kind| kind.implies(Kind::Integer));
            Some((name.into(), if is_integer { first_part(rest, ";").trim().into() } else { String::new() }))
        };
        let alias = |rest: &str| {
            let (name, ty) = first_part(rest, "\n").split_once(" = [")?;
            Some((name.into(), ty.rsplit_once(']')?.0.rsplit_once("; ")?.1.into()))
        };
        // In a list of generics the keyword starts no item.
        let after = |keyword: &'static str| {
            let starts = text.match_indices(keyword).filter(|&(at, _)| !text[..at].trim_end().ends_with(['<', ',']));
            starts.map(move |(at, _)| &text[at + keyword.len()..])
        };
        let values = after("const ").filter_map(constant).chain(after("type ").filter_map(alias));
        let lengths = text.lines().filter(|line| !line.contains("vec!")).flat_map(|line| line.split("; ").skip(1));
        Self { values: values.collect(), lengths: lengths.map(|length| first_part(length, "] ").into()).collect() }
    }
}

fn first_part<'a>(text: &'a str, ends: &str) -> &'a str {
    text.split(|letter| ends.contains(letter)).next().unwrap_or(text)
}

/// The name of the place that holds the length of an alias.
pub fn length_of(alias: &str) -> String {
    format!("(length of {alias})")
}

/// The option that carries the guesses for the names in `item`, by place. The item's own file comes first.
pub fn guess_constants(item: &TokenStream, files: &[&Declarations]) -> TokenStream {
    let declared = |name: &str| {
        let within = |files: &[&Declarations]| {
            Vec::from_iter(
                files.iter().flat_map(|file| &file.values).filter(|own| own.0 == name).map(|own| own.1.clone()),
            )
        };
        let mut values = Some(within(files.get(..1)?)).filter(|own| !own.is_empty()).unwrap_or_else(|| within(files));
        values.dedup();
        // Longer text might nest too deeply to parse.
        let [value] = <[String; 1]>::try_from(values).ok().filter(|[text]| text.len() < 10 * MOST_ENTRIES)?;
        syn::parse_str::<syn::Expr>(&value).ok()
    };
    let mut names = if files.iter().all(|file| file.values.is_empty()) { Vec::new() } else { words(item) };
    // A name that the item declares itself is no constant of another file.
    let own = Vec::from_iter(names.windows(2).filter(|pair| pair[0] == "const").map(|pair| pair[1].clone()));
    let is_hidden = |name: &String| own.contains(name) && files[0].values.iter().all(|(declared, _)| declared != name);
    names.retain(|name| name.starts_with(char::is_uppercase) && !is_hidden(name));
    names.sort_unstable();
    names.dedup();
    // Where the item itself counts with a name, that is an integer whatever it names.
    let text = std::cell::LazyCell::new(|| item.to_string().replace(char::is_whitespace, ""));
    let is_length = |name: &String| {
        let uses = [format!(";{name}]"), format!(";{name}+"), format!("..{name}"), format!("..={name}")];
        files.iter().any(|file| file.lengths.contains(name)) && uses.iter().any(|own| text.contains(own))
    };
    let mut guesses = Vec::new();
    for (name, value) in names.into_iter().filter_map(|name| declared(&name).map(|value| (name, value))) {
        guesses.extend(if name.contains(char::is_lowercase) {
            entries(length_of(&name), &declared(&spelling(&value)).unwrap_or(value))
        } else if matches!(value, syn::Expr::Array(_)) || is_length(&name) {
            entries(name, &value).filter(|entries| entries.len() <= MOST_ENTRIES)
        } else {
            None
        });
    }
    let (places, values): (Vec<_>, Vec<_>) = guesses.into_iter().flatten().unzip();
    if places.is_empty() { TokenStream::new() } else { quote!(__guesses(#(#places #values)*),) }
}

/// A place and its value, as [`guess_constants`] writes them.
pub fn parse_guess(input: ParseStream) -> syn::Result<(String, i64)> {
    Ok((input.parse::<syn::LitStr>()?.value(), input.parse::<syn::LitInt>()?.base10_parse()?))
}

/// `None` unless all are small literals.
fn entries(place: String, value: &syn::Expr) -> Option<Vec<(String, i64)>> {
    let (parts, name): (_, fn(&str, usize) -> String) = match value {
        syn::Expr::Array(array) => (&array.elems, |place, number| format!("{place}[{number}]")),
        syn::Expr::Tuple(tuple) => (&tuple.elems, |place, number| format!("{place}.{number}")),
        _ => {
            let value = syn::parse2::<syn::LitInt>(value.to_token_stream()).ok()?.base10_parse().ok()?;
            return (-LARGEST..=LARGEST).contains(&value).then(|| vec![(place, value)]);
        }
    };
    let all = parts.iter().enumerate().map(|(number, part)| entries(name(&place, number), part));
    all.collect::<Option<Vec<_>>>().map(|all| all.concat())
}
