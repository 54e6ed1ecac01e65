//! The parts of a view, and the walks over it, in a kernel.
//!
//! A part is a view with another offset, shape or strides, so its elements cost what indexing does.

use super::lowering::Lowered;
use super::{HasRows, View, ViewIter, ViewIterMut, ViewMut};
use crate::Result;
use crate::lower::{Flow, Lowering, Val};
use crate::stdlib::iter::{DeviceDoubleEndedIterator, DeviceIntoIterator, DeviceIterator};
use crate::stdlib::primitives::{HeldAs, opaque, retype};
use crate::value::Adt;
use ka_ir::{BinaryOp, CompareOp, Value};
use ka_macros::twins;
use std::ops::Range;

/// The items of an array of `N`.
fn items<const N: usize>(cx: &mut Lowering, array: Val) -> Flow<Vec<Val>> {
    let array = cx.fixed(array);
    let item = |position: usize| {
        let position = cx.constant(position as u64);
        cx.element(&array, position).and_then(|item| cx.load(&item))
    };
    (0..N).map(item).collect()
}

fn optional(cx: &mut Lowering, conditions: Vec<Value>, value: Val) -> Flow<Val> {
    let all = conditions.into_iter().fold(cx.constant(true), |all, holds| cx.binary(BinaryOp::And, all, holds));
    cx.option(all.into(), value, Option::<()>::definition())
}

impl Lowered {
    fn row(mut self, cx: &mut Lowering, index: Value) -> Flow<Val> {
        let (len, stride) = (self.shape.remove(0), self.strides.remove(0));
        Self::check(cx, 0, index, len)?;
        self.offset = Self::advance(cx, self.offset, index, stride);
        Ok(self.into())
    }

    fn slice(mut self, cx: &mut Lowering, ranges: Vec<Val>) -> Flow<Val> {
        let mut conditions = Vec::new();
        for ((range, len), &stride) in ranges.into_iter().zip(&mut self.shape).zip(&self.strides) {
            let range = cx.fixed(range);
            let mut bound = |field| cx.field(&range, field).and_then(|bound| cx.scalar(Val::Ref(bound)));
            let (start, end) = (bound(0)?, bound(1)?);
            conditions.extend([cx.compare(CompareOp::Le, start, end), cx.compare(CompareOp::Le, end, *len)]);
            (*len, self.offset) = (cx.binary(BinaryOp::Sub, end, start), Self::advance(cx, self.offset, start, stride));
        }
        optional(cx, conditions, self.into())
    }

    fn permute(self, cx: &mut Lowering, axes: Vec<Val>) -> Flow<Val> {
        let axes = axes.into_iter().map(|axis| cx.scalar(axis)).collect::<Flow<Vec<_>>>()?;
        let mut conditions = Vec::new();
        for (position, &axis) in axes.iter().enumerate() {
            conditions.push(cx.compare_with(CompareOp::Lt, axis, axes.len() as u64));
            conditions.extend(axes[..position].iter().map(|&earlier| cx.compare(CompareOp::Ne, axis, earlier)));
        }
        let mut pick = |from: &[Value], axis: Value| {
            (1..from.len()).fold(from[0], |picked, other| {
                let is_it = cx.compare_with(CompareOp::Eq, axis, other as u64);
                cx.select(is_it, from[other], picked)
            })
        };
        let [shape, strides] =
            [&self.shape, &self.strides].map(|from| axes.iter().map(|&axis| pick(from, axis)).collect());
        optional(cx, conditions, Self { shape, strides, ..self }.into())
    }

    /// As `Frame::contiguous`.
    fn contiguous(self, cx: &mut Lowering) -> Flow<Val> {
        let (mut len, mut is_dense) = (cx.constant(1u64), cx.constant(true));
        for (&extent, &stride) in self.shape.iter().zip(&self.strides).rev() {
            let (is_next, is_alone) =
                (cx.compare(CompareOp::Eq, stride, len), cx.compare_with(CompareOp::Eq, extent, 1));
            let fits = cx.binary(BinaryOp::Or, is_next, is_alone);
            (is_dense, len) = (cx.binary(BinaryOp::And, is_dense, fits), cx.binary(BinaryOp::Mul, len, extent));
        }
        let is_empty = cx.compare_with(CompareOp::Eq, len, 0);
        let is_slice = cx.binary(BinaryOp::Or, is_dense, is_empty);
        let slice = cx.subslice(&cx.referent(self.data)?, self.offset, len)?;
        optional(cx, vec![is_slice], Val::Ref(slice))
    }

    /// As `Frame::nth`. No extent is 0, since there is such an element.
    fn nth(self, cx: &mut Lowering, mut rest: Value) -> Flow<Val> {
        let mut position = self.offset;
        for (axis, (&len, &stride)) in self.shape.iter().zip(&self.strides).enumerate().rev() {
            let mut index = rest;
            if axis > 0 {
                (index, rest) = (cx.binary(BinaryOp::Rem, rest, len), cx.binary(BinaryOp::Div, rest, len));
            }
            position = Self::advance(cx, position, index, stride);
        }
        cx.element(&cx.referent(self.data)?, position).map(Val::Ref)
    }

    /// Calls `body` for each line along the last axis, in a loop for each other axis. It gets the number of elements
    /// before the line, the line's length, and the line as a view.
    fn each_line(mut self, cx: &mut Lowering, before: Value, body: &Val) -> Flow<()> {
        if self.shape.len() <= 1 {
            let len = cx.product(&self.shape);
            return cx.call_value(cx.referent(body.clone())?, vec![before.into(), len, self.into()]).map(drop);
        }
        let (zero, len, stride) = (cx.constant(0u64), self.shape.remove(0), self.strides.remove(0));
        let each = cx.product(&self.shape);
        let each = cx.scalar(each)?;
        cx.count(zero, len, |cx, index| {
            let (offset, before) =
                (Self::advance(cx, self.offset, index, stride), Self::advance(cx, before, index, each));
            Self { offset, ..self.clone() }.each_line(cx, before, body)
        })
    }
}

/// The library holds a `ViewMut` as it does a `View`, so this serves for both.
#[twins]
impl<'a, T, const N: usize> View<'a, T, N> {
    pub fn row<const M: usize>(&self, index: usize) -> View<'a, T, M>
    where
        [(); N]: HasRows<M>,
    {
        builtin!(|cx, [view, index]| cx.scalar(index).and_then(|index| Lowered::of(cx, view)?.row(cx, index)))
    }

    pub fn slice(self, ranges: [Range<usize>; N]) -> Result<Self> {
        self.try_slice(ranges).ok_or(opaque())
    }

    fn try_slice(self, ranges: [Range<usize>; N]) -> Option<Self> {
        builtin!(|cx, [view, ranges]| items::<N>(cx, ranges).and_then(|it| Lowered::of(cx, view)?.slice(cx, it)))
    }

    pub fn permute(self, axes: [usize; N]) -> Result<Self> {
        self.try_permute(axes).ok_or(opaque())
    }

    fn try_permute(self, axes: [usize; N]) -> Option<Self> {
        builtin!(|cx, [view, axes]| items::<N>(cx, axes).and_then(|it| Lowered::of(cx, view)?.permute(cx, it)))
    }

    pub fn as_slice(&self) -> Option<&'a [T]> {
        builtin!(|cx, [view]| Lowered::of(cx, view)?.contiguous(cx))
    }

    pub fn iter(&self) -> ViewIter<'a, T, N> {
        HeldAs::from_parts((*self, 0, 0))
    }

    fn nth(&self, position: usize) -> &'a mut T {
        builtin!(|cx, [view, position]| cx.scalar(position).and_then(|it| Lowered::of(cx, view)?.nth(cx, it)))
    }

    fn each_line<F: FnMut(usize, usize, View<'a, T, 1>)>(&self, body: &mut F) {
        builtin!(|cx, [view, body]| {
            let none = cx.constant(0u64);
            Lowered::of(cx, view)?.each_line(cx, none, &body).map(|()| Val::unit())
        })
    }
}

#[twins]
impl<'a, T, const N: usize> ViewMut<'a, T, N> {
    pub fn row<const M: usize>(&self, index: usize) -> View<'_, T, M>
    where
        [(); N]: HasRows<M>,
    {
        self.as_view().row(index)
    }

    pub fn row_mut<const M: usize>(&mut self, index: usize) -> ViewMut<'_, T, M>
    where
        [(); N]: HasRows<M>,
    {
        retype(self.as_view().row::<M>(index))
    }

    pub fn slice(self, ranges: [Range<usize>; N]) -> Result<Self> {
        retype(self.as_view().slice(ranges))
    }

    pub fn permute(self, axes: [usize; N]) -> Result<Self> {
        retype(self.as_view().permute(axes))
    }

    pub fn as_slice(&self) -> Option<&[T]> {
        self.as_view().as_slice()
    }

    pub fn as_mut_slice(&mut self) -> Option<&mut [T]> {
        retype(self.as_view().as_slice())
    }

    pub fn into_slice(self) -> Option<&'a mut [T]> {
        retype(self.as_view().as_slice())
    }

    pub fn iter(&self) -> ViewIter<'_, T, N> {
        self.as_view().iter()
    }

    pub fn iter_mut(&mut self) -> ViewIterMut<'_, T, N> {
        retype(self.as_view().iter())
    }
}

macro_rules! iterators {
    ($($iter:ident)*) => {$(
        /// The view, and the numbers of elements that have been taken from its front and from its back.
        impl<'a, T, const N: usize> HeldAs for $iter<'a, T, N> {
            type Parts = (View<'a, T, N>, usize, usize);
        }

        #[twins]
        impl<T, const N: usize> DeviceIterator for $iter<'_, T, N> {
            const KA_COUNTED: bool = true;
            const KA_PURE: bool = true;

            fn ka_remaining(&self) -> usize {
                let &mut (view, front, back) = self.parts();
                view.len() - front - back
            }

            fn ka_item(&mut self, position: usize) -> Self::Item {
                self.parts().0.nth(self.parts().1 + position)
            }

            fn ka_advance(&mut self, front: usize, back: usize) {
                self.parts().1 += front;
                self.parts().2 += back;
            }

            fn ka_drive<F: FnMut(Self::Item)>(self, mut body: F) {
                let &mut (view, front, back) = self.parts();
                // Unlike `ka_item`, this divides nothing. Of a whole view, the bounds of each line are constants.
                view.each_line(&mut |before, len, line| {
                    let start = if N <= 1 || front == 0 { front } else { front.saturating_sub(before) };
                    let end = if N <= 1 || back == 0 { len - back } else { (view.len() - back).saturating_sub(before).min(len) };
                    for index in start..end {
                        body(line.nth(index));
                    }
                });
            }
        }

        impl<T, const N: usize> DeviceDoubleEndedIterator for $iter<'_, T, N> {}
    )*};
}
iterators!(ViewIter ViewIterMut);

macro_rules! into_iterators {
    ($($view:ty),*) => {$(
        #[twins]
        impl<T, const N: usize> DeviceIntoIterator for $view {
            fn into_iter(self) -> Self::IntoIter {
                retype(self.iter())
            }
        }
    )*};
}
into_iterators!(View<'_, T, N>, ViewMut<'_, T, N>, &View<'_, T, N>, &ViewMut<'_, T, N>, &mut ViewMut<'_, T, N>);
