//! SASS, from NVIDIA's `nvdisasm`.

use ka_core::{Error, ErrorKind, Result};
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::process::{Command, Output};
use std::{env, fs};

/// The code in a cubin. With `raw`, its data too.
pub(crate) fn disassemble(cubin: &[u8], raw: bool) -> Result<String> {
    let output = run(cubin, raw).map_err(|error| {
        let message = format!(
            "showing SASS needs `nvdisasm` on the PATH; install the CUDA Toolkit, or `cuda-nvdisasm` from \
             conda-forge ({error})"
        );
        Error::new(ErrorKind::Unavailable, message)
    })?;
    if !output.status.success() {
        let message = format!("`nvdisasm` failed: {}", String::from_utf8_lossy(&output.stderr).trim());
        return Err(Error::new(ErrorKind::Driver, message));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// It reads only files.
fn run(cubin: &[u8], raw: bool) -> io::Result<Output> {
    let path = env::temp_dir().join(format!("ka-{:016x}.cubin", RandomState::new().hash_one(std::process::id())));
    let written = fs::File::create_new(&path)?.write_all(cubin);
    let output =
        written.and_then(|()| Command::new("nvdisasm").args((!raw).then_some("--print-code")).arg(&path).output());
    fs::remove_file(path)?;
    output
}
