//! Writes a kernel's code into a folder, with a file for each level.

use super::{Job, Level};
use crate::error::notice;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::path::Path;
use std::{fs, io};

/// The most characters of a kernel's name that go into a file's.
const MAX_NAME: usize = 80;

/// What `KA_DUMP` does with each kernel.
pub(crate) fn dump(job: &Job, dir: &Path) {
    write(job, Level::ALL, false, dir);
}

/// A failure goes to stderr, since reflection never changes what a program returns.
pub(super) fn write(job: &Job, levels: &[Level], raw: bool, dir: &Path) {
    if let Err(error) = try_write(job, levels, raw, dir) {
        notice(format_args!("can't write the code of kernel `{}` into {dir:?}: {error}", job.name()));
    }
}

fn try_write(job: &Job, levels: &[Level], raw: bool, dir: &Path) -> io::Result<()> {
    fs::create_dir_all(dir)?;
    // Variants and namesakes get files of their own, and a second run overwrites those of the first.
    let hash = FxBuildHasher.hash_one(job.section(Level::Lowered, false, "")) as u32;
    let stem = format!("{}-{}-{hash:08x}", safe_name(&job.full_name()), safe_name(job.backend()));
    levels.iter().try_for_each(|&level| {
        let (extension, comment) = match level {
            Level::Lowered | Level::Typed => ("ir", ";"),
            Level::Warntype => ("txt", ";"),
            Level::Source => ("c", "//"),
            Level::Llvm => ("ll", ";"),
            Level::Native => ("s", "//"),
        };
        fs::write(dir.join(format!("{stem}.{level}.{extension}")), job.section(level, raw, comment))
    })
}

/// The ASCII words of `name`, joined by `_`.
fn safe_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = Vec::from_iter(words).join("_");
    name.truncate(MAX_NAME);
    if name.is_empty() { "kernel".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_can_never_leave_its_folder_or_be_too_long() {
        assert_eq!(safe_name("group_sums<f32, 64>"), "group_sums_f32_64");
        assert_eq!(safe_name("../../etc\\passwd\0\n"), "etc_passwd");
        assert_eq!(safe_name("数"), "kernel");
        assert_eq!(safe_name(&"né".repeat(500)).len(), MAX_NAME);
    }
}
