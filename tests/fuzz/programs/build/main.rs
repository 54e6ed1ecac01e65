//! Writes the random Rust programs of the seeds in `KA_FUZZ_SEEDS`, for `src/rust.rs` to include.

mod expand;
mod grammar;
#[path = "../../src/seeds.rs"]
mod seeds;
mod shadowing;

use std::path::Path;

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-env-changed=KA_FUZZ_SEEDS");
    let (mut source, mut list) = (String::new(), String::new());
    for seed in seeds::seeds(2) {
        let body = expand::program(seed);
        let function = format!("(input: Input, data: &[u32]) -> u64 {{\n{body}\n}}\n\n");
        source += &format!("#[ka::device]\nfn program_{seed}{function}fn native_{seed}{function}");
        list += &format!("program!(program_{seed}, native_{seed}, {}),\n", body.to_lowercase().contains("hider"));
    }
    source += &format!("pub const PROGRAMS: &[Program] = &[\n{list}];\n");
    std::fs::write(Path::new(&std::env::var_os("OUT_DIR").expect("cargo sets it")).join("programs.rs"), source)
}
