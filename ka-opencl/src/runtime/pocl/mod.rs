//! What only PoCL needs, and what only it can show.

mod binary;
mod llvm;
mod signals;
mod specialisation;

pub(super) use binary::machine_code;
pub(super) use signals::SignalHandlers;
pub(super) use specialisation::{Specialisation, Specialisations, wait_for_machine_code};

use cl3::types::cl_platform_id;
use ka_core::Result;
use llvm::Llvm;

pub(super) const PLATFORM_NAME: &str = "Portable Computing Language";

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

/// The assembly of the machine code that `ran`: the function that runs a work-group, or all if `raw`.
pub(super) fn assembly(
    platform: cl_platform_id,
    binary: &[u8],
    kernel: &str,
    ran: Option<Specialisation>,
    raw: bool,
) -> Result<Option<String>> {
    let (Some(llvm), Some((form, object))) = (Llvm::of(platform), machine_code(binary, kernel, ran)) else {
        return Ok(None);
    };
    let is_kernel = |name: &str| name.strip_suffix("_workgroup").unwrap_or(name).ends_with(kernel);
    let code = llvm.disassemble(object, |name| raw || is_kernel(name))?;
    Ok(Some(format!("# PoCL's build for work-groups of {form}\n{code}")))
}

/// The path of the loaded library that holds `address`.
fn library_at(address: *const std::ffi::c_void) -> Option<String> {
    #[cfg(unix)]
    // SAFETY: `dladdr` reads nothing at the address, and on success gives a path that the loader keeps.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null() {
            return std::ffi::CStr::from_ptr(found.dli_fname).to_str().ok().map(str::to_owned);
        }
    }
    let _ = address;
    None
}
