//! The first check of what a kernel is given, which is the only one to fail.
//!
//! `How` makes rustc try the bound before it picks an `impl`. If that fails, it infers no [`Gate`], and says no more of what
//! goes through that.

use super::Slot;
use super::gate::{Gate, Open};
use crate::value::{Element, Value};

macro_rules! checks {
    ($($(#[$attribute:meta])* $name:ident: $bound:ident;)*) => {$(
        $(#[$attribute])*
        pub trait $name<How> {
            /// The gate that this check opens.
            type Gate;

            /// The gate.
            fn gate(_: Slot<Self>) -> Self::Gate;
        }

        checks!(@impl $name<()> for $bound);
        checks!(@impl $name<bool> for Never);
    )*};
    (@impl $name:ident<$how:ty> for $bound:ident) => {
        #[diagnostic::do_not_recommend]
        impl<T: $bound> $name<$how> for T {
            type Gate = Gate;

            #[inline(always)]
            fn gate(_: Slot<T>) -> Gate {
                Gate { open: Open }
            }
        }
    };
}
checks! {
    /// The type of an argument or a capture.
    #[diagnostic::on_unimplemented(
        message = "`{Self}` can't be passed to a kernel",
        label = "not a `ka::Value`",
        note = "in place of a `Buffer`, use its `.as_view()` or `.as_view_mut()`; `upload` or `wrap` a `Vec` first",
        note = "add `#[derive(ka::Value)]` to a struct or enum of your own; those of `glam` and `num-complex` need ka's feature of that name"
    )]
    PassedByValue: Value;

    /// That of a slice's items.
    #[diagnostic::on_unimplemented(
        message = "a kernel can't use a buffer of `{Self}`",
        label = "not a `ka::Element`",
        note = "an element is `#[repr(C)]` and derives `ka::Value`, `bytemuck::Pod` and `bytemuck::Zeroable`",
        note = "the types of `glam` and `num-complex` need ka's feature of that name; `cast` a buffer of any other `Pod` type to one of arrays"
    )]
    PassedInBuffers: Element;
}

/// Nothing implements this.
pub trait Never {}
