//! Compares a backend's calls, constants and structs with its vendor's header and library.

use std::fmt::{Display, Write};
use std::path::PathBuf;
use std::process::Command;

/// A C++ program that builds only if all that it was told is true.
pub struct Check {
    root: PathBuf,
    libraries: &'static [&'static str],
    program: String,
}

impl Check {
    /// `variable` is the environment variable that names the folder with the vendor's `include` and `lib`.
    ///
    /// # Panics
    ///
    /// If it is not set.
    pub fn new(variable: &str, includes: &str, libraries: &'static [&'static str]) -> Self {
        let root = std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} should be set")).into();
        Self { root, libraries, program: format!("{includes}\n{}", include_str!("header.h")) }
    }

    /// Each symbol is exported, is the version of its function that the header picks, and takes these Rust types.
    pub fn functions(&mut self, signatures: Vec<(&str, Vec<&str>)>) -> &mut Self {
        for (symbol, parameters) in signatures {
            let unversioned = symbol.trim_end_matches("_v2").trim_end_matches("R0600");
            let parameters = Vec::from_iter(parameters.into_iter().map(in_cpp)).join(", ");
            _ = writeln!(self.program, "FUNCTION({unversioned}, {symbol}, {parameters})");
        }
        self
    }

    /// Each C++ expression has our value.
    pub fn values<T: Display>(&mut self, pairs: impl IntoIterator<Item = (&'static str, T)>) -> &mut Self {
        for (theirs, ours) in pairs {
            _ = writeln!(self.program, "static_assert({theirs} == {ours});");
        }
        self
    }

    /// Builds the program, and gives the compiler's complaints if that fails.
    pub fn run(&self) -> Result<(), String> {
        let build = || {
            let folder = tempfile::tempdir()?;
            std::fs::write(folder.path().join("check.cc"), &self.program)?;
            let mut compiler = Command::new("g++");
            compiler.current_dir(&folder).args(["-std=c++20", "-w", "-shared", "-fPIC", "-Wl,-z,defs", "check.cc"]);
            for (option, folder) in [("-I", "include"), ("-L", "lib"), ("-L", "lib/stubs")] {
                compiler.arg(option).arg(self.root.join(folder));
            }
            compiler.args(self.libraries.iter().map(|library| format!("-l{library}"))).output()
        };
        let built = build().map_err(|error| error.to_string())?;
        if built.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&built.stderr).into()) }
    }
}

/// A Rust type, as `type_name` writes it, in the terms of `header.h`.
fn in_cpp(rust: &str) -> String {
    if let Some(pointee) = rust.strip_prefix("*mut ").or(rust.strip_prefix("*const ")) {
        return format!("Pointer<{}>", in_cpp(pointee));
    }
    if let Some((parameters, result)) = rust.split_once("fn(").and_then(|(_, rest)| rest.split_once(')')) {
        let result = result.strip_prefix(" -> ").unwrap_or("c_void");
        let types = Vec::from_iter([result].into_iter().chain(parameters.split(", ")).map(in_cpp));
        return format!("Function<{}>", types.join(", "));
    }
    rust.rsplit("::").next().unwrap_or(rust).into()
}
