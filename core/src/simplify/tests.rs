//! Source in, IR out. Set `UPDATE_EXPECT=1` to rewrite the expected text.

use expect_test::{Expect, expect};

use super::simplify;
use crate::frontend::{Context, Lifter};
use crate::ir::{Region, Step};

/// The body as one region, before it is simplified.
pub fn lift(body: &str) -> Region {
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

#[test]
fn the_temporary_of_an_update_in_place_stays() {
    check(
        "let (n, m) = t.dim();
        let mut lap = Array2::zeros((n, m));
        for _ in 0..steps {
            for j in 1..n - 1 { for i in 0..m { lap[[j, i]] = t[[j - 1, i]] + t[[j + 1, i]]; } }
            t.scaled_add(alpha, &lap);
        }",
        expect![[r#"
            declare lap = 0
            repeat s0
              map i1 in 1..t.0-1, i2 in 0..t.1
                check Add(t[i1-1, i2], t[i1+1, i2]) if true
                lap[i1, i2] = (t[i1-1, i2] + t[i1+1, i2])
              map i3 in 0..t.0, i4 in 0..t.1
                check Mul(s1, lap[i3, i4]) if true
                check Add(t[i3, i4], (s1 * lap[i3, i4])) if true
                t[i3, i4] = (t[i3, i4] + (s1 * lap[i3, i4]))
        "#]],
    );
}

#[test]
fn a_cheap_producer_is_recomputed() {
    check(
        "let mut t = vec![0.0; n];
        for i in 1..n { t[i] = a[i] - a[i - 1]; }
        for i in 1..n - 1 { b[i] = t[i + 1] - t[i]; }",
        expect![[r#"
            map i1 in 1..s0-1
              b[i1] = ((a[i1+1] - a[i1]) - (a[i1] - a[i1-1]))
        "#]],
    );
}

#[test]
fn a_costly_producer_is_stored() {
    check(
        "let mut t = vec![0.0; n];
        for i in 0..n { t[i] = a[i].exp(); }
        for i in 1..n { b[i] = t[i] - t[i - 1]; }",
        expect![[r#"
            declare t = 0.0
            map i0 in 0..s0
              t[i0] = exp(a[i0])
            map i1 in 1..s0
              b[i1] = (t[i1] - t[i1-1])
        "#]],
    );
}

#[test]
fn a_producer_whose_input_changes_is_stored() {
    check(
        "let mut t = vec![0.0; n];
        for i in 0..n { t[i] = a[i] * 2.0; }
        for i in 0..n { a[i] = 0.0; }
        for i in 0..n { b[i] = t[i]; }",
        expect![[r#"
            declare t = 0.0
            map i0 in 0..s0
              t[i0] = (a[i0] * 2.0)
            map i1 in 0..s0
              a[i1] = 0.0
            map i2 in 0..s0
              b[i2] = t[i2]
        "#]],
    );
}

#[test]
fn array_notation_leaves_one_map() {
    check(
        "let t = &a.slice(s![1.., ..]) - &a.slice(s![..-1, ..]);
        b.slice_mut(s![1.., ..]).assign(&(t.mapv(f64::abs) * 0.5));",
        expect![[r#"
            map i6 in 0..b.0-1, i7 in 0..b.1
              b[i6+1, i7] = (abs((a[i6+1, i7] - a[i6, i7])) * 0.5)
        "#]],
    );
}

#[test]
fn dead_temporaries_go_and_equal_values_are_shared() {
    check(
        "let (mut t, mut unused) = (vec![0.0; n], vec![0.0; n]);
        for i in 0..n { t[i] = a[i].sqrt(); unused[i] = t[i] + c[i]; }
        for i in 0..n { b[i] = if a[i] > 0.0 { a[i] * a[i] } else { a[i] * a[i] }; }",
        expect![[r#"
            map i1 in 0..s0
              b[i1] = (a[i1] * a[i1])
        "#]],
    );
}

#[test]
fn a_periodic_index_is_split_off() {
    check(
        "for i in 0..n { b[i] = a[(i + 1) % n] - a[i.saturating_sub(1)]; }",
        expect![[r#"
        map i0 in 0..1
          check Sub(a[i0+1], a[0]) if true
          b[i0] = (a[i0+1] - a[0])
        map i0 in 1..s0-1
          check Sub(a[i0+1], a[i0-1]) if true
          b[i0] = (a[i0+1] - a[i0-1])
        map i0 in s0-1..s0
          check Sub(a[i0-s0+1], a[i0-1]) if true
          b[i0] = (a[i0-s0+1] - a[i0-1])
    "#]],
    );
}

#[test]
fn an_invariant_switch_leaves_the_loop() {
    check(
        "for i in 0..n { if forced { b[i] += f[i]; } else { b[i] = 0.0; } }",
        expect![[r#"
        repeat (s1 as usize)
          map i0 in 0..s0
            b[i0] = (b[i0] + f[i0])
        repeat (!s1 as usize)
          map i0 in 0..s0
            b[i0] = 0.0
    "#]],
    );
}

#[test]
fn shared_scratch_becomes_private() {
    check(
        "let mut row = vec![0.0; m];
        for j in 0..n {
            for i in 0..m { row[i] = a[[j, i]].ln(); }
            for i in 1..m { b[[j, i]] = row[i] - row[i - 1]; }
        }",
        expect![[r#"
            declare row = 0.0 (private)
            map i0 in 0..s1, i1 in 0..s0
              row[i0, i1] = ln(a[i0, i1])
            map i0 in 0..s1, i2 in 1..s0
              b[i0, i2] = (row[i0, i2] - row[i0, i2-1])
        "#]],
    );
}

#[test]
fn edges_are_separated() {
    check(
        "for j in 0..n { p[[j, 0]] = p[[j, 1]]; p[[j, m - 1]] = 0.0; }",
        expect![[r#"
        map i0 in 0..s0
          p[i0, 0] = p[i0, 1]
        map i0 in 0..s0
          p[i0, s1-1] = 0.0
    "#]],
    );
}

#[test]
fn an_index_from_data_keeps_its_check() {
    check(
        "for i in 0..n { if next[i] >= 0 { b[i] = a[next[i] as usize]; } }",
        expect![[r#"
        map i0 in 0..s0
          check a[(next[i0] as usize), a.0] if (0 <= next[i0])
          b[i0] = select((0 <= next[i0]), a[(next[i0] as usize)], b[i0])
    "#]],
    );
}

#[test]
fn a_skewed_dependence_is_refused() {
    check(
        "for j in 1..n { for i in 1..m { a[[j, i]] = a[[j - 1, i]] + a[[j, i - 1]]; } }",
        expect!["an iteration may touch an element of `a` that another one writes"],
    );
}

#[test]
fn a_running_value_is_refused() {
    check(
        "let mut x = 0.0; for i in 0..n { x = 0.5 * x + a[i]; b[i] = x; }",
        expect!["`x` carries a value from one iteration to the next"],
    );
}

/// No node points to its parent, so a copy of a region is whole in itself.
#[test]
fn copies_of_a_region_simplify_alike() {
    let original = lift(
        "let limit = |x: f64| if x > top { top } else { x };
        let slope = |i: usize| limit(a[i + 1] - a[i]);
        let mut t = vec![0.0; n];
        for i in 0..n { t[i] = if let Some(mask) = mask { mask[i] * slope(i) } else { slope(i) }; }
        if damped { for i in 1..n { b[i] = t[i] - t[i - 1]; } }",
    );
    let before = original.fingerprint();
    let [first, second] =
        [original.clone(), original.clone()].map(|mut copy| simplify(&mut copy).map(|()| copy).ok().unwrap());
    assert_eq!(format!("{first:#}"), format!("{second:#}"));
    assert_eq!((first.fingerprint(), original.fingerprint()), (second.fingerprint(), before));
    assert_ne!(first.fingerprint(), before);
    let masked = |step: &&Step| matches!(step, Step::Repeat(..)) && Step::maps(step.body()).len() == 1;
    assert!(
        Step::all(&first.body).into_iter().filter(masked).count() >= 2,
        "the option is settled outside the maps:\n{first}"
    );
}

#[test]
fn the_validator_names_a_fault() {
    let mut region = lift("let mut t = vec![0.0; n]; for i in 0..n { t[i] = a[i]; b[i] = t[i]; }");
    assert_eq!(region.validate(), Ok(()));
    region.body.retain(|step| !matches!(step, Step::Declare(..)));
    assert_eq!(region.validate(), Err("m2: a0 is not declared".to_string()));
}

#[test]
fn a_maximum_leaves_its_map() {
    check(
        "for i in 0..n { b[i] = a[i] * a[i]; m = m.max(b[i] - a[i]); }",
        expect![[r#"
            declare m = s1
            declare value3 = 0 (private, unread)
            declare term4 = 0 (private, unread)
            declare detail5 = 0 (private, unread)
            map i0 in 0..s0
              check Mul(a[i0], a[i0]) if true
              check Sub((a[i0] * a[i0]), a[i0]) if true
              b[i0] = (a[i0] * a[i0])
              term4[i0] = ((a[i0] * a[i0]) - a[i0])
            repeat ((0 < s0) as usize)
              reduce Greatest i0 in 0..s0
                value3[] = term4[i0]
                detail5[] = 0
              map
                m[] = max(s1, value3[])
        "#]],
    );
}

#[test]
fn a_float_sum_keeps_its_order() {
    check(
        "let mut s = 0.0; for i in 0..n { s += a[i]; }",
        expect!["the float sum `s` rounds in the order of the iterations"],
    );
}

#[test]
fn a_ratio_of_literals_is_a_literal() {
    check(
        "for i in 0..n { b[i] = a[i].powf(-3.0 / 4.0); }",
        expect![[r#"
            map i0 in 0..s0
              b[i0] = powf(a[i0], -0.75)
        "#]],
    );
}

#[test]
fn a_producer_under_a_switch_is_fused_into_the_reader_under_it() {
    check(
        "let mut t = vec![0.0; n];
        if flag { for i in 0..n { t[i] = 2.0 * a[i]; } } else { for i in 0..n { t[i] = a[i] + 1.0; } }
        for i in 0..n { b[i] = if flag { t[i] } else { t[i] * a[i] }; }",
        expect![[r#"
            repeat (s1 as usize)
              map i2 in 0..s0
                b[i2] = (2.0 * a[i2])
            repeat (!s1 as usize)
              map i2 in 0..s0
                b[i2] = ((a[i2] + 1.0) * a[i2])
        "#]],
    );
}

#[test]
fn a_reader_on_the_edge_does_not_keep_a_producer_stored() {
    check(
        "let mut t = vec![0.0; n];
        for i in 0..n - 1 { t[i] = a[i + 1] - a[i]; }
        b[0] = t[0];
        for i in 1..n - 1 { b[i] = t[i] - t[i - 1]; }",
        expect![[r#"
            map
              b[0] = (a[1] - a[0])
            map i1 in 1..s0-1
              b[i1] = ((a[i1+1] - a[i1]) - (a[i1] - a[i1-1]))
        "#]],
    );
}

#[test]
fn one_limit_after_another_leaves_the_interior_plain() {
    check(
        "for i in 0..n { b[i] = a[(i + 1).saturating_sub(2).min(n - 1)] + a[(i + 2).max(1).min(n - 1)]; }",
        expect![[r#"
            map i0 in 0..1
              check Add(a[min(0, (s0 - 1))], a[i0+2]) if true
              b[i0] = (a[min(0, (s0 - 1))] + a[i0+2])
            map i0 in 1..s0-2
              check Add(a[i0-1], a[i0+2]) if true
              b[i0] = (a[i0-1] + a[i0+2])
            map i0 in s0-2..s0
              check Add(a[i0-1], a[s0-1]) if true
              b[i0] = (a[i0-1] + a[s0-1])
        "#]],
    );
}
