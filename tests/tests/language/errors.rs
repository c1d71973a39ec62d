//! What rustc prints for a program that is wrong. `TRYBUILD=overwrite` renews the expected messages.

#[test]
fn messages_point_at_the_users_code() {
    trybuild::TestCases::new().compile_fail("tests/language/errors/*.rs");
}
