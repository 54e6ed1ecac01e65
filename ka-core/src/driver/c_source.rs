//! A kernel as C, which is how a backend gets code without knowing the IR.

use super::{CompileJob, Launch, Listing, validate};
use crate::{Error, ErrorKind, Result};
use ka_ir::analysis::Usage;
use ka_ir::{Space, c, passes};

/// A kernel as portable C, and what a launch of it needs.
///
/// The [text](Self::text) is C99 that is also C++. It includes `math.h`, `stdbool.h`, `stdint.h` and `string.h`,
/// and defines the function that runs one item:
///
/// ```c
/// KA_FUNCTION void ka_item(void *ka_context, const uint64_t *shape, const uint64_t *scalars,
///                          void *const *buffers, void *shared, uint64_t group, uint32_t item);
/// ```
///
/// A launch calls it for each `group` below [`group_count`](Self::group_count) and each `item` below
/// [`group_size`](Self::group_size), in any order or at once. `shape` and `scalars` are those of the [`Launch`], and
/// `buffers` has the address of the first byte of each of its buffers. `shared` is the group's own
/// [`shared_bytes`](Self::shared_bytes), aligned to 16. `ka_context` is the backend's, for its macros to use.
///
/// The backend defines these macros before the text:
///
/// | Macro | What it does | Default |
/// |---|---|---|
/// | `KA_BARRIER()` | Waits for the group's items, and orders their accesses to memory. They all reach each one. | |
/// | `KA_FAULT(site, item, a, b, c, d)` | Keeps these for [`Fault::check`](super::Fault::check), and goes on. Several items may do so at once, and one whole report must be kept. | |
/// | `KA_FAULTED()` | Tells whether any item of the launch has done that. It must look each time. | |
/// | `KA_COMPARE_EXCHANGE(pointer, expected, desired)` | That atomic operation on a `uint32_t` or `uint64_t`. It gives the old value. | GCC's builtin |
/// | `KA_FENCE()` | Orders the item's accesses to memory, for the whole device. | GCC's builtin |
/// | `KA_FUNCTION` | Stands before each function. | `static inline` |
/// | `KA_TABLE` | Stands before each constant array. | `static const` |
///
/// Any macro that a later release adds will have a default. Names that start with `backend_` are free for the
/// backend's own use, and a call of [`native`](crate::native) becomes a call of that name.
///
/// The compiler must not assume strict aliasing. For [`Feature::StrictFloats`](super::Feature::StrictFloats) it
/// must neither fuse nor reorder floats, unless the kernel [allows it](CompileJob::allows_fast_math).
#[derive(Clone, Debug)]
pub struct CSource {
    text: String,
    group: Option<Vec<u32>>,
    scalar_count: usize,
    buffer_count: usize,
    usage: Usage,
}

impl CSource {
    /// The most by which [`shared_bytes`](Self::shared_bytes) exceeds what the kernel asked for. A device keeps this
    /// much back from its [`max_shared_memory`](super::DeviceInfo::max_shared_memory).
    pub const EXTRA_SHARED_BYTES: usize = passes::IN_STEP_SHARED_BYTES;

    /// Writes the job's kernel, and notes it in `listing`. The device's
    /// [`subgroup_size`](super::DeviceInfo::subgroup_size) must be 1.
    pub fn new(job: &CompileJob<'_>, listing: &mut Listing) -> Result<Self> {
        if Usage::of(job.optimised).has_subgroups {
            let message = format!(
                "kernel `{}` uses subgroups, which a `CSource` lacks; the backend should give its devices a \
                 `subgroup_size` of 1",
                job.name()
            );
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let kernel = listing.typed.insert(job.optimised.clone());
        passes::keep_in_step(kernel);
        let text = c::portable_source(validate(kernel, "the backend")?);
        listing.source = Some(text.clone());
        let slots_up_to = |space: &Space| if let Space::Buffer { slot, .. } = *space { slot as usize + 1 } else { 0 };
        Ok(Self {
            text,
            group: kernel.group.clone(),
            scalar_count: kernel.params.len(),
            buffer_count: kernel.memories.iter().map(|(_, def)| slots_up_to(&def.space)).max().unwrap_or(0),
            usage: Usage::of(kernel),
        })
    }

    /// The C.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The length of each launch's [`scalars`](Launch::scalars).
    pub fn scalar_count(&self) -> usize {
        self.scalar_count
    }

    /// The length of each launch's [`buffers`](Launch::buffers).
    pub fn buffer_count(&self) -> usize {
        self.buffer_count
    }

    /// The items in a group. It is 1 if the kernel can't tell groups apart, so a device may batch them as it likes.
    pub fn group_size(&self) -> u32 {
        self.group.iter().flatten().product()
    }

    /// The groups of a launch. Where the last ones are ragged, their extra items return at once.
    pub fn group_count(&self, launch: &Launch<'_>) -> u64 {
        let extent = |dimension: usize| self.group.as_ref().map_or(1, |group| group[dimension].into());
        launch.shape.iter().enumerate().map(|(dimension, items)| items.div_ceil(extent(dimension))).product()
    }

    /// Whether it uses `KA_BARRIER`. If not, a group's items may run one after another.
    pub fn has_barriers(&self) -> bool {
        self.usage.has_barriers
    }

    /// The bytes of shared memory for each group.
    pub fn shared_bytes(&self) -> usize {
        self.usage.shared_bytes as usize
    }

    /// The bytes of the arrays that are local to `ka_item`.
    pub fn private_bytes(&self) -> usize {
        self.usage.private_bytes as usize
    }
}
