//! `ka devices`, and the choice of a device for the other commands.

use crate::{Result, show_bytes};
use ka::{Device, ErrorKind};
use std::io::{self, Write};

const BACKENDS: [&str; 7] = ["cpu", "cuda", "rocm", "metal", "vulkan", "opencl", "interpreter"];

/// Ends the list of a backend whose every index gives an error other than `Unavailable`.
const MAX_DEVICES: usize = 256;

/// Opens the device of this name, or else the best one.
pub fn choose(name: Option<&str>) -> Result<Device> {
    let Some(name) = name else { return Ok(Device::best()?) };
    let backend = name.split_once(':').map_or(name, |(backend, _)| backend);
    if let Some(advice) = why_not_built_in(backend) {
        return Err(advice.into());
    }
    Device::open(name).map_err(|error| format!("{error}\n`ka devices` lists the devices.").into())
}

/// The library's own advice is for those who edit a `Cargo.toml`.
fn why_not_built_in(backend: &str) -> Option<&'static str> {
    let is_apple = cfg!(target_vendor = "apple");
    match backend {
        "metal" if !is_apple => Some("`metal` needs an Apple machine"),
        "vulkan" if is_apple => Some("`vulkan` is not offered on Apple machines, which have `metal`"),
        "vulkan" if !cfg!(feature = "vulkan") => {
            Some("`vulkan` needs a Vulkan driver, and this command to be installed with `--features vulkan`")
        }
        _ => None,
    }
}

pub fn list(out: &mut dyn Write) -> io::Result<()> {
    let mut missing = Vec::new();
    for backend in BACKENDS {
        if let Some(advice) = why_not_built_in(backend) {
            missing.push(advice.to_owned());
            continue;
        }
        for index in 0..MAX_DEVICES {
            let name = if index == 0 { backend.to_owned() } else { format!("{backend}:{index}") };
            match Device::open(&name) {
                Ok(device) => describe(&name, &device, out)?,
                Err(error) if error.kind() == ErrorKind::Unavailable => {
                    missing.extend((index == 0).then(|| error.to_string()));
                    break;
                }
                Err(error) => missing.push(format!("`{name}` does not open: {error}")),
            }
        }
    }
    writeln!(out, "Missing:")?;
    missing.iter().try_for_each(|advice| writeln!(out, "  {advice}"))
}

fn describe(name: &str, device: &Device, out: &mut dyn Write) -> io::Result<()> {
    let info = device.info();
    let features = Vec::from_iter(info.features.iter().map(|feature| format!("{feature:?}")));
    writeln!(out, "{name}: {}", device.name())?;
    let mut row = |label: &str, value: String| writeln!(out, "  {label:<16}{value}");
    row("kind", format!("{:?}", info.kind))?;
    row("compute units", info.compute_units.to_string())?;
    row("memory", format!("{}, and up to {} in a buffer", show_bytes(info.memory), show_bytes(info.max_buffer_size)))?;
    row("group size", format!("up to {}; {} suits most kernels", info.max_group_size, info.recommended_group_size))?;
    row("subgroup size", info.subgroup_size.to_string())?;
    row("shared memory", format!("{} for a group", show_bytes(info.max_shared_memory as u64)))?;
    row("private memory", format!("{} for an item", show_bytes(info.max_private_memory as u64)))?;
    if let Some(trips) = info.max_loop_trips {
        row("loop trips", format!("up to {trips} for an item"))?;
    }
    row("features", if features.is_empty() { "none".into() } else { features.join(", ") })?;
    writeln!(out)
}
