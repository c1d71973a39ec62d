//! Source in, branches out. Only the costly operations are shown.

use std::fmt::Write;

use expect_test::{Expect, expect};

use super::{Test, Truth, Work, of};
use crate::ir::{Node, Op, Region, Step};
use crate::simplify::simplify;
use crate::simplify::tests::lift;

fn check(body: &str, expected: Expect) {
    let mut region = lift(&format!("for i in 0..n {{ {body} }}"));
    simplify(&mut region).unwrap();
    let [map] = Step::maps(&region.body)[..] else { panic!("{region}") };
    let mut text = String::new();
    if let Some(branches) = of(&region.exprs, &region.maps[map]) {
        print(&region, &branches.work, "", &mut text);
        let masked = branches.stores.iter().filter(|own| own.0.is_some()).flat_map(|own| &own.1).count();
        writeln!(text, "{masked} of {} stores are masked", region.maps[map].stores.len()).unwrap();
    }
    expected.assert_eq(&text);
}

fn print(region: &Region, work: &[Work], indent: &str, text: &mut String) {
    for work in work {
        let (line, body) = match work {
            Work::Value(value) => match region.exprs[*value] {
                Node::Apply(Op::Method(name), _) => (name.to_string(), &[][..]),
                _ => continue,
            },
            Work::Checks(checks) => (format!("{} checks", checks.len()), &[][..]),
            Work::While(_, body) => ("while".to_string(), &body[..]),
            Work::Branch(tests, body) => {
                let holds =
                    |&(value, truth): &Truth| format!("{}{}", if truth { "" } else { "!" }, region.text_of(value));
                let all = |term: &Vec<Truth>| Vec::from_iter(term.iter().map(holds)).join(" & ");
                let test = |test: &Test| match test {
                    Test::Is(truth) => holds(truth),
                    Test::Either(terms) => format!("[{}]", Vec::from_iter(terms.iter().map(all)).join(" | ")),
                };
                (format!("if {}", Vec::from_iter(tests.iter().map(test)).join(" & ")), &body[..])
            }
        };
        writeln!(text, "{indent}{line}").unwrap();
        print(region, body, &format!("{indent}  "), text);
    }
}

#[test]
fn a_cheap_body_has_no_branches() {
    check("if a[i] > 0.0 { b[i] = a[i].sqrt() / (1.0 + a[i]) / b[i]; }", expect![""]);
}

#[test]
fn nor_has_one_that_needs_all_of_its_work() {
    check("b[i] = if a[i].exp() > 2.0 { a[i] } else { a[i].exp() };", expect![""]);
}

#[test]
fn branches_nest_and_take_in_what_only_they_need() {
    check(
        "let (x, y) = (a[i].ln(), a[i].exp());
        if q[i] > 0.0 {
            q[i] = if t[i] < 1.0 { x.cbrt() * y } else { y.atan() };
        }
        t[i] = 0.0;",
        expect![[r#"
            if (0.0 < q[i0])
              exp
              if (t[i0] < 1.0)
                ln
                cbrt
              if !(t[i0] < 1.0)
                atan
            1 of 2 stores are masked
        "#]],
    );
}

#[test]
fn the_right_side_of_a_condition_is_skipped_too() {
    check(
        "if q[i] > 0.0 || t[i] < 1.0 && t[i].exp() > q[i] { q[i] = q[i].ln(); }",
        expect![[r#"
        if !(0.0 < q[i0])
          if (t[i0] < 1.0)
            exp
        if ((0.0 < q[i0]) | ((t[i0] < 1.0) & (q[i0] < exp(t[i0]))))
          ln
        1 of 1 stores are masked
    "#]],
    );
}

#[test]
fn a_loop_follows_earlier_checks_and_has_its_own_branches() {
    check(
        "let (mut x, mut k) = (a[start[i]], 0);
        while x < a[i].ln() { x += a[k]; k += 1; if x < 0.0 { x = x.exp(); } }
        b[i] = x;",
        expect![[r#"
            1 checks
            ln
            while
              if i1.0(true)
                if (i1.1(a[start[i0]]) < ln(a[i0]))
                  if ((i1.1(a[start[i0]]) + a[i1.2(0)]) < 0.0)
                    exp
              2 checks
            0 of 1 stores are masked
        "#]],
    );
}

#[test]
fn huge_angles_take_a_branch_of_their_own() {
    check(
        "b[i] = a[i].sin();",
        expect![[r#"
        is_far
        if is_far(a[i0])
          sin_far
        if !is_far(a[i0])
          sin_near
        0 of 1 stores are masked
    "#]],
    );
}

#[test]
fn work_that_branches_share_runs_if_one_of_them_does() {
    check(
        "let (x, y) = (a[i].ln(), a[i].exp());
        b[i] = if q[i] > 0.0 { x } else { y };
        c[i] = if t[i] > 0.0 { x } else if q[i] > 0.0 { y } else { 0.0 };
        d[i] = if t[i] > 0.0 { y } else { 1.0 };",
        expect![[r#"
            exp
            if [(0.0 < q[i0]) | (0.0 < t[i0])]
              ln
            0 of 3 stores are masked
        "#]],
    );
}

#[test]
fn a_function_of_a_default_value_is_worked_out_beforehand() {
    check(
        "b[i] = if q[i] > 0.0 { q[i] } else { 8e5 }.powf(0.2);",
        expect![[r#"
        if (0.0 < q[i0])
          powf
        0 of 1 stores are masked
    "#]],
    );
}
