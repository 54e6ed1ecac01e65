//! NVRTC, hiprtc and comgr. The image that a compile gives is the source itself, which loading builds.

use crate::gpu::injected;
use crate::{broken, export, require};
use std::ffi::{CStr, c_char};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const CAPABILITIES: [i32; 2] = [75, 90];
const INSTRUCTION_SETS: [&CStr; 2] = [c"amdgcn-amd-amdhsa--gfx90a", c"amdgcn-amd-amdhsa--gfx1100"];
const ARCHITECTURE_OPTIONS: [&str; 6] = [
    "--gpu-architecture=sm_75",
    "--gpu-architecture=sm_90",
    "--gpu-architecture=compute_90",
    "--offload-arch=gfx90a",
    "--offload-arch=gfx90a:sramecc+:xnack-",
    "--offload-arch=gfx1100",
];
const STRICT_OPTIONS: [&str; 2] = ["--fmad=false", "-ffp-contract=off"];
/// What NVIDIA's `--use_fast_math` makes of a power.
const FAST_POWER: &[u8] = b"#define powf(x, y) exp2f((y) * log2f(x))\n";
const UNSAFE_ATOMICS: &[u8] = b"#define atomicAdd stand_in_unsafe_add\n";
const BUILTINS: &str = "libnvrtc-builtins.so.13.0";
const BUILTIN_OPERATION_FAILURE: i32 = 7;
const LOG: &CStr = c"kernel.cu(1): error: the stand-in was told to fail";

struct Program {
    source: Vec<u8>,
    has_binary: bool,
}

impl Program {
    fn binary(&self) -> &[u8] {
        if self.has_binary { &self.source } else { &[] }
    }

    /// Saves it for the real compilers, under a name that tells its float mode.
    fn keep(&self, folder: &Path, is_strict: bool) {
        let mut hasher = DefaultHasher::new();
        self.source.hash(&mut hasher);
        let name = format!("{:016x}.{}", hasher.finish(), if is_strict { "strict" } else { "fast" });
        std::fs::write(folder.join(name), &self.source[..self.source.len() - 1]).unwrap_or_else(|error| broken(error));
    }
}

export! {
    ["nvrtcCreateProgram", "hiprtcCreateProgram"]
    (program: &mut *mut Program, source: *const c_char, _name: usize, headers: i32, _texts: usize, _names: usize) {
        require!(headers == 0, "headers are not played");
        let source = CStr::from_ptr(source).to_bytes_with_nul().into();
        *program = Box::into_raw(Box::new(Program { source, has_binary: false }));
        Ok(())
    }

    ["nvrtcCompileProgram", "hiprtcCompileProgram"](program: &mut Program, count: i32, options: *const *const c_char) {
        injected("compile")?;
        let options = std::slice::from_raw_parts(options, count as usize);
        let options = Vec::from_iter(options.iter().map(|&option| CStr::from_ptr(option).to_string_lossy()));
        let has_any = |wanted: &[&str]| options.iter().any(|option| wanted.contains(&&**option));
        require!(has_any(&ARCHITECTURE_OPTIONS), "no known architecture is among {options:?}");
        if options.iter().any(|option| option.starts_with("--gpu-architecture")) {
            libloading::Library::new(BUILTINS).map_err(|_| BUILTIN_OPERATION_FAILURE)?;
        }
        program.has_binary = !has_any(&["--gpu-architecture=compute_90", "-fgpu-rdc"]);
        if let Some(folder) = std::env::var_os("KA_STAND_IN_SOURCES") {
            program.keep(folder.as_ref(), has_any(&STRICT_OPTIONS));
        }
        if has_any(&["--use_fast_math"]) {
            program.source.splice(..0, FAST_POWER.iter().copied());
        }
        if has_any(&["-munsafe-fp-atomics"]) {
            program.source.splice(..0, UNSAFE_ATOMICS.iter().copied());
        }
        Ok(())
    }

    ["nvrtcDestroyProgram", "hiprtcDestroyProgram"](program: &mut *mut Program) {
        drop(Box::from_raw(std::mem::take(program)));
        Ok(())
    }

    ["nvrtcGetProgramLogSize", "hiprtcGetProgramLogSize"](_program: &Program, size: &mut usize) {
        *size = LOG.count_bytes() + 1;
        Ok(())
    }

    ["nvrtcGetProgramLog", "hiprtcGetProgramLog"](_program: &Program, log: *mut c_char) {
        log.copy_from(LOG.as_ptr(), LOG.count_bytes() + 1);
        Ok(())
    }

    ["nvrtcGetCUBINSize", "hiprtcGetCodeSize"](program: &Program, size: &mut usize) {
        *size = program.binary().len();
        Ok(())
    }

    ["nvrtcGetCUBIN", "hiprtcGetCode"](program: &Program, to: *mut u8) {
        to.copy_from(program.binary().as_ptr(), program.binary().len());
        Ok(())
    }

    ["nvrtcGetPTXSize", "hiprtcGetBitcodeSize"](program: &Program, size: &mut usize) {
        *size = program.source.len();
        Ok(())
    }

    ["nvrtcGetPTX", "hiprtcGetBitcode"](program: &Program, to: *mut u8) {
        to.copy_from(program.source.as_ptr(), program.source.len());
        Ok(())
    }

    ["nvrtcVersion"](major: &mut i32, minor: &mut i32) {
        (*major, *minor) = (13, 0);
        Ok(())
    }

    ["nvrtcGetNumSupportedArchs"](count: &mut i32) {
        *count = CAPABILITIES.len() as i32;
        Ok(())
    }

    ["nvrtcGetSupportedArchs"](list: &mut [i32; CAPABILITIES.len()]) {
        *list = CAPABILITIES;
        Ok(())
    }

    ["amd_comgr_get_isa_count"](count: &mut usize) {
        *count = INSTRUCTION_SETS.len();
        Ok(())
    }

    ["amd_comgr_get_isa_name"](index: usize, name: &mut *const c_char) {
        *name = INSTRUCTION_SETS[index].as_ptr();
        Ok(())
    }

    // The stand-in has no machine code.
    ["amd_comgr_create_disassembly_info", "amd_comgr_disassemble_instruction", "amd_comgr_destroy_disassembly_info"]() {
        Err(1)
    }
}
