//! Runs a test where the loader finds the stand-in.

use ka_core::{Atomic, Device, Result, global_id, kernel};
use std::ffi::{CStr, c_char};
use std::path::Path;
use std::process::Command;

/// Tells the child process which backend it tests.
const BACKEND: &str = "KA_STAND_IN_BACKEND";

/// Each backend's libraries, with the driver first.
const LIBRARIES: [(&str, &[&str]); 2] = [
    ("cuda", &["libcuda.so.1", "libnvrtc.so.13", "libnvrtc-builtins.so.13.0"]),
    ("rocm", &["libamdhip64.so.7", "libhiprtc.so.7", "libamd_comgr.so.3"]),
];

#[kernel]
pub fn mark(out: &mut [u32]) {
    out[global_id()] += 1;
}

#[kernel]
pub fn add_floats(single: &[Atomic<f32>], double: &[Atomic<f64>]) {
    single[0].fetch_add(1.5);
    double[0].fetch_add(2.5);
}

pub struct StandIn {
    pub backend: &'static str,
    pub library: libloading::Library,
}

impl StandIn {
    pub fn open(&self) -> Result<Device> {
        Device::open(self.backend)
    }

    /// After `after` more calls named `call`, `times` fail with `status`.
    pub fn fail(&self, call: &CStr, after: u32, times: u32, status: i32) {
        // SAFETY: this is its type.
        unsafe {
            let fail = self.library.get::<extern "C" fn(*const c_char, u32, u32, i32) -> i32>(b"stand_in_fail");
            fail.unwrap()(call.as_ptr(), after, times, status);
        }
    }

    /// How often the call of this name has been made.
    pub fn calls(&self, call: &CStr) -> usize {
        let mut count = 0;
        // SAFETY: this is its type.
        unsafe {
            let calls = self.library.get::<extern "C" fn(*const c_char, &mut usize) -> i32>(b"stand_in_calls");
            calls.unwrap()(call.as_ptr(), &mut count);
        }
        count
    }

    /// The driver's objects that are alive.
    pub fn objects(&self) -> usize {
        self.count(b"stand_in_objects")
    }

    /// The launches, copies and fills that are queued and have not run.
    pub fn backlog(&self) -> usize {
        self.count(b"stand_in_backlog")
    }

    fn count(&self, symbol: &[u8]) -> usize {
        let mut count = 0;
        // SAFETY: this is its type.
        unsafe { self.library.get::<extern "C" fn(&mut usize) -> i32>(symbol).unwrap()(&mut count) };
        count
    }
}

/// Runs the calling test again for each backend, in a process of its own, since the loader reads its path
/// only at the start. There it runs `test`.
pub fn on_each_backend(test: impl Fn(&StandIn) -> Result<()>) {
    match as_child() {
        Some(gpu) => test(&gpu).unwrap(),
        None => LIBRARIES.iter().for_each(|(backend, _)| _ = run_child(backend, &[("KA_CACHE", "off")])),
    }
}

fn libraries_of(wanted: &str) -> (&'static str, &'static [&'static str]) {
    LIBRARIES.into_iter().find(|(backend, _)| *backend == wanted).unwrap()
}

/// The stand-in, if this process is such a child.
pub fn as_child() -> Option<StandIn> {
    let (backend, libraries) = libraries_of(&std::env::var(BACKEND).ok()?);
    // SAFETY: it is the stand-in.
    Some(StandIn { backend, library: unsafe { libloading::Library::new(libraries[0]) }.unwrap() })
}

/// Runs the calling test as a child, which must pass. It gives what that wrote to its standard error.
pub fn run_child(backend: &str, variables: &[(&str, &str)]) -> String {
    run_child_with(backend, libraries_of(backend).1, variables)
}

/// The same, where the loader finds only these of the backend's libraries.
pub fn run_child_with(backend: &str, libraries: &[&str], variables: &[(&str, &str)]) -> String {
    let folder = tempfile::tempdir().unwrap();
    libraries.iter().for_each(|name| link_stand_in(&folder.path().join(name)));
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.env_remove("CUDA_PATH").env_remove("KA_DEVICE");
    child.args(["--exact", std::thread::current().name().unwrap(), "--nocapture"]).envs(variables.iter().copied());
    let output = child.env(BACKEND, backend).env("LD_LIBRARY_PATH", folder.path()).output().unwrap();
    let [out, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success() && out.contains("1 passed"), "{backend}: {}\n{out}{errors}", output.status);
    errors.into()
}

pub fn link_stand_in(path: &Path) {
    std::os::unix::fs::symlink(std::env::current_exe().unwrap().with_file_name("libka_stand_in.so"), path).unwrap();
}
