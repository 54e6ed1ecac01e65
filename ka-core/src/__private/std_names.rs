//! How rustc confirms that a name which the macros take for std's is std's.
//!
//! A macro's name is imported where a glob offers std's too, which is ambiguous if the user has another. A trait is made
//! a bound, which must imply std's.

/// The macros that go by their names. `panic!` is not here, because `core` has one of its own.
pub mod macros {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint, eprintln, matches, print,
        println, todo, unimplemented, unreachable,
    };
}

/// The derives that go by their names. The structs keep the traits out, since a user may well have others.
#[allow(hidden_glob_reexports, dead_code)]
pub mod derives {
    pub use core::prelude::v1::*;

    struct Clone {}
    struct Default {}
    struct Ord {}
    struct PartialEq {}
    struct PartialOrd {}
}

/// rustc's error ends with the name of the macro in which the ambiguous word is written, so this has a rule for each.
macro_rules! confirm {
    ($($module:ident: $($name:ident)*;)*) => {
        #[doc(hidden)]
        #[macro_export]
        macro_rules! a_kernel_takes_this_name_for_the_macro_of_std_so_rename_yours {
            $($(($name) => {{
                #[allow(unused_imports)]
                use $crate::__private::std_names::$module::*;
                #[allow(unused_imports)]
                use $name as _;
            }};)*)*
        }
        pub use a_kernel_takes_this_name_for_the_macro_of_std_so_rename_yours;
    };
}
confirm! {
    macros: assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne eprint eprintln matches print;
    macros: println todo unimplemented unreachable;
    derives: Clone Default Ord PartialEq PartialOrd;
}

/// The result of a function that only calls `panic!`, which no other macro's expansion is likely to have.
pub enum AKernelTakesPanicForTheMacroOfStdSoRenameYours {}

/// For each of std's traits that go by their names, one that only it implies.
pub mod traits {
    macro_rules! implied_by {
        ($($module:ident: $($name:ident$(<$param:ident>)?)*;)*) => {$($(
            #[doc = concat!("`", stringify!($name), "` of std.")]
            #[diagnostic::on_unimplemented(
                message = "a kernel takes this for the trait of std that has its name",
                label = "this is another trait",
                note = "rename it, or write it with its module, as in `self::Add`"
            )]
            pub trait $name$(<$param = Self>)? {
                /// Naming this requires the trait.
                const IS_STDS: () = ();
            }

            #[diagnostic::do_not_recommend]
            impl<T: std::$module::$name$(<$param>)?, $($param)?> $name$(<$param>)? for T {}
        )*)*};
    }
    implied_by! {
        ops: Add<A> Sub<A> Mul<A> Div<A> Rem<A> BitAnd<A> BitOr<A> BitXor<A> Shl<A> Shr<A> Neg Not Index<A> IndexMut<A>;
        ops: AddAssign<A> SubAssign<A> MulAssign<A> DivAssign<A> RemAssign<A> Deref DerefMut;
        ops: BitAndAssign<A> BitOrAssign<A> BitXorAssign<A> ShlAssign<A> ShrAssign<A>;
        cmp: PartialEq<A> PartialOrd<A> Ord;
        convert: AsRef<A> AsMut<A> From<A> Into<A> TryFrom<A> TryInto<A>;
        iter: Iterator DoubleEndedIterator IntoIterator Sum<A> Product<A>;
        default: Default;
        clone: Clone;
        borrow: Borrow<A> BorrowMut<A>;
        hash: Hasher;
        ops: RangeBounds<A>;
    }
}
