//! What the examples share: their arguments, their pictures, and how they end.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The program's arguments, of which there may be up to `N`. None is an option.
pub fn arguments<const N: usize>(usage: &str) -> Result<[Option<OsString>; N]> {
    let given = Vec::from_iter(std::env::args_os().skip(1));
    if given.len() > N || given.iter().any(|argument| argument.as_encoded_bytes().starts_with(b"-")) {
        return Err(format!("the usage is `{usage}`").into());
    }
    Ok(std::array::from_fn(|index| given.get(index).cloned()))
}

/// Writes rows of red, green and blue as a PNG.
pub fn save_picture(path: impl AsRef<Path>, [height, width]: [usize; 2], pixels: &[[u8; 3]]) -> Result<()> {
    let path = path.as_ref();
    let write = || -> Result<()> {
        let mut encoder = png::Encoder::new(std::fs::File::create(path)?, width.try_into()?, height.try_into()?);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels.as_flattened())?;
        Ok(writer.finish()?)
    };
    write().map_err(|error| format!("could not write {}: {error}", path.display()))?;
    println!("Wrote {}.", path.display());
    Ok(())
}

/// Prints an error as a sentence. One that `main` returns would be shown as `Debug` does.
pub fn exit_code(outcome: Result<()>) -> ExitCode {
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
