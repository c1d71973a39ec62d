//! Programs that the fuzzer once caught with wrong results.

#[test]
fn packing_keeps_the_rows_that_a_stepped_loop_skips() {
    let twin = foehn_fuzz::twin! {
        Setup { seed: 2460, rank: 3, signed_zeros: false, departs: false },
        |d| run(&mut d.f32.a.view3()),
        fn run(a: &mut ArrayRef3<f32>) {
            let (nk, nj, ni) = a.dim();
            let mut s1: f32 = 0.0;
            for k in 0..nk {
                a[[k, 1, 1]] = a[[k, 2, 1]];
                for j in (0..nj).step_by(2) {
                    for i in 2..ni - 2 {
                        a[[k, j, i]] = s1;
                    }
                }
            }
        }
    };
    twin.check().unwrap();
}

#[test]
fn packing_keeps_the_elements_that_a_stepped_inner_loop_skips() {
    let twin = foehn_fuzz::twin! {
        Setup { seed: 2309, rank: 2, signed_zeros: true, departs: false },
        |d| run(&mut d.f64.a.view2(), &mut d.f64.b.view2(), &mut d.f64.c.view2()),
        fn run(a: &mut ArrayRef2<f64>, b: &mut ArrayRef2<f64>, c: &mut ArrayRef2<f64>) {
            let (nj, ni) = a.dim();
            let mut t1 = &*b + &*a;
            for j in 1..nj {
                for i in 1..ni {
                    a[[j, i]] += c[[j, 1]];
                }
            }
            for i in 0..ni {
                for j in (0..nj / 2).step_by(2) {
                    c[[j, i]] = t1[[2 * j, i]];
                }
            }
        }
    };
    twin.check().unwrap();
}

#[test]
fn the_closure_of_a_new_array_has_the_same_maths_as_written() {
    let twin = foehn_fuzz::twin! {
        Setup { seed: 203, rank: 2, signed_zeros: true, departs: true },
        |d| run(&mut d.f64.a.view2(), d.f64.alpha),
        fn run(a: &mut ArrayRef2<f64>, alpha: f64) {
            let (nj, ni) = a.dim();
            let grown = Array2::from_shape_fn((nj, ni), |(j, i)| (alpha + a[[j, i]]).exp());
            a.assign(&grown);
        }
    };
    twin.check().unwrap();
}
