//! Views. One is only a way to index its array, so a store through it is a store to the array.

use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;

use super::value::{Subscript, Value, View};
use super::{Lift, Lifter, unsupported};
use crate::ir::{Affine, Kind, Refusal};
use crate::syntax::{bare, last_name};

impl View {
    fn with_axes(mut self, shape: Vec<Affine>, new: impl Fn(usize, i64) -> (Affine, Option<(usize, i64)>)) -> Self {
        for subscript in &mut self.subscripts {
            if let Some((axis, step)) = subscript.along {
                let (offset, along) = new(axis, step);
                *subscript = Subscript { offset: &subscript.offset + &offset, along };
            }
        }
        Self { shape, ..self }
    }

    /// Without `axis`, which is fixed at `index`.
    pub fn at(self, axis: usize, index: &Affine) -> Self {
        let shape = [&self.shape[..axis], &self.shape[axis + 1..]].concat();
        self.with_axes(shape, |own, step| {
            if own == axis { (index * step, None) } else { (0.into(), Some((own - usize::from(own > axis), step))) }
        })
    }

    /// With `count` elements along `axis`, from `first` by `by`.
    pub fn part(self, axis: usize, first: &Affine, by: i64, count: Affine) -> Self {
        let mut shape = self.shape.clone();
        shape[axis] = count;
        self.with_axes(shape, |own, step| {
            if own == axis { (first * step, Some((own, step * by))) } else { (0.into(), Some((own, step))) }
        })
    }

    fn with_new_axis(self, axis: usize) -> Self {
        let shape = [&self.shape[..axis], &[1.into()], &self.shape[axis..]].concat();
        self.with_axes(shape, |own, step| (0.into(), Some((own + usize::from(own >= axis), step))))
    }

    fn permuted(self, axes: &[usize]) -> Self {
        let shape = axes.iter().map(|&axis| self.shape[axis].clone()).collect();
        self.with_axes(shape, |own, step| {
            (0.into(), axes.iter().position(|&axis| axis == own).map(|axis| (axis, step)))
        })
    }
}

/// One entry of `s![..]`.
struct Entry<'a> {
    what: &'a syn::Expr,
    step: Option<&'a syn::Expr>,
}

impl Entry<'_> {
    fn is_new_axis(&self) -> bool {
        matches!(self.what, syn::Expr::Path(path) if last_name(&path.path) == "NewAxis")
    }
}

impl<'a> Lifter<'a> {
    /// `None` if arrays have no such method.
    pub(super) fn view_method(&mut self, array: &Value<'a>, call: &'a syn::ExprMethodCall) -> Lift<Option<View>> {
        let (name, syntax) = (call.method.to_string(), &call.method);
        let view = |lifter: &mut Self, rank| lifter.view(array.clone(), rank, syntax);
        let view = match (name.trim_end_matches("_mut").trim_end_matches("_move"), &Vec::from_iter(&call.args)[..]) {
            ("view" | "reborrow", []) => view(self, None)?,
            ("t" | "reversed_axes", []) => {
                view(self, None).map(|view| view.clone().permuted(&Vec::from_iter((0..view.shape.len()).rev())))?
            }
            ("permuted_axes", [axes]) => {
                let (view, parts) = (view(self, None)?, self.eval(axes)?);
                let axes: Option<Vec<_>> =
                    self.shape(parts, axes)?.iter().map(|axis| usize::try_from(axis.as_constant()?).ok()).collect();
                let is_order = |axes: &Vec<usize>| {
                    axes.len() == view.shape.len() && (0..axes.len()).all(|axis| axes.contains(&axis))
                };
                view.clone().permuted(&axes.filter(is_order).ok_or_else(|| {
                    unsupported(syntax, "an order of axes is not known").instead("write it with literals")
                })?)
            }
            ("insert_axis", [axis]) => {
                let view = view(self, None)?;
                view.clone().with_new_axis(self.axis(axis, view.shape.len() + 1)?)
            }
            (kind @ ("row" | "column"), [index]) => {
                view(self, Some(2)).and_then(|view| self.index_axis(view, usize::from(kind == "column"), index))?
            }
            ("index_axis", [axis, index]) => {
                let view = view(self, None)?;
                let axis = self.axis(axis, view.shape.len())?;
                self.index_axis(view, axis, index)?
            }
            ("slice", [entries]) => {
                let entries = self.entries(entries)?;
                let view = view(self, Some(entries.iter().filter(|entry| !entry.is_new_axis()).count()))?;
                self.slice(view, &entries)?
            }
            _ => return Ok(None),
        };
        let alongs = || view.subscripts.iter().filter_map(|subscript| subscript.along);
        self.names.has_turned_views |=
            !alongs().map(|(axis, _)| axis).is_sorted() || alongs().any(|(_, step)| step < 0);
        super::arrays::within_rank(view.shape.len(), syntax).map(|()| Some(view))
    }

    fn index_axis(&mut self, view: View, axis: usize, index: &'a syn::Expr) -> Lift<View> {
        let position = self.position(index, Kind::Exactly("usize"))?;
        self.require_between(&position, Some(&view.shape[axis]), index);
        Ok(view.at(axis, &position))
    }

    fn position(&mut self, syntax: &'a syn::Expr, kind: Kind) -> Lift<Affine> {
        let value = self.eval_as(syntax, kind)?;
        self.region.exprs.affine(value).ok_or_else(|| {
            Refusal::new(syntax.span(), "a view starts at an index that comes from data", "index the array itself")
        })
    }

    fn entries(&mut self, syntax: &'a syn::Expr) -> Lift<Vec<Entry<'a>>> {
        let context = self.context;
        let entry = |input: ParseStream| {
            let what = input.parse()?;
            Ok((what, input.parse::<Option<syn::Token![;]>>()?.map(|_| input.parse()).transpose()?))
        };
        let entries = match bare(syntax) {
            syn::Expr::Macro(call) if last_name(&call.mac.path) == "s" => {
                (|input: ParseStream| input.parse_terminated(entry, syn::Token![,]))
                    .parse2(call.mac.tokens.clone())
                    .ok()
            }
            _ => None,
        };
        let entries = entries.ok_or_else(|| {
            Refusal::new(syntax.span(), "the bounds of a slice are not known", "write it in place, with `s![..]`")
        })?;
        Ok(entries
            .into_iter()
            .map(|(what, step)| Entry { what: context.keep(what), step: step.map(|step| context.keep(step)) })
            .collect())
    }

    fn slice(&mut self, mut view: View, entries: &[Entry<'a>]) -> Lift<View> {
        let mut axis = 0;
        for entry in entries {
            if entry.is_new_axis() {
                view = view.with_new_axis(axis);
            } else if let syn::Expr::Range(range) = bare(entry.what) {
                let step = entry.step.map_or(Ok(1), |step| self.step(step, Kind::Integer))?;
                view = self.slice_axis(view, axis, range, step)?;
            } else {
                let index = self.bound(entry.what, &view.shape[axis], 0)?;
                self.require_between(&index, Some(&view.shape[axis]), entry.what);
                view = view.at(axis, &index);
                continue;
            }
            axis += 1;
        }
        Ok(view)
    }

    /// A negative step takes the same range, and walks back from its end.
    pub(super) fn slice_axis(&mut self, view: View, axis: usize, range: &'a syn::ExprRange, step: i64) -> Lift<View> {
        let (extent, past) = (&view.shape[axis], i64::from(matches!(range.limits, syn::RangeLimits::Closed(_))));
        let start = range.start.as_ref().map_or(Ok(0.into()), |start| self.bound(start, extent, 0))?;
        let end = range.end.as_ref().map_or(Ok(extent.clone()), |end| self.bound(end, extent, past))?;
        let length = &end - &start;
        if !self.region.exprs.is_fixed(&length) {
            return Err(super::value::varying_bound(range));
        }
        [&start, &length, &(extent - &end)].into_iter().for_each(|value| self.require_between(value, None, range));
        let (first, count) = (if step > 0 { start } else { &end + -1 }, self.divide_up(&length, step.abs()));
        Ok(view.part(axis, &first, step, count))
    }

    /// A bound counts from the end if it looks negative, which is then required.
    fn bound(&mut self, syntax: &'a syn::Expr, extent: &Affine, past: i64) -> Lift<Affine> {
        let value = self.position(syntax, Kind::Integer)?;
        let from_end =
            value != Affine::default() && value.constant <= 0 && value.terms.iter().all(|&(_, factor)| factor < 0);
        self.require_between(&if from_end { &(&value * -1) + -1 } else { value.clone() }, None, syntax);
        Ok(&(if from_end { extent + &value } else { value }) + past)
    }
}
