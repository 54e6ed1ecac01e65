//! The reflection macros: those of `ka`, and those that each backend has for its own launches.

/// Reads the options, and then runs the expression while a [`Capture`](super::Capture) lives.
#[doc(hidden)]
#[macro_export]
macro_rules! __reflect {
    ($options:expr; to = $to:expr, $($rest:tt)+) => { $crate::__reflect!($options.to($to); $($rest)+) };
    ($options:expr; raw = $raw:expr, $($rest:tt)+) => { $crate::__reflect!($options.raw($raw); $($rest)+) };
    ($options:expr; dir = $dir:expr, $($rest:tt)+) => { $crate::__reflect!($options.dir($dir); $($rest)+) };
    ($options:expr; $unknown:ident = $value:expr, $($rest:tt)+) => {
        ::core::compile_error!(::core::concat!(
            "`", ::core::stringify!($unknown), "` is not an option; write `to`, `raw` or `dir`"
        ))
    };
    ($options:expr; $body:expr $(,)?) => {
        match $options.start() {
            _capture => $body,
        }
    };
}

/// Defines the seven macros. `$d` is a dollar sign, which a macro can't otherwise write.
#[doc(hidden)]
#[macro_export]
macro_rules! __define_reflection {
    ($d:tt $backend:expr, $whose:expr) => {
        $crate::__define_reflection! {
            @each $d $backend, $whose;
            device_code_lowered: &[$crate::reflect::Level::Lowered], "the IR, as it came from Rust,";
            device_code_typed: &[$crate::reflect::Level::Typed], "the IR, as optimised for its device,";
            device_code_warntype: &[$crate::reflect::Level::Warntype], "the slow lines";
            device_code_source: &[$crate::reflect::Level::Source], "the generated source, such as OpenCL C,";
            device_code_llvm: &[$crate::reflect::Level::Llvm], "the LLVM IR";
            device_code_native: &[$crate::reflect::Level::Native], "the assembly";
            device_code: $crate::reflect::Level::ALL, "every level";
        }
    };
    (@each $d:tt $backend:expr, $whose:expr; $($name:ident: $levels:expr, $what:literal;)*) => {$(
        #[doc = concat!("Runs an expression, and shows ", $what, " of each kernel that it launches", $whose, ".")]
        ///
        /// It returns the expression's value, as `dbg!` does. Each kernel that this thread launches meanwhile
        /// is shown once, in order, even if it was cached or failed to compile. The text goes to stdout,
        /// unless options stand before the expression:
        ///
        /// - `to = &mut text` appends it to a `String`, or to any `fmt::Write`.
        /// - `dir = path` writes a file for each level of each kernel.
        /// - `raw = true` shows the whole module, and not just the kernel.
        #[macro_export]
        macro_rules! $name {
            ($d($d input:tt)+) => {
                $crate::__reflect!($crate::reflect::Options::new($levels, $backend); $d($d input)+)
            };
        }
    )*};
}

__define_reflection!($ ::core::option::Option::None, "");

/// Gives a backend's crate the reflection macros for its own launches, and a `prelude` that holds them.
///
/// It stands at the crate's root, with the [name](crate::backend::Backend::name) of the backend:
/// `ka_core::backend_prelude!("cpu");`.
#[macro_export]
macro_rules! backend_prelude {
    ($backend:literal) => {
        $crate::backend_prelude!($backend, $);
    };
    ($backend:literal, $d:tt) => {
        /// The reflection macros for this backend's launches. It can be glob-imported beside `ka::prelude`.
        pub mod prelude {
            $crate::__define_reflection!(
                $d ::core::option::Option::Some($backend),
                concat!(" on the `", $backend, "` backend")
            );
            pub use {
                device_code, device_code_llvm, device_code_lowered, device_code_native, device_code_source,
                device_code_typed, device_code_warntype,
            };
        }
    };
}
