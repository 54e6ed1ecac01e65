//! AMD's code object manager, which lists architectures and disassembles.

use elf::ElfBytes;
use elf::abi::STT_FUNC;
use elf::endian::LittleEndian;
use ka_core::{Error, ErrorKind, Result};
use ka_simt::library::{Library, text_at};
use std::ffi::{CString, c_char, c_int, c_void};
use std::fmt::Write;
use std::ptr::null;
use std::sync::LazyLock;

const LIBRARIES: [&str; 4] =
    ["libamd_comgr.so.3", "libamd_comgr.so.2", "/opt/rocm/lib/libamd_comgr.so.3", "/opt/rocm/lib/libamd_comgr.so.2"];

/// What stands before an architecture in the name of an instruction set.
const TRIPLE: &str = "amdgcn-amd-amdhsa--";

ka_simt::functions! {
    /// The manager's functions.
    pub(crate) struct Calls, named by Symbols {
        isa_count(*mut usize);
        isa_name(usize, *mut *const c_char);
        disassembler(
            *const c_char,
            unsafe extern "C" fn(u64, *mut c_char, u64, *mut c_void) -> u64,
            unsafe extern "C" fn(*const c_char, *mut c_void),
            unsafe extern "C" fn(u64, *mut c_void),
            *mut u64
        );
        disassemble(u64, u64, *mut c_void, *mut u64);
        destroy(u64);
    }
}

pub(crate) const SYMBOLS: Symbols = Symbols {
    isa_count: "amd_comgr_get_isa_count",
    isa_name: "amd_comgr_get_isa_name",
    disassembler: "amd_comgr_create_disassembly_info",
    disassemble: "amd_comgr_disassemble_instruction",
    destroy: "amd_comgr_destroy_disassembly_info",
};

fn load() -> Result<&'static Calls> {
    // SAFETY: a test compares these types with `amd_comgr.h`.
    static CALLS: LazyLock<Result<Calls>> = LazyLock::new(|| unsafe { SYMBOLS.load(&Library::open(&LIBRARIES)?) });
    CALLS.as_ref().map_err(Clone::clone)
}

/// An address in its library.
pub(crate) fn address() -> Result<*const c_void> {
    Ok(load()?.isa_count as *const c_void)
}

fn check(status: c_int) -> Result<()> {
    let failure = || Error::new(ErrorKind::Driver, format!("AMD's code object manager failed with status {status}"));
    if status == 0 { Ok(()) } else { Err(failure()) }
}

/// The architectures that HIP compiles for. It dropped those before `gfx900`.
pub(crate) fn architectures() -> Result<Vec<String>> {
    let calls = load()?;
    let (mut count, mut names) = (0, Vec::new());
    // SAFETY: one call writes a size, and the other a pointer to a static string.
    unsafe {
        check((calls.isa_count)(&mut count))?;
        for index in 0..count {
            let mut name = null();
            check((calls.isa_name)(index, &mut name))?;
            names.extend(text_at(name).strip_prefix(TRIPLE).map(String::from));
        }
    }
    names.retain(|name| !["gfx6", "gfx7", "gfx8"].iter().any(|old| name.starts_with(old)));
    Ok(names)
}

/// The assembly of each function in a code object for the target `id`.
pub(crate) fn disassemble(object: &[u8], id: &str) -> Result<String> {
    let unreadable = || Error::new(ErrorKind::Driver, "hiprtc's code object can't be read");
    let functions = functions(object).ok_or_else(unreadable)?;
    let isa = CString::new(format!("{TRIPLE}{id}")).map_err(|_| unreadable())?;
    let (calls, mut disassembler) = (load()?, 0);
    // SAFETY: the callbacks take the `Listing` that is passed to each use of the disassembler below.
    check(unsafe { (calls.disassembler)(isa.as_ptr(), read, print_instruction, print_target, &mut disassembler) })?;
    let mut listing = Listing { code: &[], text: String::new() };
    let outcome = functions.into_iter().try_for_each(|(name, code)| {
        listing.code = code;
        _ = write!(listing.text, "{name}:");
        let (mut address, mut size) = (0, 0);
        while address < code.len() as u64 {
            _ = write!(listing.text, "\n  /*{address:04x}*/");
            // SAFETY: the disassembler is live, and the call writes one size.
            check(unsafe { (calls.disassemble)(disassembler, address, (&raw mut listing).cast(), &mut size) })?;
            address += size;
        }
        listing.text.push('\n');
        Ok(())
    });
    // SAFETY: it is live, and is not used again.
    unsafe { (calls.destroy)(disassembler) };
    outcome.map(|()| listing.text)
}

/// The name and the machine code of each function.
fn functions(object: &[u8]) -> Option<Vec<(&str, &[u8])>> {
    let file = ElfBytes::<LittleEndian>::minimal_parse(object).ok()?;
    let section = file.section_header_by_name(".text").ok()??;
    let (code, _) = file.section_data(&section).ok()?;
    let (symbols, names) = file.symbol_table().ok()??;
    let functions = symbols.iter().filter(|symbol| symbol.st_symtype() == STT_FUNC).map(|symbol| {
        let start = symbol.st_value.checked_sub(section.sh_addr)? as usize;
        Some((names.get(symbol.st_name as usize).ok()?, code.get(start..)?.get(..symbol.st_size as usize)?))
    });
    functions.collect()
}

/// What the disassembler's callbacks read and write.
struct Listing<'a> {
    code: &'a [u8],
    text: String,
}

unsafe extern "C" fn read(from: u64, to: *mut c_char, size: u64, listing: *mut c_void) -> u64 {
    // SAFETY: `listing` is the one that `disassemble` passed, and `to` has room for `size` bytes.
    unsafe {
        let code = (*listing.cast::<Listing<'_>>()).code;
        let rest = code.get(from as usize..).unwrap_or_default();
        let len = rest.len().min(size as usize);
        to.copy_from_nonoverlapping(rest.as_ptr().cast(), len);
        len as u64
    }
}

unsafe extern "C" fn print_instruction(instruction: *const c_char, listing: *mut c_void) {
    // SAFETY: `listing` is the one that `disassemble` passed, and `instruction` is a C string.
    _ = unsafe { write!((*listing.cast::<Listing<'_>>()).text, " {}", text_at(instruction).trim()) };
}

unsafe extern "C" fn print_target(address: u64, listing: *mut c_void) {
    // SAFETY: `listing` is the one that `disassemble` passed.
    _ = unsafe { write!((*listing.cast::<Listing<'_>>()).text, " // to {address:04x}") };
}
