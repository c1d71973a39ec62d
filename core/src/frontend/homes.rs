//! The leaves of an inlined callee that only its home can read.
//!
//! The callee finds them by lifting its own body, and gives its home a method for each. A caller repeats that survey, and
//! inlines the callee only if it needs no others.

use std::rc::Rc;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;
use rustc_hash::FxHashSet;
use syn::visit::{self, Visit};

use super::value::Value;
use super::{Context, Lift, Lifter};
use crate::compose::{Callee, Library, Offers, Parameter, home_of};
use crate::ir::{ArrayId, Id, Kind, MapId, Refusal};
use crate::syntax::{Access, Place, has_word, name_of};

pub struct Survey {
    pub leaves: Vec<(Place, Access)>,
    /// The addresses of the expressions that create arrays. `None` if the body was not understood to its end.
    pub constructors: Option<Vec<*const syn::Expr>>,
}

pub fn survey(callee: &Callee, library: &Rc<Library>) -> Survey {
    let (definition, outside) = (callee.definition, Context::of_library(library.clone(), callee.function.fast_math));
    let mut lifter = Lifter::new(&outside);
    lifter.block.is_survey = true;
    let types = definition.syntax.sig.generics.type_params().map(|_| lifter.region.exprs.types.fresh(Kind::Float));
    let context = outside.enter(*callee, None, types.collect(), &[]);
    lifter.context = context;
    // A home takes every argument by reference.
    let mut value = |parameter: &Parameter| {
        let (name, is_by_value) = (&parameter.name, !matches!(parameter.ty, syn::Type::Reference(_)));
        let place = Place::named(name_of(name), quote!(#name), name.span());
        if is_by_value { lifter.taken_apart(place.deref(), &parameter.ty) } else { Value::Outer(place) }
    };
    let [constants, arguments] =
        [&definition.constants, &definition.parameters].map(|own| own.iter().map(&mut value).collect());
    let start = lifter.mark();
    let result = lifter.run_body(context, *callee, constants, arguments);

    // A caller that passes a number of its own, and not a place, needs the declared type as well.
    let mut declared = DeclaredTypes(Vec::new());
    declared.visit_item_fn(&definition.syntax);
    for ty in declared.0 {
        lifter.named_type(ty);
        lifter.length_of_alias(ty);
    }

    // Arguments that are numbers may take a caller further than these places have come.
    if result.is_err() {
        let mut constants = Constants(Vec::new());
        constants.visit_block(&definition.syntax.block);
        constants.0.retain(|constant| !context.variables.contains(&constant.name));
        constants.0.into_iter().for_each(|constant| _ = lifter.input(constant));
    }

    let written = lifter.written_since(&start);
    let mut leaves = Vec::from_iter(lifter.links.inputs.iter().map(|(_, (place, _))| (place.clone(), Access::Scalar)));
    for array in &lifter.links.arrays {
        leaves.push((array.place.clone(), Access::Source));
        leaves.extend(written.contains(&array.id).then(|| (array.place.clone(), Access::Sink)));
    }
    if let Ok(Value::Outer(place)) = result.clone().map(Value::dereferenced) {
        leaves.extend([Access::Scalar, Access::Source].map(|access| (place.clone(), access)));
    }
    let mut seen = FxHashSet::default();
    leaves.retain(|(place, access)| can_offer(callee, place, *access) && seen.insert((place.name.clone(), *access)));
    let constructors = result.ok().map(|_| lifter.links.constructors.iter().map(|own| own.address).collect());
    Survey { leaves, constructors }
}

/// The plain names in the types of parameters, results and variables.
struct DeclaredTypes<'a>(Vec<&'a syn::Type>);

impl<'a> Visit<'a> for DeclaredTypes<'a> {
    fn visit_type(&mut self, ty: &'a syn::Type) {
        match ty {
            syn::Type::Path(named) if named.path.segments.iter().all(|own| own.arguments.is_none()) => self.0.push(ty),
            syn::Type::Tuple(_) | syn::Type::Array(_) | syn::Type::Reference(_) => visit::visit_type(self, ty),
            _ => {}
        }
    }

    /// One of these may be a constant.
    fn visit_generic_argument(&mut self, _: &syn::GenericArgument) {}

    fn visit_item(&mut self, _: &syn::Item) {}
}

/// The paths that are spelt as constants are.
struct Constants(Vec<Place>);

impl Visit<'_> for Constants {
    fn visit_expr_path(&mut self, path: &syn::ExprPath) {
        let place = Place::of_path(path);
        self.0.extend(
            (place.is_constant() && place.name.ends_with(|last: char| last.is_ascii_alphanumeric())).then_some(place),
        );
    }

    fn visit_expr_call(&mut self, call: &syn::ExprCall) {
        call.args.iter().for_each(|argument| self.visit_expr(argument));
    }

    /// Only these two can name a `static mut`, and no caller gets past either.
    fn visit_expr_unsafe(&mut self, _: &syn::ExprUnsafe) {}

    fn visit_expr_raw_addr(&mut self, _: &syn::ExprRawAddr) {}

    fn visit_item(&mut self, _: &syn::Item) {}
}

fn can_offer(callee: &Callee, place: &Place, access: Access) -> bool {
    let definition = callee.definition;
    let is_own = place.away.as_ref().is_none_or(|away| away.argument.is_some());
    let parameter = definition.parameters.iter().find(|parameter| parameter.is(place.root()));
    let tokens = crate::emit::leaf(place, access);
    let names = variables(tokens.clone());
    let needs_others = definition.parameters.iter().any(|own| !own.is(place.root()) && names.contains(&own.name));
    let is_possible = match parameter {
        Some(parameter) => !parameter.is(&place.name) && !definition.mentions_generics(&parameter.ty),
        // A field of a constant may be part of a temporary, which would not outlive the home's method.
        None => access == Access::Scalar || access == Access::Source && !place.name.contains('.'),
    };
    let borrows_mutably = has_word(&tokens, "__foehn_mut");
    is_own
        && is_possible
        && borrows_mutably == (access == Access::Sink)
        && !needs_others
        && !definition.mentions_generics(tokens)
}

/// The names that are not those of fields or methods.
fn variables(tokens: TokenStream) -> Vec<Ident> {
    let (mut names, mut is_member) = (Vec::new(), false);
    for token in tokens {
        match &token {
            TokenTree::Group(group) => names.extend(variables(group.stream())),
            TokenTree::Ident(name) if !is_member => names.push(name.clone()),
            _ => {}
        }
        is_member = matches!(token, TokenTree::Punct(punct) if matches!(punct.as_char(), '.' | ':'));
    }
    names
}

/// How much of each kind a region had when a call began.
pub struct Mark {
    inputs: usize,
    constructors: usize,
    maps: usize,
    /// Those of the unfinished block.
    checks: usize,
}

impl<'a> Lifter<'a> {
    /// A fixed array as its entries, which is how a caller has it.
    fn taken_apart(&mut self, place: Place, ty: &syn::Type) -> Value<'a> {
        let (length, element) = match ty {
            syn::Type::Array(array) => {
                (self.constant_index(self.context.keep(array.len.clone())).ok(), Some(&*array.elem))
            }
            _ => (self.length_of_alias(ty), None),
        };
        let Some(length @ 1..) = length else { return Value::Outer(place) };
        let entry = |number| match (place.clone().element(number), element) {
            (entry, Some(element)) => self.taken_apart(entry, element),
            (entry, None) => Value::Outer(entry),
        };
        Value::Tuple((0..length).map(entry).collect())
    }

    pub(super) fn mark(&self) -> Mark {
        let (inputs, constructors) = (self.links.inputs.len(), self.links.constructors.len());
        Mark { inputs, constructors, maps: self.region.maps.len(), checks: self.block.body.checks.len() }
    }

    fn written_since(&self, start: &Mark) -> FxHashSet<ArrayId> {
        let maps = (start.maps..self.region.maps.len()).map(|map| &self.region.maps[MapId::new(map)]);
        maps.chain([&self.block.body]).flat_map(|map| &map.stores).map(|store| store.array).collect()
    }

    /// Settles what the inlined callee has added to the region since `start`.
    pub(super) fn link_to_home(
        &mut self,
        callee: Callee<'a>,
        start: &Mark,
        arguments: &[Value<'a>],
        name: &str,
        span: Span,
    ) -> Lift<()> {
        // Text has no lines, so a panic names that of the call.
        let mut earlier = start.checks;
        for map in (start.maps..=self.region.maps.len()).map(MapId::new) {
            let map =
                if map.number() < self.region.maps.len() { &mut self.region.maps[map] } else { &mut self.block.body };
            map.checks.iter_mut().skip(std::mem::take(&mut earlier)).for_each(|check| check.span = span);
        }
        // The caller's code has no such constructor to take a type from.
        let created = self.links.constructors.split_off(start.constructors);
        created.iter().for_each(|own| self.share_type(self.region.arrays[own.array].ty));
        if !created.is_empty() || callee.definition.syntax.sig.generics.type_params().next().is_some() {
            let home = home_of(callee.id);
            let are_known = Place::named(format!("(types of {name})"), quote!(#home.has_known_types()), span);
            self.require_true(self.context.at_home(are_known))?;
        }

        let written = self.written_since(start);
        let inputs = self.links.inputs.iter().skip(start.inputs).map(|(_, (place, _))| (place.clone(), Access::Scalar));
        let mut needed = Vec::from_iter(inputs);
        let arguments = Vec::from_iter(arguments.iter().flat_map(Value::places));
        for array in &mut self.links.arrays {
            let mut writers = arguments.iter().filter(|_| written.contains(&array.id));
            if let Some(place) = writers.find_map(|argument| array.place.clone().written_through(argument, callee.id)) {
                array.place = place;
            }
            needed.push((array.place.clone(), Access::Source));
        }
        for (place, access) in needed {
            if let Some((_, key, access)) = place.route(access).filter(|(away, ..)| away.program == callee.id)
                && !self.offered(callee).contains(&(key, access))
            {
                let reason =
                    format!("it calls `{name}`, which reads `{}` from a generic struct or a constant", place.name);
                return Err(Refusal::new(span, reason, "pass that as an argument of its own"));
            }
        }
        Ok(())
    }

    fn offered(&self, callee: Callee) -> Rc<Offers> {
        let known = &callee.definition.offered;
        if known.borrow().is_none() {
            known.replace(Some(Rc::default()));
            let leaves = survey(&callee, &self.context.library).leaves;
            known.replace(Some(Rc::new(leaves.into_iter().map(|(place, access)| (place.name, access)).collect())));
        }
        known.borrow().clone().unwrap_or_default()
    }
}

impl Value<'_> {
    fn places(&self) -> Vec<&Place> {
        match self {
            Self::Outer(place) => vec![place],
            Self::Reference(inner) => inner.places(),
            Self::Tuple(parts) => parts.iter().flat_map(Self::places).collect(),
            _ => Vec::new(),
        }
    }

    /// As the callee `program` sees it, in a `parameter` or in a part of one.
    pub(super) fn lent(self, program: u64, parameter: Option<&Ident>) -> Self {
        match self {
            Self::Outer(place) => Self::Outer(place.lent(program, parameter)),
            Self::Reference(inner) => Self::Reference(inner.lent(program, parameter).into()),
            Self::Tuple(parts) => Self::Tuple(parts.into_iter().map(|part| part.lent(program, None)).collect()),
            other => other,
        }
    }

    /// As the caller sees it, once `program` has returned it.
    pub(super) fn given_back(self, program: u64) -> Self {
        match self {
            Self::Outer(place) => Self::Outer(place.given_back(program)),
            Self::Reference(inner) => Self::Reference(inner.given_back(program).into()),
            Self::Tuple(parts) => Self::Tuple(parts.into_iter().map(|part| part.given_back(program)).collect()),
            other => other,
        }
    }
}
