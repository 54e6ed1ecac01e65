//! The macros of `ka`. They know syntax alone.
//!
//! Each keeps the user's code as it is, for rustc to check and for the host to run, and adds a
//! *twin*: a function of the same signature whose result describes the code. `ka_core::twin` says how.

mod adt;
mod as_written;
mod body;
mod closure;
mod derived;
mod foreign;
mod foreign_mirror;
mod function;
mod implicit;
mod inherent;
mod item;
mod kernel;
mod library;
mod mirror;
mod names;
mod namesake;
mod overrides;
mod prepare;
mod signature;
mod std_names;
mod unsized_bounds;

use proc_macro::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::parse::{Nothing, Parse};

/// Makes a function a kernel: the program of one item of a launch.
///
/// Calling the function then runs nothing. It gives a `Kernel` for `Device::launch`, and takes a
/// `&DeviceSlice<T>` for each `&[T]`, and a `&mut DeviceSlice<T>` for each `&mut [T]` or `&[Atomic<T>]`.
///
/// - `group = 256` or `group = [16, 16]` fixes the shape of its groups. It may use const generics.
/// - `fast_math` lets the compiler fuse, reorder and approximate float operations.
#[proc_macro_attribute]
pub fn kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    expand("kernel", options, item, kernel::expand)
}

/// Lets kernels use a function, `impl`, trait, struct, enum, `macro_rules!` or inline module. The host still can.
///
/// Above a `derive`, it lets kernels use the derived `Clone`, `PartialEq`, `PartialOrd`, `Ord` and `Default` too.
/// On a trait, `#[ka::device(slices)]` lets `[T]` implement it, at the price of its use as `dyn`.
/// On a function that recurses, `#[ka::device(depth = 2)]` allows that many calls inside each other, and one more panics.
#[proc_macro_attribute]
pub fn device(options: TokenStream, item: TokenStream) -> TokenStream {
    expand("device", options, item, item::expand)
}

/// Leaves an item to the host alone, inside a module, `impl` or trait that has `#[ka::device]`.
#[proc_macro_attribute]
pub fn host(options: TokenStream, item: TokenStream) -> TokenStream {
    let error = syn::parse::<Nothing>(options).err().map(|error| TokenStream::from(error.into_compile_error()));
    error.into_iter().chain([item]).collect()
}

/// Makes a function that exists on devices only. On the host it panics, and says why.
#[proc_macro_attribute]
pub fn device_function(options: TokenStream, item: TokenStream) -> TokenStream {
    expand("device_function", options, item, |Nothing, item| item::device_only(item))
}

/// Replaces a device function on one backend: `#[ka::device_override(f, backend = "cuda")]`.
///
/// The backend `"gpu"` stands for every GPU backend that has no override of its own. For a generic
/// function, `for = [f32, f64]` lists the types; with several parameters, each entry is a tuple.
#[proc_macro_attribute]
pub fn device_override(options: TokenStream, item: TokenStream) -> TokenStream {
    expand("device_override", options, item, overrides::expand)
}

/// Lets a struct or enum into kernels, and lets it be an argument of one.
#[proc_macro_derive(Value)]
pub fn derive_value(item: TokenStream) -> TokenStream {
    parse_and(item, |item| adt::expand(&item, adt::Fields::MustBeValues))
}

/// Makes a `Closure`: an operator to pass to a kernel or, with no parameters, a kernel itself.
///
/// It captures by move, and only `Value`s. Inside it, `f(x)` calls a device function, and `(f)(x)` a captured closure.
#[proc_macro]
pub fn closure(tokens: TokenStream) -> TokenStream {
    parse_and(tokens, |closure| closure::expand(&closure))
}

/// For `ka-core`: writes the twins of functions that the standard library already has.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn twins(options: TokenStream, item: TokenStream) -> TokenStream {
    expand("twins", options, item, library::expand)
}

/// For kernels: puts its own name in rustc's errors about their buffers.
#[doc(hidden)]
#[proc_macro_attribute]
pub fn a_kernel_takes_buffers_so_upload_or_wrap_a_vec(_: TokenStream, kernel: TokenStream) -> TokenStream {
    kernel::own_name(kernel.into()).into()
}

/// For marked macros: puts an expansion into the item that it came from.
#[doc(hidden)]
#[proc_macro]
pub fn resume(tokens: TokenStream) -> TokenStream {
    prepare::macros::resume(tokens.into()).unwrap_or_else(syn::Error::into_compile_error).into()
}

/// For `ka-core`: writes what twins need to check calls of the most common methods.
#[doc(hidden)]
#[proc_macro]
pub fn common_methods(_: TokenStream) -> TokenStream {
    body::Methods::common().modules(&names::Private::find()).into()
}

/// For marked traits: finds a type's inherent methods that have no twins.
#[doc(hidden)]
#[proc_macro]
pub fn inherent_methods(tokens: TokenStream) -> TokenStream {
    parse_and(tokens, |probe| Ok(inherent::Probe::expand(probe)))
}

fn parse_and<T: Parse>(tokens: TokenStream, expand: fn(T) -> syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    syn::parse(tokens).and_then(expand).unwrap_or_else(syn::Error::into_compile_error).into()
}

fn expand<Options: Parse, Item: Parse>(
    attribute: &str,
    options: TokenStream,
    written: TokenStream,
    expand: impl FnOnce(Options, Item) -> syn::Result<proc_macro2::TokenStream>,
) -> TokenStream {
    let (options, written) = (proc_macro2::TokenStream::from(options), proc_macro2::TokenStream::from(written));
    let expanded = syn::parse2(prepare::unwrap_lifetimes(written.clone())).and_then(|mut item| {
        prepare::bracket_expressions(&mut item);
        let (private, attribute) = (names::Private::find(), format_ident!("{attribute}"));
        match prepare::step(&quote!(#[#private::#attribute(#options)]), &item) {
            Some(next) => Ok(next),
            None => {
                let expanded = expand(syn::parse2(options)?, syn::parse2(item.to_token_stream())?)?;
                Ok([expanded, std_names::confirm_traits(&item, &private)].into_iter().collect())
            }
        }
    });
    // After an error the item stays, so that its users add no errors of their own.
    expanded.unwrap_or_else(|error| [error.into_compile_error(), written].into_iter().collect()).into()
}
