//! Each macro on each backend. Each claim about code has a control: a kernel for which it is false.

use crate::warntype::shown;
use crate::{files_in, scale, shift};
use ka::prelude::*;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What `ka::$show!` shows of a kernel that multiplies floats, and of one that adds them.
macro_rules! product_and_sum {
    ($show:ident, $device:ident) => {{
        let mut x = $device.zeros::<f32>(64)?;
        (shown!($show, $device.launch(64, scale(&mut x, 2.0))), shown!($show, $device.launch(64, shift(&mut x, 2.0))))
    }};
}

/// Whether a line has all of `parts`.
fn has_line(text: &str, parts: &[&str]) -> bool {
    text.lines().any(|line| parts.iter().all(|part| line.contains(part)))
}

#[track_caller]
fn assert_only_first_has((text, control): &(String, String), parts: &[&str]) {
    assert!(has_line(text, parts), "{parts:?} is missing from:\n{text}");
    assert!(!has_line(control, parts), "{parts:?} is in the control too:\n{control}");
}

/// Whether the device has this level. If not, it must say so, and name the nearest.
#[track_caller]
fn is_compiled(device: &Device, text: &str, level: &str) -> bool {
    let absence =
        format!("the {} backend has no {level} level; the nearest is `device_code_source!`", device.backend());
    let has_level = !text.contains(&absence);
    match device.backend() {
        "interpreter" | "metal" | "vulkan" => assert!(!has_level, "{text}"),
        // Of OpenCL's drivers, only PoCL is known to show its code.
        "opencl" if !Device::open("cpu").is_ok_and(|pocl| pocl.name() == device.name()) => {}
        _ => assert!(has_level, "{text}"),
    }
    has_level
}

#[ka::kernel]
fn dead_code(x: &mut [f32]) {
    let _unused = x[global_id()].sqrt();
    x[global_id()] = 1.0;
}
const DEAD_LINE: u32 = line!() - 3;

#[test]
fn lowered_is_the_ir_as_written_and_typed_is_optimised() -> ka::Result<()> {
    for device in Device::all() {
        assert_only_first_has(&product_and_sum!(device_code_lowered, device), &["f32 = ", " * "]);
        assert_only_first_has(&product_and_sum!(device_code_typed, device), &["f32 = ", " * "]);
        let mut x = device.zeros::<f32>(4)?;
        let mut run = || device.launch(4, dead_code(&mut x));
        let levels = (shown!(device_code_lowered, run()), shown!(device_code_typed, run()));
        assert_only_first_has(&levels, &["sqrt"]);
        assert!(levels.0.contains(&format!("reflection.rs:{DEAD_LINE}")), "{}", levels.0);
        assert!(levels.1.contains(&format!("reflection.rs:{}", DEAD_LINE + 1)), "{}", levels.1);
    }
    Ok(())
}

#[ka::kernel]
fn chase(out: &mut [u32], next: &[u32], steps: u32) {
    let mut at = global_id() as u32;
    for _ in 0..steps {
        at = next[at as usize];
    }
    out[global_id()] = at;
}
const CHASE_LINE: u32 = line!() - 4;

#[ka::kernel]
fn total(out: &mut [u32], x: &[u32]) {
    let mut sum = 0;
    #[allow(clippy::needless_range_loop)]
    for i in 0..x.len() {
        sum += x[i];
    }
    out[global_id()] = sum;
}

#[test]
fn warntype_finds_a_check_in_a_loop() -> ka::Result<()> {
    for device in Device::all() {
        let (mut out, next) = (device.zeros::<u32>(4)?, device.zeros::<u32>(4)?);
        let slow = shown!(device_code_warntype, device.launch(4, chase(&mut out, &next, 3)));
        let fast = shown!(device_code_warntype, device.launch(4, total(&mut out, &next)));
        assert!(slow.contains(&format!("reflection.rs:{CHASE_LINE}: a bounds check")), "{slow}");
        assert_only_first_has(&(slow, fast), &["bounds check"]);
    }
    Ok(())
}

#[ka::kernel]
fn permute(out: &mut [f32], x: &[f32], order: &[u32]) {
    let other = order[global_id()] as usize;
    out[other] = x[other];
}

/// The loop is left for a label further out, as any `find` or early `return` leaves one.
#[ka::kernel]
fn escape(x: &mut [f32]) {
    let mut value = x[global_id()];
    let steps = (0..100).find(|_| {
        value *= value;
        value > 4.0
    });
    x[global_id()] = steps.map_or(0.0, |steps| steps as f32);
}

#[test]
fn warntype_finds_what_is_slow_in_vectors() -> ka::Result<()> {
    for device in Device::all().into_iter().filter(|device| device.backend() == "cpu") {
        let (mut out, x, order) = (device.zeros(64)?, device.zeros(64)?, device.zeros(64)?);
        let fast = shown!(device_code_warntype, device.launch(64, root(&mut out)));
        let divergent = shown!(device_code_warntype, device.launch(64, escape(&mut out)));
        assert_only_first_has(&(divergent, fast.clone()), &[file!(), "divergent loop"]);
        let scattered = (shown!(device_code_warntype, device.launch(64, permute(&mut out, &x, &order))), fast);
        assert_only_first_has(&scattered, &[file!(), "gather"]);
        assert_only_first_has(&scattered, &[file!(), "scatter"]);
    }
    Ok(())
}

#[ka::kernel]
fn root(x: &mut [f32]) {
    x[global_id()] = x[global_id()].sqrt();
}

#[test]
fn source_is_what_the_backends_compiler_got() -> ka::Result<()> {
    for device in Device::all() {
        let mut x = device.zeros::<f32>(4)?;
        let text = shown!(device_code_source, device.launch(4, root(&mut x)));
        assert_only_first_has(&(text, shown!(device_code_source, device.launch(4, shift(&mut x, 1.0)))), &["sqrt"]);
    }
    Ok(())
}

#[test]
fn llvm_is_trimmed_unless_raw() -> ka::Result<()> {
    for device in Device::all() {
        let texts = product_and_sum!(device_code_llvm, device);
        if is_compiled(&device, &texts.0, "llvm") {
            // NVRTC shows no LLVM IR, so CUDA's level is PTX.
            let (product, heading) = match device.backend() {
                "cuda" => (["mul.", ".f32"], ".target"),
                _ => (["fmul", "float"], "target triple"),
            };
            assert_only_first_has(&texts, &product);
            let raw = shown!(device_code_llvm, raw = true, device.launch(64, scale(&mut device.zeros(64)?, 2.0f32)));
            assert_only_first_has(&(raw, texts.0), &[heading]);
        }
    }
    Ok(())
}

#[test]
fn native_is_assembly() -> ka::Result<()> {
    for device in Device::all() {
        let mut x = device.zeros::<f32>(64)?;
        let text = shown!(device_code_native, device.launch(64, root(&mut x)));
        if is_compiled(&device, &text, "native") {
            assert_only_first_has(
                &(text, shown!(device_code_native, device.launch(64, shift(&mut x, 1.0)))),
                &["sqrt"],
            );
        }
    }
    Ok(())
}

#[test]
fn kernels_are_shown_once_each_in_order_with_their_generics_and_device() -> ka::Result<()> {
    let (devices, mut text) = (Device::all(), String::new());
    ka::device_code_lowered!(
        to = &mut text,
        for device in devices.iter().chain(&devices) {
            device.launch(1, shift(&mut device.zeros(1)?, 1u8))?;
            device.launch(1, shift(&mut device.zeros(1)?, 1i64))?;
        }
    );
    let header = |device: &Device, ty| format!("; kernel shift<{ty}> on {} ({})", device.name(), device.backend());
    let expected = devices.iter().flat_map(|device| ["u8", "i64"].map(|ty| header(device, ty)));
    assert_eq!(Vec::from_iter(text.lines().filter(|line| line.starts_with("; kernel "))), Vec::from_iter(expected));
    Ok(())
}

#[test]
fn device_code_writes_a_file_for_each_level_of_each_kernel() -> ka::Result<()> {
    for device in Device::all() {
        let (dir, mut x) = (tempfile::tempdir().unwrap(), device.zeros::<f32>(64)?);
        let mut run = || device.launch(64, scale(&mut x, 2.0)).and(device.launch(64, shift(&mut x, 2.0)));
        ka::device_code!(dir = dir.path(), run())?;
        let files = files_in(dir.path());
        let kinds = ["llvm.ll", "lowered.ir", "native.s", "source.c", "typed.ir", "warntype.txt"];
        assert_eq!(Vec::from_iter(files.iter().map(|file| file.split_once('.').unwrap().1)), kinds.repeat(2));
        assert!(files[4].starts_with(&format!("scale_f32-{}-", device.backend())), "{files:?}");
        let typed = [4, 10].map(|index| std::fs::read_to_string(dir.path().join(&files[index])).unwrap());
        assert_only_first_has(&typed.into(), &["f32 = ", " * "]);
    }
    Ok(())
}

#[ka::kernel(group = 8)]
fn divergent(x: &mut [u32]) {
    if local_id() < 5 {
        barrier();
    }
    x[global_id()] = 1;
}

#[test]
fn a_refused_kernel_is_shown_as_the_error_leaves_the_macro() -> ka::Result<()> {
    fn run(device: &Device, text: &mut String) -> ka::Result<()> {
        ka::device_code_typed!(to = text, device.launch(8, divergent(&mut device.zeros(8)?))?);
        Ok(())
    }
    for device in Device::all() {
        let mut text = String::new();
        assert!(run(&device, &mut text).is_err());
        assert!(text.lines().any(|line| line.trim() == "barrier"), "{text}");
        let control = shown!(device_code_typed, device.launch(8, shift(&mut device.zeros(8)?, 1u32)));
        assert_only_first_has(&(text, control), &["; it failed to compile", "barrier"]);
    }
    Ok(())
}

#[test]
fn a_backends_macros_show_only_its_own_launches() -> ka::Result<()> {
    for device in Device::all() {
        let mut x = device.zeros::<u32>(1)?;
        macro_rules! check {
            ($backend:ident) => {
                let mut text = String::new();
                ka::$backend::device_code_lowered!(to = &mut text, device.launch(1, shift(&mut x, 1)))?;
                let is_own = device.backend() == stringify!($backend);
                assert_eq!((text.contains("shift"), text.contains("no kernel was launched")), (is_own, !is_own));
            };
        }
        check!(interpreter);
        #[cfg(feature = "cpu")]
        check!(cpu);
        #[cfg(feature = "opencl")]
        check!(opencl);
    }
    Ok(())
}

#[test]
fn code_typed_is_the_same_whatever_the_device() -> ka::Result<()> {
    let mut x = Device::open("interpreter")?.zeros::<f32>(1)?;
    let product = ka::code_typed(&scale(&mut x, 2.0))?;
    let texts = (product, ka::code_typed(&shift(&mut x, 2.0))?);
    assert_only_first_has(&texts, &["f32 = ", " * "]);
    for device in Device::all() {
        assert_eq!(ka::code_typed(&scale(&mut device.zeros(9)?, 3.0f32))?, texts.0);
        assert_eq!(device.stats().compiles, 0);
    }
    Ok(())
}

#[test]
fn a_hook_that_panics_leaves_no_work_on_the_hosts_memory() -> ka::Result<()> {
    #[ka::kernel]
    fn slowly(mut x: ViewMut<u32, 1>, rounds: u32) {
        (0..rounds).for_each(|round| x[global_id()] = x[global_id()].rotate_left(1).max(round));
    }
    for device in Device::all() {
        let mut x = [0; 64];
        let launch = || device.launch(64, slowly(ViewMut::new(&mut x, [64]).unwrap(), 2000));
        assert!(catch_unwind(AssertUnwindSafe(|| ka::reflect::with_hook(|_| panic!("in the hook"), launch))).is_err());
        assert_eq!(x, [(0..2000).fold(0u32, |x, round| x.rotate_left(1).max(round)); 64], "{device}");
    }
    Ok(())
}
