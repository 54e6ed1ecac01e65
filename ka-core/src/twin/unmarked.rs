//! What a call falls back on when its path names no twin. Using one is an error that says so.

use super::{Call, Describe, Described, any};
use crate::description::Function;

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "a kernel can't call this function",
    label = "not a device function",
    note = "add `#[ka::device]` to the function; of std's, only those in `docs/language.md` work"
)]
pub trait IsDeviceFunction {}

/// Nothing implements this.
#[diagnostic::on_unimplemented(
    message = "a kernel can't call this method",
    label = "not a device method",
    note = "add `#[ka::device]` to its `impl`, and to its trait if that is yours; of std's, only those in `docs/language.md` work"
)]
pub trait HasDeviceMethod {}

macro_rules! stand_bys {
    ($($name:ident($($arg:ident)*))*) => {$(
        /// The stand-by for calls with this many arguments.
        pub struct $name {}

        impl Describe for $name {
            fn describe() -> Function {
                any()
            }
        }

        impl $name {
            /// `for` puts off the false bound until a call needs it.
            #[allow(clippy::too_many_arguments)]
            pub fn on_device<$($arg,)* R>($(_: $arg),*) -> Call<R, Described<Self, (), Self>>
            where
                for<'a> Self: IsDeviceFunction,
            {
                any()
            }
        }
    )*};
}
stand_bys! {
    With0Arguments()
    With1Arguments(A)
    With2Arguments(A B)
    With3Arguments(A B C)
    With4Arguments(A B C D)
    With5Arguments(A B C D E)
    With6Arguments(A B C D E F)
    With7Arguments(A B C D E F G)
    With8Arguments(A B C D E F G H)
    With9Arguments(A B C D E F G H I)
    With10Arguments(A B C D E F G H I J)
    With11Arguments(A B C D E F G H I J K)
    With12Arguments(A B C D E F G H I J K L)
}
