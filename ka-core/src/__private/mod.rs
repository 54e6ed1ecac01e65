//! What the macros' output and our other crates use. It may change in any release.

pub mod std_names;

#[cfg(feature = "glam")]
pub use crate::crates::glam;
#[cfg(feature = "libm")]
pub use crate::crates::libm;
#[cfg(feature = "num-complex")]
pub use crate::crates::num_complex;
pub use crate::crates::twins as std_twins;
pub use crate::deep::{on_large_stack, on_stack_of};
pub use crate::description::{AdtDef, Callee, Cloning, Fact, Function, Layout, Shape, Ty, Words};
pub use crate::driver::Registered;
pub use crate::ending::before_exit;
pub use crate::error::notice;
pub use crate::host::memory::buffer::{is_mirrored, temporary};
pub use crate::host::memory::recording::{is_taped, recorded_as};
pub use crate::host::reflect::OwnSource;
pub use crate::host::registry::{cpu_threads, open_share};
pub use crate::host::staging::{Destination, Staging};
pub use crate::host::{launch::arguments::Arguments, queue::exit::report_at_exit};
pub use crate::lang::any_number::{add_product, is_float};
pub use crate::lang::escape::is_order_free;
pub use crate::stdlib::{CastTwins, CloneTwins, DoubleTwins, FloatTwins, HalfTwins, IntTwins, SingleTwins};
pub use crate::stdlib::{DeviceDeref, DeviceDerefMut, FromResidual, OverflowTwins, Try, free as std_functions, mirror};
pub use crate::value::{Adt, Printable, PrintableField, bind_tag, item_type};
pub use crate::{Atomic, DeviceSlice, Element, Kernel, Value};
pub use crate::{entry::*, lower::Override, twin::*};
pub use inventory::submit;
pub use ka_macros::a_kernel_takes_buffers_so_upload_or_wrap_a_vec;
pub use ka_macros::{device, device_function, device_override, inherent_methods, kernel, resume};
pub use std::{format, rc::Rc, vec};

/// Makes a backend known to `Device::open`, in each program that links the crate.
#[doc(hidden)]
#[macro_export]
macro_rules! __register_backend {
    ($backend:expr) => {
        $crate::__private::submit!($crate::__private::Registered(&$backend));
    };
}
pub use __register_backend as register;

/// The mirrors of the traits of `num-traits` and `num-complex`.
#[cfg(feature = "num-traits")]
pub mod num_traits {
    #[cfg(feature = "num-complex")]
    pub use crate::crates::num_complex::complex_float::*;
    pub use crate::crates::num_traits::*;
}

/// What the body of a twin calls.
pub mod helpers {
    pub use crate::{stdlib::syntax::*, twin::body::*};
}

/// For backends that keep threads or helpers of their own.
pub mod forks {
    pub use crate::forks::{PerProcess, count, while_busy};
}
