//! Finds the file of a loaded library, and tells one build of it from another.

use std::ffi::c_void;
use std::path::{Path, PathBuf};

/// The real path, size and date of a file, if it is there.
pub fn stamp(path: &Path) -> Option<String> {
    let path = path.canonicalize().ok()?;
    let file = path.metadata().ok()?;
    Some(format!("{path:?} {} {:?}", file.len(), file.modified().ok()?))
}

/// The path of the loaded library that holds `address`. Only Unix tells.
pub fn library_at(address: *const c_void) -> Option<PathBuf> {
    #[cfg(unix)]
    // SAFETY: `dladdr` reads nothing at the address, and on success gives a path that the loader keeps.
    unsafe {
        use std::ffi::{CStr, OsStr};
        use std::os::unix::ffi::OsStrExt;
        let (mut found, address): (libc::Dl_info, _) =
            (std::mem::zeroed(), std::ptr::without_provenance(address.addr()));
        if libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null() {
            return Some(OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into());
        }
    }
    let _ = address;
    None
}
