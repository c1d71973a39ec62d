#[foehn::program(quick)]
fn nothing() {}

fn main() {
    nothing();
}
