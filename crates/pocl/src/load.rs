//! Loads a kernel's shared library, and calls it with no queue.

use crate::binary;
use crate::temporary::{self, Temporary};
use ka_core::Result;
use libloading::Library;
use std::ffi::c_void;
use std::io;

/// What PoCL makes of a kernel. It takes the addresses of the arguments, a context, and the index of a work-group.
type WorkGroup = unsafe extern "C" fn(*const *const c_void, *mut Context, usize, usize, usize);

/// PoCL's `pocl_context`.
#[repr(C)]
struct Context {
    groups: [usize; 3],
    offset: [usize; 3],
    group_shape: [usize; 3],
    /// The buffer of `printf`, and fields that differ between versions.
    rest: [usize; 15],
}

/// A kernel that is loaded until this is dropped.
pub struct Function {
    work_group: WorkGroup,
    _library: Library,
    _file: Option<Temporary>,
}

impl Function {
    /// # Safety
    ///
    /// `library` is PoCL's build of `kernel`, for this processor.
    pub(crate) unsafe fn load(library: &[u8], kernel: &str) -> Result<Self> {
        let symbol = format!("_pocl_kernel_{kernel}_workgroup");
        let extension = std::env::consts::DLL_EXTENSION;
        temporary::with_file(&format!("load the code of `{kernel}`"), extension, &without_pocl(library), |file| {
            // SAFETY: such a library runs nothing as it is loaded, and has this function with this type.
            let (work_group, library) = unsafe {
                let library = open(&file).map_err(io::Error::other)?;
                (*library.get(symbol.as_bytes()).map_err(io::Error::other)?, library)
            };
            Ok(Self { work_group, _library: library, _file: file.release() })
        })
    }

    /// Runs one work-item on this thread's stack.
    ///
    /// # Safety
    ///
    /// The kernel has one parameter, a `ulong`, and is sound with this address in it.
    #[inline]
    pub unsafe fn call(&self, address: *const c_void) {
        let mut context = Context { groups: [1; 3], offset: [0; 3], group_shape: [1; 3], rest: [0; 15] };
        let argument = address.expose_provenance() as u64;
        // SAFETY: the caller's promise.
        unsafe { (self.work_group)([(&raw const argument).cast()].as_ptr(), &mut context, 0, 0, 0) }
    }
}

/// A symbol that is missing must fail the load, and not end the process at its first use.
///
/// # Safety
///
/// As [`Library::new`].
unsafe fn open(file: &Temporary) -> Result<Library, libloading::Error> {
    #[cfg(unix)]
    // SAFETY: the caller's promise.
    return unsafe { libloading::os::unix::Library::open(Some(file.path()), libc::RTLD_NOW).map(Library::from) };
    #[cfg(not(unix))]
    // SAFETY: the caller's promise.
    return unsafe { Library::new(file.path()) };
}

/// PoCL 7 names itself as needed, but the library takes no symbol from it. So the C library's name takes its place.
fn without_pocl(library: &[u8]) -> Vec<u8> {
    const C_LIBRARY: &[u8] = b"\0libc.so.6\0";
    let mut library = library.to_vec();
    if let Some(at) = binary::find(&library, b"\0libpocl.so").filter(|_| cfg!(target_os = "linux")) {
        library[at..][..C_LIBRARY.len()].copy_from_slice(C_LIBRARY);
    }
    library
}
