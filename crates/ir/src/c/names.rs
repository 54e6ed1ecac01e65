//! Turns users' text into names and comments that can't change what a program means.

use crate::{Kernel, Memory, Param, Var};

/// Drivers put a kernel's name into file names, so it must stay short.
const MAX_TEXT: usize = 32;

/// `prefix`, and then as much of `text` as is safe. The prefix alone must make the name unique.
fn identifier(prefix: &str, text: &str) -> String {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name: String = std::iter::once(prefix).chain(words).collect::<Vec<_>>().join("_");
    name.truncate(prefix.len() + 1 + MAX_TEXT);
    name
}

/// The name of the kernel's entry point.
pub fn kernel_name(kernel: &Kernel) -> String {
    identifier("k", &kernel.name)
}

/// The name of a scalar argument.
pub fn param_name(kernel: &Kernel, param: Param) -> String {
    identifier(&format!("p{}", param.index()), &kernel.params[param].name)
}

/// The name of a memory.
pub fn memory_name(kernel: &Kernel, memory: Memory) -> String {
    identifier(&format!("m{}", memory.index()), &kernel.memories[memory].name)
}

/// The name of a variable.
pub fn var_name(kernel: &Kernel, var: Var) -> String {
    identifier(&format!("r{}", var.index()), &kernel.vars[var].name)
}

/// A `//` comment of one line, without its newline.
pub fn comment(text: &str) -> String {
    // A backslash, or the trigraph `??/`, would join the next line to the comment.
    let safe = |c| match c {
        '\\' => '/',
        '?' => '_',
        ' '..='~' => c,
        _ => '_',
    };
    "// ".chars().chain(text.chars().map(safe)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_a_plain_identifier() {
        assert_eq!(identifier("m3", "self.tile[0]"), "m3_self_tile_0");
        assert_eq!(identifier("r1", "größe"), "r1_gr_e");
        assert_eq!(identifier("p0", "__"), "p0");
        assert_eq!(identifier("k", &"x".repeat(1000)).len(), 2 + MAX_TEXT);
    }

    #[test]
    fn a_comment_stays_on_its_line() {
        assert_eq!(comment("src\\a.rs\n#error\r\0??/"), "// src/a.rs_#error____/");
    }
}
