//! Chooses the names to ask for. Each becomes a `use`, so a name that might not be importable is left alone.

use proc_macro2::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use syn::visit::{self, Visit};

use crate::attribute::Options;
use crate::ir::{Kind, Op};
use crate::syntax::{Mentions, bare, is_among, last_name, name_of, path_key, rank_of_type, words};

/// Each probe takes two of rustc's 128 levels of macro recursion.
const MOST_PROBES: usize = 48;

/// Macros and attributes that are commonly in scope. Importing such a name would find them.
const MACROS: &str = "allow array assert assert_eq assert_ne azip bench cfg cold column concat concatenate dbg \
                      debug_assert debug_assert_eq debug_assert_ne deny deprecated derive doc env eprint eprintln \
                      expect feature file forbid format ignore include inline line link matches panic par_azip path \
                      print println program repr s stack stringify test todo unimplemented unreachable used vec warn \
                      write writeln";
/// Paths that start with these lead to no program.
const LIBRARIES: &str = "std core alloc ndarray foehn rayon mem cmp array iter drop size_of f16 f128 i128 u128 char str \
                         Self Option Box Rc Arc String Range Array ArrayRef ArrayView ArrayViewMut ArrayBase Field";

#[derive(Clone)]
pub struct Probe {
    pub key: String,
    pub path: syn::Path,
}

impl Probe {
    /// The path is given the hygiene of a `macro_rules!`, so that no parameter of the same name hides it.
    pub fn new(key: String, mut path: syn::Path) -> Self {
        let first = &mut path.segments[0].ident;
        if first != "$crate" {
            first.set_span(first.span().resolved_at(Span::mixed_site()));
        }
        Self { key, path }
    }
}

pub fn is_macro(name: &str) -> bool {
    is_among(name, MACROS)
}

fn is_library(name: &str) -> bool {
    is_among(name, LIBRARIES) || Kind::primitive(name).is_some()
}

pub fn is_opaque(path: &syn::Path, options: &Options) -> bool {
    options.opaque.contains(last_name(path))
}

pub fn is_conditional(attributes: &[syn::Attribute]) -> bool {
    attributes.iter().any(|attribute| attribute.path().is_ident("cfg"))
}

fn without_arguments(path: &syn::Path) -> syn::Path {
    let mut path = path.clone();
    path.segments.iter_mut().for_each(|segment| segment.arguments = syn::PathArguments::None);
    path
}

fn is_capitalised(segment: &syn::PathSegment) -> bool {
    segment.ident.to_string().starts_with(char::is_uppercase)
}

/// The name of a type of the user's that has no generic arguments but lifetimes, or of what it refers to.
pub fn type_path(ty: &syn::Type, generics: &[syn::Ident]) -> Option<syn::Path> {
    let path = match ty {
        syn::Type::Reference(syn::TypeReference { elem, .. }) | syn::Type::Group(syn::TypeGroup { elem, .. }) => {
            return type_path(elem, generics);
        }
        syn::Type::Path(syn::TypePath { qself: None, path, .. }) => path,
        _ => return None,
    };
    let (first, last) = (&path.segments.first()?.ident, path.segments.last()?);
    let is_lifetime = |argument: &syn::GenericArgument| matches!(argument, syn::GenericArgument::Lifetime(_));
    let is_generic =
        matches!(&last.arguments, syn::PathArguments::AngleBracketed(list) if !list.args.iter().all(is_lifetime));
    let is_foreign = is_library(&first.to_string()) || rank_of_type(&last.ident.to_string()).is_some();
    let is_item = is_capitalised(last) && !path.segments.iter().rev().skip(1).any(is_capitalised);
    (is_item && !is_generic && !is_foreign && !generics.contains(first)).then(|| without_arguments(path))
}

/// The variables whose methods can be looked up, each with its type: those that are bound once, and with a type.
pub fn receivers(signature: &syn::Signature, body: &syn::Block) -> FxHashMap<String, syn::Path> {
    struct Finder(Vec<syn::Ident>, FxHashMap<String, syn::Path>);
    impl Visit<'_> for Finder {
        fn visit_pat_type(&mut self, typed: &syn::PatType) {
            if let (syn::Pat::Ident(name), Some(path)) = (&*typed.pat, type_path(&typed.ty, &self.0)) {
                self.1.insert(name_of(&name.ident), path);
            }
        }
    }
    let generics = signature.generics.type_params().map(|parameter| parameter.ident.clone());
    let mut finder = Finder(generics.collect(), FxHashMap::default());
    finder.visit_signature(signature);
    finder.visit_block(body);
    let bound = Mentions::in_function(signature, body).bound;
    finder.1.retain(|name, _| bound.iter().filter(|&own| own == name).count() == 1);
    finder.1.extend(signature.receiver().map(|_| ("self".to_string(), syn::parse_quote!(Self))));
    finder.1
}

/// `outer_generics` are the type parameters of the `impl` block. If they are not known, no type can be asked for.
pub fn of(function: &syn::ImplItemFn, options: &Options, outer_generics: Option<&[syn::Ident]>) -> Vec<Probe> {
    let calls = Calls::of(&function.block);
    if calls.functions.is_empty() && calls.receivers.is_empty() {
        return Vec::new();
    }
    let bound = Mentions::in_function(&function.sig, &function.block).bound;
    let receivers = receivers(&function.sig, &function.block);
    // A function's own macro does not exist until it has asked for its callees'.
    let own = ["", "self::"].map(|module| format!("{module}{}", name_of(&function.sig.ident)));
    let is_own = |key: &String| function.sig.receiver().is_none() && own.contains(key);
    let functions = calls
        .functions
        .iter()
        .filter(|path| Some(path_key(path)).is_some_and(|key| !is_own(&key) && !bound.contains(&key)));
    let types = calls.receivers.iter().filter_map(|name| receivers.get(name)).filter(|path| {
        !path.is_ident("Self") && outer_generics.is_some_and(|generics| !generics.contains(&path.segments[0].ident))
    });
    let is_importable = |path: &&syn::Path| {
        let first = name_of(&path.segments[0].ident);
        matches!(&first[..], "crate" | "self" | "super") || !calls.has_glob && !calls.declared.contains(&first)
    };
    let paths = functions.chain(types).filter(is_importable).filter(|path| !is_opaque(path, options));
    distinct(paths.map(|path| Probe::new(path_key(path), path.clone())).collect())
}

pub fn distinct(probes: Vec<Probe>) -> Vec<Probe> {
    let mut seen = FxHashSet::default();
    probes.into_iter().filter(|probe| seen.insert(probe.key.clone())).take(MOST_PROBES).collect()
}

pub fn has_calls(body: &syn::Block) -> bool {
    let calls = Calls::of(body);
    !calls.functions.is_empty() || !calls.receivers.is_empty() || Mentions::in_block(body).names.contains("Self")
}

#[derive(Default)]
struct Calls {
    functions: Vec<syn::Path>,
    /// The variables that a method is called on.
    receivers: Vec<String>,
    /// Names that an item or a macro in the body may declare.
    declared: FxHashSet<String>,
    has_glob: bool,
    /// What is called here may not exist.
    under_cfg: bool,
}

impl Calls {
    fn of(body: &syn::Block) -> Self {
        let mut calls = Self::default();
        calls.visit_block(body);
        calls
    }
}

fn may_be_program(path: &syn::Path) -> bool {
    let (first, last) = (path.segments[0].ident.to_string(), last_name(path).to_string());
    // As in `wp::sqrt(x)`, where `wp` is a type.
    let may_be_method = path.segments.len() > 1
        && (Op::method(&last).is_some()
            || matches!(&last[..], "from" | "from_bits" | "default" | "new" | "zero" | "one"));
    !path.segments.iter().any(is_capitalised) && !is_library(&first) && !is_macro(&last) && !may_be_method
}

impl Visit<'_> for Calls {
    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        visit::visit_expr_call(self, call);
        let is_text = |argument| matches!(argument, &syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(_), .. }));
        if let syn::Expr::Path(syn::ExprPath { qself: None, path, .. }) = bare(&call.func)
            && (may_be_program(path) && !self.under_cfg && !call.args.iter().any(is_text))
        {
            self.functions.push(without_arguments(path));
        }
    }

    fn visit_expr_method_call(&mut self, call: &syn::ExprMethodCall) {
        visit::visit_expr_method_call(self, call);
        if let syn::Expr::Path(path) = bare(&call.receiver)
            && !self.under_cfg
        {
            self.receivers.push(path_key(&path.path));
        }
    }

    fn visit_attribute(&mut self, attribute: &syn::Attribute) {
        self.under_cfg |= Mentions::of(|mentions| mentions.visit_attribute(attribute)).has_cfg;
    }

    fn visit_stmt(&mut self, statement: &syn::Stmt) {
        let under_cfg = self.under_cfg;
        visit::visit_stmt(self, statement);
        self.under_cfg = under_cfg;
    }

    /// The body of an `azip!` follows its bracket of producers.
    fn visit_macro(&mut self, call: &syn::Macro) {
        if is_among(&last_name(&call.path).to_string(), "azip par_azip")
            && let Ok(body) = syn::parse2(call.tokens.clone().into_iter().skip(1).collect())
        {
            self.declared.extend(Mentions::in_expr(&body).bound);
            self.visit_expr(&body);
        }
    }

    fn visit_stmt_macro(&mut self, call: &syn::StmtMacro) {
        visit::visit_stmt_macro(self, call);
        if !is_macro(&last_name(&call.mac.path).to_string()) {
            self.declared.extend(words(&call.mac.tokens));
        }
    }

    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(function) => self.declared.extend([name_of(&function.sig.ident)]),
            syn::Item::Const(constant) => self.declared.extend([name_of(&constant.ident)]),
            _ => self.declared.extend(words(item)),
        }
        if let syn::Item::Use(import) = item {
            self.visit_use_tree(&import.tree);
        }
    }

    /// The variants of an enum are capitalised, and so are never asked for.
    fn visit_use_path(&mut self, path: &syn::UsePath) {
        if !path.ident.to_string().starts_with(char::is_uppercase) {
            visit::visit_use_path(self, path);
        }
    }

    fn visit_use_glob(&mut self, _: &syn::UseGlob) {
        self.has_glob = true;
    }
}
