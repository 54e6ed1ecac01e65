//! A compiled kernel.

use super::buffer::Buffer;
use super::build::Build;
use super::handle::{Doing, Handle};
use super::mailbox::Mailbox;
use super::platform::Context;
use super::pocl;
use crate::codegen::{self, Convention, Generated};
use crate::facts::Facts;
use cl3::command_queue::finish;
use cl3::error_codes::{CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES, CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};
use cl3::kernel::{CL_KERNEL_WORK_GROUP_SIZE, get_kernel_work_group_info, set_kernel_arg};
use ka_core::backend::{Launch, Listing, Program, Proved, VendorLevel};
use ka_core::{Error, ErrorKind, Result};
use ka_ir::Kernel;
use ka_ir::grid::{Grid, Piece};
use ka_ir::passes::ProofScratch;
use ka_pocl::Code;
use parking_lot::Mutex;
use std::ptr::{null, null_mut};

/// What `ka` holds of a kernel.
pub(super) struct Programs {
    programs: Proved<OpenClProgram>,
    facts: Facts,
}

impl Programs {
    pub fn new(context: &'static Context, facts: Facts, kernel: &Kernel, listing: &mut Listing) -> Result<Self> {
        let mut compile = |kernel: &Kernel| OpenClProgram::compile(context, &facts, kernel, listing);
        // A launch that needs every check would cost a CPU's driver another half a second.
        let programs =
            if facts.is_cpu { Proved::with_every_check(compile(kernel)?) } else { Proved::new(kernel, compile)? };
        Ok(Self { programs, facts })
    }

    #[inline]
    pub fn for_launch(&self, launch: &Launch<'_>, scratch: &mut ProofScratch) -> Result<&OpenClProgram> {
        let context = self.programs.usual.build.context;
        let compile = |kernel: &Kernel| OpenClProgram::compile(context, &self.facts, kernel, &mut Listing::default());
        self.programs.for_launch(launch, scratch, compile)
    }
}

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

impl OpenClProgram {
    fn compile(context: &'static Context, facts: &Facts, kernel: &Kernel, listing: &mut Listing) -> Result<Self> {
        let generated = codegen::generate(facts, kernel, listing)?;
        listing.source = Some(generated.source.clone());
        context.device.compiling(|| Self::build(context, generated))
    }

    fn build(context: &'static Context, generated: Generated) -> Result<Self> {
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

    pub fn grid<'a>(&'a self, launch: &Launch<'a>) -> Grid<'a> {
        self.build.generated.geometry.grid(launch, self.max_local_size)
    }

    /// Queues one `piece` of `grid`.
    ///
    /// # Safety
    ///
    /// As [`Queue::launch`](ka_core::backend::Queue::launch).
    pub unsafe fn enqueue(
        &self,
        queue: &Handle,
        launch: &Launch<'_>,
        grid: &Grid<'_>,
        piece: &Piece<'_>,
        mailbox: &Mailbox,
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
        for buffer in buffers.chain(convention.takes_mailbox().then(|| mailbox.raw())) {
            pass(&buffer.expose_provenance().to_ne_bytes())?;
        }
        let address = |bytes| Buffer::of(bytes).address.expect("this device takes no buffer of a user's");
        convention.pack(launch, piece, mailbox.address(), address, scalars);
        pass(scalars)?;

        // An event adds to the cost of a launch, and `cl3`'s own wrapper always asks for one.
        let loader = cl3::load_library().as_ref().expect("the loader made this kernel");
        let workgroup = grid.workgroup.map(|extent| extent as usize);
        let items: [usize; 3] = std::array::from_fn(|axis| piece.groups[axis] as usize * workgroup[axis]);
        let (size, local) = (items.as_ptr(), workgroup.as_ptr());
        // Each array has three entries, every argument is set, and the caller vouches for them.
        let start = |event| match loader.clEnqueueNDRangeKernel(
            queue.raw(),
            kernel,
            3,
            null(),
            size,
            local,
            0,
            null(),
            event,
        ) {
            Some(CL_SUCCESS) => Ok(()),
            // Only a failure shows that a group is too large: NVIDIA states a limit of 256 for kernels that take more.
            Some(CL_INVALID_WORK_GROUP_SIZE | CL_OUT_OF_RESOURCES)
                if grid.workgroup_size() as usize > self.max_local_size =>
            {
                Err(self.group_too_large())
            }
            failure => Err(failure.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)).doing("launch the kernel"),
        };
        if !(self.build.context.device.facts.is_pocl && specialisations.launching(workgroup, items)) {
            return start(null_mut());
        }
        // An exit should wait for the compile, and not for the work before it.
        finish(queue.raw()).doing("finish its work")?;
        pocl::before_exit(|| {
            let mut event = null_mut();
            start(&raw mut event)?;
            // SAFETY: the launch has just made the event.
            pocl::wait_for_machine_code(&unsafe { Handle::event(event) });
            Ok(())
        })
    }

    fn group_too_large(&self) -> Error {
        let (name, limit) = (self.convention().name(), self.max_local_size);
        let message = format!("`{name}` needs too many registers for its group: use a group of at most {limit} items");
        Error::new(ErrorKind::LimitExceeded, message)
    }

    fn show_pocl(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        let build = |binary: fn(&Build) -> Result<Vec<u8>>, form: &str| -> Result<_> {
            Ok(Code::in_binary(pocl::before_exit(|| binary(&self.build))?, self.convention().name(), form))
        };
        if level == VendorLevel::Llvm {
            return build(Build::binary, Code::ANY_FORM)?.map_or(Ok(None), |code| code.llvm_ir(raw));
        }
        let Some(form) = self.kernel.lock().specialisations.latest().map(|form| form.to_string()) else {
            return Ok(Some("# PoCL makes machine code only when a kernel is launched\n".into()));
        };
        // With its cache off, or with its JIT, PoCL may keep no file of the build that ran.
        let sources = [
            (Build::binary as fn(&Build) -> _, &*form, &*form),
            (Build::newest_binary, &form, &form),
            (Build::binary, Code::ANY_FORM, "any shape"),
        ];
        for (binary, form, groups) in sources {
            if let Some(code) = build(binary, form)? {
                return Ok(code
                    .assembly(raw)?
                    .map(|text| format!("# PoCL's build for work-groups of {groups}\n{text}")));
            }
        }
        Ok(None)
    }
}

impl Program for Programs {
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        let usual = &self.programs.usual;
        if self.facts.is_pocl {
            return usual.show_pocl(level, raw);
        }
        // Of other drivers' binaries, only text can be shown: NVIDIA's is PTX.
        let text = String::from_utf8(usual.build.binary()?).ok().map(|text| text.trim_end_matches('\0').to_owned());
        Ok(text.filter(|text| level == VendorLevel::Native && !text.is_empty() && !text.contains('\0')))
    }
}
