//! The [`Kernel`] trait: where the kernel language meets the launch API.

use super::arguments::Arguments;
use crate::kernel::KernelSource;

/// A kernel with its arguments, ready for [`Device::launch`](crate::Device::launch).
///
/// Calling a [`#[ka::kernel]`](macro@crate::kernel) function gives one, and so does a [`closure!`](crate::closure)
/// with no parameters. Nothing else can implement it.
#[must_use = "a kernel does nothing until it is given to `Device::launch`"]
pub trait Kernel {
    /// Gives the kernel the seed that [`random`](crate::random::random) draws from. Use a new one for each launch.
    fn seed(self, seed: u64) -> impl Kernel
    where
        Self: Sized,
    {
        Seeded(self, seed)
    }

    /// Other crates can't name this result, so they can't pair arguments with the wrong code.
    #[doc(hidden)]
    fn source(&self) -> KernelSource;

    #[doc(hidden)]
    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>);
}

struct Seeded<K>(K, u64);

impl<K: Kernel> Kernel for Seeded<K> {
    fn source(&self) -> KernelSource {
        self.0.source()
    }

    fn bind<'a>(&'a self, arguments: &mut Arguments<'a>) {
        self.0.bind(arguments);
        arguments.seed = Some(self.1);
    }
}
