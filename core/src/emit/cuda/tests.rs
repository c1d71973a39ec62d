//! Source in, CUDA out. Set `UPDATE_EXPECT=1` to rewrite the expected text.

use expect_test::{Expect, expect};

use crate::ir::{Region, Step};
use crate::simplify::simplify;
use crate::simplify::tests::lift;

fn kernels(body: &str) -> Vec<String> {
    let mut region = Region { is_for_gpu: true, ..lift(body) };
    simplify(&mut region).unwrap();
    let (lowered, maps) = (crate::lower::lower(&region), Step::maps(&region.body));
    let text = |id| {
        let map = region.maps[id].clone();
        let evidence = Vec::from_iter(map.checks.iter().map(|check| check.operands.clone()));
        super::point::text(&mut region, &lowered, &map, &lowered.kernels[&id], &evidence).0
    };
    maps.into_iter().map(text).collect()
}

fn check(body: &str, expected: Expect) {
    expected.assert_eq(&kernels(body).join("\n").replace("\n  ", "\n")[2..]);
}

#[test]
fn a_scan_holds_what_it_carries_in_registers() {
    check(
        "for i in 0..n {
            let mut x = 0.0;
            for k in (0..m).rev() { x = 0.5 * x + c[[i, k + 1]]; c[[i, k]] = x; }
        }",
        expect![[r#"
              Box box;
              Array<T0, 2> x_0;
              Array<T0, 2, 3> c_1;
              using Results = Stores<>;
              template <class Log> DEVICE Results point(Point x, Log& failures) const {
                const Index x2 = x.at[2];
                Index x3 = box.hi(3) - 1;
                T0 held0 = x_0(x2);
                T0 held1 = c_1(x2, x3 + 1);
                for (; x3 >= box.lo(3); --x3) {
                  const T0 v0 = held0;
                  const T0 v1 = T0(0.5) * v0;
                  const T0 v2 = held1;
                  const T0 v3 = v1 + v2;
                  held0 = v3;
                  held1 = v3;
                  c_1(x2, x3) = v3;
                }
                x_0(x2) = held0;
                return {};
              }
        "#]],
    );
}

#[test]
fn a_costly_arm_is_a_branch_and_a_table_is_checked() {
    check(
        "for e in 0..n { if q[e] > 0.0 { out[e] = (0.5 * h[table[e] as usize]).exp(); } }",
        expect![[r#"
              Box box;
              Array<T1, 3> q_0;
              Array<T2, 3> table_1;
              Array<T0, 3> h_2;
              Array<T0, 3> out_3;
              alignas(8) usize s0;
              using Results = Stores<T0>;
              template <class Log> DEVICE Results point(Point x, Log& failures) const {
                const Index x3 = x.at[3];
                usize v3{};
                T0 v6{};
                const T1 v0 = q_0(x3);
                const bool v1 = T1(0.0) < v0;
                if (v1) {
                  const T2 v2 = table_1(x3);
                  v3 = cast<usize>(v2);
                  const T0 v4 = h_2(within(v3, s0));
                  const T0 v5 = T0(0.5) * v4;
                  v6 = of_exp(v5);
                  const T0 v7 = out_3(x3);
                  const T0 v8 = v1 ? v6 : v7;
                }
                if (v1 && !(v3 < s0)) {
                  failures.record(false, 0, v3, s0);
                }
                return Results(store(out_3(x3), v6, v1));
              }
        "#]],
    );
}

#[test]
fn more_is_recomputed_than_on_the_cpu() {
    let body = "let mut t = Array2::zeros((n, m));
        for j in 0..n { for i in 0..m { t[[j, i]] = 1.0 / a[[j, i]].sqrt(); } }
        for j in 1..n - 1 { for i in 1..m { b[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]] + t[[j, i - 1]] - t[[j, i]]; } }";
    let mut region = lift(body);
    simplify(&mut region).unwrap();
    assert_eq!((Step::maps(&region.body).len(), kernels(body).len()), (2, 1));
}
