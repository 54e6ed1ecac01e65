//! A compiled kernel.

use super::driver::Buffer;
use super::grid::Piece;
use super::handle::{Doing, Handle};
use super::mailbox::Mailbox;
use super::platform::Context;
use super::{Convention, Generated, Grid, pocl};
use cl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, CL_SUCCESS, DLOPEN_FUNCTION_NOT_AVAILABLE};
use cl3::kernel::{create_kernel, release_kernel, set_kernel_arg};
use cl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, build_program, create_program_with_source, get_program_build_info,
    get_program_info, release_program,
};
use cl3::types::cl_mem;
use ka_core::backend::{Launch, Program, VendorLevel};
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::ffi::CString;
use std::ptr::{null, null_mut};

pub(super) struct OpenClProgram {
    context: &'static Context,
    generated: Generated,
    /// OpenCL keeps a launch's arguments in the kernel, so launches take turns.
    kernel: Mutex<KernelState>,
    program: Handle,
}

struct KernelState {
    handle: Handle,
    scalars: Box<[u8]>,
    specialisations: pocl::Specialisations,
}

/// The buffers that a queue lends to a launch.
pub(super) struct Lent<'a> {
    pub mailbox: &'a Mailbox,
    pub scratch: Option<cl_mem>,
}

impl OpenClProgram {
    pub fn build(context: &'static Context, generated: Generated) -> Result<Self> {
        let program = compile(context, &generated)?;
        let raw = create_kernel(program.raw(), &c_string(generated.convention.name())?).doing("find the kernel")?;
        let kernel = KernelState {
            // SAFETY: the kernel was just made.
            handle: unsafe { Handle::new(raw, release_kernel) },
            scalars: vec![0; generated.convention.scalar_bytes()].into(),
            specialisations: pocl::Specialisations::default(),
        };
        Ok(Self { context, generated, kernel: Mutex::new(kernel), program })
    }

    pub fn convention(&self) -> &Convention {
        &self.generated.convention
    }

    pub fn grid(&self, launch: &Launch<'_>) -> Grid {
        (self.generated.geometry)(launch)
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

        let buffers = convention.buffer_slots().map(|slot| Buffer::of(launch.buffers[slot]));
        let mut index = 0;
        for buffer in buffers.chain(convention.takes_mailbox().then(|| lent.mailbox.raw())).chain(lent.scratch) {
            // SAFETY: the convention has a buffer at this index, and the lock is held.
            unsafe { set_kernel_arg(kernel, index, size_of::<cl_mem>(), (&raw const buffer).cast()) }
                .doing("pass a buffer")?;
            index += 1;
        }
        convention.pack(launch, grid, lent.mailbox, scalars);
        // SAFETY: the last argument is the struct of these bytes.
        unsafe { set_kernel_arg(kernel, index, scalars.len(), scalars.as_ptr().cast()) }.doing("pass the scalars")?;

        let loader = cl3::load_library().as_ref().expect("the loader made this kernel");
        let is_new = self.context.device.facts.is_pocl && specialisations.launching(grid.local, piece);
        let (offset, size, local) = (piece.offset.as_ptr(), piece.size.as_ptr(), grid.local.as_ptr());
        // An event adds to the cost of a launch, and `cl3`'s own wrapper always asks for one.
        // Each array has three entries, every argument is set, and the caller vouches for them.
        let mut event = null_mut();
        let wanted = if is_new { &raw mut event } else { null_mut() };
        match loader.clEnqueueNDRangeKernel(queue.raw(), kernel, 3, offset, size, local, 0, null(), wanted) {
            Some(CL_SUCCESS) => {}
            failure => return Err(failure.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE)).doing("launch the kernel"),
        }
        if is_new {
            // SAFETY: the launch has just made the event.
            pocl::wait_for_machine_code(&unsafe { Handle::event(event) });
        }
        Ok(())
    }

    fn show_pocl(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        let (platform, name) = (self.context.device.platform, self.convention().name());
        let mut binary = binary_of(&self.program)?;
        if level == VendorLevel::Llvm {
            return pocl::llvm_ir(platform, &binary, name, raw);
        }
        let ran = self.kernel.lock().specialisations.latest();
        if pocl::machine_code(&binary, name, ran).is_none() {
            // A program's binary is fixed at the first query. A new one has all that is in PoCL's cache.
            binary = binary_of(&compile(self.context, &self.generated)?)?;
        }
        pocl::assembly(platform, &binary, name, ran, raw)
    }
}

impl Program for OpenClProgram {
    fn show(&self, level: VendorLevel, raw: bool) -> Result<Option<String>> {
        if self.context.device.facts.is_pocl {
            return self.show_pocl(level, raw);
        }
        // Of other drivers' binaries, only text can be shown: NVIDIA's is PTX.
        let text = String::from_utf8(binary_of(&self.program)?).ok().map(|text| text.trim_end_matches('\0').to_owned());
        Ok(text.filter(|text| level == VendorLevel::Native && !text.is_empty() && !text.contains('\0')))
    }
}

fn compile(context: &Context, generated: &Generated) -> Result<Handle> {
    let raw = create_program_with_source(context.handle.raw(), &[&generated.source]).doing("take a program")?;
    // SAFETY: the program was just made.
    let program = unsafe { Handle::new(raw, release_program) };
    let options = c_string(&format!("{} {}", generated.convention.options(), generated.options))?;
    match build_program(raw, &[context.device.id], &options, None, null_mut()) {
        Err(CL_BUILD_PROGRAM_FAILURE) => {
            let log = get_program_build_info(raw, context.device.id, CL_PROGRAM_BUILD_LOG).map(String::from);
            let (name, log) = (generated.convention.name(), log.unwrap_or_default());
            let message =
                format!("OpenCL could not compile `{name}` (`device_code_source!` shows it):\n{}", log.trim());
            Err(Error::new(ErrorKind::Driver, message))
        }
        built => built.doing("compile a kernel").map(|()| program),
    }
}

fn binary_of(program: &Handle) -> Result<Vec<u8>> {
    /// PoCL makes a binary at the first query, from files that equal programs share. A second query
    /// meanwhile can crash it.
    static QUERY: Mutex<()> = Mutex::new(());

    let _query = QUERY.lock();
    let binaries = get_program_info(program.raw(), CL_PROGRAM_BINARIES).doing("give a program's binary")?;
    Ok(binaries.to_vec_vec_uchar().pop().unwrap_or_default())
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::new(ErrorKind::Internal, format!("{text:?} holds a zero byte")))
}
