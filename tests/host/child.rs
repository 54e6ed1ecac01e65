//! Runs a test again in a process of its own, which has other limits or another environment.

use std::env;
use std::process::Command;

const MARK: &str = "KA_TEST_CHILD";

/// Whether this process is such a child.
pub fn is_child() -> bool {
    env::var_os(MARK).is_some()
}

/// Runs the calling test as a child, which must pass, and gives its stderr.
pub fn run(variables: &[(&str, &str)]) -> String {
    finish(Command::new(env::current_exe().unwrap()), variables)
}

/// As [`run`], from a shell that has first run `setup`.
#[cfg(target_os = "linux")]
pub fn run_after(setup: &str, variables: &[(&str, &str)]) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-ec", &format!("{setup}\nexec \"$0\" \"$@\"")]).arg(env::current_exe().unwrap());
    finish(shell, variables)
}

fn finish(mut command: Command, variables: &[(&str, &str)]) -> String {
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]);
    let output = command.env(MARK, "1").envs(variables.iter().copied()).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && stdout.contains("1 passed"), "{variables:?}: {stdout}{stderr}");
    stderr
}
