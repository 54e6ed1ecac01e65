//! Has the driver build a program: from the binary in the disk cache if there is one, and else from source.

use super::handle::{Doing, Handle};
use super::platform::{Context, Device};
use crate::codegen::Generated;
use cl3::device::{CL_DRIVER_VERSION, get_device_info};
use cl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use cl3::kernel::{create_kernel, release_kernel};
use cl3::platform::{CL_PLATFORM_VERSION, get_platform_info};
use cl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, build_program, create_program_with_binary, create_program_with_source,
    get_program_build_info, get_program_info, release_program,
};
use ka_cache::Key;
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::ptr::null_mut;

/// PoCL packs a binary from a folder that equal programs share, and can crash if two threads do so at once.
static PACKING: Mutex<()> = Mutex::new(());

/// A program that the driver has built.
pub(super) struct Build {
    pub context: &'static Context,
    pub generated: Generated,
    program: ManuallyDrop<Handle>,
}

impl Build {
    pub fn new(context: &'static Context, generated: Generated) -> Result<Self> {
        let entry = key(context.device, &generated).and_then(Key::entry);
        // A driver that refuses its own binary is asked to compile again.
        let cached = entry.as_ref().and_then(|entry| from_binary(context, &generated, &entry.load()?).ok());
        if let Some(program) = cached {
            return Ok(Self { context, generated, program: ManuallyDrop::new(program) });
        }
        let program = from_source(context, &generated)?;
        if let Some(entry) = entry
            && let Ok(binary) = binary_of(&program)
        {
            entry.store(&binary);
        }
        Ok(Self { context, generated, program: ManuallyDrop::new(program) })
    }

    pub fn kernel(&self) -> Result<Handle> {
        let name = c_string(self.generated.convention.name())?;
        let raw = create_kernel(self.program.raw(), &name).doing("find the kernel")?;
        // SAFETY: the kernel was just made.
        Ok(unsafe { Handle::new(raw, release_kernel) })
    }

    pub fn binary(&self) -> Result<Vec<u8>> {
        binary_of(&self.program)
    }

    /// A program's binary is fixed at the first query. That of a new one has all that PoCL has made since.
    pub fn newest_binary(&self) -> Result<Vec<u8>> {
        binary_of(&from_source(self.context, &self.generated)?)
    }
}

impl Drop for Build {
    fn drop(&mut self) {
        // SAFETY: this is the program's last use.
        self.context.device.compiling(|| unsafe { ManuallyDrop::drop(&mut self.program) });
    }
}

/// PoCL has none. It keeps a cache of its own, and would compile each kernel a second time to give its binary.
fn key(device: &Device, generated: &Generated) -> Option<Key> {
    let key = (!device.facts.is_pocl)
        .then(|| Key::new("OpenCL"))?
        .with(String::from(get_platform_info(device.platform, CL_PLATFORM_VERSION).ok()?))
        .with(String::from(get_device_info(device.id, CL_DRIVER_VERSION).ok()?))
        .with(&device.info.name);
    Some(key.with(generated.convention.options()).with_source(&generated.source))
}

fn from_source(context: &Context, generated: &Generated) -> Result<Handle> {
    let raw = create_program_with_source(context.handle.raw(), &[&generated.source]).doing("take a program")?;
    // SAFETY: the program was just made.
    compile(context, generated, unsafe { Handle::new(raw, release_program) })
}

fn from_binary(context: &Context, generated: &Generated, binary: &[u8]) -> Result<Handle> {
    // SAFETY: the device is the context's, the binary is one that it made, and the program is ours once it is made.
    let program = unsafe {
        let made = create_program_with_binary(context.handle.raw(), &[context.device.id], &[binary]);
        Handle::new(made.doing("take a binary")?, release_program)
    };
    compile(context, generated, program)
}

fn compile(context: &Context, generated: &Generated, program: Handle) -> Result<Handle> {
    let options = c_string(&generated.convention.options())?;
    match build_program(program.raw(), &[context.device.id], &options, None, null_mut()) {
        Err(CL_BUILD_PROGRAM_FAILURE) => {
            let log = get_program_build_info(program.raw(), context.device.id, CL_PROGRAM_BUILD_LOG).map(String::from);
            let (name, log) = (generated.convention.name(), log.unwrap_or_default());
            let message =
                format!("OpenCL could not compile `{name}` (`device_code_source!` shows it):\n{}", log.trim());
            Err(Error::new(ErrorKind::Driver, message))
        }
        built => built.doing("compile a kernel").map(|()| program),
    }
}

fn binary_of(program: &Handle) -> Result<Vec<u8>> {
    let _packing = PACKING.lock();
    let binaries = get_program_info(program.raw(), CL_PROGRAM_BINARIES).doing("give a program's binary")?;
    Ok(binaries.to_vec_vec_uchar().pop().unwrap_or_default())
}

fn c_string(text: &str) -> Result<CString> {
    CString::new(text).map_err(|_| Error::new(ErrorKind::Internal, format!("{text:?} holds a zero byte")))
}
