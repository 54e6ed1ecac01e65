//! The arithmetic of shapes and strides.

use crate::{Error, ErrorKind, Result};
use std::ops::Range;

/// Where each index is. Kernels check only the shape, so each index inside it must be inside the data.
#[derive(Clone, Copy)]
pub(super) struct Frame<const N: usize> {
    pub offset: usize,
    pub shape: [usize; N],
    pub strides: [usize; N],
}

fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidInput, message))
}

impl<const N: usize> Frame<N> {
    pub fn row_major(shape: [usize; N], len: usize) -> Result<Self> {
        let (mut strides, mut size) = ([0; N], Some(1usize));
        for (stride, &extent) in strides.iter_mut().zip(&shape).rev() {
            (*stride, size) = (size.unwrap_or(0), size.and_then(|size| size.checked_mul(extent)));
        }
        if size != Some(len) && !(len == 0 && shape.contains(&0)) {
            return invalid(format!(
                "a view of shape {shape:?} does not fit {len} elements: change the shape, or slice them first"
            ));
        }
        Ok(Self { offset: 0, shape, strides })
    }

    pub fn slice(mut self, ranges: [Range<usize>; N]) -> Result<Self> {
        if ranges.iter().zip(self.shape).any(|(range, extent)| range.start > range.end || range.end > extent) {
            return invalid(format!("{ranges:?} is not inside a view of shape {:?}", self.shape));
        }
        self.shape = ranges.each_ref().map(ExactSizeIterator::len);
        if !self.shape.contains(&0) {
            self.offset += ranges.iter().zip(self.strides).map(|(range, stride)| range.start * stride).sum::<usize>();
        }
        Ok(self)
    }

    pub fn permute(self, axes: [usize; N]) -> Result<Self> {
        if !(0..N).all(|axis| axes.contains(&axis)) {
            return invalid(format!("{axes:?} is no order of a view's axes: name each of 0..{N} once"));
        }
        Ok(Self { shape: axes.map(|axis| self.shape[axis]), strides: axes.map(|axis| self.strides[axis]), ..self })
    }

    #[track_caller]
    pub fn position(&self, index: [usize; N]) -> usize {
        let mut position = self.offset;
        for (axis, (index, len)) in index.into_iter().zip(self.shape).enumerate() {
            assert!(index < len, "index out of bounds on axis {axis}: the len is {len} but the index is {index}");
            position += index * self.strides[axis];
        }
        position
    }
}
