//! Files of code that are needed only until the system has mapped them.

use crate::protocol::FOLDER_VARIABLE;
use ka_core::{Error, ErrorKind, Result};
use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::{env, process};

/// A file that is removed when this is dropped.
pub struct Temporary(PathBuf);

impl Temporary {
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Unix lets go of the name of a file that is in use. Elsewhere it is kept for as long as the result is.
    pub fn release(self) -> Option<Self> {
        cfg!(not(unix)).then_some(self)
    }

    fn write(folder: &Path, extension: &str, bytes: &[u8]) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let name = format!("ka-{:016x}.{extension}", RandomState::new().hash_one(process::id()));
        let (path, mut options) = (path::absolute(folder)?.join(name), File::options());
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
        let mut file = options.write(true).create_new(true).open(&path)?;
        let temporary = Self(path);
        file.write_all(bytes).map(|()| temporary)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        _ = fs::remove_file(&self.0);
    }
}

/// Gives `start` a file of `bytes`, in one folder after another until that works: a folder may be full, or may
/// forbid running code.
pub fn with_file<T>(
    purpose: &str,
    extension: &str,
    bytes: &[u8],
    start: impl Fn(Temporary) -> io::Result<T>,
) -> Result<T> {
    let chosen = env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let mut failures = Vec::new();
    for folder in chosen.into_iter().chain([env::temp_dir()]).chain(ka_cache::folder().map(Path::to_owned)) {
        match Temporary::write(&folder, extension, bytes).and_then(&start) {
            Ok(started) => return Ok(started),
            Err(error) => failures.push(format!("in {}: {error}", folder.display())),
        }
    }
    let message = format!(
        "could not {purpose} ({}); set {FOLDER_VARIABLE} to a folder that has room, and in which code may be written \
         and run",
        failures.join("; ")
    );
    Err(Error::new(ErrorKind::Driver, message))
}
