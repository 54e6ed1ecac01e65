//! How a launch's items are dealt out to batches.

use crate::code::Code;
use ka_ir::MAX_RANK;

/// The lanes of a batch that need not be a group: enough to hide the cost of decoding an instruction.
const WIDTH: usize = 128;

/// An index for each dimension.
pub type Point = [u64; MAX_RANK];

pub struct Grid<'a> {
    pub shape: &'a [u64],
    /// The group's shape, if each batch is a group. Otherwise a batch is a run of consecutive items.
    group: Option<&'a [u64]>,
    /// The items of the launch, and the padding of its last groups if each batch is a group.
    pub items: u64,
    has_padding: bool,
    /// The lanes of each batch but perhaps the last.
    pub width: usize,
}

impl<'a> Grid<'a> {
    pub fn new(code: &'a Code, shape: &'a [u64]) -> Self {
        let group = code.runs_by_group.then_some(&code.group[..]);
        let padded = |(d, extent): (usize, &u64)| {
            group.map_or(*extent, |group| extent.div_ceil(group[d]).saturating_mul(group[d]))
        };
        let items = shape.iter().enumerate().map(padded).fold(1, u64::saturating_mul);
        let width = group.map_or(items.min(WIDTH as u64), |group| group.iter().product()) as usize;
        Self { shape, group, items, has_padding: items != shape.iter().product(), width }
    }

    pub fn batches(&self) -> u64 {
        self.items.div_ceil(self.width as u64)
    }

    pub fn lanes(&self, batch: u64) -> usize {
        (self.items - batch * self.width as u64).min(self.width as u64) as usize
    }

    /// Visits the global index of each lane, in order.
    pub fn for_each_lane(&self, batch: u64, mut visit: impl FnMut(usize, &Point)) {
        let (mut low, mut high, mut point) = (Point::default(), Point::default(), Point::default());
        let mut rest = if self.group.is_some() { batch } else { batch * self.width as u64 };
        for (d, &extent) in self.shape.iter().enumerate().rev() {
            let step = self.group.map_or(1, |group| group[d]);
            let steps = extent.div_ceil(step);
            (point[d], rest) = (rest % steps * step, rest / steps);
            (low[d], high[d]) = if self.group.is_some() { (point[d], point[d] + step) } else { (0, extent) };
        }
        for lane in 0..self.lanes(batch) {
            visit(lane, &point);
            for d in (0..self.shape.len()).rev() {
                point[d] += 1;
                if point[d] < high[d] {
                    break;
                }
                point[d] = low[d];
            }
        }
    }

    /// Visits each lane that lies past the end of the range.
    pub fn for_each_padding(&self, batch: u64, mut visit: impl FnMut(usize)) {
        if self.has_padding {
            self.for_each_lane(batch, |lane, point| {
                if self.shape.iter().zip(point).any(|(extent, index)| index >= extent) {
                    visit(lane);
                }
            });
        }
    }

    /// The row-major position of a lane's item in the launch.
    pub fn item(&self, batch: u64, lane: usize) -> u64 {
        self.shape.iter().zip(self.point(batch, lane)).fold(0, |item, (extent, index)| item * extent + index)
    }

    /// A lane's item as messages show it.
    pub fn describe(&self, batch: u64, lane: usize) -> String {
        match &self.point(batch, lane)[..self.shape.len()] {
            [index] => format!("item {index}"),
            point => format!("item {point:?}"),
        }
    }

    fn point(&self, batch: u64, wanted: usize) -> Point {
        let mut found = Point::default();
        self.for_each_lane(batch, |lane, point| {
            if lane == wanted {
                found = *point;
            }
        });
        found
    }
}
