//! Compares every call, constant and struct with AMD's headers.

use crate::driver::{self, CODES, Properties};
use crate::{comgr, hiprtc};
use ka_simt::api;
use ka_stand_in::header::Check;

const INCLUDES: &str = "
    #define __HIP_PLATFORM_AMD__
    #define __HIP_DISABLE_CPP_FUNCTIONS__
    #include <amd_comgr/amd_comgr.h>
    #include <hip/hip_runtime_api.h>
    #include <hip/hiprtc.h>
    using Properties = hipDeviceProp_tR0600;
";

const FATAL: [&str; 7] = [
    "hipErrorDeinitialized",
    "hipErrorECCNotCorrectable",
    "hipErrorIllegalAddress",
    "hipErrorLaunchTimeOut",
    "hipErrorContextIsDestroyed",
    "hipErrorAssert",
    "hipErrorLaunchFailure",
];

#[test]
#[ignore = "needs HIP's headers in ROCM_PATH: scripts/checks/60-rocm installs them and runs it"]
fn calls_constants_and_structs_match_amds_headers() {
    assert_eq!(FATAL.len(), CODES.fatal.len());
    let outcome = Check::new("ROCM_PATH", INCLUDES, &["amdhip64", "hiprtc", "amd_comgr"])
        .functions(driver::SYMBOLS.signatures())
        .functions(driver::DEVICE_SYMBOLS.signatures())
        .functions(hiprtc::SYMBOLS.signatures())
        .functions(comgr::SYMBOLS.signatures())
        .values(FATAL.into_iter().zip(CODES.fatal))
        .values([("hipStreamNonBlocking", api::STREAM_NON_BLOCKING), ("hipHostMallocMapped", api::HOST_MAPPED)])
        .values([("hipHostMallocDefault", 0), ("hipEventDefault", 0), ("hipEventDisableTiming", api::EVENT_UNTIMED)])
        .values([
            ("hipSuccess", 0),
            ("hipErrorNotReady", api::NOT_READY),
            ("hipErrorPeerAccessAlreadyEnabled", api::PEER_ALREADY_ENABLED),
            ("HIPRTC_SUCCESS", 0),
            ("AMD_COMGR_STATUS_SUCCESS", 0),
            ("hipErrorOutOfMemory", api::OUT_OF_MEMORY),
            ("HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES", api::FUNCTION_LOCAL_BYTES),
            ("hipDeviceAttributeMultiprocessorCount", CODES.multiprocessors),
            ("hipDeviceAttributeWarpSize", CODES.warp_size),
            ("hipDeviceAttributeMaxThreadsPerBlock", CODES.max_block_size),
            ("hipDeviceAttributeMaxSharedMemoryPerBlock", CODES.max_shared_memory),
        ])
        .values([
            ("sizeof(Properties)", size_of::<Properties>()),
            ("alignof(Properties)", align_of::<Properties>()),
            ("offsetof(Properties, gcnArchName)", std::mem::offset_of!(Properties, architecture)),
        ])
        .run();
    outcome.unwrap_or_else(|complaints| panic!("{complaints}"));
}
