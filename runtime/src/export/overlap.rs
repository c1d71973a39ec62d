//! Whether arrays share memory. The test is exact, so sections that interleave pass it.

use super::descriptor::Descriptor;
use crate::bounds::DIMS;

/// Sections of one array need a few trials. Past this many, the arrays are taken to overlap.
const MOST_TRIALS: usize = 1 << 20;

/// Whether elements of one array may coincide: not if each stride steps over all that the smaller ones reach.
pub fn within(array: &Descriptor) -> bool {
    let axes = array.steps().map(|(last, stride)| (last as usize, stride.unsigned_abs()));
    axes.iter().enumerate().any(|(axis, &(last, stride))| {
        let smaller = axes.iter().enumerate().filter(|&(other, &(_, own))| other != axis && own <= stride);
        last > 0 && stride <= smaller.map(|(_, (last, own))| last * own).sum()
    })
}

/// Both have passed their checks.
pub fn between(a: &Descriptor, b: &Descriptor) -> bool {
    let (from, to) = (a.span(), b.span());
    from.start < to.end && to.start < from.end && !a.is_empty() && !b.is_empty() && meet(a, b, to.end - 1 - from.start)
}

/// Walks up from the first byte of `a` and down from the last of `b`, which are `distance` apart. They overlap if some
/// steps close that distance, to within the bytes of the two elements.
#[inline(never)]
fn meet(a: &Descriptor, b: &Descriptor, distance: usize) -> bool {
    let mut terms = [Term::default(); 2 * DIMS];
    for (term, (last, stride)) in terms.iter_mut().zip(a.steps().into_iter().chain(b.steps())) {
        *term = Term { step: stride.unsigned_abs() as i128, most: last as i128 };
    }
    let slack = a.element.bytes() + b.element.bytes() - 2;
    reaches(simplified(&mut terms), distance as i128, slack as i128, &mut { MOST_TRIALS })
}

/// Any multiple of `step`, from zero times to `most`.
#[derive(Clone, Copy, Default)]
struct Term {
    step: i128,
    most: i128,
}

/// Sorts the terms by step, and merges each into a smaller one that fills its gaps.
fn simplified(terms: &mut [Term]) -> &[Term] {
    terms.sort_unstable_by_key(|term| term.step);
    let mut kept = 0;
    for next in 0..terms.len() {
        let Term { step, most } = terms[next];
        let fills = |small: &&mut Term| step % small.step == 0 && step <= small.step * (small.most + 1);
        if let Some(small) = terms[..kept].iter_mut().find(fills) {
            small.most += step / small.step * most;
        } else if step > 0 {
            terms[kept] = terms[next];
            kept += 1;
        }
    }
    &terms[..kept]
}

/// Whether the terms can add up to `distance`, or to at most `slack` less.
fn reaches(terms: &[Term], distance: i128, slack: i128, trials: &mut usize) -> bool {
    let Some((&Term { step, most }, rest)) = terms.split_last() else { return (0..=slack).contains(&distance) };
    if distance % rest.iter().fold(step, |divisor, term| gcd(divisor, term.step)) > slack {
        return false;
    }
    let beyond_rest = distance - slack - rest.iter().map(|term| term.step * term.most).sum::<i128>();
    ((beyond_rest.max(0) + step - 1) / step..=most.min(distance / step)).any(|times| {
        *trials = trials.saturating_sub(1);
        *trials == 0 || reaches(rest, distance - times * step, slack, trials)
    })
}

fn gcd(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::kind::TypeCode;
    use super::*;

    fn array(start: usize, bytes: usize, axes: &[(isize, isize)]) -> Descriptor {
        let mut array = Descriptor::scalar(std::ptr::without_provenance_mut(start), TypeCode::new(b'u', bytes));
        array.rank = axes.len() as _;
        for (axis, &(extent, stride)) in axes.iter().enumerate() {
            (array.shape[axis], array.strides[axis]) = (extent, stride * bytes as isize);
        }
        array.tidied()
    }

    fn every_byte(array: &Descriptor) -> Vec<usize> {
        let first = Vec::from_iter(array.data.addr()..array.data.addr() + array.element.bytes());
        array.extents().iter().zip(array.strides).fold(first, |bytes, (&extent, stride)| {
            (0..extent).flat_map(|i| bytes.iter().map(move |byte| byte.wrapping_add_signed(i * stride))).collect()
        })
    }

    #[test]
    fn the_answers_are_those_of_listing_every_byte() {
        let mut seed = 1u64;
        let mut below = |limit: u64| {
            seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            ((seed >> 33) % limit) as isize
        };
        let mut interleaved = 0;
        for _ in 0..10_000 {
            let [a, b] = [(); 2].map(|()| {
                let (axes, bytes) = (Vec::from_iter((0..below(5)).map(|_| (below(5), below(41) - 20))), 1 << below(4));
                array(4096 + below(24) as usize / bytes * bytes, bytes, &axes)
            });
            let bytes = BTreeSet::from_iter(every_byte(&a));
            let is_shared = every_byte(&b).iter().any(|byte| bytes.contains(byte));
            assert_eq!(between(&a, &b), is_shared);
            assert!(bytes.len() == every_byte(&a).len() || within(&a));
            let others =
                every_byte(&b).into_iter().map(|byte| (bytes.range(..byte).next(), bytes.range(byte..).next()));
            interleaved += usize::from(!is_shared && { others }.any(|sides| sides.0.and(sides.1).is_some()));
        }
        assert!(interleaved > 500, "{interleaved}");
    }

    #[test]
    fn sections_of_a_huge_array_are_told_apart() {
        let n = 20_001;
        let section = |first: isize, step: isize, count: isize| {
            array((1 << 20) + 8 * first as usize, 8, &[(count, step), (n, n), (n, n * n), (9, n * n * n)])
        };
        let (left, right) = (section(0, 1, 10_000), section(10_000, 1, 10_001));
        let (even, odd, fourth) = (section(0, 2, 10_001), section(1, 2, 10_000), section(3, 4, 5_000));
        assert!(!between(&left, &right) && !between(&even, &odd) && !between(&even, &fourth));
        assert!(between(&odd, &fourth) && between(&left, &even));
        assert!(![left, right, even, odd, fourth].iter().any(within));
    }
}
