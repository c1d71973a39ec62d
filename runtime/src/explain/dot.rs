//! The dataflow graphs in Graphviz's language: one for each region before it is simplified, and one after.

use std::fmt::Write;

use jzon::JsonValue;

pub fn dot(model: &JsonValue) -> String {
    let mut text = String::new();
    for program in model["programs"].members() {
        for (region, stage) in program["regions"].members().flat_map(|region| [(region, "before"), (region, "after")]) {
            let title = quoted(&format!("{}, line {}, {stage} simplifying", program["name"], region["line"]));
            let _ = writeln!(text, "digraph {title} {{\n  label={title};");
            for (number, node) in region[stage]["nodes"].members().enumerate() {
                let _ = writeln!(text, "  n{number} [{}];", attributes(node, program));
            }
            for edge in region[stage]["edges"].members() {
                let _ = writeln!(text, "  n{} -> n{};", edge[0], edge[1]);
            }
            text += "}\n";
        }
    }
    text
}

fn attributes(node: &JsonValue, program: &JsonValue) -> String {
    let name = node["name"].to_string();
    match node["kind"].as_str() {
        Some("array") => format!("label={}", quoted(&name)),
        Some("temporary") => format!("label={}, style=dashed", quoted(&name)),
        Some("swap") => format!("label={}, shape=box", quoted(&format!("swap {name}"))),
        _ => {
            let at = &node["lines"][0];
            let listing = &program["listings"][at[0].as_usize().unwrap_or(0)];
            let own = at[1].as_usize().zip(listing["first_line"].as_usize()).and_then(|(a, b)| a.checked_sub(b));
            let source = listing["text"].as_str().zip(own).and_then(|(text, own)| text.lines().nth(own));
            let label = format!("{}, line {}\n{}", listing["name"], at[1], source.unwrap_or(&name).trim());
            format!("label={}, shape=box", quoted(&label))
        }
    }
}

/// Graphviz reads escapes and entities within a label.
fn quoted(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;").replace('\n', "\\n"))
}
