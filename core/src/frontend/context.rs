//! What a region may learn from the function around it. The hints are only guesses, which rustc confirms.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use super::value::Value;
use crate::attribute::Options;
use crate::compose::{self, Callee, Library, Unit};
use crate::explain::{Lines, Marked};
use crate::ir::{Hints, Kind, Ty};
use crate::syntax::{Mentions, Place, bare, has_word, name_of, path_key, rank_in, rank_of_type, spelling, words};

#[derive(Default)]
pub struct Context {
    /// By the name of a place, the number of axes that it seems to have.
    pub(super) ranks: FxHashMap<String, usize>,
    /// The primitive type that a parameter's declaration mentions.
    pub(super) elements: FxHashMap<String, Kind>,
    /// The places that are assigned anywhere.
    pub(super) assigned: FxHashSet<String>,
    /// Variables that are declared without a value.
    pub(super) deferred: FxHashSet<String>,
    /// Closures in scope, none of whose names has been bound again since.
    pub closures: Vec<Rc<OuterClosure>>,
    /// The contents of the macros that have been parsed.
    parsed: typed_arena::Arena<syn::Expr>,
    pub(super) fast_math: bool,
    pub hints: Hints,
    /// See [`Options::guesses`].
    pub(super) guesses: Vec<(String, i64)>,
    /// Those of a callee, whose spans say nothing.
    lines: Option<Rc<Lines>>,
    pub(super) library: Rc<Library>,
    /// The unit of the library that this code is part of.
    unit: u64,
    /// The variables whose types are declared.
    pub(super) receivers: FxHashMap<String, syn::Path>,
    pub(super) variables: Vec<String>,
    /// Variables such as `let east = [j, i + 1]`, with their lengths.
    positions: FxHashMap<String, usize>,
    /// The modules, macros, types and trait methods that the function declares, which may hide those that foehn knows.
    pub(super) items: FxHashSet<String>,
    /// The programs that are being inlined, the innermost last.
    pub(super) callers: Vec<u64>,
    /// Their total weight.
    pub(super) height: usize,
    /// The program whose scope this code is in, unless that is where its leaves will be read.
    home: Option<u64>,
    /// The classes of an inlined program's type parameters.
    generics: Vec<(String, Ty)>,
    /// The contexts of the calls that have been inlined.
    callees: typed_arena::Arena<Context>,
}

pub struct OuterClosure {
    pub name: syn::Ident,
    pub syntax: syn::ExprClosure,
    mentions: FxHashSet<String>,
}

impl Context {
    pub fn new(signature: &syn::Signature, body: &syn::Block) -> Self {
        let mut context = Self::default();
        context.visit_block(body);
        let mentions = Mentions::in_block(body);
        context.assigned.extend(mentions.assigned_places().map(|place| place.name));
        context.receivers = compose::receivers(signature, body);
        context.variables = Mentions::in_function(signature, body).bound;
        for input in &signature.inputs {
            let syn::FnArg::Typed(syn::PatType { pat, ty, .. }) = input else { continue };
            let syn::Pat::Ident(syn::PatIdent { ident, .. }) = &**pat else { continue };
            let (name, words) = (name_of(ident), words(ty));
            if !mentions.bound.contains(&name) {
                let primitives = Vec::from_iter(words.iter().filter_map(|word| Kind::primitive(word)));
                context.elements.extend(<[Kind; 1]>::try_from(primitives).ok().map(|[kind]| (name.clone(), kind)));
            }
            let slice = || spelling(ty).ends_with(']').then_some(1);
            if let Some(rank) = words.iter().find_map(|word| rank_of_type(word)).or_else(slice) {
                context.ranks.insert(name, rank);
            }
        }
        context
    }

    pub fn of_program(signature: &syn::Signature, body: &syn::Block, library: Rc<Library>, options: &Options) -> Self {
        let (fast_math, hints, guesses) = (options.fast_math, options.hints.clone(), options.guesses.clone());
        Self { unit: library.own().id, library, fast_math, hints, guesses, ..Self::new(signature, body) }
    }

    pub(super) fn of_library(library: Rc<Library>, fast_math: bool) -> Self {
        Self { library, fast_math, ..Self::default() }
    }

    /// The context for the body of `callee`. Places keep the caller's names there, so the hints are needed under those.
    pub(super) fn enter(&self, callee: Callee, home: Option<u64>, types: Vec<Ty>, arguments: &[Value]) -> &Self {
        let syn::ItemFn { sig, block, .. } = &callee.definition.syntax;
        let mut own = Self::new(sig, block);
        for (parameter, argument) in callee.definition.parameters.iter().zip(arguments) {
            let Value::Outer(argument) = argument.clone().dereferenced() else { continue };
            let renamed = Vec::from_iter(own.ranks.iter().filter_map(|(name, &rank)| {
                let rest = name.strip_prefix(&name_of(&parameter.name))?;
                (rest.is_empty() || rest.starts_with('.')).then(|| (format!("{}{rest}", argument.name), rank))
            }));
            let known = self.ranks.iter().filter(|(name, _)| name.starts_with(&argument.name));
            own.ranks.extend(renamed.into_iter().chain(known.map(|(name, &rank)| (name.clone(), rank))));
            own.assigned.extend(self.assigned.iter().filter(|name| name.starts_with(&argument.name)).cloned());
        }
        let generics = sig.generics.type_params().map(|parameter| parameter.ident.to_string()).zip(types).collect();
        let (library, callers) = (self.library.clone(), [&self.callers[..], &[callee.id]].concat());
        // A callee's hints about its parameters' types are of no use under the caller's names.
        own.elements.retain(|_, _| home.is_none());
        self.callees.alloc(Self {
            library,
            callers,
            height: self.height + callee.definition.weight,
            generics,
            home,
            unit: callee.unit.id,
            fast_math: self.fast_math,
            guesses: callee.function.guesses.clone(),
            lines: Some(callee.definition.lines.clone()),
            ..own
        })
    }

    pub(super) fn line_of(&self, marked: Marked) -> Option<usize> {
        self.lines.as_ref().map_or_else(|| Some(marked.line()), |lines| lines.of(marked))
    }

    /// See [`Library::resolve`].
    pub(super) fn resolve(&self, key: &str) -> Option<Option<&Unit>> {
        self.library.resolve(self.unit, key).filter(|_| !self.variables.iter().any(|name| name == key))
    }

    pub fn is_program(&self, call: &syn::ExprCall) -> bool {
        matches!(bare(&call.func), syn::Expr::Path(own) if self.resolve(&path_key(&own.path)).flatten().is_some())
    }

    /// The place as the code around the region reaches it, given how this code names it.
    pub(super) fn at_home(&self, place: Place) -> Place {
        if let Some(program) = self.home { place.in_scope_of(program) } else { place }
    }

    pub(super) fn generic(&self, name: &str) -> Option<Ty> {
        self.generics.iter().find(|(own, _)| own == name).map(|&(_, ty)| ty)
    }

    /// Notes a statement that stays outside any region, or has become part of one.
    pub fn pass(&mut self, statement: &syn::Stmt) {
        match statement {
            syn::Stmt::Local(local) => {
                self.rebind(&Mentions::in_pattern(&local.pat).bound);
                if let (syn::Pat::Ident(pattern), Some(init)) = (&local.pat, &local.init)
                    && let syn::Expr::Closure(closure) = bare(&init.expr)
                    && (pattern.mutability.is_none() && closure.capture.is_none() && local.attrs.is_empty())
                {
                    let (name, mentions) = (pattern.ident.clone(), Mentions::in_expr(&init.expr).names);
                    if !mentions.contains(&name_of(&name)) {
                        self.closures.push(Rc::new(OuterClosure { name, syntax: closure.clone(), mentions }));
                    }
                }
            }
            syn::Stmt::Macro(call) if is_std_macro(&call.mac) => {}
            // It may declare any of the names that it is given.
            syn::Stmt::Macro(_) => self.rebind(&Vec::from_iter(Mentions::in_statement(statement).names)),
            syn::Stmt::Item(_) | syn::Stmt::Expr(..) => {}
        }
    }

    /// A function captures nothing, so the names of its variables are its own.
    pub fn add_function(&mut self, name: syn::Ident, syntax: syn::ExprClosure) {
        let Mentions { names: mut mentions, bound, .. } = Mentions::of(|own| own.visit_expr_closure(&syntax));
        mentions.retain(|name| !bound.contains(name));
        self.closures.push(Rc::new(OuterClosure { name, syntax, mentions }));
    }

    /// Forgets the closures that would mean something else if they were inlined from here on.
    pub fn rebind(&mut self, names: &[String]) {
        self.closures.retain(|closure| {
            !names.iter().any(|name| name_of(&closure.name) == *name || closure.mentions.contains(name))
        });
    }

    pub(super) fn keep(&self, expr: syn::Expr) -> &syn::Expr {
        self.parsed.alloc(expr)
    }

    fn note_value(&mut self, pattern: &syn::Pat, value: &syn::Expr) {
        match (pattern, bare(value)) {
            (syn::Pat::Tuple(names), syn::Expr::Tuple(values)) => {
                names.elems.iter().zip(&values.elems).for_each(|(name, value)| self.note_value(name, value))
            }
            (
                syn::Pat::Ident(name),
                syn::Expr::Array(syn::ExprArray { elems, .. }) | syn::Expr::Tuple(syn::ExprTuple { elems, .. }),
            ) => {
                self.positions.insert(name_of(&name.ident), elems.len());
            }
            (syn::Pat::Ident(name), syn::Expr::Call(call)) => {
                let rank = rank_in(&call.func);
                self.ranks.extend(rank.map(|rank| (name_of(&name.ident), rank)));
            }
            _ => {}
        }
    }

    fn hint(&mut self, array: &syn::Expr, rank: usize) {
        if let Some(place) = Place::of(array) {
            self.ranks.entry(place.name).or_insert(rank);
        }
    }
}

fn is_std_macro(call: &syn::Macro) -> bool {
    let names = ["assert", "assert_eq", "assert_ne", "debug_assert", "debug_assert_eq", "print", "println", "eprintln"];
    names.iter().any(|name| call.path.is_ident(name))
}

impl Visit<'_> for Context {
    fn visit_expr_index(&mut self, index: &syn::ExprIndex) {
        match bare(&index.index) {
            syn::Expr::Array(syn::ExprArray { elems, .. }) | syn::Expr::Tuple(syn::ExprTuple { elems, .. }) => {
                self.hint(&index.expr, elems.len())
            }
            syn::Expr::Range(_) | syn::Expr::Reference(_) => {}
            path @ syn::Expr::Path(_) => {
                let length = Place::of(path).and_then(|position| self.positions.get(&position.name));
                self.hint(&index.expr, length.copied().unwrap_or(1))
            }
            _ => self.hint(&index.expr, 1),
        }
        visit::visit_expr_index(self, index);
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        if call.method == "nrows" || call.method == "ncols" {
            self.hint(&call.receiver, 2);
        }
        visit::visit_expr_method_call(self, call);
    }

    fn visit_local(&mut self, local: &syn::Local) {
        if let Some(init) = &local.init {
            self.note_value(&local.pat, &init.expr);
        }
        match (&local.pat, local.init.as_ref().map(|init| bare(&init.expr))) {
            (pattern, None) => self.deferred.extend(Mentions::in_pattern(pattern).bound),
            (syn::Pat::Tuple(extents), Some(syn::Expr::MethodCall(call))) if call.method == "dim" => {
                self.hint(&call.receiver, extents.elems.len())
            }
            (syn::Pat::Type(typed), _) if has_word(&typed.ty, "Sum") => {
                self.ranks.extend(Mentions::in_pattern(&typed.pat).bound.into_iter().map(|name| (name, 0)));
            }
            _ => {}
        }
        visit::visit_local(self, local);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        let method = |item: &syn::TraitItem| {
            if let syn::TraitItem::Fn(own) = item { Some(own.sig.ident.to_string()) } else { None }
        };
        match item {
            syn::Item::Mod(syn::ItemMod { ident, .. })
            | syn::Item::Struct(syn::ItemStruct { ident, .. })
            | syn::Item::Macro(syn::ItemMacro { ident: Some(ident), .. }) => self.items.extend([ident.to_string()]),
            syn::Item::Trait(own) => self.items.extend(own.items.iter().filter_map(method)),
            _ => {}
        }
    }
}
