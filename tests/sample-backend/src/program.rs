//! From C to a function in a shared library.

use crate::run::Context;
use ka::backend::{CSource, CompileJob, Listing, Program};
use ka::{Error, ErrorKind, Result};
use libloading::Library;
use std::process::Command;
use std::sync::LazyLock;

/// `ka_item`, as `CSource` describes it.
pub type Item = unsafe extern "C" fn(&Context<'_>, *const u64, *const u64, *const *mut u8, *mut u8, u64, u32);

/// `ka_item` is static, so the library exports its address.
const EXPORT: &str = "\nvoid (*const backend_item)(void) = (void (*)(void))ka_item;\n";

pub struct Compiled {
    pub source: CSource,
    pub item: Item,
    _library: Library,
}

impl Program for Compiled {}

impl Compiled {
    pub fn new(job: &CompileJob<'_>, listing: &mut Listing) -> Result<Self> {
        let source = CSource::new(job, listing)?;
        let text = listing.source.insert([include_str!("hooks.c"), source.text(), EXPORT].concat());
        let (library, item) = build(text, job.allows_fast_math())
            .map_err(|error| Error::new(ErrorKind::Driver, format!("`cc` failed on `{}`: {error}", job.name())))?;
        Ok(Self { source, item, _library: library })
    }
}

fn build(text: &str, may_fuse: bool) -> Result<(Library, Item), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    std::fs::write(folder.path().join("kernel.c"), text)?;
    let output = Command::new("cc")
        .current_dir(&folder)
        .args(["-std=c99", "-O1", "-fno-strict-aliasing", "-shared", "-fPIC", "kernel.c", "-lm", "-o", "kernel.so"])
        .arg(if may_fuse { "-ffp-contract=fast" } else { "-ffp-contract=off" })
        .output()?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).into());
    }
    // SAFETY: the library runs nothing as it loads, and `EXPORT` is a variable that holds an `Item`.
    unsafe {
        let library = Library::new(folder.path().join("kernel.so"))?;
        let item = **library.get::<*const Item>(b"backend_item")?;
        Ok((library, item))
    }
}

/// The first line of `cc --version`.
pub fn compiler_version() -> Result<String> {
    static VERSION: LazyLock<Option<String>> = LazyLock::new(|| {
        let output = Command::new("cc").arg("--version").output().ok()?;
        String::from_utf8_lossy(&output.stdout).lines().next().map(String::from)
    });
    VERSION.clone().ok_or_else(|| Error::new(ErrorKind::Unavailable, "`cc` does not run; install GCC or Clang"))
}
