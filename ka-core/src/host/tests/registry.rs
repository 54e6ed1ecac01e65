use super::assert_error;
use super::stand_in::StandIn;
use crate::backend::DeviceKind::{Cpu, Gpu, Simulator};
use crate::backend::{Backend, DeviceInfo, DeviceKind, Driver};
use crate::host::registry::Registry;
use crate::{Error, ErrorKind, Result};

struct StandInBackend(&'static str, &'static [DeviceKind]);

impl Backend for StandInBackend {
    fn name(&self) -> &'static str {
        self.0
    }

    fn devices(&self) -> Result<Vec<DeviceInfo>> {
        if self.1.is_empty() {
            return Err(Error::new(ErrorKind::Unavailable, "install the driver"));
        }
        Ok(self.1.iter().enumerate().map(|(index, &kind)| DeviceInfo::new(format!("{kind:?} {index}"), kind)).collect())
    }

    fn open(&self, index: usize) -> Result<Box<dyn Driver>> {
        Ok(Box::new(StandIn::new(self.devices()?.remove(index))))
    }
}

const CPU: &dyn Backend = &StandInBackend("cpu", &[Cpu]);
const CUDA: &dyn Backend = &StandInBackend("cuda", &[Gpu]);
const NO_ROCM: &dyn Backend = &StandInBackend("rocm", &[]);
const SOFTWARE_VULKAN: &dyn Backend = &StandInBackend("vulkan", &[Cpu]);
const OPENCL: &dyn Backend = &StandInBackend("opencl", &[Cpu, Gpu]);
const INTERPRETER: &dyn Backend = &StandInBackend("interpreter", &[Simulator]);

#[test]
fn a_name_opens_its_device_or_says_why_not() -> Result<()> {
    let registry = Registry::new(vec![OPENCL, NO_ROCM, &StandInBackend("mine", &[Gpu])]);
    assert_eq!(registry.open("opencl")?.name(), "Cpu 0");
    assert_eq!(registry.open("opencl:1")?.to_string(), "Gpu 1 (opencl)");
    let names = "cpu, cuda, rocm, metal, vulkan, opencl, interpreter, mine";
    assert_error(registry.open("cdua"), ErrorKind::InvalidInput, &["\"cdua\"", names]);
    assert_error(registry.open("cuda:1"), ErrorKind::Unavailable, &["`cuda` backend is not built into"]);
    assert_error(registry.open("rocm"), ErrorKind::Unavailable, &["install the driver"]);
    assert_error(registry.open("opencl:2"), ErrorKind::Unavailable, &["`opencl:1` (Gpu 1)"]);
    assert_error(registry.open("opencl:-1"), ErrorKind::InvalidInput, &["\"-1\""]);
    Ok(())
}

#[test]
fn all_lists_each_device_once_in_a_fixed_order() {
    let devices = Registry::new(vec![INTERPRETER, OPENCL, NO_ROCM, CPU, OPENCL]).all();
    let names = Vec::from_iter(devices.iter().map(ToString::to_string));
    assert_eq!(names, ["Cpu 0 (cpu)", "Cpu 0 (opencl)", "Gpu 1 (opencl)", "Simulator 0 (interpreter)"]);
}

#[test]
fn best_is_a_hardware_gpu_then_the_cpu_then_the_interpreter() {
    let backends = [CUDA, OPENCL, CPU, NO_ROCM, SOFTWARE_VULKAN, INTERPRETER];
    let best = [0, 1, 2, 3].map(|skip| Registry::new(backends[skip..].into()).best().unwrap().to_string());
    assert_eq!(best, ["Gpu 0 (cuda)", "Gpu 1 (opencl)", "Cpu 0 (cpu)", "Simulator 0 (interpreter)"]);
}

#[test]
fn processes_take_turns_at_the_devices_of_one_kind() {
    let backends: [&dyn Backend; 2] = [&StandInBackend("opencl", &[Gpu, Cpu, Gpu]), CPU];
    let registries = [0, 1, 2].map(|turn| Registry::new(backends.into()).in_turn(turn));
    let names = |open: fn(&Registry) -> Result<crate::Device>| {
        registries.each_ref().map(|it| open(it).unwrap().name().to_owned())
    };
    assert_eq!(names(Registry::best), ["Gpu 0", "Gpu 2", "Gpu 0"]);
    assert_eq!(names(|it| it.open("opencl")), ["Gpu 0", "Gpu 2", "Gpu 0"]);
    assert_eq!(names(|it| it.open("opencl:0")), ["Gpu 0"; 3]);
    assert_eq!(names(|it| it.open("cpu")), ["Cpu 0"; 3]);
}
