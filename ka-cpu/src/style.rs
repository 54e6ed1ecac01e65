//! The choices in which the tuner may overrule the cost model. None changes a result.

use ka_ir::Kernel;

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Scalars for vectors, or vectors for scalars, where their estimates are near.
    Contrary,
    /// Half as many registers for each vector.
    Narrow,
    /// Twice as many.
    Wide,
    /// Tall boxes for wide ones, or the other way round.
    OtherBoxes,
    /// Vectors that lie along the longest dimension, where the usual one is known to be short.
    LongAxis,
}

impl Style {
    /// Each with what reflection calls it.
    pub const ALL: [(Self, &str); 5] = [
        (Self::Contrary, "the other of scalars and vectors"),
        (Self::Narrow, "narrower vectors"),
        (Self::Wide, "wider vectors"),
        (Self::OtherBoxes, "boxes of the other shape"),
        (Self::LongAxis, "vectors along the longest dimension"),
    ];

    pub fn is_of(self, kernel: &Kernel) -> bool {
        kernel.style.is_some_and(|name| Self::ALL.contains(&(self, name)))
    }
}
