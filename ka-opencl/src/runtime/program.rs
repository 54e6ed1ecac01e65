//! A compiled kernel.

use super::build::Build;
use super::driver::Buffer;
use super::grid::Piece;
use super::handle::{Doing, Handle};
use super::mailbox::Mailbox;
use super::platform::Context;
use super::{Convention, Generated, Grid, pocl};
use cl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES, CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};
use cl3::kernel::{CL_KERNEL_WORK_GROUP_SIZE, get_kernel_work_group_info, set_kernel_arg};
use cl3::types::cl_mem;
use ka_core::backend::{Launch, Program, VendorLevel};
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::ptr::{null, null_mut};

pub(super) struct OpenClProgram {
    /// OpenCL keeps a launch's arguments in the kernel, so launches take turns.
    kernel: Mutex<KernelState>,
    build: Build,
    /// The most work-items in a work-group, which is below the device's limit if the kernel needs many registers.
    max_local_size: usize,
}

struct KernelState {
    handle: Handle,
    scalars: Box<[u8]>,
    specialisations: pocl::Specialisations,
}

/// What a queue lends to a launch.
pub(super) struct Lent<'a> {
    pub mailbox: &'a Mailbox,
    pub scratch: Option<cl_mem>,
    /// The address of its block, if it [takes one](Convention::takes_block).
    pub block: Option<u64>,
}

impl OpenClProgram {
    pub fn build(context: &'static Context, generated: Generated) -> Result<Self> {
        let build = Build::new(context, generated)?;
        let kernel = KernelState {
            handle: build.kernel()?,
            scalars: vec![0; build.generated.convention.scalar_bytes()].into(),
            specialisations: pocl::Specialisations::default(),
        };
        let limit = get_kernel_work_group_info(kernel.handle.raw(), context.device.id, CL_KERNEL_WORK_GROUP_SIZE);
        let max_local_size = limit.doing("tell a kernel's largest group")?.to_size().max(1);
        Ok(Self { kernel: Mutex::new(kernel), build, max_local_size })
    }

    pub fn convention(&self) -> &Convention {
        &self.build.generated.convention
    }

    pub fn grid(&self, launch: &Launch<'_>) -> Grid {
        (self.build.generated.geometry)(launch, self.max_local_size)
    }

    /// Queues one `piece` of `grid`.
    ///
    /// # Safety
    ///
    /// As [`Queue::launch`](ka_core::backend::Queue::launch). The scratch buffer is large enough for the piece.
    pub unsafe fn enqueue(
        &self,
        queue: &Handle,
        launch: &Launch<'_>,
        grid: &Grid,
        piece: &Piece,
        lent: &Lent<'_>,
    ) -> Result<()> {
        let convention = self.convention();
        let KernelState { handle, scalars, specialisations } = &mut *self.kernel.lock();
        let kernel = handle.raw();

        let mut indices = 0..;
        let mut pass = |bytes: &[u8]| {
            let index = indices.next().expect("they have no end");
            // SAFETY: the arguments come in the convention's order, and the lock is held.
            unsafe { set_kernel_arg(kernel, index, bytes.len(), bytes.as_ptr().cast()) }.doing("pass an argument")
        };
        let slots = convention.buffer_slots().filter(|_| !convention.takes_addresses());
        let buffers = slots.map(|slot| Buffer::of(launch.buffers[slot]).raw());
        for buffer in buffers.chain(convention.takes_mailbox().then(|| lent.mailbox.raw())).chain(lent.scratch) {
            pass(&buffer.expose_provenance().to_ne_bytes())?;
        }
        if let Some(address) = lent.block {
            pass(&address.to_ne_bytes())?;
        }
        if !convention.has_scalars_in_block() {
            convention.pack(launch, grid, piece.origin, lent.mailbox, scalars);
            pass(scalars)?;
        }

        let loader = cl3::load_library().as_ref().expect("the loader made this kernel");
        let is_pocl = self.build.context.device.facts.is_pocl;
        let new_form = is_pocl.then(|| specialisations.launching(grid.local, piece)).flatten();
        let to_compile = new_form.filter(|&form| !self.build.has_cached(form));
        let (size, local) = (piece.size.as_ptr(), grid.local.as_ptr());
        // An event adds to the cost of a launch, and `cl3`'s own wrapper always asks for one.
        // Each array has three entries, every argument is set, and the caller vouches for them.
        let mut event = null_mut();
        let wanted = if to_compile.is_some() { &raw mut event } else { null_mut() };
        match loader.clEnqueueNDRangeKernel(queue.raw(), kernel, 3, null(), size, local, 0, null(), wanted) {
            Some(CL_SUCCESS) => {}
            // Only a failure shows that a group is too large: NVIDIA states a limit of 256 for kernels that take more.
            Some(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
                if grid.local.iter().product::<usize>() > self.max_local_size =>
            {
                return Err(self.group_too_large());
            }
            failure => return Err(failure.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)).doing("launch the kernel"),
        }
        if let Some(form) = to_compile {
            // SAFETY: the launch has just made the event.
            pocl::wait_for_machine_code(&unsafe { Handle::event(event) });
            self.build.keep(form);
        }
        Ok(())
    }

    fn group_too_large(&self) -> Error {
        let (name, limit) = (self.convention().name(), self.max_local_size);
        let message = format!("`{name}` needs too many registers for its group: use a group of at most {limit} items");
        Error::new(ErrorKind::LimitExceeded, message)
    }

    fn show_pocl(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        let (platform, name) = (self.build.context.device.platform, self.convention().name());
        let ran = self.kernel.lock().specialisations.latest();
        match (level, ran) {
            (VendorLevel::Llvm, _) => pocl::llvm_ir(platform, &self.build.binary(ran)?, name, raw),
            (VendorLevel::Native, Some(form)) => pocl::assembly(platform, &self.build.binary(ran)?, name, form, raw),
            (VendorLevel::Native, None) => {
                Ok(Some("# PoCL makes machine code only when a kernel is launched\n".into()))
            }
        }
    }
}

impl Program for OpenClProgram {
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        if self.build.context.device.facts.is_pocl {
            return self.show_pocl(level, raw);
        }
        // Of other drivers' binaries, only text can be shown: NVIDIA's is PTX.
        let text = String::from_utf8(self.build.binary(None)?).ok().map(|text| text.trim_end_matches('\0').to_owned());
        Ok(text.filter(|text| level == VendorLevel::Native && !text.is_empty() && !text.contains('\0')))
    }
}
