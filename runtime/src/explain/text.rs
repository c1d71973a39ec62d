//! The report as plain text.

use std::fmt::{Formatter, Result};

use jzon::JsonValue;

pub fn write(model: &JsonValue, out: &mut Formatter) -> Result {
    if model["programs"].is_empty() {
        writeln!(out, "no program with loops over arrays was called")?;
    }
    for program in model["programs"].members() {
        writeln!(out, "program {}, calls: {}", program["name"], program["total"]["calls"])?;
        for (number, listing) in program["listings"].members().enumerate() {
            source(listing, program["verdicts"].members().filter(|verdict| verdict["at"][0] == number), out)?;
        }
        for region in program["regions"].members() {
            summary(region, program, out)?;
        }
        writeln!(out)?;
    }
    Ok(())
}

/// Verdicts on a line that a macro has put elsewhere come last.
fn source<'a>(listing: &JsonValue, verdicts: impl Iterator<Item = &'a JsonValue>, out: &mut Formatter) -> Result {
    let mut verdicts = Vec::from_iter(verdicts.map(|own| (own["at"][1].as_usize(), &own["text"])));
    writeln!(out, "\n  {}", listing["file"])?;
    for (text, line) in listing["text"].to_string().lines().zip(listing["first_line"].as_usize().unwrap_or(1)..) {
        writeln!(out, "{}", format!("{line:6} | {text}").trim_end())?;
        let indent = text.len() - text.trim_start().len();
        for (_, verdict) in verdicts.extract_if(.., |&mut (own, _)| own == Some(line)) {
            writeln!(out, "       | {:indent$}^ {verdict}", "")?;
        }
    }
    verdicts.iter().try_for_each(|(line, verdict)| writeln!(out, "       line {}: {verdict}", line.unwrap_or(0)))
}

fn summary(region: &JsonValue, program: &JsonValue, out: &mut Formatter) -> Result {
    let (kernels, line) = (region["steps"].members().filter(|step| !step.is_null()).count(), &region["line"]);
    let (compiled, declined) = (&region["compiled"], &region["declined"]);
    writeln!(out, "\n  region at line {line}, kernels: {kernels}, runs: {compiled} compiled, {declined} declined")?;
    for pass in region["passes"].members().filter(|pass| !pass["counts"].is_empty() || !pass["lines"].is_empty()) {
        let counts = Vec::from_iter(pass["counts"].members().map(JsonValue::to_string)).join(", ");
        writeln!(
            out,
            "    pass {} {}{}{counts}",
            pass["name"],
            pass["purpose"],
            if counts.is_empty() { "" } else { ": " }
        )?;
    }
    for temporary in region["temporaries"].members() {
        let listing = &program["listings"][temporary["at"][0].as_usize().unwrap_or(0)];
        let (name, line, fate) = (&temporary["name"], &temporary["at"][1], &temporary["fate"]);
        let why = temporary["kept"].as_str().map(|why| format!("; not recomputed, because {why}")).unwrap_or_default();
        writeln!(out, "    temporary {name} ({}, line {line}): {fate}{why}", listing["name"])?;
    }
    if !region["plan"].is_null() {
        writeln!(out, "    plan: {}", region["plan"]["summary"])?;
    }
    region["plan"]["tilings"].members().try_for_each(|tiling| writeln!(out, "      {}", tiling["summary"]))
}
