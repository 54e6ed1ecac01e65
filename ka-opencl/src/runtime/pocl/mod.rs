//! What only PoCL needs, and what only it can show.

mod binary;
#[cfg(unix)]
mod environment;
mod llvm;
mod signals;
mod specialisation;
#[cfg(unix)]
mod workspace;

pub(super) use binary::{forms, is_whole};
pub(super) use signals::SignalHandlers;
pub(super) use specialisation::{Specialisation, Specialisations, wait_for_machine_code};
#[cfg(unix)]
pub(super) use workspace::Workspace;

use cl3::types::cl_platform_id;
use ka_cache::Key;
use ka_core::Result;
use llvm::Llvm;

pub(super) const PLATFORM_NAME: &str = "Portable Computing Language";

/// It names the folder in which PoCL compiles.
const FOLDER_VARIABLE: &str = "POCL_CACHE_DIR";

/// Elsewhere PoCL keeps its own folder.
#[cfg(not(unix))]
pub(super) struct Workspace;

#[cfg(not(unix))]
impl Workspace {
    pub fn during<T>(start: impl FnOnce() -> T) -> T {
        start()
    }

    pub fn restore() -> Result<()> {
        Ok(())
    }

    pub fn forgo_generic_build(_kernel: &str, _form: Specialisation) {}
}

/// Runs `start`, the process's first use of OpenCL. PoCL starts a thread for each core of the machine, so a process that
/// has only a share of them asks for fewer, unless the user has chosen.
pub(super) fn with_share_of_cores<T>(start: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    if let Some(threads) = ka_core::__private::cpu_threads()
        && let names @ [old, new] = ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"]
        && names.iter().all(|name| std::env::var_os(name).is_none())
    {
        let threads = std::ffi::OsString::from(threads.to_string());
        return environment::with_variable(old, &threads, || environment::with_variable(new, &threads, start));
    }
    start()
}

/// Adds to a key this build of PoCL and its settings. There is no key if the user has turned PoCL's cache off: each
/// program then has a folder of its own, which a binary would make it share.
pub(super) fn identify(key: Key, platform: cl_platform_id) -> Option<Key> {
    if std::env::var("POCL_KERNEL_CACHE").is_ok_and(|setting| !setting.starts_with('1')) {
        return None;
    }
    // PoCL's platform is one of its statics.
    Some(key.with_library(platform)?.with_variables(|name| name.starts_with("POCL_") && name != FOLDER_VARIABLE))
}

/// The LLVM IR in a program's binary: the function with the body of `kernel`, or the whole module if `raw`.
pub(super) fn llvm_ir(platform: cl_platform_id, binary: &[u8], kernel: &str, raw: bool) -> Result<Option<String>> {
    let (Some(llvm), Some(bitcode)) = (Llvm::of(platform), binary::bitcode(binary)) else { return Ok(None) };
    let module = llvm.print_bitcode(bitcode)?;
    let function = definition(&module, &format!("run_{kernel}")).or_else(|| definition(&module, kernel));
    Ok(Some(function.filter(|_| !raw).map(str::to_owned).unwrap_or(module)))
}

fn definition<'a>(module: &'a str, function: &str) -> Option<&'a str> {
    let name = format!("@{function}(");
    let mut definitions = module.match_indices("\ndefine ").map(|(start, _)| &module[start + 1..]);
    let found = definitions.find(|rest| rest.lines().next().is_some_and(|line| line.contains(&name)))?;
    Some(&found[..found.find("\n}\n")? + 3])
}

/// The assembly of the machine code for `form`: the function that runs a work-group, or all if `raw`.
pub(super) fn assembly(
    platform: cl_platform_id,
    binary: &[u8],
    kernel: &str,
    form: Specialisation,
    raw: bool,
) -> Result<Option<String>> {
    let (Some(llvm), Some(object)) = (Llvm::of(platform), binary::machine_code(binary, kernel, form)) else {
        return Ok(None);
    };
    let is_kernel = |name: &str| name.strip_suffix("_workgroup").unwrap_or(name).ends_with(kernel);
    let code = llvm.disassemble(object, |name| raw || is_kernel(name))?;
    Ok(Some(format!("# PoCL's build for work-groups of {form}\n{code}")))
}
