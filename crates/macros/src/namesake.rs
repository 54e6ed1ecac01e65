//! Functions that are re-exported beside a module of their own name: `mod halve; pub use halve::halve;`.
//!
//! There the type that holds a twin would clash with the module. No macro can see what is round its item, so this reads
//! the source. A wrong guess changes only the way by which calls find the twin, or leaves rustc's error about the clash.

use proc_macro2::Ident;
use std::fs::read_to_string;
use std::path::Path;
use syn::ext::IdentExt;

/// Whether the function of this name is such a one.
pub fn is_reexported(function: &Ident) -> bool {
    let (name, span) = (function.unraw().to_string(), function.span().unwrap());
    let Some(file) = span.local_file() else { return false };
    let module = if file.ends_with("mod.rs") { file.parent().unwrap_or(&file).into() } else { file.with_extension("") };
    if module.ends_with(&name) {
        let folder = module.parent().unwrap_or(Path::new(""));
        let parents =
            [folder.with_extension("rs"), folder.join("mod.rs"), folder.join("lib.rs"), folder.join("main.rs")];
        return parents.iter().flat_map(read_to_string).any(|text| imports(&text, &name));
    }
    read_to_string(file).is_ok_and(|text| {
        let Some(start) = text.lines().nth(span.line() - 1).map(|line| line.as_ptr().addr() - text.as_ptr().addr())
        else {
            return false;
        };
        let end = text[start..].char_indices().nth(span.column() - 1).map_or(start, |(offset, _)| start + offset);
        text[..end].rsplit_once(&format!("mod {name} {{")).is_some_and(|(_, inside)| {
            let mut depths = inside.chars().scan(0, |depth, letter| {
                *depth += i32::from(letter == '{') - i32::from(letter == '}');
                Some(*depth)
            });
            depths.all(|depth| depth >= 0) && imports(&text, &name)
        })
    })
}

/// Whether a `use` in the text has `name::name` or `name::{.., name, ..}`, with at most `self::` before it.
fn imports(text: &str, name: &str) -> bool {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.split("use ").skip(1).filter_map(|rest| rest.split(';').next()).any(|tree| {
        tree.match_indices(&format!("{name}::")).any(|(start, module)| {
            let (before, after) = (&tree[..start], &tree[start + module.len()..]);
            let is_own = !before.ends_with(is_in_word) && (!before.ends_with("::") || before.ends_with("self::"));
            let list = after.strip_prefix('{').map_or(after, |list| list.split('}').next().unwrap_or(list));
            is_own && list.split([',', '}']).any(|item| item.trim() == name)
        })
    })
}
