//! Shows the runtime what the code as written has computed, for it to compare with the kernels' results.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use rustc_hash::{FxHashMap, FxHashSet};

use super::call::array_leaf;
use crate::explain::{Compiled, Contents};
use crate::frontend::{Links, Source, Target};
use crate::host::Moved;
use crate::ir::{Fold, Role, Step};
use crate::syntax::{Place, name_of};

/// The statements that show arrays to `watch`: those within the region's scope, and those after it.
pub fn shown(
    watch: &Ident,
    Compiled { region, contents: Contents { arrays, .. }, .. }: &Compiled,
    links: &Links,
    statements: &[syn::Stmt],
    moved: &Moved,
) -> [TokenStream; 2] {
    let slots = FxHashMap::from_iter(arrays.iter().copied().zip(0_usize..));
    let source = |name: &Ident| quote!(::foehn::__private::Leaf(&#name).source());
    let (mut within, mut after) = (Vec::new(), Vec::new());
    let mut written = FxHashSet::default();
    for step in Step::all(&region.body) {
        match *step {
            // The digits of an exact sum depend on the order, though its value does not.
            Step::Reduce(Fold::AddToSum, _) => {}
            Step::Swap(a, b) => written.extend([a, b]),
            _ => written.extend(step.map().iter().flat_map(|&map| &region.maps[map].stores).map(|own| own.array)),
        }
    }
    for outer in links.arrays.iter().filter(|outer| written.contains(&outer.id)) {
        let (slot, leaf) = (slots[&outer.id], array_leaf(outer, true));
        after.push(if moved.includes(&outer.place.name) {
            quote!(#watch.lost(#slot);)
        } else {
            quote!(#watch.array(#slot, #leaf);)
        });
    }
    for output in &links.outputs {
        let (Source::Cell(array) | Source::Array(array, _)) = output.source else { continue };
        let Some(slot) = slots.get(&array).filter(|_| written.contains(&array)) else { continue };
        match (&output.target, region.arrays[array].shape.is_empty()) {
            (Target::Let { name, .. }, false) => {
                let leaf = source(name);
                within.push(quote!(#watch.array(#slot, #leaf);))
            }
            (Target::Let { name, .. }, true) => {
                within.push(quote!(#watch.scalar(#slot, ::foehn::__private::Leaf(&raw const #name));))
            }
            (Target::Assign(Place { tokens, .. }), true) => {
                after.push(quote!(#watch.scalar(#slot, ::foehn::__private::Leaf(&raw const #tokens));))
            }
            (Target::Assign(_), false) => {}
        }
    }

    // A temporary can be shown if its name is that of one variable and one array.
    let mut variables = FxHashMap::<String, Vec<&Ident>>::default();
    for statement in statements {
        if let syn::Stmt::Local(syn::Local { pat: syn::Pat::Ident(pattern), init: Some(_), .. }) = statement {
            variables.entry(name_of(&pattern.ident)).or_default().push(&pattern.ident);
        }
    }
    let mut namesakes = FxHashMap::<&str, usize>::default();
    region.arrays.iter().for_each(|(_, array)| *namesakes.entry(&array.name).or_default() += 1);
    for (slot, array) in arrays.iter().map(|&id| &region.arrays[id]).enumerate() {
        if let Some([name]) = variables.get(&array.name).map(Vec::as_slice)
            && matches!(array.role, Role::Temporary { added: 0, .. })
            && (namesakes[&array.name[..]] == 1 && !array.shape.is_empty() && !moved.includes(&array.name))
        {
            let leaf = source(name);
            within.push(quote!(#watch.array(#slot, #leaf);));
        }
    }
    [
        if within.is_empty() { quote!() } else { quote!(if #watch.compares() { #(#within)* }) },
        quote!(if #watch.compares() { #(#after)* #watch.finish(); }),
    ]
}
