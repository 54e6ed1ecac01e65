//! What `mem`, `ptr` and `cell` have for values in place.

use super::mirror;
use super::primitives::{HeldAs, held_as};
use crate::description::Ty;
use crate::lower::{Lowering, Val};
use crate::value::Adt;
use ka_macros::twins;
use std::cell::Cell;
use std::mem::{Discriminant, MaybeUninit};

/// A type whose size follows from its length, if it has one.
#[twins]
pub trait Measured {
    fn ka_size(&self) -> usize;
}

#[twins]
impl<T> Measured for T {
    fn ka_size(&self) -> usize {
        const { size_of::<T>() }
    }
}

#[twins]
impl<T> Measured for [T] {
    fn ka_size(&self) -> usize {
        self.len() * const { size_of::<T>() }
    }
}

pub mod free {
    use super::super::primitives::{HeldAs, retype};
    use super::Measured;
    use crate::lower::Val;
    use crate::value::{Adt, Value};
    use ka_macros::twins;
    use std::mem::Discriminant;

    #[twins(std::mem::size_of_val)]
    pub fn size_of_val<T: Measured + ?Sized>(value: &T) -> usize {
        T::ka_size(value)
    }

    #[twins(std::mem::forget)]
    pub fn forget<T>(_: T) {}

    #[twins(std::mem::discriminant)]
    pub fn discriminant<T: Adt>(value: &T) -> Discriminant<T> {
        HeldAs::from_parts((if const { T::IS_ENUM } { tag(value) } else { 0 },))
    }

    #[twins]
    fn tag<T>(value: &T) -> u32 {
        builtin!(|cx, [value]| cx.field(&cx.referent(value)?, 0).and_then(|tag| cx.load(&tag)))
    }

    /// rustc refuses to name std's with types whose sizes it can't compare.
    #[twins(of_core)]
    pub unsafe fn transmute<From: Value, To: Value>(value: From) -> To {
        builtin!(|cx, [value]| cx.transmute(&cx.fixed(value), &From::layout(), &To::layout()))
    }

    #[twins(std::mem::transmute_copy)]
    pub unsafe fn transmute_copy<From: Value, To: Value>(value: &From) -> To {
        assert!(const { size_of::<From>() >= size_of::<To>() }, "cannot transmute_copy if Dst is larger than Src");
        transmute(*value)
    }

    #[twins(std::mem::zeroed)]
    pub unsafe fn zeroed<T: Value>() -> T {
        builtin!(|cx, []| cx.zeroed(&T::layout()))
    }

    // A kernel's only pointers are references that are coerced at these calls.

    #[twins(std::ptr::read)]
    pub unsafe fn ptr_read<T>(from: *const T) -> T {
        *retype::<&T>(from)
    }

    #[twins(std::ptr::write)]
    pub unsafe fn ptr_write<T>(to: *mut T, value: T) {
        *retype::<&mut T>(to) = value;
    }

    #[twins(std::ptr::read_volatile)]
    pub unsafe fn read_volatile<T>(from: *const T) -> T {
        ptr_read(from)
    }

    #[twins(std::ptr::write_volatile)]
    pub unsafe fn write_volatile<T>(to: *mut T, value: T) {
        ptr_write(to, value)
    }

    #[twins(std::slice::from_ref)]
    pub fn from_ref<T>(value: &T) -> &[T] {
        builtin!(|cx, [value]| cx.slice_of_one(&cx.referent(value)?).map(Val::Ref))
    }

    #[twins(std::slice::from_mut)]
    pub fn from_mut<T>(value: &mut T) -> &mut [T] {
        retype(std::slice::from_ref(value))
    }

    #[twins(std::array::from_ref)]
    pub fn array_from_ref<T>(value: &T) -> &[T; 1] {
        retype(std::slice::from_ref(value))
    }

    #[twins(std::array::from_mut)]
    pub fn array_from_mut<T>(value: &mut T) -> &mut [T; 1] {
        retype(std::slice::from_ref(value))
    }
}

held_as! {
    impl[T] Discriminant<T> = (u32,);
    impl[T] MaybeUninit<T> = (T,);
}

#[twins]
impl<T> mirror::PartialEq for Discriminant<T> {
    fn eq(&self, other: &Self) -> bool {
        self.parts().0 == other.parts().0
    }
}

#[twins]
fn initialized<T>(value: &MaybeUninit<T>) -> &mut T {
    builtin!(|cx, [value]| cx.assume_init(&cx.referent(value)?).map(Val::Ref))
}

#[twins(MaybeUninitTwins)]
impl<T> MaybeUninit<T> {
    fn new(value: T) -> Self {
        HeldAs::from_parts((value,))
    }

    fn uninit() -> Self {
        builtin!(|_, []| Ok(Lowering::uninit(Ty::of::<T>())))
    }

    fn write(&mut self, value: T) -> &mut T {
        self.parts().0 = value;
        &mut self.parts().0
    }

    unsafe fn assume_init(self) -> T {
        *initialized(&self)
    }

    unsafe fn assume_init_read(&self) -> T {
        *initialized(self)
    }

    unsafe fn assume_init_ref(&self) -> &T {
        initialized(self)
    }

    unsafe fn assume_init_mut(&mut self) -> &mut T {
        initialized(self)
    }
}

#[twins]
fn contents<T>(cell: &Cell<T>) -> &mut T {
    builtin!(|cx, [cell]| cx.cell_contents(&cx.referent(cell)?).map(Val::Ref))
}

#[twins]
fn read<T>(cell: &Cell<T>) -> T {
    builtin!(|cx, [cell]| cx.field(&cx.referent(cell)?, 0).and_then(|contents| cx.load(&contents)))
}

#[twins(CellTwins)]
impl<T> Cell<T> {
    fn new(value: T) -> Self {
        builtin!(|cx, [value]| cx.new_cell(value, Cell::<T>::definition()))
    }

    fn get_mut(&mut self) -> &mut T {
        contents(self)
    }

    fn set(&self, value: T) {
        *contents(self) = value;
    }

    fn replace(&self, value: T) -> T {
        std::mem::replace(contents(self), value)
    }

    fn take(&self) -> T
    where
        T: Default,
    {
        std::mem::take(contents(self))
    }

    fn swap(&self, other: &Self) {
        std::mem::swap(contents(self), contents(other));
    }

    fn into_inner(self) -> T {
        read(&self)
    }
}

#[twins(CopyCellTwins)]
impl<T: Copy> Cell<T> {
    fn get(&self) -> T {
        read(self)
    }

    fn update(&self, change: impl FnOnce(T) -> T) {
        self.set(change(self.get()));
    }
}

#[twins]
impl<T: Default> mirror::Default for Cell<T> {
    fn default() -> Self {
        Cell::new(T::default())
    }
}
