//! The macro sees no types, so code that only looks like arrays and numbers must keep its own meaning.

// Many of these stay serial, and say so.
#![allow(deprecated)]

use std::collections::HashMap;
use std::num::Wrapping;
use std::ops::{Add, Deref, Index, IndexMut};

use foehn::program;
use ndarray::prelude::*;

/// Indexed from its end.
struct Backwards(Vec<f64>);

impl Index<usize> for Backwards {
    type Output = f64;
    fn index(&self, i: usize) -> &f64 {
        &self.0[self.0.len() - 1 - i]
    }
}

impl IndexMut<usize> for Backwards {
    fn index_mut(&mut self, i: usize) -> &mut f64 {
        self.0.iter_mut().nth_back(i).unwrap()
    }
}

/// Dereferences to an array, but wraps its own indices around.
struct Periodic(Array1<f64>);

impl Deref for Periodic {
    type Target = Array1<f64>;
    fn deref(&self) -> &Array1<f64> {
        &self.0
    }
}

impl Index<usize> for Periodic {
    type Output = f64;
    fn index(&self, i: usize) -> &f64 {
        &self.0[(i + 1) % self.0.len()]
    }
}

/// A number whose `+` and `abs` are not the usual ones.
#[derive(Clone, Copy)]
struct Odd(f64);

impl Add for Odd {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

impl Odd {
    fn abs(self) -> Self {
        Self(-self.0)
    }
}

crate::cases!(
    #[program]
    fn a_users_index(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (from, mut to) = (Backwards(a.to_vec()), Backwards(out.to_vec()));
        for i in 0..9 + a.len() / 2 {
            out[i] = from[i];
        }
        for i in 0..a.len() / 2 {
            to[i] = a[i];
        }
        out[0] += to.0[36];
    }

    #[program]
    fn a_users_index_beside_a_deref(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let ring = Periodic(a.to_owned());
        for i in 0..out.len() {
            out[i] = ring[i + 5];
        }
    }

    #[program]
    fn a_users_arithmetic(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> f64 {
        let mut odd = a.mapv(Odd);
        let limit = Odd(out[0]);
        for i in 0..a.len() {
            odd[i] = (odd[i] + limit).abs();
        }
        odd.iter().map(|value| value.0).sum()
    }

    #[program]
    fn a_hash_map(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let map: HashMap<_, _> = a.iter().copied().enumerate().collect();
        for i in 0..out.len() {
            out[i] = map[&i];
        }
    }

    #[program]
    fn elements_that_are_not_copy(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) -> Vec<usize> {
        let mut words = vec![String::new(); a.len()];
        let mut copies = vec![String::from("x"); a.len()];
        for i in 0..a.len() {
            words[i] = format!("{}", a[i] + out[i]);
        }
        for i in 0..a.len() {
            copies[i] = words[i].clone();
        }
        for i in 0..a.len() {
            copies[i] += &words[i];
        }
        copies.iter().map(String::len).collect()
    }

    #[program]
    fn wrapping_and_wide_integers(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let (mut small, mut wide) = (vec![Wrapping(200u8); a.len()], vec![1u128 << 100; a.len()]);
        let step = Wrapping(99);
        for i in 0..a.len() {
            small[i] += step;
        }
        for i in 0..a.len() {
            wide[i] /= i as u128 + 1;
        }
        for i in 0..a.len() {
            out[i] = small[i].0 as f64 + wide[i] as f64;
        }
    }

    #[program]
    fn nested_vectors_and_fixed_arrays(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let mut rows = vec![vec![0.0; 3]; a.len()];
        let mut points = vec![[0.5; 3]; a.len()];
        for i in 0..a.len() {
            for n in 0..3 {
                rows[i][n] = a[i] + n as f64;
            }
        }
        for i in 0..a.len() {
            points[i][1] = rows[i][2];
        }
        for i in 0..a.len() {
            out[i] = points[i][0] + points[i][1];
        }
    }

    #[program]
    fn a_dynamic_rank(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let any = a.view().into_dyn();
        for i in 0..out.len() {
            out[i] = any[[i]] + any[i];
        }
    }

    #[program]
    fn shared_arrays_are_copied_on_write(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        let first = a.to_owned().into_shared();
        let mut second = first.clone();
        for i in 0..out.len() {
            second[i] += 1.0;
        }
        for i in 0..out.len() {
            out[i] = second[i] * first[i];
        }
    }

    #[program]
    fn casts_of_enums_and_chars(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        enum Phase {
            Ice = 3,
        }
        let letter = 'c';
        for i in 0..out.len() {
            out[i] = a[i] * Phase::Ice as i32 as f64 + (letter as u32 + b'a' as u32) as f64;
        }
    }

    #[program]
    fn a_users_trait_method_on_floats(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        trait Power {
            fn pow(self, n: u32) -> Self;
        }
        impl Power for f64 {
            fn pow(self, n: u32) -> Self {
                self + f64::from(n)
            }
        }
        for i in 0..out.len() {
            out[i] = a[i].pow(2);
        }
    }

    #[program]
    fn a_users_method_on_a_reference(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        trait Twice {
            fn abs(self) -> f64;
        }
        impl Twice for &f64 {
            fn abs(self) -> f64 {
                2.0 * self
            }
        }
        for i in 0..out.len() {
            let x = &a[i];
            out[i] = x.abs();
        }
    }

    #[program]
    fn a_users_swap(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        mod mem {
            pub fn swap<T>(_: &mut T, _: &mut T) {}
        }
        let (mut p, mut q) = (a.to_owned(), out.to_owned());
        for _ in 0..3 {
            for i in 0..a.len() {
                p[i] += q[i];
            }
            mem::swap(&mut p, &mut q);
        }
        out.assign(&p);
    }

    #[program]
    fn a_users_constructor(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        struct ArrayOfTwos;
        impl ArrayOfTwos {
            fn zeros(n: usize) -> Array1<f64> {
                Array1::from_elem(n, 2.0)
            }
        }
        let twos = ArrayOfTwos::zeros(a.len());
        for i in 0..out.len() {
            out[i] = a[i] + twos[i];
        }
    }

    #[program]
    fn a_users_vec_macro(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        macro_rules! vec { ($value:expr; $length:expr) => { std::vec![$value + 1.0; $length] }; }
        let twos = vec![1.0; a.len()];
        for i in 0..out.len() {
            out[i] = a[i] + twos[i];
        }
    }

    #[program]
    fn a_users_type_named_like_a_primitive(a: &ArrayRef1<f64>, out: &mut ArrayRef1<f64>) {
        #[allow(non_camel_case_types)]
        type f32 = f64;
        for i in 0..out.len() {
            out[i] = (a[i] as f32 / 3.0) as f64;
        }
    }
);
