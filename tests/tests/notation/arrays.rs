//! Slices, operators and maps.

use foehn::program;
use foehn_tests::{catch, twin};
use ndarray::prelude::*;

fused! { |a, b, out|
    slices_with_negative_bounds {
        let around = &a.slice(s![2.., 1..-1]) + &a.slice(s![..-2, 1..-1]) + a.slice(s![1..-1, 2..]);
        out.slice_mut(s![1..-1, 1..=-2]).assign(&(around - 4.0 * &b.slice(s![1..-1, ..-2])));
    }
    slices_with_steps {
        out.slice_mut(s![..;2, 1..;-3]).assign(&a.slice(s![..;-2, 1..;3]));
        out.slice_mut(s![1..;2, ..]).fill(0.5);
    }
    slices_that_are_empty_or_walk_back_from_their_end {
        out.slice_mut(s![..0, ..]).fill(7.0);
        out.slice_mut(s![..2, ..]).assign(&a.slice(s![1..5;-2, ..]));
    }
    rows_columns_and_transposes {
        out.row_mut(0).assign(&a.row(2));
        out.column_mut(1).scaled_add(2.0, &b.t().row(3));
        out.index_axis_mut(Axis(0), 3).assign(&a.slice(s![-1, ..]));
        out.view_mut().reversed_axes().slice_mut(s![2..4, ..]).assign(&b.view().permuted_axes([1, 0]).slice(s![..2, ..]));
    }
    operators_and_maps {
        let speed = (a * a + b * b).mapv(f64::sqrt);
        let limited = speed.mapv(|x| x.min(0.5)) - a.map(|x| x * 2.0) / 3.0;
        out.assign(&(-limited * &*b.abs() + 1.0));
    }
    compound_assignments {
        *out += a;
        *out *= 0.5;
        *out -= &*(a * b);
        out.mapv_inplace(|x| x * x);
        out.map_inplace(|x| *x += 1.0);
        out.zip_mut_with(b, |x, &y| *x = x.max(y));
    }
    broadcasting {
        *out += &*a.row(1);
        *out *= &*b.column(2).insert_axis(Axis(1));
        out.assign(&(&*out + &a.slice(s![.., ..1]) * &b.slice(s![NewAxis, 0, ..])));
    }
    from_shape_fn {
        let ramp = Array2::from_shape_fn(a.dim(), |(j, i)| a[[j, i]] * (i + 2 * j) as f64);
        out.assign(&(ramp + Array2::<f64>::ones(b.raw_dim())));
    }
    copies_that_must_stay {
        let old = out.to_owned();
        out.slice_mut(s![1.., ..]).assign(&old.slice(s![..-1, ..]));
        *out += &*old;
    }
    an_array_that_is_assigned_anew {
        let mut t = a.to_owned();
        for _ in 0..3 {
            t = &t * 0.5 + b;
        }
        out.assign(&t);
    }
    notation_within_a_loop {
        for j in 1..a.nrows() {
            let difference = &a.row(j) - &a.row(j - 1);
            out.row_mut(j).assign(&(difference * b[[j, 0]]));
        }
    }
    notation_beside_loops {
        let (ny, nx) = a.dim();
        assert_eq!(b.dim(), (ny, nx));
        let product = a * b;
        assert!(ny > 1, "too few rows");
        for j in 1..ny {
            for i in 0..nx {
                out[[j, i]] = product[[j, i]] - product[[j - 1, i]];
            }
        }
    }
}

#[test]
fn shapes_and_bounds_that_do_not_fit_behave_as_in_ndarray() {
    let twin = twin!(
        #[program(strict)]
        fn run(a: &ArrayRef2<f64>, out: &mut ArrayRef2<f64>, from: isize, until: isize) {
            out.slice_mut(s![from..until, ..]).assign(&a.slice(s![from..until, ..]));
        }
    );
    for (shape, from, until) in
        [((4, 9), 1, 3), ((4, 1), 0, 4), ((4, 8), 0, 4), ((4, 9), 3, 1), ((4, 9), -3, -1), ((4, 9), 0, 5)]
    {
        twin.check(|run, data| {
            let (a, mut out) = (data.field(shape), data.field((4, 9)));
            catch(|| run(&a, &mut out, from, until)).into_iter().map(|()| out.clone()).collect::<Vec<_>>()
        });
    }
}
