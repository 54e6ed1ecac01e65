//! Runs the suite on the device that `KA_DEVICE` names, or else on the best one.

#[cfg(all(feature = "vulkan", not(target_vendor = "apple")))]
mod metal_stand_in;

fn main() -> std::process::ExitCode {
    ka_conformance::Suite::on_best_device().run()
}
