//! What the compiler says about a program, for reports and for messages that name its lines.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, OnceLock};

use jzon::JsonValue;

use crate::state::lock;

pub struct Facts {
    pub id: u64,
    pub json: &'static str,
    /// The program's own, and then those of the programs that it inlines.
    pub listings: &'static [&'static str],
    /// The text of each, in Rust or in CUDA.
    pub kernels: &'static [&'static str],
    /// `FOEHN_DEBUG`, as it was during the build.
    pub built_for: Option<&'static str>,
}

/// A program's id, and the number of one of its regions.
#[derive(Clone, Copy, Hash)]
pub struct RegionId(pub u64, pub usize);

/// A program that has been called while something was watching.
pub(crate) struct Known {
    pub facts: &'static Facts,
    json: OnceLock<JsonValue>,
}

/// A function's text.
#[derive(Clone, Copy)]
pub(crate) struct Listing {
    pub name: &'static str,
    pub file: &'static str,
    pub first_line: usize,
    pub text: &'static str,
}

pub(crate) struct Line {
    listing: Listing,
    number: usize,
}

static KNOWN: Mutex<BTreeMap<u64, &'static Known>> = Mutex::new(BTreeMap::new());

impl Known {
    pub fn add(facts: &'static Facts) {
        let mut known = lock(&KNOWN);
        known.entry(facts.id).or_insert_with(|| Box::leak(Box::new(Self { facts, json: OnceLock::new() })));
    }

    pub fn find(program: u64) -> Option<&'static Self> {
        lock(&KNOWN).get(&program).copied()
    }

    pub fn json(&self) -> &JsonValue {
        self.json.get_or_init(|| jzon::parse(self.facts.json).expect("the compiler writes valid JSON"))
    }

    pub fn region(&self, number: usize) -> &JsonValue {
        &self.json()["regions"][number]
    }

    /// The facts about the arrays and the steps of a table. A region has one for the CPU, and one for the GPU.
    pub fn table(&self, region: &super::Region) -> &JsonValue {
        let facts = self.region(region.id.1);
        if region.is_for_gpu { &facts["gpu"] } else { facts }
    }

    pub fn listing(&self, number: usize) -> Listing {
        let mut parts = self.facts.listings[number].splitn(4, '\n');
        let [name, file, first_line, text] = std::array::from_fn(|_| parts.next().unwrap_or_default());
        Listing { name, file, first_line: first_line.parse().unwrap_or(1), text }
    }

    pub fn name(&self) -> &'static str {
        self.listing(0).name
    }

    /// `at` holds the number of a listing and that of a line.
    pub fn line(&self, at: &JsonValue) -> Line {
        Line { listing: self.listing(at[0].as_usize().unwrap_or(0)), number: at[1].as_usize().unwrap_or(0) }
    }

    /// Where a region's first loop is.
    pub fn start_of(&self, region: usize) -> Line {
        Line { listing: self.listing(0), number: self.region(region)["line"].as_usize().unwrap_or(0) }
    }
}

impl Line {
    /// Without the file's folders.
    pub fn short(&self) -> String {
        format!("{}:{}", self.listing.file.rsplit(['/', '\\']).next().unwrap_or_default(), self.number)
    }

    /// As an indented line of a message. It is empty if a macro has put the code elsewhere.
    pub fn quoted(&self) -> String {
        let text = self.number.checked_sub(self.listing.first_line).and_then(|own| self.listing.text.lines().nth(own));
        text.map(|text| format!("\n    {}", text.trim())).unwrap_or_default()
    }
}

impl fmt::Display for Line {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}:{}", self.listing.file, self.number)
    }
}
