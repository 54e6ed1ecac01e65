//! The disk cache on PoCL, whose own log counts its compiles. `ka-stand-in` tests it for CUDA and ROCm.
//!
//! `cpu` uses `ka`'s cache. `opencl` leaves the job to PoCL's own, which each test puts in the same folder.
#![cfg(target_os = "linux")]

use crate::child;
use ka::prelude::*;
use std::path::{Path, PathBuf};
use std::{env, fs, thread};
use tempfile::tempdir;

/// One kernel before and after an edit of its helper.
macro_rules! versions {
    ($($version:ident adds $step:literal),*) => {$(
        mod $version {
            use ka::prelude::*;

            #[ka::device]
            fn next(x: u32) -> u32 {
                x + $step
            }

            #[ka::kernel]
            pub fn advance(x: &mut [u32]) {
                x[global_id()] = next(x[global_id()]);
            }
        }
    )*};
}
versions!(original adds 1, edited adds 2);

/// What a child does.
fn advance() -> ka::Result<()> {
    let device = Device::best()?;
    let mut x = device.upload(&[10; 3])?;
    if env::var_os("EDITED").is_some() {
        device.launch(3, edited::advance(&mut x))?;
        assert_eq!(x.to_vec()?, [12; 3]);
    } else {
        device.launch(3, original::advance(&mut x))?;
        assert_eq!(x.to_vec()?, [11; 3]);
    }
    Ok(())
}

fn backends_on_pocl() -> Vec<&'static str> {
    let Ok(cpu) = Device::open("cpu") else {
        eprintln!("skipped: PoCL is missing");
        return Vec::new();
    };
    let is_pocl = |backend: &&str| Device::open(backend).is_ok_and(|device| device.name() == cpu.name());
    ["cpu", "opencl"].into_iter().filter(is_pocl).collect()
}

/// How often PoCL compiled in a child.
#[derive(Debug, PartialEq)]
struct Compiles {
    from_source: usize,
    to_machine_code: usize,
}

const MISS: Compiles = Compiles { from_source: 1, to_machine_code: 1 };
const HIT: Compiles = Compiles { from_source: 0, to_machine_code: 0 };

/// A hit for each of these many kernels. On `opencl` PoCL is still given each source, by which it finds its code.
fn hits(backend: &str, kernels: usize) -> Compiles {
    Compiles { from_source: if backend == "opencl" { kernels } else { 0 }, ..HIT }
}

fn run(backend: &str, cache: impl AsRef<Path>, more: &[(&str, &str)]) -> Compiles {
    let usual = [("KA_DEVICE", backend), ("KA_CACHE", text(cache.as_ref())), ("POCL_DEBUG", "llvm,general")];
    let pocls = cache.as_ref().join("pocl");
    let pocls = Vec::from_iter((backend == "opencl").then(|| ("POCL_CACHE_DIR", text(&pocls))));
    let log = child::run(&[&usual, &pocls[..], more].concat());
    Compiles {
        from_source: log.matches("building from sources").count(),
        to_machine_code: log.lines().filter(|line| line.contains("Built a ") && line.contains("WG function")).count(),
    }
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|child| child.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

/// The cache also has entries that say which devices there are.
fn kernels_under(folder: &Path) -> Vec<PathBuf> {
    let has_source = |file: &PathBuf| fs::read(file).unwrap().windows(11).any(|text| text == b"kernel void");
    files_under(folder).into_iter().filter(has_source).collect()
}

#[test]
fn a_second_process_compiles_nothing_and_shows_the_same_code() -> ka::Result<()> {
    if child::is_child() {
        return advance();
    }
    for backend in backends_on_pocl() {
        let (cache, first, second) = (tempdir().unwrap(), tempdir().unwrap(), tempdir().unwrap());
        // The code that is shown is a second build: on `cpu` one with lines, and on `opencl` one for groups of any shape.
        let miss = Compiles { from_source: if backend == "cpu" { 2 } else { 1 }, to_machine_code: 2 };
        assert_eq!(run(backend, &cache, &[("KA_DUMP", text(first.path()))]), miss, "{backend}");
        assert_eq!(run(backend, &cache, &[("KA_DUMP", text(second.path()))]), hits(backend, 1), "{backend}");
        let [first, second] = [first, second].map(|dump| {
            let mut files = files_under(dump.path());
            files.sort();
            Vec::from_iter(files.iter().map(|file| fs::read_to_string(file).unwrap()))
        });
        assert!(first.iter().any(|code| code.contains("# PoCL's build for")), "{first:?}");
        assert_eq!(first, second);
    }
    Ok(())
}

#[test]
fn opencl_compiles_once_and_leaves_the_keeping_to_pocl() -> ka::Result<()> {
    if child::is_child() {
        return advance();
    }
    if backends_on_pocl().contains(&"opencl") {
        let cache = tempdir().unwrap();
        assert_eq!([(); 2].map(|()| run("opencl", &cache, &[])), [MISS, hits("opencl", 1)]);
        assert!(kernels_under(cache.path()).iter().all(|file| file.starts_with(cache.path().join("pocl"))));
        assert_eq!(run("opencl", &cache, &[("EDITED", "1")]), MISS);
    }
    Ok(())
}

#[test]
fn an_edited_helper_another_setting_and_a_damaged_entry_are_misses() -> ka::Result<()> {
    if child::is_child() {
        return advance();
    }
    let (cache, Some(&backend)) = (tempdir().unwrap(), backends_on_pocl().first()) else { return Ok(()) };
    assert_eq!(run(backend, &cache, &[]), MISS);
    let [entry] = &kernels_under(cache.path())[..] else { panic!("one kernel makes one file") };
    let mut bytes = fs::read(entry).unwrap();
    let late = bytes.len() - 1000;
    bytes[late] ^= 1;
    for damaged in [&bytes[..late], &bytes] {
        fs::write(entry, damaged).unwrap();
        assert_eq!(run(backend, &cache, &[]), MISS);
    }
    assert_eq!(run(backend, &cache, &[("EDITED", "1")]), MISS);
    assert_eq!(run(backend, &cache, &[("POCL_EXTRA_BUILD_FLAGS", "-DANOTHER")]), MISS);
    assert_eq!(run(backend, &cache, &[]), HIT);
    Ok(())
}

#[test]
fn processes_share_the_cache_at_once() -> ka::Result<()> {
    if child::is_child() {
        return advance();
    }
    let (cache, Some(&backend)) = (tempdir().unwrap(), backends_on_pocl().first()) else { return Ok(()) };
    let test = thread::current();
    thread::scope(|scope| {
        for _ in 0..3 {
            // A child runs the test that its thread is named after.
            let thread = thread::Builder::new().name(test.name().unwrap().into());
            thread.spawn_scoped(scope, || run(backend, &cache, &[])).unwrap();
        }
    });
    assert_eq!((run(backend, &cache, &[]), kernels_under(cache.path()).len()), (HIT, 1));
    Ok(())
}

#[test]
fn kernels_run_with_no_cache_and_leave_nothing_behind() -> ka::Result<()> {
    if child::is_child() {
        let before = Vec::from_iter(env::vars_os());
        advance()?;
        assert_eq!(Vec::from_iter(env::vars_os()), before);
        return Ok(());
    }
    let (home, Some(&backend)) = (tempdir().unwrap(), backends_on_pocl().first()) else { return Ok(()) };
    let at = |caches| [("XDG_CACHE_HOME", caches), ("TMPDIR", text(home.path()))];
    assert_eq!(run(backend, "off", &at(text(home.path()))), MISS);
    assert_eq!(run(backend, "", &at("/dev/null/unwritable")), MISS);
    assert_eq!(home.path().read_dir().unwrap().count(), 0);

    assert_eq!(run(backend, "", &at(text(home.path()))), MISS);
    let [entry] = &kernels_under(home.path())[..] else { panic!("one kernel makes one file") };
    assert!(entry.starts_with(home.path().join("ka/kernels")), "{entry:?}");
    Ok(())
}

#[ka::kernel]
fn count(mut x: ViewMut<u32, 2>) {
    let [row, column] = global_index();
    x[[row, column]] += 1;
}

#[test]
fn a_thousand_sizes_cause_a_few_compiles() -> ka::Result<()> {
    if child::is_child() {
        let device = Device::best()?;
        let mut x = device.zeros(100_000)?;
        for step in 1..=1000 {
            device.launch(100 * step - step % 7, original::advance(&mut x))?;
            let shape = [1 + step % 89, step];
            device.launch(shape, count(x.slice_mut(..shape[0] * shape[1])?.view_mut(shape)?))?;
        }
        assert_eq!((x.read_at(0)?, device.stats().compiles), (2000, 2));
        return Ok(());
    }
    for backend in backends_on_pocl() {
        let cache = tempdir().unwrap();
        // On `opencl` the work-group follows the range, in powers of 4.
        let most = if backend == "cpu" { 2 } else { 8 };
        let first = run(backend, &cache, &[]);
        assert!((2..=most).contains(&first.to_machine_code), "{backend}: {first:?}");
        assert_eq!(run(backend, &cache, &[]), hits(backend, 2), "{backend}");
    }
    Ok(())
}
