//! Compiles many pieces of code in one run of rustc, and says which of them it rejects.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const LIBRARIES: [&str; 3] = ["foehn", "foehn_fuzz", "ndarray"];

/// Source texts or error messages, by the number of their case.
pub type Cases = BTreeMap<usize, String>;

pub struct Rustc {
    arguments: Vec<String>,
}

impl Rustc {
    /// Has cargo build the libraries that programs use.
    pub fn new(optimise: bool) -> Result<Self> {
        let cargo = Command::new(env!("CARGO"))
            .args(["build", "--profile=fuzz", "--lib", "--message-format=json-render-diagnostics"])
            .args(cfg!(feature = "cuda").then_some("--features=cuda"))
            .args(cfg!(feature = "mpi").then_some("--features=mpi"))
            .current_dir(env!("CARGO_MANIFEST_DIR"))
            .stderr(Stdio::inherit())
            .output()
            .context("cannot run cargo")?;
        ensure!(cargo.status.success(), "cannot build the libraries");
        let level = if optimise { "-Copt-level=3" } else { "-Copt-level=0" };
        let fixed =
            ["--edition=2024", "--error-format=json", "-Awarnings", "-Ccodegen-units=1", "-Cstrip=debuginfo", level];
        let mut arguments = Vec::from(fixed.map(String::from));
        for message in json_lines(&cargo.stdout) {
            let (Some(name), Some(file)) = (message["target"]["name"].as_str(), message["filenames"][0].as_str())
            else {
                continue;
            };
            if LIBRARIES.contains(&name) {
                arguments.push(format!("--extern={name}={file}"));
            }
            arguments.extend(Path::new(file).parent().map(|folder| format!("-Ldependency={}", folder.display())));
        }
        arguments.sort();
        arguments.dedup();
        Ok(Self { arguments })
    }

    /// Builds `folder/batch` from the cases that compile, each an expression for a `Twin`. Gives the others' errors.
    pub fn build(&self, folder: &Path, cases: Cases) -> Result<Cases> {
        self.without_rejects(folder, cases, "link", |numbers| {
            let arms = numbers.iter().map(|number| format!("{number} => include!(\"case_{number}.rs\"),\n"));
            let arms = String::from_iter(arms);
            format!("fn main() {{ foehn_fuzz::serve(|case| match case {{ {arms} _ => unreachable!() }}) }}")
        })
    }

    /// The errors in cases that are each a list of items.
    pub fn check(&self, folder: &Path, cases: Cases) -> Result<Cases> {
        self.without_rejects(folder, cases, "metadata", |numbers| {
            let module =
                |number| format!("mod m{number} {{ use foehn_fuzz::prelude::*; include!(\"case_{number}.rs\"); }}\n");
            String::from_iter(numbers.iter().map(module)) + "fn main() {}"
        })
    }

    /// rustc stops after the first phase that has errors, so this takes several runs.
    fn without_rejects(&self, folder: &Path, cases: Cases, emit: &str, main: fn(&[usize]) -> String) -> Result<Cases> {
        for (number, source) in &cases {
            fs::write(folder.join(format!("case_{number}.rs")), source)?;
        }
        let errors = |numbers: &[usize]| {
            fs::write(folder.join("batch.rs"), main(numbers))?;
            self.errors(folder, emit)
        };
        let (mut remaining, mut rejected) = (Vec::from_iter(cases.into_keys()), Cases::new());
        while !remaining.is_empty() {
            let Some(messages) = errors(&remaining)? else { break };
            for &number in &remaining {
                let own = messages.iter().find(|message| message.to_string().contains(&format!("case_{number}.rs")));
                rejected.extend(own.map(|message| (number, rendered(message))));
            }
            if !remaining.iter().any(|number| rejected.contains_key(number)) {
                // No message has a place, as when the macro overflows the stack.
                let message = String::from_iter(messages.iter().map(rendered));
                ensure!(errors(&[])?.is_none(), "rustc fails without any program:\n{message}");
                let compiles = |&last: &usize| {
                    errors(&remaining[..remaining.partition_point(|&own| own <= last)]).is_ok_and(|own| own.is_none())
                };
                rejected.insert(remaining[remaining.partition_point(compiles).min(remaining.len() - 1)], message);
            }
            remaining.retain(|number| !rejected.contains_key(number));
        }
        Ok(rejected)
    }

    /// `None` if the batch compiles.
    fn errors(&self, folder: &Path, emit: &str) -> Result<Option<Vec<Value>>> {
        let rustc = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
            .args(&self.arguments)
            .args(["--emit", emit, "--out-dir"])
            .args([folder, &folder.join("batch.rs")])
            .output()
            .context("cannot run rustc")?;
        let mut errors = Vec::from_iter(json_lines(&rustc.stderr).filter(|message| message["level"] == "error"));
        if errors.is_empty() {
            errors.push(serde_json::json!({ "rendered": String::from_utf8_lossy(&rustc.stderr).trim() }));
        }
        Ok((!rustc.status.success()).then_some(errors))
    }
}

fn json_lines(output: &[u8]) -> impl Iterator<Item = Value> {
    output.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

fn rendered(message: &Value) -> String {
    message["rendered"].as_str().unwrap_or_default().to_owned()
}
