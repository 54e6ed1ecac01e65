//! Finds the files in a program's binary, where each path and each file follows its 32-bit length.

use super::Specialisation;

/// The bitcode that PoCL's front end made.
pub(super) fn bitcode(binary: &[u8]) -> Option<&[u8]> {
    counted(binary, find(binary, b"BC\xC0\xDE")?.checked_sub(4)?)
}

/// The name and the shared library of the build of `kernel` that `ran`. Before any launch, it is
/// the build that suits every grid.
pub fn machine_code<'a>(binary: &'a [u8], kernel: &str, ran: Option<Specialisation>) -> Option<(String, &'a [u8])> {
    let form = ran.map_or_else(|| "0-0-0".to_owned(), |ran| ran.to_string());
    let path = format!("/{kernel}/{form}/{kernel}.so");
    let library = counted(binary, find(binary, path.as_bytes())? + path.len())?;
    Some((if ran.is_some() { form } else { "any size".to_owned() }, library))
}

fn find(binary: &[u8], bytes: &[u8]) -> Option<usize> {
    binary.windows(bytes.len()).position(|window| window == bytes)
}

fn counted(binary: &[u8], start: usize) -> Option<&[u8]> {
    let (len, rest) = binary.get(start..)?.split_first_chunk()?;
    rest.get(..u32::from_le_bytes(*len) as usize)
}
