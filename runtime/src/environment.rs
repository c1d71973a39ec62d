//! Reads settings from environment variables.

use std::str::FromStr;

/// The value of an environment variable, unless it is unset or empty.
pub fn variable<T: FromStr<Err = String>>(name: &str) -> Result<Option<T>, String> {
    let text = std::env::var_os(name).filter(|text| !text.is_empty());
    text.map(|text| text.to_string_lossy().parse().map_err(|error| format!("{name}: {error}"))).transpose()
}

/// The choice that has this name, in any case. The error lists them all.
pub fn choose<T: Copy>(what: &str, name: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let found = choices.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(name.trim()));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(choice, _)| choice).collect();
        format!("unknown {what} `{name}`; choose one of: {}", names.join(", "))
    })
}
