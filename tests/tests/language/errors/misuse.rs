#[foehn::program(quick)]
fn unknown_option() {}

#[foehn::program(opaque)]
fn opaque_without_names() {}

#[foehn::program]
struct NotAFunction;

#[foehn::program]
const fn constant() {}

macro_rules! nested {
    ([] $($body:tt)*) => { #[foehn::program] fn too_deep() -> f64 { $($body)* } };
    ([x $($more:tt)*] $($body:tt)*) => { nested!([$($more)*] (((((((((((((((($($body)*))))))))))))))))); };
}
nested!([x x x x x x x x] 1.0);

fn main() {
    // A faulty program is still declared, so its callers get no errors of their own.
    unknown_option();
    constant();
}
