//! The items of a launch.

use ka_ir::MAX_RANK;
use std::fmt;
use std::ops::{Deref, Range};

/// The shape of a group, or a count of groups, for an [`NdRange`]: a number for each of 1 to 6 dimensions.
///
/// Write it as a `usize` or as an array of them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extents {
    rank: u8,
    /// Those past `rank` are 0, so that the derives hold.
    values: [usize; MAX_RANK],
}

impl Extents {
    /// `rank` is at most [`MAX_RANK`].
    #[inline]
    pub(crate) fn from_fn(rank: usize, mut value: impl FnMut(usize) -> usize) -> Self {
        let values = std::array::from_fn(|dimension| if dimension < rank { value(dimension) } else { 0 });
        Self { rank: rank as u8, values }
    }

    /// Those past its rank are 0.
    #[inline]
    pub(crate) fn all(&self) -> [usize; MAX_RANK] {
        self.values
    }

    /// Their product, unless that overflows.
    #[inline]
    pub(crate) fn product(&self) -> Option<usize> {
        self.iter().try_fold(1usize, |product, &n| product.checked_mul(n)).or_else(|| self.contains(&0).then_some(0))
    }
}

impl Deref for Extents {
    type Target = [usize];

    #[inline]
    fn deref(&self) -> &[usize] {
        &self.values[..self.rank.into()]
    }
}

impl fmt::Debug for Extents {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

impl From<usize> for Extents {
    #[inline]
    fn from(extent: usize) -> Self {
        [extent].into()
    }
}

impl<const N: usize> From<[usize; N]> for Extents {
    #[inline]
    fn from(extents: [usize; N]) -> Self {
        const { assert!(N >= 1 && N <= MAX_RANK, "a range has from 1 to 6 dimensions") };
        Self::from_fn(N, |dimension| extents[dimension])
    }
}

/// The items that a launch runs, in up to 6 dimensions, of which the last varies fastest.
///
/// [`Device::launch`](crate::Device::launch) takes anything that converts to one: `1000`, `[480, 640]`,
/// `1..n - 1` or `[1..479, 1..639]`. As in a `for` loop, a range that ends before its start is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct NdRange {
    pub(super) start: Extents,
    pub(super) count: Extents,
    pub(super) unit: Unit,
    pub(super) group: Option<Extents>,
}

/// What a range counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unit {
    Items,
    Groups,
}

impl NdRange {
    /// Exactly these items.
    #[inline]
    pub fn new(items: impl Into<Self>) -> Self {
        items.into()
    }

    /// This many whole groups in each dimension. Their shape comes from [`group`](Self::group) or from
    /// the kernel's attribute; with neither, they have the device's recommended size.
    #[inline]
    pub fn groups(count: impl Into<Extents>) -> Self {
        Self { unit: Unit::Groups, ..count.into().into() }
    }

    /// Sets the shape of a group, which has as many dimensions as the range.
    #[inline]
    pub fn group(self, shape: impl Into<Extents>) -> Self {
        Self { group: Some(shape.into()), ..self }
    }

    #[inline]
    pub(super) fn has_offset(&self) -> bool {
        self.start.iter().any(|&start| start != 0)
    }
}

impl From<Extents> for NdRange {
    #[inline]
    fn from(count: Extents) -> Self {
        Self { start: Extents::from_fn(count.len(), |_| 0), count, unit: Unit::Items, group: None }
    }
}

impl From<usize> for NdRange {
    #[inline]
    fn from(count: usize) -> Self {
        Extents::from(count).into()
    }
}

impl<const N: usize> From<[usize; N]> for NdRange {
    #[inline]
    fn from(shape: [usize; N]) -> Self {
        Extents::from(shape).into()
    }
}

impl From<Range<usize>> for NdRange {
    #[inline]
    fn from(range: Range<usize>) -> Self {
        [range].into()
    }
}

impl<const N: usize> From<[Range<usize>; N]> for NdRange {
    #[inline]
    fn from(ranges: [Range<usize>; N]) -> Self {
        let start = ranges.each_ref().map(|range| range.start).into();
        Self { start, ..ranges.map(|range| range.len()).into() }
    }
}
