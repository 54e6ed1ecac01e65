//! The types that can cross from the host into a kernel, and how they are laid out.

mod adt;
mod impls;
mod printable;
pub(crate) mod samples;

pub use adt::{Adt, bind_tag, item_type};
pub use printable::{Printable, PrintableField};

use crate::description::{Constant, Layout, NumberType, Parts, RecordType};
use crate::host::launch::arguments::Arguments;
use crate::host::memory::slice::DeviceSlice;
use ka_ir::Access;

/// A type that can be a kernel's argument, a constant that it uses, or what its shared memory holds.
///
/// Numbers, `bool`, `char`, views, and arrays, tuples and `Option`s of values are values. For a struct
/// or enum, write `#[derive(ka::Value)]`.
///
/// # Safety
///
/// Only the derive may implement this: a kernel's bounds checks rely on its hidden methods.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be passed to a kernel",
    note = "add `#[derive(ka::Value)]` to a struct or enum of your own; pass a buffer as a slice, or by its `.as_view()`",
    note = "the types of `glam` and `num-complex` need ka's feature of that name"
)]
pub unsafe trait Value: Sized {
    #[doc(hidden)]
    fn layout() -> Layout;

    /// Adds each scalar and buffer, in the order in which the layout has them.
    #[doc(hidden)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);

    /// Adds as many, for a field of a variant that is not the present one.
    #[doc(hidden)]
    fn pad(arguments: &mut Arguments<'_>);
}

/// A type that a kernel can read from a buffer: a [`Value`] that is also [`bytemuck::Pod`].
///
/// Numbers and arrays of elements are elements. So is a struct of elements with no padding, if it is written so:
///
/// ```
/// # extern crate ka_core as ka;
/// use ka::bytemuck::{Pod, Zeroable};
///
/// #[derive(Clone, Copy, Pod, Zeroable, ka::Value)]
/// #[bytemuck(crate = "ka::bytemuck")] // not needed if you depend on bytemuck yourself
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     mass: f32,
/// }
/// # fn is_element<T: ka::Element>() {}
/// # fn main() { is_element::<Particle>() }
/// ```
#[diagnostic::on_unimplemented(
    message = "a kernel can't use a buffer of `{Self}`",
    note = "an element is `#[repr(C)]` and derives `ka::Value`, `bytemuck::Pod` and `bytemuck::Zeroable`",
    note = "the types of `glam` and `num-complex` need ka's feature of that name; `cast` a buffer of any other `Pod` type to one of arrays"
)]
pub trait Element: Value + bytemuck::Pod + Printable<Printed = Self> {}

#[diagnostic::do_not_recommend]
impl<T: Value + bytemuck::Pod + Printable<Printed = T>> Element for T {}

/// A primitive that is not a reference.
#[diagnostic::on_unimplemented(message = "a kernel can't cast to `{Self}`: only to a number or `char`")]
pub trait Scalar: Value + Copy {
    /// How lowering holds it.
    const TYPE: NumberType;
}

impl Layout {
    pub(crate) fn of<T>(parts: Parts) -> Self {
        Self { size: size_of::<T>(), align: align_of::<T>(), parts }
    }

    /// A struct or enum with these fields, at these offsets.
    pub fn adt<T: Adt>(mut fields: Vec<(usize, Self)>) -> Self {
        if T::IS_ENUM {
            fields.insert(0, (0, u32::layout()));
        }
        Self::of::<T>(Parts::Record(RecordType::Adt(T::definition), fields))
    }

    pub(crate) fn buffer<T: Element>(access: Access) -> Self {
        Self::of::<&[T]>(Parts::Buffer(Box::new(T::layout()), access))
    }
}

/// Binds what [`Layout::buffer`] describes.
#[inline(always)]
pub(crate) fn bind_buffer<'a, T>(slice: &'a DeviceSlice<T>, access: Access, arguments: &mut Arguments<'a>) {
    arguments.buffer(slice.region(), access);
    arguments.scalar(slice.len() as u64);
}

impl Constant {
    pub(crate) fn of<T: Value>(value: &T) -> Self {
        let mut arguments = Arguments::default();
        value.bind(&mut arguments);
        Self { layout: T::layout(), words: arguments.scalars.into_vec() }
    }
}
