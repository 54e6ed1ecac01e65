//! The [`Kernel`] trait: where the kernel language meets the launch API.

use crate::Result;
use crate::host::Arguments;
use std::any::TypeId;

/// A kernel with its arguments, ready for `Device::launch`. Calling a `#[ka::kernel]` function gives one.
#[must_use = "a kernel does nothing until it is given to `Device::launch`"]
pub trait Kernel {
    #[doc(hidden)]
    fn source(&self) -> KernelSource;

    #[doc(hidden)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);

    /// Other crates can't name this result, so they can't pair arguments with the wrong code.
    #[doc(hidden)]
    fn sealed(&self) -> Sealed;
}

/// See [`Kernel::sealed`].
pub struct Sealed(pub(crate) ());

/// The code of a kernel, apart from its arguments.
#[derive(Clone, Copy)]
pub struct KernelSource {
    /// Differs for each function and each list of generic arguments, so it covers every helper and constant.
    pub(crate) key: TypeId,
    pub(crate) name: &'static str,
    /// Gives the generic arguments as Rust writes them, such as `<f32, 64>`, or nothing.
    pub(crate) generics: fn() -> String,
    /// Gives the group shape that the kernel's attribute fixes.
    pub(crate) group: fn() -> Option<GroupShape>,
    /// Gives IR in which `group` is not set, `narrow` is false, and `Builtin::GroupShape` may stand.
    pub(crate) lower: fn(&Target) -> Result<ka_ir::Kernel>,
}

/// The extent of a group in each dimension.
pub(crate) type GroupShape = smallvec::SmallVec<[usize; ka_ir::MAX_RANK]>;

/// All that lowering depends on, besides the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Target {
    /// The backend whose overrides apply, or `None` for the portable bodies alone.
    pub backend: Option<&'static str>,
    /// Whether overrides for `"gpu"` apply after those.
    pub is_gpu: bool,
    /// The dimensions of the launch, or `None` to take them from the kernel's own use of its indices.
    pub rank: Option<u8>,
    /// Whether the range starts anywhere but at 0. If so, the kernel's last `rank` parameters are its
    /// start, and the launch adds them after the kernel's own arguments.
    pub has_offset: bool,
}
