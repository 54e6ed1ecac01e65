//! A stand-in for the device `metal`, which is there only when `KA_DEVICE` names it.
//!
//! It has Metal's features. It has naga validate each kernel for Metal and write its MSL, which nothing then
//! compiles: the kernel runs on Vulkan.

use ka::backend::{Allocation, Backend, CompileJob, Driver, Listing, Program, Queue};
use ka::{DeviceInfo, Error, ErrorKind, Result};

ka::backend::register!(StandIn);

struct StandIn;

struct Open {
    vulkan: Box<dyn Driver>,
    info: DeviceInfo,
}

fn as_metal(mut info: DeviceInfo) -> DeviceInfo {
    info.name = format!("a stand-in for Metal on {}", info.name);
    info.features.clear();
    info
}

impl Backend for StandIn {
    fn name(&self) -> &'static str {
        "metal"
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        if std::env::var_os("KA_DEVICE").is_none_or(|name| name != "metal") {
            return Err(Error::new(ErrorKind::Unavailable, "the stand-in for Metal needs KA_DEVICE=metal"));
        }
        Ok(ka_metal::BACKEND.devices()?.into_iter().map(as_metal).collect())
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        let vulkan = ka_metal::BACKEND.open(index)?;
        Ok(Box::new(Open { info: as_metal(vulkan.info().clone()), vulkan }))
    }
}

impl Driver for Open {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Allocation>> {
        self.vulkan.allocate(bytes)
    }

    fn compile(&self, job: &CompileJob<'_>, listing: &mut Listing) -> Result<Box<dyn Program>> {
        let program = self.vulkan.compile(job, listing)?;
        let is_refusal = |error: &Error| error.kind() == ErrorKind::Unsupported;
        let msl =
            ka_metal::compile_job(job).inspect_err(|error| assert!(is_refusal(error), "it has no MSL: {error}"))?;
        assert!(msl.contains("kernel void ka_"), "{msl}");
        listing.source = Some(msl);
        Ok(program)
    }

    fn queue(&self) -> Result<Box<dyn Queue>> {
        self.vulkan.queue()
    }
}
