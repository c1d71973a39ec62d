//! A region borrows all that it uses at once, where plain Rust borrows one thing at a time.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use std::cell::RefCell;

use foehn::program;
use ndarray::prelude::*;

struct State {
    u: Array1<f64>,
    v: Array1<f64>,
    dt: f64,
}

crate::cases!(
    #[program(strict)]
    fn a_view_whose_borrow_ends_between_nests(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut copy = a.to_owned();
        let old = copy.view();
        for i in 0..a.len() {
            out[i] = old[i];
        }
        for i in 0..a.len() {
            copy[i] = 1.0 + out[i];
        }
        out.assign(&copy);
    }

    #[program(strict)]
    fn a_mutable_view_and_then_its_owner(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut back = out.slice_axis_mut(Axis(0), ndarray::Slice::new(0, None, -1));
        for i in 0..a.len() {
            back[i] = a[i];
        }
        for i in 0..a.len() {
            out[i] += a[i];
        }
    }

    #[program(strict)]
    fn two_views_that_end_at_different_times(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (mut low, mut high) = out.view_mut().split_at(Axis(0), 18);
        for i in 0..low.len() {
            low[i] = high[i] + a[i];
        }
        for i in 0..high.len() {
            high[i] *= 2.0;
        }
        for i in 0..a.len() {
            out[i] += 1.0;
        }
    }

    #[program]
    fn a_borrow_of_an_element(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut scales = a.to_vec();
        let first = &scales[0];
        for i in 0..a.len() {
            out[i] *= *first;
        }
        for i in 0..a.len() {
            scales[i] = out[i];
        }
        scales[5]
    }

    #[program(strict)]
    fn fields_of_one_struct(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut state = State { u: a.to_owned(), v: out.to_owned(), dt: 0.1 };
        let State { dt, .. } = state;
        for _ in 0..3 {
            for i in 1..a.len() {
                state.u[i] += state.dt * state.v[i - 1] - dt;
            }
            std::mem::swap(&mut state.u, &mut state.v);
        }
        for i in 0..a.len() {
            out[i] = state.u[i];
        }
    }

    #[program]
    fn fields_behind_a_guard(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let cell = RefCell::new(State { u: a.to_owned(), v: out.to_owned(), dt: 0.1 });
        let mut state = cell.borrow_mut();
        for i in 1..a.len() {
            state.u[i] = state.dt * state.v[i - 1];
        }
        for i in 0..a.len() {
            out[i] = state.u[i];
        }
    }

    #[program]
    fn a_closure_that_writes(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let n = out.len();
        let mut put = |i: usize, value: f64| out[i] = value;
        for i in 0..n {
            put(i, a[i]);
        }
        for i in 0..n {
            out[i] += 1.0;
        }
    }

    #[program]
    fn a_closure_that_holds_one_array_while_another_is_written(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut source = a.to_vec();
        let at = |i: usize| source[i];
        std::hint::black_box(());
        for i in 0..a.len() {
            out[i] = at(i);
        }
        for i in 0..a.len() {
            source[i] = 2.0 * out[i];
        }
        out[1] = source[2];
    }

    #[program]
    fn a_move_closure_from_further_up(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let weights = a.to_vec();
        let weight = move |i: usize| weights[i];
        std::hint::black_box(());
        for i in 0..a.len() {
            out[i] *= weight(i);
        }
    }

    #[program]
    fn an_array_that_is_moved_after_its_nest(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Array1<f64> {
        let mut first = Array1::zeros(a.len());
        for i in 0..a.len() {
            first[i] = a[i] * out[i];
        }
        let mut second = first;
        for i in 0..a.len() {
            second[i] += 1.0;
        }
        second
    }

    #[program]
    fn variables_that_are_declared_before_they_are_set(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let (scale, shift);
        let late;
        scale = 2.0;
        for i in 0..a.len() {
            out[i] = scale * a[i];
        }
        shift = out[3];
        for i in 0..a.len() {
            out[i] -= shift;
        }
        late = shift + scale;
        late
    }

    #[program]
    fn a_variable_that_each_iteration_sets_first(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut square;
        std::hint::black_box(());
        for i in 0..a.len() {
            square = a[i] * a[i];
            out[i] = square + square;
        }
    }

    #[program]
    fn an_array_that_grows_while_it_is_indexed(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<f64> {
        let mut list = vec![out[0]];
        for i in 0..a.len() {
            list[i + 1] = {
                list.push(0.0);
                a[i]
            };
        }
        list
    }

    #[program]
    fn a_view_that_is_declared_between_nests(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut sums = Array1::zeros(a.len());
        for i in 0..a.len() {
            sums[i] = a[i] + out[i];
        }
        let alias = &sums;
        for i in 0..a.len() {
            out[i] = alias[i];
        }
        alias.iter().sum::<f64>() + sums[0]
    }

    #[program]
    fn a_borrow_that_was_pushed_into_a_struct(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        struct Holder<'a> {
            slice: &'a [f64],
        }
        impl<'a> Holder<'a> {
            fn hold(&mut self, slice: &'a [f64]) {
                self.slice = slice;
            }
        }
        let mut owner = a.to_vec();
        let mut holder = Holder { slice: &[] };
        holder.hold(&owner);
        for i in 0..a.len() {
            out[i] = holder.slice[i];
        }
        for i in 0..a.len() {
            owner[i] = out[i] + 1.0;
        }
        out[0] = owner[3];
    }

    #[program]
    fn an_element_that_is_matched_by_mutable_reference(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut options = vec![Some(1.0); a.len()];
        for i in 0..a.len() {
            if let Some(ref mut value) = options[i] {
                *value += a[i];
            }
        }
        for i in 0..a.len() {
            out[i] = options[i].unwrap();
        }
    }

    #[program]
    fn a_field_of_a_packed_struct(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        #[repr(C, packed)]
        struct Packed {
            flag: u8,
            scale: f64,
        }
        let packed = Packed { flag: 1, scale: 0.5 };
        for i in 0..a.len() {
            out[i] = a[i] * packed.scale + packed.flag as f64;
        }
    }

    #[program]
    fn a_view_whose_last_use_is_assigned_to_its_owner(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut view = out.view_mut();
        view[0] = a[0];
        out[[1]] = view[0];
    }

    #[program]
    fn an_iterator_whose_last_use_is_assigned_to_its_owner(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<f64> {
        let mut list = a.to_vec();
        let mut cells = list.iter_mut();
        list[out.len() - 1] = *cells.next().unwrap();
        list
    }
);

#[test]
fn a_view_that_is_moved_need_not_be_mut() {
    #[program(strict)]
    fn zipped(out: ArrayViewMut1<f64>, other: ArrayViewMut1<f64>, a: &ArrayRef1<f64>) {
        ndarray::Zip::from(out).and(a).for_each(|out, a| *out += a);
        ndarray::azip!((other in other, &a in a) *other -= a);
    }
    #[program]
    fn rows(a: &mut ArrayRef3<f64>) {
        'serial: for plane in a.outer_iter_mut() {
            let _: (usize, usize) = std::hint::black_box(plane.dim());
            ndarray::Zip::from(plane).for_each(|value| *value *= 2.0);
        }
        let mut first = a.index_axis_mut(Axis(0), std::hint::black_box(0));
        let row: ArrayViewMut1<f64> = first.row_mut(std::hint::black_box(1));
        for value in row {
            *value += 1.0;
        }
    }
    let mut a = Array3::ones((2, 2, 20));
    let (out, other) = a.index_axis_mut(Axis(1), 0).split_at(Axis(0), 1);
    let (out, other) = (out.remove_axis(Axis(0)), other.remove_axis(Axis(0)));
    let counts = foehn::testing::counted(|| zipped(out, other, &Array1::from_elem(20, 3.0)));
    rows(&mut a);
    assert_eq!((counts.compiled, a.index_axis(Axis(2), 7)), (1, array![[8.0, 3.0], [-4.0, 2.0]].view()));
}
