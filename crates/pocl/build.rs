//! Builds the helper program, which the library embeds. It needs nothing but std.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=src/helper");
    println!("cargo::rerun-if-changed=src/protocol.rs");
    let variable = |name| env::var_os(name).expect("cargo sets it");
    let [program, failure] = ["helper", "failure"].map(|name| PathBuf::from(variable("OUT_DIR")).join(name));

    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(["src/helper/main.rs", "--edition=2024", "--crate-name=ka_pocl_helper", "--cap-lints=allow"]);
    rustc.args(["-Cpanic=abort", "-Cstrip=symbols", "--target"]).arg(variable("TARGET")).arg("-o").arg(&program);
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    // Of the user's flags, only those about linking matter here. Others, such as coverage, would do harm.
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default().replace("-C\x1f", "-C").replace("-L\x1f", "-L");
    let is_for_linking = |flag: &&str| ["-Clink", "-L", "--sysroot="].iter().any(|start| flag.starts_with(start));
    // A static program could not load PoCL.
    rustc.args(flags.split('\x1f').filter(is_for_linking)).arg("-Ctarget-feature=-crt-static");

    // `cargo check` must work for a target that can't be linked here, so a failure is reported when `cpu` is opened.
    let output = rustc.output().expect("rustc runs");
    if !output.status.success() {
        fs::write(program, "").expect("OUT_DIR is writable");
    }
    fs::write(failure, String::from_utf8_lossy(&output.stderr).as_bytes()).expect("OUT_DIR is writable");
}
