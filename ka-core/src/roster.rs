//! Lists that any crate of a program may add to, with no call from `main`.
//!
//! The crates that do this each harm some of our users, in whose code the macro expands. `inventory` has rustc 1.95
//! warn at each use, `ctor` is an error under `forbid(unsafe_code)`, and `linkme` panics in a program with two copies
//! of `ka`.

use std::sync::{Mutex, PoisonError};

/// What [`enrol!`](crate::__enrol) has added, in no particular order. It is complete when `main` starts.
pub struct Roster<T: ?Sized + 'static>(Mutex<Vec<&'static T>>);

impl<T: ?Sized> Roster<T> {
    /// One with no entries.
    pub const fn empty() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Adds an entry.
    pub fn add(&self, entry: &'static T) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(entry);
    }

    /// Its entries.
    pub fn all(&self) -> Vec<&'static T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// `enrol!(ROSTER, Type = CONSTANT);` stands where an item may, and adds to a [`Roster`] as the program is loaded.
#[doc(hidden)]
#[macro_export]
macro_rules! __enrol {
    ($roster:path, $ty:ty = $entry:expr) => {
        const _: () = {
            static __KA_ENTRY: &$ty = &$entry;

            extern "C" fn __ka_enrol() {
                $roster.add(__KA_ENTRY);
            }

            // SAFETY: the loader calls each function in these sections, and this one only locks and allocates, which
            // need nothing that `main` sets up.
            #[used]
            #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func,mod_init_funcs"))]
            #[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
            #[cfg_attr(not(any(target_vendor = "apple", windows)), unsafe(link_section = ".init_array"))]
            static __KA_ENROL: extern "C" fn() = __ka_enrol;
        };
    };
}
