//! Nothing of a device's reaches the host: no symbol, and no function that quietly runs there.
use ka::prelude::*;
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::PathBuf;

#[test]
fn each_device_only_function_panics_on_the_host_and_says_why() {
    let calls: [(&str, fn()); 25] = [
        ("global_id", || _ = global_id()),
        ("global_index", || _ = global_index::<1>()),
        ("global_size", || _ = global_size()),
        ("global_shape", || _ = global_shape::<1>()),
        ("local_id", || _ = local_id()),
        ("local_index", || _ = local_index::<1>()),
        ("group_id", || _ = group_id()),
        ("group_index", || _ = group_index::<1>()),
        ("group_size", || _ = group_size()),
        ("group_shape", || _ = group_shape::<1>()),
        ("group_count", || _ = group_count()),
        ("shared", || _ = shared::<[Atomic<u32>; 1]>()),
        ("barrier", barrier),
        ("fence", ka::fence),
        ("random", || _ = ka::random::random::<u32>()),
        ("normal", || _ = ka::random::normal::<f32>()),
        ("reduce", || _ = ka::group::reduce(1, u32::max)),
        ("inclusive_scan", || _ = ka::group::inclusive_scan(1, u32::max)),
        ("exclusive_scan", || _ = ka::group::exclusive_scan(1, 0, u32::max)),
        ("broadcast", || _ = ka::group::broadcast(1, 0)),
        ("any", || _ = ka::group::any(true)),
        ("all", || _ = ka::group::all(true)),
        ("size", || _ = ka::subgroup::size()),
        ("shuffle", || _ = ka::subgroup::shuffle(1, 0)),
        // SAFETY: on the host it only panics.
        ("native", || _ = unsafe { ka::native::<_, u32>("clock", ()) }),
    ];
    for (name, call) in calls {
        let message = *std::panic::catch_unwind(call).unwrap_err().downcast::<String>().unwrap();
        assert!(message.starts_with(&format!("`{name}` exists on devices only")), "{message}");
    }
}

/// Cargo builds it beside this test.
fn shared_library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name(format!("{DLL_PREFIX}ka_test_library{DLL_SUFFIX}"))
}

#[cfg(unix)]
#[test]
fn a_shared_library_with_kernels_loads_with_every_symbol_bound() {
    use libloading::os::unix::{Library, RTLD_LOCAL, RTLD_NOW};
    // SAFETY: it is this workspace's own library, and the function has this signature.
    let square = unsafe {
        let library = Box::leak(Box::new(Library::open(Some(shared_library()), RTLD_NOW | RTLD_LOCAL).unwrap()));
        library.get::<extern "C" fn(i32) -> i32>(b"square_on_the_interpreter").unwrap()
    };
    assert_eq!(square(12), 144);
}

/// If it needs no vendor's library and none of their symbols, it loads where there is no driver.
#[cfg(target_os = "linux")]
#[test]
fn it_needs_nothing_of_a_devices_or_a_vendors() {
    use object::read::elf::{Dyn, ElfFile64};
    use object::{Object, ObjectSymbol};
    let is_foreign = |name: &str| {
        let is_api = |prefix| name.strip_prefix(prefix).is_some_and(|rest: &str| rest.starts_with(char::is_uppercase));
        let words = [
            "get_global",
            "get_local",
            "barrier",
            "__nv",
            "__ocml",
            "LLVM",
            "ka_",
            "OpenCL",
            "cuda",
            "pocl",
            "amdhip",
            "vulkan",
        ];
        ["cl", "cu", "hip", "hiprtc", "nvrtc", "vk"].into_iter().any(is_api)
            || words.iter().any(|word| name.contains(word))
    };
    assert!(["clFinish", "cuInit", "hipMalloc", "_Z13get_global_idj", "libOpenCL.so.1"].into_iter().all(is_foreign));

    let bytes = std::fs::read(shared_library()).unwrap();
    let file = ElfFile64::<object::Endianness>::parse(&*bytes).unwrap();
    let undefined = file.dynamic_symbols().filter(|symbol| symbol.is_undefined());
    let mut needs = Vec::from_iter(undefined.map(|symbol| symbol.name().unwrap()));
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let (entries, strings) = sections.dynamic(endian, &*bytes).unwrap().unwrap();
    let strings = sections.strings(endian, &*bytes, strings).unwrap();
    let libraries = entries.iter().filter(|entry| entry.tag32(endian) == Some(object::elf::DT_NEEDED));
    needs.extend(libraries.map(|entry| str::from_utf8(entry.string(endian, strings).unwrap()).unwrap()));
    assert!(needs.contains(&"malloc") && needs.iter().any(|name| name.starts_with("libc.")), "{needs:?}");
    assert_eq!(Vec::from_iter(needs.into_iter().filter(|name| is_foreign(name))), [""; 0]);
}
