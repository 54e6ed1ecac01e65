//! Gives PoCL a folder that only this process uses, in place of its own cache.
//!
//! PoCL compiles through files, and trusts what it finds there. A file that is cut off crashes it, or makes a launch
//! do nothing; it never removes one; and with no folder that it can write, it shows no device. So it works in a
//! temporary folder, and what outlives the process is in `ka-cache`, which checks what it loads.

use super::Specialisation;
use super::environment::with_variable;
use ka_core::{Error, ErrorKind, Result};
use std::ffi::{CString, OsStr};
use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;
use std::{env, process};

/// The name of each workspace starts with this.
const PREFIX: &str = "ka-pocl-";

/// A workspace that is younger may be one that its process has yet to lock.
const GRACE: Duration = Duration::from_secs(60);

static WORKSPACE: OnceLock<Workspace> = OnceLock::new();

pub struct Workspace {
    path: PathBuf,
    /// A forked child must leave the folder to its parent.
    process: u32,
    /// Tells other processes that the folder is in use.
    _lock: File,
}

impl Workspace {
    /// Runs `start`, the process's first use of OpenCL, so that PoCL takes a workspace as its folder. If the program
    /// has started PoCL before, PoCL stays where it is.
    pub fn during<T>(start: impl FnOnce() -> T) -> T {
        // A process that was spawned during its parent's `start` has inherited a workspace.
        let chosen = env::var_os(super::FOLDER_VARIABLE).map(PathBuf::from).filter(|path| !is_workspace(path));
        let mut places = chosen.into_iter().chain([env::temp_dir()]).chain(ka_cache::folder().map(Path::to_owned));
        let Some(made) = places.find_map(|place| Self::make_in(&path::absolute(place).ok()?)) else { return start() };
        let workspace = WORKSPACE.get_or_init(|| made);
        // SAFETY: the handler is a function that never unwinds. It runs after those of PoCL, which come later.
        unsafe { libc::atexit(remove) };
        with_variable(super::FOLDER_VARIABLE, workspace.path.as_os_str(), start)
    }

    fn make_in(place: &Path) -> Option<Self> {
        fs::create_dir_all(place).ok().filter(|()| may_hold_code(place))?;
        children(place).filter(|path| is_abandoned(path)).for_each(|path| _ = fs::remove_dir_all(path));
        let path = place.join(format!("{PREFIX}{:016x}", RandomState::new().hash_one(process::id())));
        DirBuilder::new().mode(0o700).create(&path).ok()?;
        let lock = File::open(&path).ok()?;
        // Where there are no locks, nothing counts as abandoned.
        _ = lock.try_lock();
        Some(Self { path, process: process::id(), _lock: lock })
    }

    /// Makes the folder again if someone has cleaned it away. PoCL can't compile without it.
    pub fn restore() -> Result<()> {
        let Some(Self { path, .. }) = WORKSPACE.get() else { return Ok(()) };
        _ = DirBuilder::new().mode(0o700).recursive(true).create(path);
        // SAFETY: the call only gives a number.
        let user = unsafe { libc::geteuid() };
        // PoCL loads code from there, so it must not be a folder that another user has put in its place.
        if path.symlink_metadata().is_ok_and(|folder| folder.uid() != user) {
            let message = format!("PoCL's folder {} now belongs to another user; restart the program", path.display());
            return Err(Error::new(ErrorKind::Driver, message));
        }
        Ok(())
    }

    /// Before it gives a binary, PoCL compiles the kernel once more, for grids of any form, unless that file is
    /// there. It never runs that build of a program whose bitcode it has, so the one for `form` takes its place.
    pub fn forgo_generic_build(kernel: &str, form: Specialisation) {
        let Some(workspace) = WORKSPACE.get() else { return };
        let library = format!("{kernel}.so");
        for program in children(&workspace.path).flat_map(|group| children(&group)) {
            let (made, generic) =
                (program.join(format!("{kernel}/{form}/{library}")), program.join(kernel).join("0-0-0"));
            if made.exists() {
                _ = fs::create_dir(&generic).and_then(|()| fs::hard_link(made, generic.join(&library)));
            }
        }
    }
}

extern "C" fn remove() {
    if let Some(workspace) = WORKSPACE.get().filter(|workspace| workspace.process == process::id()) {
        _ = fs::remove_dir_all(&workspace.path);
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|child| child.path())
}

fn is_workspace(path: &Path) -> bool {
    let suffix = path.file_name().and_then(OsStr::to_str).and_then(|name| name.strip_prefix(PREFIX));
    suffix.is_some_and(|suffix| suffix.len() == 16 && suffix.bytes().all(|digit| digit.is_ascii_hexdigit()))
}

/// Whether it is the workspace of a process that was killed.
fn is_abandoned(path: &Path) -> bool {
    let age = || path.symlink_metadata().ok().filter(fs::Metadata::is_dir)?.modified().ok()?.elapsed().ok();
    is_workspace(path) && age() > Some(GRACE) && File::open(path).is_ok_and(|folder| folder.try_lock().is_ok())
}

/// PoCL loads the libraries that it makes, and some systems mount `/tmp` with `noexec`.
fn may_hold_code(folder: &Path) -> bool {
    let Ok(path) = CString::new(folder.as_os_str().as_bytes()) else { return false };
    // SAFETY: zeros are a valid `statvfs`, and the call only fills it in.
    let flags = unsafe {
        let mut mount: libc::statvfs = std::mem::zeroed();
        libc::statvfs(path.as_ptr(), &mut mount);
        mount.f_flag
    };
    #[cfg(target_os = "linux")]
    const NO_EXEC: libc::c_ulong = libc::ST_NOEXEC;
    #[cfg(not(target_os = "linux"))]
    const NO_EXEC: libc::c_ulong = 0;
    flags & NO_EXEC == 0
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::SystemTime;

    #[test]
    fn a_new_workspace_clears_away_only_abandoned_ones() {
        let place = tempfile::tempdir().unwrap();
        let make = || Workspace::make_in(place.path()).unwrap();
        let (in_use, just_made, abandoned) = (make(), make().path, make().path);
        let foreign = place.path().join("ka-pocl-notes");
        fs::create_dir(&foreign).unwrap();
        for old in [&in_use.path, &abandoned, &foreign] {
            File::open(old).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        make();
        assert_eq!([in_use.path, just_made, abandoned, foreign].map(|path| path.exists()), [true, true, false, true]);
    }
}
