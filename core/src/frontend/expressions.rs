//! Evaluates an expression, by its kind.

use syn::spanned::Spanned;

use super::exits::{early_return, label_of};
use super::value::{Value, part};
use super::whiles::While;
use super::{DEEPEST, LONGEST, Lift, Lifter, unsupported};
use crate::ir::{Array, Checked, Expr, Kind, Node, Op, Refusal};
use crate::syntax::{Place, bare, name_of_field};

/// Fixed arrays up to this length are taken apart into scalars.
const LONGEST_FIXED_ARRAY: usize = 64;

impl<'a> Lifter<'a> {
    pub(super) fn eval(&mut self, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        (self.depth, self.visited) = (self.depth + 1, self.visited + 1);
        if self.depth > DEEPEST || self.visited > LONGEST {
            let reason =
                format!("it nests over {DEEPEST} expressions, or has over {LONGEST} once closures are inlined");
            return Err(Refusal::new(expr.span(), reason, "store intermediate results in variables or arrays"));
        }
        let value = self.eval_by_kind(bare(expr));
        self.depth -= 1;
        value
    }

    pub(super) fn eval_copy(&mut self, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        let value = self.eval(expr)?;
        self.copied(value, expr)
    }

    pub(super) fn eval_as(&mut self, expr: &'a syn::Expr, kind: Kind) -> Lift<Expr> {
        let value = self.eval(expr)?;
        let scalar = self.scalar(value, expr)?;
        self.of_kind(scalar, kind, expr)
    }

    fn eval_by_kind(&mut self, expr: &'a syn::Expr) -> Lift<Value<'a>> {
        use syn::Expr as E;
        match expr {
            E::Lit(literal) => self.literal(&literal.lit, false).map(Value::Scalar),
            E::Path(path) => self.path(path),
            E::Field(field) => self.field(field, expr),
            E::Index(index) => self.index(index, expr),
            E::Reference(reference) => Ok(Value::Reference(self.eval(&reference.expr)?.into())),
            E::Unary(unary) => self.unary(unary),
            E::Binary(binary) => self.binary(binary),
            E::Cast(cast) => self.cast(cast).map(Value::Scalar),
            E::Tuple(tuple) => {
                tuple.elems.iter().map(|part| self.eval_copy(part)).collect::<Lift<_>>().map(Value::Tuple)
            }
            E::Array(array) => self.fixed_array(array),
            E::Repeat(repeat) => {
                Ok(Value::Tuple(vec![self.eval_copy(&repeat.expr)?; self.constant_index(&repeat.len)?]))
            }
            E::Range(range) => self.range(range),
            E::Match(matched) => self.matched(matched),
            E::Let(test) => self.let_condition(&test.pat, &test.expr).map(Value::Scalar),
            E::Struct(literal) => self.structure(literal),
            E::Block(block) if block.label.is_none() => self.statements(&block.block),
            E::Block(own) => self.with_exit(label_of(&own.label)?, expr, |lifter| lifter.statements(&own.block)),
            E::If(branch) => self.branch(branch),
            E::Assign(assign) => {
                self.eval_copy(&assign.right).and_then(|value| self.assign(&assign.left, value)).map(|()| Value::UNIT)
            }
            E::ForLoop(for_loop) => self.for_loop(for_loop).map(|()| Value::UNIT),
            E::While(syn::ExprWhile { label, while_token, cond, body, .. }) => {
                self.while_loop(&While { label, condition: Some(cond), body, span: while_token.span })
            }
            E::Loop(syn::ExprLoop { label, loop_token, body, .. }) => {
                self.while_loop(&While { label, condition: None, body, span: loop_token.span })
            }
            E::Continue(_) | E::Break(_) | E::Return(_) => self.exit(expr),
            E::Closure(closure) => self.closure(closure),
            E::Call(call) => self.call(call, expr),
            E::MethodCall(call) => self.method_call(call),
            E::Macro(call) => self.macro_call(&call.mac, Some(expr)),
            _ => Err(not_lifted(expr)),
        }
    }

    fn path(&mut self, path: &'a syn::ExprPath) -> Lift<Value<'a>> {
        let Some(name) = path.path.get_ident() else {
            return Ok(Value::Outer(self.context.at_home(Place::of_path(path))));
        };
        Ok(match self.names.find(name)? {
            Some(variable) => self.read(variable),
            None => {
                self.outer_closure(name).unwrap_or_else(|| Value::Outer(self.context.at_home(Place::of_path(path))))
            }
        })
    }

    fn field(&mut self, field: &'a syn::ExprField, whole: &syn::Expr) -> Lift<Value<'a>> {
        match (self.eval(&field.base)?.dereferenced(), &field.member) {
            (Value::Outer(place), member) => Ok(Value::Outer(place.field(member))),
            (value, member) => {
                let position = value.position(member).ok_or_else(|| {
                    unsupported(whole, "it reads a field of something other than a variable")
                        .instead("keep one array for each field")
                })?;
                part(value, position, whole)
            }
        }
    }

    /// The fields are kept in order of name, so that two values of one struct match part by part.
    fn structure(&mut self, literal: &'a syn::ExprStruct) -> Lift<Value<'a>> {
        if literal
            .path
            .segments
            .iter()
            .rev()
            .nth(1)
            .is_some_and(|owner| owner.ident.to_string().starts_with(char::is_uppercase))
        {
            return Err(unsupported(&literal.path, "it makes a value of an enum").instead("use numbers or `bool`s"));
        }
        let mut fields = literal
            .fields
            .iter()
            .map(|field| Ok((field.member.clone(), self.eval_copy(&field.expr)?)))
            .collect::<Lift<Vec<_>>>()?;
        let key = |(name, _): &(syn::Member, Value)| name_of_field(name);
        if let Some(rest) = &literal.rest {
            let parts = self.eval_copy(rest)?.parts();
            let Some(Value::Fields(names)) = parts.last().cloned() else {
                return Err(unsupported(rest, "it takes the other fields from a struct outside the loop")
                    .instead("name each field"));
            };
            fields.extend(names.iter().cloned().zip(parts));
        }
        fields.sort_by_cached_key(key);
        fields.dedup_by_key(|field| key(field));
        let (names, parts): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        self.share_types_of(Value::Tuple(parts.clone()));
        Ok(Value::Tuple([parts, vec![Value::Fields(names.into())]].concat()))
    }

    fn fixed_array(&mut self, array: &'a syn::ExprArray) -> Lift<Value<'a>> {
        let mut parts: Vec<Value> = Vec::new();
        for element in &array.elems {
            let part = self.eval_copy(element)?;
            parts.push(match parts.first() {
                Some(first) => self.merge(first.clone(), part, element, &|_, _, own| own)?,
                None => part,
            });
        }
        Ok(Value::Tuple(parts))
    }

    fn index(&mut self, index: &'a syn::ExprIndex, whole: &syn::Expr) -> Lift<Value<'a>> {
        let base = self.eval(&index.expr)?.dereferenced();
        if !base.is_struct()
            && let Value::Tuple(parts) = base
        {
            let position = self.eval_as(&index.index, Kind::Exactly("usize"))?;
            self.check_fixed(position, parts.len(), index);
            return self.part_at(parts, position, whole);
        }
        if let syn::Expr::Range(range) = bare(&index.index) {
            let view = self.view(base, Some(1), &index.expr)?;
            return self.slice_axis(view, 0, range, 1).map(Value::View);
        }
        let parts = self.eval(&index.index)?.parts();
        let subscript = |part| {
            self.scalar(part, &index.index).and_then(|expr| self.of_kind(expr, Kind::Exactly("usize"), &index.index))
        };
        let subscripts = parts.into_iter().map(subscript).collect::<Lift<Vec<_>>>()?;
        // An entry of a constant table is a constant itself, and may be a row of further ones.
        if let (Value::Outer(place), &[subscript], false) =
            (&base, &subscripts[..], matches!(bare(&index.index), syn::Expr::Array(_)))
            && let Some(number) = self.region.exprs.constant(subscript).and_then(|number| usize::try_from(number).ok())
            && self.is_constant(place)
            && !self.may_be_switched_off()
        {
            return Ok(Value::Outer(self.entry(place, number)));
        }
        let view = self.view(base, Some(subscripts.len()), &index.expr)?;
        Ok(self.element(&view, &subscripts, Some(index.bracket_token.span.open())))
    }

    pub(super) fn is_constant(&self, place: &Place) -> bool {
        let is_argument = place.away.as_ref().is_some_and(|away| away.argument.is_some());
        place.is_constant() && !is_argument && !self.context.variables.iter().any(|name| name == place.root())
    }

    /// The region's leaves are read only if the table is long enough.
    pub(super) fn entry(&mut self, table: &Place, number: usize) -> Place {
        let tokens = &table.tokens;
        let is_present = quote::quote!(::foehn::__private::Leaf(&#tokens).has(#number));
        if table.away.is_none() && !self.links.preconditions.iter().any(|own| own.to_string() == is_present.to_string())
        {
            self.links.preconditions.push(is_present);
        }
        table.clone().element(number)
    }

    /// Whether an invariant guards this code, as it might an entry beyond the end of a table.
    fn may_be_switched_off(&mut self) -> bool {
        let guard = self.guard();
        let exprs = &self.region.exprs;
        let parts = exprs.conjuncts([guard, self.block.switched_on]);
        let is_comparison = |part: Expr| {
            exprs.reachable([part]).iter().any(|&own| matches!(exprs[own], Node::Apply(Op::Less | Op::LessOrEqual, _)))
        };
        parts
            .into_iter()
            .any(|part| exprs.truth(part) == Some(false) || exprs.is_invariant(part) && is_comparison(part))
    }

    /// The check of an index into a local fixed array. A check names an array, so an unused one lends its name.
    fn check_fixed(&mut self, position: Expr, length: usize, syntax: &syn::ExprIndex) {
        if self.region.exprs.constant(position).is_some_and(|position| (0..length as i64).contains(&position)) {
            return;
        }
        let name = Place::of(&syntax.expr).map_or("array".to_string(), |place| place.name);
        let named = self.region.arrays.push(Array::cell(name, self.region.exprs.ty(position)));
        let operands = vec![self.region.exprs.subscript(position), self.region.exprs.usize((length as i64).into())];
        self.check(Checked::Subscripts(named), operands, syntax.bracket_token.span.open());
    }

    pub(super) fn constant_index(&mut self, index: &'a syn::Expr) -> Lift<usize> {
        let value = self.eval_as(index, Kind::Exactly("usize"))?;
        // A survey has places for arguments, where a caller may have literals.
        let known = self.region.exprs.constant(value).or(self.block.is_survey.then_some(0));
        let known = known.and_then(|value| usize::try_from(value).ok());
        known.filter(|&value| value <= LONGEST_FIXED_ARRAY).ok_or_else(|| {
            let reason =
                format!("the length or index of a local fixed array is not a literal up to {LONGEST_FIXED_ARRAY}");
            Refusal::new(index.span(), reason, "use a `vec!`")
        })
    }
}

fn not_lifted(expr: &syn::Expr) -> Refusal {
    match expr {
        syn::Expr::Try(_) => early_return(expr),
        syn::Expr::Unsafe(_) => {
            unsupported(expr, "it has an `unsafe` block").instead("index safely, since foehn removes the checks")
        }
        _ => unsupported(expr, "it has a kind of expression that foehn does not know"),
    }
}
