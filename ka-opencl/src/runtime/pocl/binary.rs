//! Finds the files in a program's binary, where each path and each file follows its 32-bit length.

use super::Specialisation;

/// The bitcode that PoCL's front end made.
pub(super) fn bitcode(binary: &[u8]) -> Option<&[u8]> {
    counted(binary, find(binary, b"BC\xC0\xDE")?.checked_sub(4)?)
}

/// The shared library of the build of `kernel` for `form`.
pub(super) fn machine_code<'a>(binary: &'a [u8], kernel: &str, form: Specialisation) -> Option<&'a [u8]> {
    let path = format!("/{kernel}/{form}/{kernel}.so");
    counted(binary, find(binary, path.as_bytes())? + path.len())
}

/// Whether it has the bitcode and the build for `form`. PoCL leaves out a file that someone has removed.
pub fn is_whole(binary: &[u8], kernel: &str, form: Specialisation) -> bool {
    bitcode(binary).is_some() && machine_code(binary, kernel, form).is_some()
}

/// The name of each form for which there is a build of `kernel`.
pub fn forms(mut binary: &[u8], kernel: &str) -> Vec<String> {
    let (file, mut forms) = (format!("/{kernel}.so"), Vec::new());
    while let Some(end) = find(binary, file.as_bytes()) {
        let folder = binary[..end].rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        forms.push(String::from_utf8_lossy(folder).into_owned());
        binary = &binary[end + file.len()..];
    }
    forms
}

fn find(binary: &[u8], bytes: &[u8]) -> Option<usize> {
    binary.windows(bytes.len()).position(|window| window == bytes)
}

fn counted(binary: &[u8], start: usize) -> Option<&[u8]> {
    let (len, rest) = binary.get(start..)?.split_first_chunk()?;
    rest.get(..u32::from_le_bytes(*len) as usize)
}
