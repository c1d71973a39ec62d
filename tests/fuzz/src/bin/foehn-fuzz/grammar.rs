//! Expands the templates of `grammar.txt` at random. `docs/fuzzing.md` explains their notation.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::LazyLock;

use fastrand::Rng;

type Alternatives = Vec<(u32, String)>;

static RULES: LazyLock<HashMap<&str, Alternatives>> = LazyLock::new(|| parse(include_str!("../../../grammar.txt")));

fn parse(grammar: &str) -> HashMap<&str, Alternatives> {
    let mut rules: Vec<(&str, Alternatives)> = Vec::new();
    for line in grammar.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        if !line.starts_with(' ') {
            rules.push((line.trim_end_matches(':'), Vec::new()));
            continue;
        }
        let (_, alternatives) = rules.last_mut().expect("a rule starts with its name");
        let (first, rest) = first_word(line);
        match first.parse() {
            Ok(weight) => alternatives.push((weight, rest.to_owned())),
            Err(_) => alternatives.last_mut().expect("an alternative starts with its weight").1 += line,
        }
    }
    rules.into_iter().collect()
}

/// What the code so far has declared: pairs of a kind, such as `array`, and a piece of code.
#[derive(Clone, Default)]
pub struct Scope(Vec<(String, String)>);

impl Scope {
    pub fn of(&self, kind: &str) -> Vec<String> {
        self.0.iter().filter(|(own, _)| own == kind).map(|(_, code)| code.clone()).collect()
    }
}

/// One use of a template.
#[derive(Default)]
struct Frame<'a> {
    /// What each `@name` stands for.
    names: RefCell<HashMap<&'static str, String>>,
    body: Option<Body<'a>>,
}

/// A rule's argument, and the frame in which it was written.
type Body<'a> = (&'static str, &'a Frame<'a>);

/// The items of a random program, and the scope at its end.
pub fn generate(rng: &mut Rng) -> Option<(String, Scope)> {
    let mut expander = Expander { rng, scope: Scope::default(), axis: "i".into(), helpers: Vec::new(), names: 0 };
    let main = expander.rule("program", None)?;
    Some((expander.helpers.concat() + &main, expander.scope))
}

/// Its methods give `None` if the template does not apply in the current scope.
struct Expander<'r> {
    rng: &'r mut Rng,
    scope: Scope,
    axis: String,
    helpers: Vec<String>,
    names: usize,
}

impl Expander<'_> {
    /// Draws alternatives by weight until one applies.
    fn rule(&mut self, name: &str, body: Option<Body>) -> Option<String> {
        let alternatives = RULES.get(name).unwrap_or_else(|| panic!("the grammar has no rule `{name}`"));
        let mut untried = Vec::from_iter(alternatives.iter().filter(|(weight, _)| *weight > 0));
        while !untried.is_empty() {
            let mut ticket = self.rng.u32(..untried.iter().map(|(weight, _)| weight).sum::<u32>());
            let drawn =
                untried.iter().position(|(weight, _)| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none());
            let (_, template) = untried.swap_remove(drawn?);
            let (scope, helpers) = (self.scope.clone(), self.helpers.len());
            if let Some(code) = self.expand(template, &Frame { body, ..Frame::default() }) {
                return Some(code);
            }
            self.scope = scope;
            self.helpers.truncate(helpers);
        }
        None
    }

    fn expand(&mut self, mut template: &'static str, frame: &Frame) -> Option<String> {
        let mut code = String::new();
        while let Some(start) = template.find(['$', '@', '{']) {
            code += &template[..start];
            template = &template[start..];
            if template.starts_with('{') {
                let inside = take_group(&mut template, '{', '}');
                code += &format!("{{ {} }}", self.scoped(inside, frame)?);
            } else if template.starts_with('@') {
                let name = take_name(&mut template);
                self.names += usize::from(!frame.names.borrow().contains_key(name));
                code += frame.names.borrow_mut().entry(name).or_insert_with(|| format!("{name}{}", self.names));
            } else {
                let name = take_name(&mut template);
                let argument = template.starts_with('(').then(|| take_group(&mut template, '(', ')'));
                code += &self.directive(name, argument, frame)?;
            }
        }
        Some((code + template).trim().to_owned())
    }

    fn directive(&mut self, name: &str, argument: Option<&'static str>, frame: &Frame) -> Option<String> {
        let template = argument.unwrap_or_default();
        let (first, rest) = first_word(template);
        match name {
            "i" => Some(self.axis.clone()),
            "body" => frame.body.and_then(|(template, frame)| self.expand(template, frame)),
            "scope" => self.scoped(template, frame),
            "on" => self.expand(first, frame).and_then(|axis| self.on(axis, rest, frame)),
            "each" => Some(self.on_each_axis(template, frame)?.join(", ")),
            "all" => Some(self.on_each_axis(template, frame)?.join(" ")),
            "first" => self.declared(template, frame)?.into_iter().next(),
            "last" => self.declared(template, frame)?.pop(),
            "any" => {
                // Later declarations are likelier, so that a temporary is soon read.
                let mut declared = self.declared(template, frame).filter(|declared| !declared.is_empty())?;
                let count = declared.len();
                Some(declared.swap_remove(self.rng.usize(..count).max(self.rng.usize(..count))))
            }
            "some" | "none" => (self.declared(template, frame)?.is_empty() == (name == "none")).then(String::new),
            "let" | "remove" | "drop" | "bind" | "item" => self.effect(name, template, frame).map(|()| String::new()),
            _ => self.rule(name, argument.map(|template| (template, frame)).or(frame.body)),
        }
    }

    /// The directives that write no code in their place.
    fn effect(&mut self, name: &str, template: &'static str, frame: &Frame) -> Option<()> {
        if name == "item" {
            let mut global = self.scope.clone();
            global.0.retain(|(kind, _)| kind.starts_with(char::is_uppercase));
            let local = std::mem::replace(&mut self.scope, global);
            let item = self.on("i".into(), template, frame);
            self.scope = local;
            self.helpers.push(item?);
            return Some(());
        }
        let (first, rest) = first_word(template);
        let entry = (self.expand(first, frame)?, self.expand(rest, frame)?);
        match name {
            "let" => self.scope.0.push(entry),
            "remove" => self.scope.0.retain(|own| *own != entry),
            "drop" => self.scope.0.retain(|(kind, _)| *kind != entry.0),
            _ => drop(frame.names.borrow_mut().insert(first, entry.1)),
        }
        Some(())
    }

    fn declared(&mut self, kind: &'static str, frame: &Frame) -> Option<Vec<String>> {
        self.expand(kind, frame).map(|kind| self.scope.of(&kind))
    }

    fn scoped(&mut self, template: &'static str, frame: &Frame) -> Option<String> {
        let outer = self.scope.clone();
        let code = self.expand(template, frame);
        self.scope = outer;
        code
    }

    fn on(&mut self, axis: String, template: &'static str, frame: &Frame) -> Option<String> {
        let outer = std::mem::replace(&mut self.axis, axis);
        let code = self.expand(template, frame);
        self.axis = outer;
        code
    }

    fn on_each_axis(&mut self, template: &'static str, frame: &Frame) -> Option<Vec<String>> {
        let parts = self.scope.of("Axis").into_iter().map(|axis| self.on(axis, template, frame));
        parts.filter(|part| part.as_deref() != Some("")).collect()
    }
}

fn first_word(text: &str) -> (&str, &str) {
    text.trim().split_once(' ').unwrap_or((text.trim(), ""))
}

/// Removes a sigil and the name after it from the start of `text`.
fn take_name<'t>(text: &mut &'t str) -> &'t str {
    let rest = text[1..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_');
    let name = &text[1..text.len() - rest.len()];
    *text = rest;
    name
}

/// Removes a bracketed group from the start of `text`, and gives what is inside it.
fn take_group<'t>(text: &mut &'t str, open: char, close: char) -> &'t str {
    let mut depth = 0;
    let end = text.find(|c| {
        depth += i32::from(c == open) - i32::from(c == close);
        depth == 0
    });
    let (group, rest) = text.split_at(end.unwrap_or_else(|| panic!("`{open}` is not closed in `{text}`")));
    *text = &rest[1..];
    &group[1..]
}
