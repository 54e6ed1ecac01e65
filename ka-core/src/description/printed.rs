//! How the host makes text of the scalars that a kernel prints.

use ka_ir::Type;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Stands in a message for what a device can't report.
pub(crate) const ELIDED: &str = "..";

/// The greatest width or precision that `format!` takes without panicking, with any of its traits.
pub(crate) const MAX_COUNT: usize = u16::MAX as usize - 1;

/// The most scalars of a printed value, or of each item if it is a slice.
pub(crate) const MAX_PRINTED_SCALARS: u64 = 4096;

/// The scalars that stand for a value, at the end of any references.
pub enum Shape {
    /// One of this type.
    Scalar(Type),
    /// Those of each field.
    Record(Vec<Shape>),
    /// The tag, and then the fields of every variant. Those of the absent ones are 0.
    Enum(Vec<Vec<Shape>>),
    /// Those of this many items.
    Array(Box<Shape>, u64),
    /// The length, and then those of each item.
    Slice(Box<Shape>),
    /// The type is not printable.
    Unknown,
}

impl Shape {
    /// A `T` that has a `Drop` is not printable: the host would drop a copy of a value that its owner drops too.
    pub fn unless_dropped<T>(self) -> Self {
        if std::mem::needs_drop::<T>() { Self::Unknown } else { self }
    }

    /// The number of scalars, if the type settles it.
    pub(crate) fn size(&self) -> Option<u64> {
        let add = |sum: u64, part: &Self| Some(sum.saturating_add(part.size()?));
        match self {
            Self::Scalar(_) => Some(1),
            Self::Record(fields) => fields.iter().try_fold(0, add),
            Self::Enum(variants) => variants.iter().flatten().try_fold(1, add),
            Self::Array(item, len) => Some(item.size()?.saturating_mul(*len)),
            Self::Slice(_) | Self::Unknown => None,
        }
    }

    /// The type of each scalar, for a shape that has a [`size`](Self::size).
    pub(crate) fn types(&self) -> Vec<Type> {
        match self {
            Self::Scalar(ty) => vec![*ty],
            Self::Record(fields) => fields.iter().flat_map(Self::types).collect(),
            Self::Enum(variants) => {
                [Type::U32].into_iter().chain(variants.iter().flatten().flat_map(Self::types)).collect()
            }
            Self::Array(item, len) => item.types().repeat(*len as usize),
            Self::Slice(_) | Self::Unknown => Vec::new(),
        }
    }
}

/// The bits of the scalars that a kernel sent.
pub struct Words<'a> {
    pub(crate) bits: &'a mut dyn Iterator<Item = u64>,
    /// The kernel's string literals, which it sends as their positions.
    pub(crate) texts: &'a [&'static str],
}

impl Words<'_> {
    /// The next scalar, as the tag of an enum or the position of a text.
    pub fn tag(&mut self) -> Option<usize> {
        self.bits.next().map(|tag| tag as u32 as usize)
    }
}

/// One placeholder, for one type.
#[derive(Clone, Copy)]
pub struct Formatter {
    pub(crate) shape: fn() -> Shape,
    pub(crate) format: fn(&mut Words<'_>, &[usize]) -> Option<String>,
}

impl Formatter {
    /// Takes the `counts` widths and precisions that are arguments, and then the value.
    pub(crate) fn render(self, words: &mut Words<'_>, counts: usize) -> Option<String> {
        let counts =
            (0..counts).map(|_| Some((words.bits.next()? as usize).min(MAX_COUNT))).collect::<Option<Vec<_>>>()?;
        // This runs the user's `Display`, whose panic must not lose the fault or the other lines.
        catch_unwind(AssertUnwindSafe(|| (self.format)(words, &counts))).ok()?
    }
}
