//! Tests that need a process of their own.

use std::process::Command;

const IS_RERUN: &str = "FOEHN_TEST_IS_RERUN";

/// Runs the present test again with these variables set, and there calls `check` and ends. Gives what that process
/// wrote to its standard error.
#[track_caller]
pub fn rerun(variables: &[(&str, &str)], check: impl FnOnce()) -> String {
    if std::env::var_os(IS_RERUN).is_some() {
        static ONCE: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _only_this_thread = ONCE.lock().unwrap();
        check();
        println!("{IS_RERUN}");
        std::process::exit(0);
    }
    let thread = std::thread::current();
    let test = thread.name().expect("a test's thread has its name");
    let mut command = Command::new(std::env::current_exe().unwrap());
    let output =
        command.args(["--exact", "--nocapture", test]).envs(variables.iter().copied()).env(IS_RERUN, "").output();
    let [report, messages] =
        output.map(|own| [own.stdout, own.stderr]).unwrap().map(|own| String::from_utf8(own).unwrap());
    assert!(report.contains(IS_RERUN), "{report}{messages}");
    messages
}
