//! How a program looks from Python, and the stub for type checkers.

use super::super::Export;
use super::super::kind::Kind;
use super::{NOTICE, Names, doc_lines};

const RESERVED: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";

pub struct Signature {
    pub name: String,
    pub parameters: Vec<String>,
}

impl Signature {
    pub fn of(export: &Export) -> Self {
        // Python takes any name that Rust does, but for its own keywords.
        let mut names = Names::new(RESERVED, false);
        let mut take =
            |name: &str| if name.is_ascii() && !name.starts_with('_') { names.take(name) } else { name.into() };
        let parameters = export.parameters.iter().map(|(name, _)| take(name)).collect();
        let is_keyword = RESERVED.split_whitespace().any(|word| word == export.name);
        Self { name: format!("{}{}", export.name, if is_keyword { "_" } else { "" }), parameters }
    }

    /// Python has defaults only at the end of a list.
    fn list(&self, export: &Export, annotation: impl Fn(&Kind) -> String, default: &str) -> String {
        let required = export.parameters.iter().rposition(|(_, kind)| !kind.optional).map_or(0, |last| last + 1);
        let entries = self.parameters.iter().zip(export.parameters).enumerate().map(|(position, (name, (_, kind)))| {
            format!("{name}{}{}", annotation(kind), if position < required { "" } else { default })
        });
        Vec::from_iter(entries).join(", ")
    }

    /// The docstring, in the form from which `inspect` takes a signature.
    #[cfg(feature = "python")]
    pub fn help(&self, export: &Export) -> String {
        format!("{}({})\n--\n\n{}", self.name, self.list(export, |_| String::new(), "=None"), doc(export))
    }
}

pub fn stub(exports: &[&Export]) -> String {
    let functions = String::from_iter(exports.iter().map(|export| function(export)));
    format!("# {NOTICE}\n\nimport numpy as _np\nfrom numpy.typing import NDArray as _Array\n{functions}")
}

fn function(export: &Export) -> String {
    let signature = Signature::of(export);
    let annotation =
        |kind: &Kind| format!(": {}{}", type_name(kind, kind.is_value()), if kind.optional { " | None" } else { "" });
    let results = Vec::from_iter(export.results.iter().map(|(_, kind)| type_name(kind, kind.rank == 0)));
    let result = match &results[..] {
        [] => "None".into(),
        [only] => only.clone(),
        _ => format!("tuple[{}]", results.join(", ")),
    };
    let doc = doc(export).replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\n    ");
    let list = signature.list(export, annotation, " = None");
    format!("\ndef {}({list}) -> {result}:\n    \"\"\"{doc}\"\"\"\n", signature.name)
}

fn type_name(kind: &Kind, is_number: bool) -> String {
    match kind.element.code.to_string() {
        _ if is_number => kind.element.python().into(),
        name if name == "bool" => "_Array[_np.bool_]".into(),
        name => format!("_Array[_np.{name}]"),
    }
}

fn doc(export: &Export) -> String {
    Vec::from_iter(doc_lines(export)).join("\n")
}
