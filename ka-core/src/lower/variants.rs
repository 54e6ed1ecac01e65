//! Which variant a name in an expression or a pattern means.

use super::{Flow, Lowering};
use crate::description::{AdtDef, Fact, Meaning};
use ka_syntax::VariantName;

impl Lowering {
    /// The position of a variant, which is written with these `fields`.
    pub(super) fn variant(&self, definition: &AdtDef, written: &VariantName, fields: &[&str]) -> Flow<usize> {
        let meaning = match written.meaning.map(|fact| self.fact(fact)) {
            None => return definition.variant(&written.name).map_or_else(|| self.misspelled(written), Ok),
            Some(Fact::Meaning(meaning)) => meaning(),
            Some(_) => return self.internal("a variant was expected"),
        };
        match meaning {
            Meaning::Value(variant) if !definition.variants[variant].fields.is_empty() => self.misspelled(written),
            Meaning::Value(variant) | Meaning::Variant(variant) => Ok(variant),
            Meaning::Unknown => {
                let fits = |&variant: &usize| fields.iter().all(|name| definition.field(variant, name).is_some());
                match Vec::from_iter((0..definition.variants.len()).filter(fits))[..] {
                    [only] => Ok(only),
                    _ => self.unsupported(format_args!(
                        "a kernel can't tell which variant of `{}` is imported as `{}`: write the enum's name before it",
                        definition.path(), written.name
                    )),
                }
            }
        }
    }

    pub(super) fn misspelled<T>(&self, VariantName { name, .. }: &VariantName) -> Flow<T> {
        self.unsupported(format_args!("`{name}` is taken for a variant: spell a constant in capitals"))
    }
}
