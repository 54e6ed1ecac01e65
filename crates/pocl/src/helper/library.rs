//! Shared libraries. The helper is built with no crate but std, and never unloads one.

use std::ffi::{CStr, CString, c_char, c_void};

/// Any opaque reference of a library's.
pub type Ref = *mut c_void;

#[derive(Clone, Copy)]
pub struct Library(Ref);

#[cfg(unix)]
unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: std::ffi::c_int) -> Ref;
    #[link_name = "dlsym"]
    fn symbol(library: Ref, name: *const c_char) -> Ref;
    fn dladdr(address: Ref, info: *mut [*const c_char; 4]) -> std::ffi::c_int;
}

#[cfg(windows)]
unsafe extern "system" {
    fn LoadLibraryA(path: *const c_char) -> Ref;
    #[link_name = "GetProcAddress"]
    fn symbol(library: Ref, name: *const c_char) -> Ref;
}

impl Library {
    pub fn open(path: &[u8]) -> Option<Self> {
        let path = CString::new(path).ok()?;
        #[cfg(unix)]
        // SAFETY: this process is there to run the library's code. The flag is `RTLD_LAZY`.
        let handle = unsafe { dlopen(path.as_ptr(), 1) };
        #[cfg(windows)]
        // SAFETY: this process is there to run the library's code.
        let handle = unsafe { LoadLibraryA(path.as_ptr()) };
        (!handle.is_null()).then_some(Self(handle))
    }

    /// # Safety
    ///
    /// `F` is the type of a pointer to that function.
    pub unsafe fn function<F: Copy>(self, name: &str) -> Option<F> {
        // SAFETY: the library is loaded, and the name ends with a zero.
        let address = unsafe { symbol(self.0, CString::new(name).ok()?.as_ptr()) };
        // SAFETY: the caller's promise.
        (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
    }
}

/// The path of the library that holds `address`. Only Unix tells.
pub fn path_at(address: Ref) -> Option<&'static CStr> {
    #[cfg(unix)]
    // SAFETY: `Dl_info` is four pointers, of which the first is a path that the loader keeps.
    unsafe {
        let mut info = [std::ptr::null(); 4];
        if dladdr(address, &mut info) != 0 && !info[0].is_null() {
            return Some(CStr::from_ptr(info[0]));
        }
    }
    let _ = address;
    None
}

/// Declares a struct of a library's functions, with `load` to look them up.
macro_rules! functions {
    (struct $table:ident: $abi:literal { $(fn $name:ident($($parameter:ty),*) $(-> $result:ty)?;)* }) => {
        #[allow(non_snake_case)]
        pub struct $table {
            $($name: unsafe extern $abi fn($($parameter),*) $(-> $result)?,)*
        }

        impl $table {
            fn load(library: $crate::library::Library) -> Option<Self> {
                // SAFETY: each type is the one in the library's headers.
                unsafe { Some(Self { $($name: library.function(stringify!($name))?,)* }) }
            }
        }
    };
}
