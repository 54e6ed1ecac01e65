//! Rust as libraries write it.
#![allow(clippy::all)]

mod items;
mod macros;
mod std_items;
mod third;
mod traits;

pub use self::third::third;

gives!(a_function_is_reexported_from_a_file_of_its_name, 3, |x| third(x * 2));
