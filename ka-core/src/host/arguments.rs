//! The flat form of a kernel's arguments.

use super::Region;
use crate::twin::ClosureCode;
use ka_ir::Access;
use smallvec::SmallVec;

/// The most buffers that a launch takes without allocating.
pub(super) const INLINE_BUFFERS: usize = 64;

/// Collects the scalars and buffers of a launch, in the order of the kernel's parameters and slots.
#[derive(Default)]
pub struct Arguments<'a> {
    pub(crate) scalars: SmallVec<[u64; 512]>,
    pub(super) buffers: SmallVec<[(&'a Region, Access); INLINE_BUFFERS]>,
    pub(crate) closures: SmallVec<[ClosureCode; 8]>,
    pub(crate) seed: Option<u64>,
    refusal: Option<&'static str>,
}

impl<'a> Arguments<'a> {
    /// Adds a scalar, as its bits extended with zeros.
    #[inline]
    pub(crate) fn scalar(&mut self, bits: u64) {
        self.scalars.push(bits);
    }

    /// Adds a buffer. Its length is not implied: the caller adds that as a scalar.
    #[inline]
    pub(crate) fn buffer(&mut self, region: &'a Region, access: Access) {
        self.buffers.push((region, access));
    }

    /// The same scalars and buffers, and then one more buffer to write.
    pub(super) fn with_buffer<'b>(&'b self, region: &'b Region) -> Arguments<'b> {
        let buffers = self.buffers.iter().map(|&(region, access)| (region, access)).chain([(region, Access::Write)]);
        Arguments { scalars: self.scalars.clone(), buffers: buffers.collect(), ..Arguments::default() }
    }

    /// Fails if an argument of this kernel was refused.
    #[inline]
    pub(super) fn require_accepted(&self, kernel: &str) -> crate::Result<()> {
        self.refusal.map_or(Ok(()), |reason| Err(super::invalid(format!("can't launch kernel `{kernel}`: {reason}"))))
    }

    /// Makes the launch fail with `InvalidInput`, for this reason.
    pub(crate) fn refuse(&mut self, reason: &'static str) {
        self.refusal = Some(reason);
    }
}
