//! A random program, and its source text.

use crate::grammar;

/// In characters. Longer programs cost more to compile than they find.
const LONGEST: usize = 1400;

/// The name, type and argument of what `run` can take. `#T` is the program's element type, `#F` the type that it is
/// called with, `#O` the other float type, `#R` its rank and `#P` one less.
const PARAMETERS: [(&str, &str, &str); 22] = [
    ("a", "&mut ArrayRef#R<#T>", "&mut d.#F.a.view#R()"),
    ("b", "&mut ArrayRef#R<#T>", "&mut d.#F.b.view#R()"),
    ("c", "&mut ArrayRef#R<#T>", "&mut d.#F.c.view#R()"),
    ("u", "&ArrayRef#R<#T>", "&d.#F.u.view#R()"),
    ("v", "&ArrayRef#R<#T>", "&d.#F.v.view#R()"),
    ("extra", "Option<&ArrayRef#R<#T>>", "d.has_extra.then(|| d.#F.extra.view#R()).as_deref()"),
    ("state", "&mut State<#T, Ix#R>", "&mut State { p: d.#F.p.view#R(), q: d.#F.q.view#R(), dt: 0.25 }"),
    ("other", "&mut ArrayRef#R<#O>", "&mut d.#O.a.view#R()"),
    ("count", "&mut ArrayRef#R<i32>", "&mut d.count.view#R()"),
    ("mask", "&mut ArrayRef#R<bool>", "&mut d.mask.view#R()"),
    ("plane", "&mut ArrayRef#P<#T>", "&mut d.#F.plane.view#P()"),
    ("row", "&mut ArrayRef1<#T>", "&mut d.#F.row.view1()"),
    ("profile", "&ArrayRef1<#T>", "&d.#F.profile.view1()"),
    ("table", "&ArrayRef2<i32>", "&d.table.view2()"),
    ("order", "&[usize]", "&d.order"),
    ("depth", "&[usize]", "&d.depth"),
    ("notes", "&mut Vec<#T>", "&mut d.#F.notes"),
    ("alpha", "#T", "d.#F.alpha"),
    ("steps", "usize", "d.steps"),
    ("shift", "usize", "d.shift"),
    ("flag", "bool", "d.flag"),
    ("scheme", "Scheme", "d.scheme"),
];

/// Inside a program these have results of foehn's own, which plain Rust need not match.
const DEPARTURES: [&str; 8] = [".sum()", ".dot(", "Sum::", ".exp()", ".sin()", ".powf(", ".log(", ".atan2("];

#[derive(Clone)]
pub struct Program {
    pub seed: u64,
    /// Helpers and then `run`, which has no parameters yet: it gets those that it mentions.
    pub code: String,
    rank: usize,
    element: String,
    float: String,
    other_float: String,
    signed_zeros: bool,
}

impl Program {
    pub fn generate(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let attempts = std::iter::repeat_with(|| grammar::generate(&mut rng));
        let (code, scope) = attempts.flatten().find(|(code, _)| squeezed(code).len() <= LONGEST).expect("endless");
        let [rank, element, float, other_float] = ["Rank", "T", "Float", "Other"].map(|kind| scope.of(kind).concat());
        let (rank, signed_zeros) = (rank.parse().expect("a number"), !scope.of("Signed").is_empty());
        Self { seed, code: squeezed(&code), rank, element, float, other_float, signed_zeros }
    }

    pub fn with_code(&self, code: String) -> Self {
        Self { code, ..self.clone() }
    }

    /// The functions, without the attribute.
    pub fn items(&self) -> String {
        let parameters = Vec::from_iter(self.parameters().map(|(name, ty, _)| format!("{name}: {}", self.fill(ty))));
        let (helpers, main) = self.split();
        let items = helpers.to_owned() + &main.replacen("()", &format!("({})", parameters.join(", ")), 1);
        syn::parse_file(&items).map_or(items, |file| prettyplease::unparse(&file))
    }

    /// An expression for the `foehn_fuzz::Twin`.
    pub fn twin(&self) -> String {
        let Self { seed, rank, signed_zeros, .. } = self;
        let departs = DEPARTURES.iter().any(|departure| self.code.contains(departure));
        let arguments = Vec::from_iter(self.parameters().map(|(_, _, argument)| self.fill(argument))).join(", ");
        let items = String::from_iter(self.items().lines().map(|line| format!("        {line}\n")));
        format!(
            "foehn_fuzz::twin! {{
        Setup {{ seed: {seed}, rank: {rank}, signed_zeros: {signed_zeros}, departs: {departs} }},
        |d| run({arguments}),\n{items}    }}"
        )
    }

    pub fn test(&self) -> String {
        format!(
            "#[test]\nfn fuzzed_{}() {{\n    let twin = {};\n    twin.check().unwrap();\n}}",
            self.seed,
            self.twin()
        )
    }

    fn split(&self) -> (&str, &str) {
        self.code.split_at(self.code.find("fn run").unwrap_or(0))
    }

    fn parameters(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        let words = Vec::from_iter(self.split().1.split(|c: char| !c.is_alphanumeric() && c != '_'));
        PARAMETERS.into_iter().filter(move |(name, ..)| words.contains(name))
    }

    fn fill(&self, template: &str) -> String {
        let (rank, lower) = (self.rank.to_string(), (self.rank - 1).to_string());
        [("#T", &self.element), ("#F", &self.float), ("#O", &self.other_float), ("#R", &rank), ("#P", &lower)]
            .into_iter()
            .fold(template.to_owned(), |text, (hole, value)| text.replace(hole, value))
    }
}

fn squeezed(code: &str) -> String {
    Vec::from_iter(code.split_whitespace()).join(" ")
}
