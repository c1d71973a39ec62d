//! Source in, IR out. Set `UPDATE_EXPECT=1` to rewrite the expected text.

use expect_test::{Expect, expect};

use super::simplify;
use crate::frontend::{Context, Lifter};
use crate::ir::Region;

/// The body as one region, before it is simplified.
fn lift(body: &str) -> Region {
    let function: syn::ItemFn = syn::parse_str(&format!("fn f() {{ {body} }}")).unwrap();
    let context = Context::new(&function.sig, &function.block);
    let mut lifter = Lifter::new(&context);
    for (number, statement) in function.block.stmts.iter().enumerate() {
        lifter.lift(number, statement).unwrap();
    }
    lifter.finish(|_| false).unwrap().region
}

fn check(body: &str, expected: Expect) {
    let mut region = lift(body);
    match simplify(&mut region) {
        Ok(()) => expected.assert_eq(&region.to_string()),
        Err(refusals) => expected.assert_eq(&refusals[0].1.reason),
    }
}

#[test]
fn a_column_solver_becomes_scans_with_its_coefficients_fused() {
    check(
        "for i in 0..n {
            let (mut g, mut f, mut c) = (vec![0.0; m + 1], vec![0.0; m + 1], vec![0.0; m]);
            for k in 1..m { g[k] = 0.5 * w[[i, k]]; f[k] = g[k] * u[[i, k - 1]]; }
            for k in 0..m { c[k] = f[k] - f[k + 1] + g[k] * if k > 0 { c[k - 1] } else { 0.0 }; }
            let mut x = 0.0;
            for k in (0..m).rev() { x = c[k] - x; out[[i, k]] = x; }
        }",
        expect![[r#"
            declare c = 0.0
            map i0 in 0..s0, i2 in 0..1
              c[i0, i2] = ((0.0 - ((0.5 * w[i0, i2+1]) * u[i0, i2])) + (0.0 * 0.0))
            map i0 in 0..s0, i2 in 1..s1-1
              v1 = ((((0.5 * w[i0, i2]) * u[i0, i2-1]) - ((0.5 * w[i0, i2+1]) * u[i0, i2])) + ((0.5 * w[i0, i2]) * c[i0, i2-1]))
              c[i0, i2] = v1
            map i0 in 0..s0, i2 in s1-1..s1
              c[i0, i2] = ((((0.5 * w[i0, i2]) * u[i0, i2-1]) - 0.0) + ((0.5 * w[i0, i2]) * c[i0, i2-1]))
            declare x = 0.0
            map i0 in 0..s0, i3 in 0..s1 down
              x[i0] = (c[i0, i3] - x[i0])
              out[i0, i3] = (c[i0, i3] - x[i0])
        "#]],
    );
}
