//! HIP: its names for the common calls, and its current device.

use crate::hiprtc;
use ka_core::Result;
use ka_simt::api::{self, Address, Api, Codes, Handle};
use ka_simt::library::{Library, text};
use ka_simt::{Compiler, Context, Vendor};
use std::any::Any;
use std::ffi::{c_int, c_uint};
use std::sync::{Arc, LazyLock};

/// ROCm 7 and 6. AMD's packages don't always tell the loader of their folder.
const LIBRARIES: [&str; 4] =
    ["libamdhip64.so.7", "libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so.7", "/opt/rocm/lib/libamdhip64.so.6"];

pub(crate) const SYMBOLS: api::Symbols = api::Symbols {
    init: "hipInit",
    version: "hipRuntimeGetVersion",
    error_name: "hipDrvGetErrorName",
    error_text: "hipDrvGetErrorString",
    device_count: "hipGetDeviceCount",
    device: "hipDeviceGet",
    device_name: "hipDeviceGetName",
    device_memory: "hipDeviceTotalMem",
    free_memory: "hipMemGetInfo",
    device_attribute: "hipDeviceGetAttribute",
    device_reaches: "hipDeviceCanAccessPeer",
    stream_create: "hipStreamCreateWithFlags",
    stream_wait: "hipStreamSynchronize",
    stream_destroy: "hipStreamDestroy",
    stream_follow: "hipStreamWaitEvent",
    event_create: "hipEventCreateWithFlags",
    event_record: "hipEventRecord",
    event_wait: "hipEventSynchronize",
    event_query: "hipEventQuery",
    event_elapsed: "hipEventElapsedTime",
    event_destroy: "hipEventDestroy",
    allocate: "hipMalloc",
    free: "hipFree",
    host_allocate: "hipHostMalloc",
    host_address: "hipHostGetDevicePointer",
    host_free: "hipHostFree",
    write: "hipMemcpyHtoDAsync",
    read: "hipMemcpyDtoHAsync",
    copy: "hipMemcpyDtoDAsync",
    fill8: "hipMemsetD8Async",
    fill16: "hipMemsetD16Async",
    fill32: "hipMemsetD32Async",
    module_load: "hipModuleLoadData",
    module_function: "hipModuleGetFunction",
    module_unload: "hipModuleUnload",
    function_attribute: "hipFuncGetAttribute",
    resident_blocks: "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor",
    launch: "hipModuleLaunchKernel",
};

pub(crate) const CODES: Codes = Codes {
    multiprocessors: 63,
    warp_size: 87,
    max_block_size: 56,
    max_shared_memory: 74,
    fatal: &[4, 214, 700, 702, 709, 710, 719],
    aborts_without_scratch: true,
};

/// The architectures of the Instinct cards. Others run `f64` at a sixteenth of the speed of `f32`, or less.
const FAST_F64: [&str; 5] = ["gfx906", "gfx908", "gfx90a", "gfx94", "gfx95"];

/// `hipDeviceProp_tR0600`, which alone names the architecture.
#[repr(C, align(8))]
pub(crate) struct Properties {
    before: [u8; 1160],
    pub architecture: [u8; 256],
    after: [u8; 56],
}

ka_simt::functions! {
    /// The calls on devices that CUDA has no twin of.
    pub(crate) struct DeviceCalls, named by DeviceSymbols {
        current(*mut c_int);
        make_current(c_int);
        properties(*mut Properties, c_int);
        enable_peer(c_int, c_uint);
        copy_peer(Address, c_int, Address, c_int, usize, Handle);
    }
}

/// The struct of the unversioned `hipGetDeviceProperties` differs between releases.
pub(crate) const DEVICE_SYMBOLS: DeviceSymbols = DeviceSymbols {
    current: "hipGetDevice",
    make_current: "hipSetDevice",
    properties: "hipGetDevicePropertiesR0600",
    enable_peer: "hipDeviceEnablePeerAccess",
    copy_peer: "hipMemcpyPeerAsync",
};

struct Driver {
    api: Api,
    devices: DeviceCalls,
}

fn driver() -> Result<&'static Driver> {
    static DRIVER: LazyLock<Result<Driver>> = LazyLock::new(|| {
        let library = Library::open(&LIBRARIES)?;
        // SAFETY: a test compares these types with `hip_runtime_api.h`.
        let (calls, devices) = unsafe { (SYMBOLS.load(&library)?, DEVICE_SYMBOLS.load(&library)?) };
        Ok(Driver { api: Api::start(calls, &CODES)?, devices })
    });
    DRIVER.as_ref().map_err(Clone::clone)
}

/// A device's architecture and its modes, such as `gfx90a:sramecc+:xnack-`.
fn target_id(device: c_int) -> Result<String> {
    let driver = driver()?;
    let mut properties = Properties { before: [0; _], architecture: [0; _], after: [0; _] };
    // SAFETY: the call fills the struct.
    driver.api.check(unsafe { (driver.devices.properties)(&mut properties, device) }, "describe a device")?;
    Ok(text(&properties.architecture))
}

pub(crate) struct Rocm;

impl Vendor for Rocm {
    fn name(&self) -> &'static str {
        "rocm"
    }

    fn requirements(&self) -> &'static str {
        "an AMD GPU, access to /dev/kfd, and ROCm 6 or 7 on the library path; install AMD's `rocm-hip-runtime`, or \
         `hip-runtime-amd` from conda-forge"
    }

    fn api(&self) -> Result<&'static Api> {
        Ok(&driver()?.api)
    }

    fn compiler(&self, device: c_int) -> Result<Arc<dyn Compiler>> {
        hiprtc::compiler_for_device(&target_id(device)?)
    }

    fn has_fast_f64(&self, device: c_int) -> Result<bool> {
        let id = target_id(device)?;
        Ok(FAST_F64.iter().any(|family| id.starts_with(family)))
    }

    fn context(&self, device: c_int) -> Result<Box<dyn Context>> {
        Ok(Box::new(CurrentDevice { driver: driver()?, device }))
    }
}

/// HIP has no contexts, only a current device for each thread.
struct CurrentDevice {
    driver: &'static Driver,
    device: c_int,
}

impl CurrentDevice {
    fn of(context: &dyn Context) -> &Self {
        (context as &dyn Any).downcast_ref().expect("a peer is the same vendor's")
    }
}

impl Context for CurrentDevice {
    fn enter(&self) -> Result<usize> {
        let Driver { api, devices } = self.driver;
        // SAFETY: the first call writes one integer, and the second checks its own.
        unsafe {
            let before = api.get("tell its current device", |device| (devices.current)(device))?;
            if before != self.device {
                api.check((devices.make_current)(self.device), "select its device")?;
            }
            Ok(before as usize)
        }
    }

    fn leave(&self, before: usize) {
        if before as c_int != self.device {
            // SAFETY: the call checks its argument.
            unsafe { (self.driver.devices.make_current)(before as c_int) };
        }
    }

    fn enable_peer(&self, peer: &dyn Context) -> c_int {
        // SAFETY: the call checks its arguments.
        unsafe { (self.driver.devices.enable_peer)(Self::of(peer).device, 0) }
    }

    unsafe fn copy_from_peer(
        &self,
        to: Address,
        peer: &dyn Context,
        from: Address,
        len: usize,
        stream: Handle,
    ) -> c_int {
        // SAFETY: the caller's promise.
        unsafe { (self.driver.devices.copy_peer)(to, self.device, from, Self::of(peer).device, len, stream) }
    }
}
