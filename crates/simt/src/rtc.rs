//! The calls that NVRTC and hiprtc have in common.

use crate::api::Handle;
use crate::library::text;
use ka_cache::Key;
use ka_core::{Error, ErrorKind, Result};
use std::ffi::{CString, c_char, c_int};
use std::ptr::null;

/// The stack of a compile. NVRTC recurses along a chain of values, with up to 2 KiB for each statement.
const LEAST_STACK_BYTES: usize = 16 << 20;
const STACK_BYTES_PER_SOURCE_BYTE: usize = 64;

crate::functions! {
    /// A run-time compiler's functions.
    pub struct Calls, named by Symbols {
        create(*mut Handle, *const c_char, *const c_char, c_int, *const *const c_char, *const *const c_char);
        compile(Handle, c_int, *const *const c_char);
        destroy(*mut Handle);
        log_size(Handle, *mut usize);
        log(Handle, *mut c_char);
        binary_size(Handle, *mut usize);
        binary(Handle, *mut c_char);
        intermediate_size(Handle, *mut usize);
        intermediate(Handle, *mut c_char);
    }
}

/// What to take from a compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// A cubin or a code object.
    Binary,
    /// PTX or LLVM IR.
    Intermediate,
}

impl Calls {
    /// What tells this compiler, and a [`run`](Self::run) of it, from any other.
    pub fn key(&self, source: &str, options: &[&str], output: Output) -> Option<Key> {
        let key = Key::new("RTC").with_library(self.compile as *const _)?;
        Some(key.with(format!("{options:?} {output:?}")).with_source(source))
    }

    /// Compiles `source`. The error of a compile that fails holds the compiler's log.
    pub fn run(&self, source: &str, options: &[&str], output: Output) -> Result<Vec<u8>> {
        let stack_bytes = LEAST_STACK_BYTES + STACK_BYTES_PER_SOURCE_BYTE * source.len();
        ka_core::__private::on_stack_of(stack_bytes, || self.run_here(source, options, output))
    }

    fn run_here(&self, source: &str, options: &[&str], output: Output) -> Result<Vec<u8>> {
        let c_string = |text: &str| {
            CString::new(text).map_err(|_| Error::new(ErrorKind::InvalidInput, "a GPU's compiler can't read a NUL"))
        };
        let source = c_string(source)?;
        let options = options.iter().map(|option| c_string(option)).collect::<Result<Vec<_>>>()?;
        let options = Vec::from_iter(options.iter().map(|option| option.as_ptr()));

        let mut handle = Handle::default();
        // SAFETY: both strings end in 0, and there are no headers.
        check(unsafe { (self.create)(&mut handle, source.as_ptr(), c"kernel.cu".as_ptr(), 0, null(), null()) })?;
        let program = Program { calls: self, handle };
        // SAFETY: the program is live, and `options` leads to that many strings.
        if let Err(error) = check(unsafe { (self.compile)(handle, options.len() as c_int, options.as_ptr()) }) {
            let log = text(&program.bytes(self.log_size, self.log)?);
            return Err(Error::new(error.kind(), format!("{error}:\n{}", log.trim_end())));
        }
        match output {
            Output::Binary => program.bytes(self.binary_size, self.binary),
            Output::Intermediate => program.bytes(self.intermediate_size, self.intermediate),
        }
    }
}

struct Program<'a> {
    calls: &'a Calls,
    handle: Handle,
}

impl Program<'_> {
    /// One of its results, by the pair of calls that measure and copy it.
    fn bytes(
        &self,
        measure: unsafe extern "C" fn(Handle, *mut usize) -> c_int,
        copy: unsafe extern "C" fn(Handle, *mut c_char) -> c_int,
    ) -> Result<Vec<u8>> {
        let mut size = 0;
        // SAFETY: the program is live, and the call writes one size.
        check(unsafe { measure(self.handle, &mut size) })?;
        let mut bytes = vec![0u8; size];
        if size > 0 {
            // SAFETY: `bytes` has the size that was asked for.
            check(unsafe { copy(self.handle, bytes.as_mut_ptr().cast()) })?;
        }
        Ok(bytes)
    }
}

impl Drop for Program<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live, and is not used again.
        unsafe { (self.calls.destroy)(&mut self.handle) };
    }
}

fn check(status: c_int) -> Result<()> {
    let failure = || Error::new(ErrorKind::Driver, format!("the GPU's compiler failed with status {status}"));
    if status == 0 { Ok(()) } else { Err(failure()) }
}
