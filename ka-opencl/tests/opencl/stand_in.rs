//! What GPUs' drivers do differently from PoCL, on the stand-in of `stand_in.c`.
#![cfg(target_os = "linux")]

use crate::process::{MARK, isolated};
use crate::support::*;
use ka_core::{Error, ErrorKind};
use ka_fuzz::Case;
use ka_ir::*;
use std::process::Command;

const OPENCL_1: (&str, &str) = ("STAND_IN_VERSION", "1.2");
const OPENCL_3: (&str, &str) = ("STAND_IN_VERSION", "3.0");

fn on_stand_in(settings: &[(&str, &str)], body: impl FnOnce()) {
    if std::env::var_os(MARK).is_some() {
        return body();
    }
    let folder = tempfile::tempdir().unwrap();
    let library = folder.path().join("stand_in.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/opencl/stand_in.c");
    // The calls that it does not define are found in the loader, which it links.
    let options = ["-shared", "-fPIC", source, "-Wl,--no-as-needed", "-l:libOpenCL.so.1", "-o"];
    assert!(Command::new("cc").args(options).arg(&library).status().unwrap().success());
    let environment = [("OPENCL_DYLIB_PATH", library.to_str().unwrap()), ("KA_CACHE", "off")];
    isolated(&[&environment, settings].concat(), body);
}

fn error_of(case: &Case) -> Error {
    // SAFETY: the tests' kernels stay inside their memories.
    unsafe { case.run(&*driver()) }.unwrap_err()
}

#[test]
fn items_past_32_bits_know_where_they_are() {
    on_stand_in(&[OPENCL_1], || {
        for group in [None, Some(&[64][..])] {
            // Each item whose index is a multiple of 2^31 counts itself.
            let case = case(&[(3 << 31) + 1], group, [vec![0; 4]], |b, [out]| {
                let i = b.builtin(Builtin::GlobalIndex(0));
                let [whole, rest] = [BinaryOp::Div, BinaryOp::Rem].map(|op| with(b, i, op, 1 << 31));
                let is_multiple = is(b, rest, CompareOp::Eq, 0);
                b.when(is_multiple, |b| add_to(b, out, whole, 1));
            });
            assert_eq!(output(&case), [1; 4]);
        }
    });
}

fn fenced() -> Case {
    let mut case = mark(3);
    let fence = case.kernel.add_stmt(StmtKind::Fence, Location { file: "fenced.rs", line: 7 });
    case.kernel.body.push(fence);
    case
}

fn assert_only_fences_are_refused() {
    let error = error_of(&fenced());
    assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains("fenced.rs:7"), "{error}");
    assert_eq!(output(&mark(3)), [1; 3]);
}

#[test]
fn a_fence_reaches_the_device_on_opencl_2() {
    on_stand_in(&[("STAND_IN_VERSION", "2.0")], || assert_eq!(output(&fenced()), [1; 3]));
}

#[test]
fn a_fence_reaches_the_device_on_opencl_3() {
    on_stand_in(&[OPENCL_3, ("STAND_IN_FENCES", "63")], || assert_eq!(output(&fenced()), [1; 3]));
}

#[test]
fn a_fence_is_refused_on_opencl_1() {
    on_stand_in(&[OPENCL_1], assert_only_fences_are_refused);
}

#[test]
fn a_fence_is_refused_with_the_least_that_opencl_3_allows() {
    on_stand_in(&[OPENCL_3, ("STAND_IN_FENCES", "19")], assert_only_fences_are_refused);
}

#[test]
fn groups_keep_to_the_kernels_own_limit() {
    on_stand_in(&[OPENCL_1], || {
        let mut case = mark(1024);
        case.kernel.name = "heavy".into();
        assert_eq!(output(&case), [1; 1024]);
        case.kernel.group = Some(vec![64]);
        let error = error_of(&case);
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains("at most 32"), "{error}");
    });
}

#[test]
fn amd_takes_larger_groups_than_it_prefers() {
    on_stand_in(&[OPENCL_1], || {
        assert_eq!(driver().info().max_group_size, 1024);
        let mut case = mark(2048);
        for group in [None, Some(vec![1024])] {
            case.kernel.group = group;
            assert_eq!(output(&case), [1; 2048]);
        }
    });
}
