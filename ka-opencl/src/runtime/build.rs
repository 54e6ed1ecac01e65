//! Has the driver build a program: from the binary in the disk cache if there is one, and else from source.

use super::handle::{Doing, Handle};
use super::platform::{Context, Device};
use super::pocl::{self, Specialisation};
use super::{Generated, exit};
use cl3::device::{CL_DRIVER_VERSION, get_device_info};
use cl3::error_codes::CL_BUILD_PROGRAM_FAILURE;
use cl3::kernel::{create_kernel, release_kernel};
use cl3::platform::{CL_PLATFORM_VERSION, get_platform_info};
use cl3::program::{
    CL_PROGRAM_BINARIES, CL_PROGRAM_BUILD_LOG, build_program, create_program_with_binary, create_program_with_source,
    get_program_build_info, get_program_info, release_program,
};
use ka_cache::{Entry, Key};
use ka_core::{Error, ErrorKind, Result};
use parking_lot::Mutex;
use std::ffi::CString;
use std::ptr::null_mut;

/// PoCL packs and unpacks binaries in a folder that equal programs share, and can crash if two threads do so at once.
static PACKING: Mutex<()> = Mutex::new(());

/// A program that the driver has built.
pub(super) struct Build {
    pub context: &'static Context,
    pub generated: Generated,
    program: Handle,
    entry: Option<Entry>,
    /// PoCL's builds for forms of grid that came from the cache, by name.
    cached_forms: Vec<String>,
}

impl Build {
    pub fn new(context: &'static Context, generated: Generated) -> Result<Self> {
        pocl::Workspace::restore()?;
        let entry = key(context.device, &generated).and_then(Key::entry);
        let cached = entry.as_ref().and_then(Entry::load);
        // A driver that refuses its own binary is asked to compile again.
        let loaded = cached.and_then(|binary| Some((from_binary(context, &generated, &binary).ok()?, binary)));
        if let Some((program, binary)) = loaded {
            exit::precede_new_statics();
            let cached_forms = pocl::forms(&binary, generated.convention.name());
            return Ok(Self { context, generated, program, entry, cached_forms });
        }
        let program = from_source(context, &generated)?;
        // PoCL has made no machine code yet.
        if let Some(entry) = entry.as_ref().filter(|_| !context.device.facts.is_pocl)
            && let Ok(binary) = binary_of(&program)
        {
            entry.store(&binary);
        }
        Ok(Self { context, generated, program, entry, cached_forms: Vec::new() })
    }

    pub fn kernel(&self) -> Result<Handle> {
        let name = c_string(self.generated.convention.name())?;
        let raw = create_kernel(self.program.raw(), &name).doing("find the kernel")?;
        // SAFETY: the kernel was just made.
        Ok(unsafe { Handle::new(raw, release_kernel) })
    }

    /// Whether PoCL's machine code for this form came from the cache.
    pub fn has_cached(&self, form: Specialisation) -> bool {
        self.cached_forms.contains(&form.to_string())
    }

    /// Adds to the cache the machine code that PoCL has just made.
    pub fn keep(&self, form: Specialisation) {
        if let Some(entry) = &self.entry
            && let Ok(binary) = self.binary(Some(form))
            && pocl::is_whole(&binary, self.generated.convention.name(), form)
        {
            entry.store(&binary);
        }
    }

    /// The program's binary. PoCL's has the machine code of the form that `ran`.
    pub fn binary(&self, ran: Option<Specialisation>) -> Result<Vec<u8>> {
        let (Some(form), name) = (ran, self.generated.convention.name()) else { return binary_of(&self.program) };
        pocl::Workspace::forgo_generic_build(name, form);
        let binary = binary_of(&self.program)?;
        if pocl::is_whole(&binary, name, form) {
            return Ok(binary);
        }
        // A program's binary is fixed at the first query. A new one has all that is in PoCL's folder.
        binary_of(&from_source(self.context, &self.generated)?)
    }
}

fn key(device: &Device, generated: &Generated) -> Option<Key> {
    let mut key = Key::new("OpenCL")
        .with(String::from(get_platform_info(device.platform, CL_PLATFORM_VERSION).ok()?))
        .with(String::from(get_device_info(device.id, CL_DRIVER_VERSION).ok()?))
        .with(&device.info.name);
    if device.facts.is_pocl {
        key = pocl::identify(key, device.platform)?;
    }
    Some(key.with(options(generated)).with_source(&generated.source))
}

fn options(generated: &Generated) -> String {
    format!("{} {}", generated.convention.options(), generated.options)
}

fn from_source(context: &Context, generated: &Generated) -> Result<Handle> {
    let raw = create_program_with_source(context.handle.raw(), &[&generated.source]).doing("take a program")?;
    // SAFETY: the program was just made.
    compile(context, generated, unsafe { Handle::new(raw, release_program) })
}

fn from_binary(context: &Context, generated: &Generated, binary: &[u8]) -> Result<Handle> {
    let packing = PACKING.lock();
    // SAFETY: the device is the context's, the binary is one that it made, and the program is ours once it is made.
    let program = unsafe {
        let made = create_program_with_binary(context.handle.raw(), &[context.device.id], &[binary]);
        Handle::new(made.doing("take a binary")?, release_program)
    };
    drop(packing);
    compile(context, generated, program)
}

fn compile(context: &Context, generated: &Generated, program: Handle) -> Result<Handle> {
    match build_program(program.raw(), &[context.device.id], &c_string(&options(generated))?, None, null_mut()) {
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
