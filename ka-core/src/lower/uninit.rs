//! `MaybeUninit`, which is held as a tuple of its contents.
//!
//! Code that looks into a [`Val::Unset`] is taken for code that no item reaches. So none may leave its `MaybeUninit`.

use super::place::Holds;
use super::{Array, Flow, Lowering, Place, Val};
use crate::description::{Ty, Wrapper};
use std::rc::Rc;

const UNWRITTEN: &str = "a `MaybeUninit` is taken for initialized, but was never written: a kernel can do that only for \
    an array of `MaybeUninit`, so make any other value from its parts";

impl Lowering {
    /// `MaybeUninit::<T>::uninit()`. Contents that need no writing have their shape already.
    pub(crate) fn uninit(contents: Ty) -> Val {
        let wrap = |inner, wrapper: &Wrapper| match *wrapper {
            Wrapper::Array(len) => Val::Array(Array::Repeat(Rc::new(inner), len)),
            Wrapper::MaybeUninit => Val::tuple([inner]),
        };
        Val::tuple([contents.uninit_wrappers().iter().rev().fold(Val::Unset, wrap)])
    }

    /// The contents of the `MaybeUninit` at `place`. If no code writes them, an item that gets here panics.
    pub(crate) fn assume_init(&mut self, place: &Place) -> Flow<Place> {
        let check = |cx: &mut Self, contents: &Place| {
            let is_written = !matches!(cx.holds(contents), Holds::Nothing);
            let is_written = cx.constant(is_written);
            cx.check_that(is_written, UNWRITTEN, &[]).map(|()| Val::unit())
        };
        let contents = self.field(place, 0)?;
        match &contents {
            Place::Stored(pointer) => self.each_target(pointer, &mut |cx, one| check(cx, &Place::Stored(one.clone()))),
            Place::Fixed(_) => check(self, &contents),
        }?;
        Ok(contents)
    }
}
