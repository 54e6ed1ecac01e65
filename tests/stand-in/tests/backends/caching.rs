//! The disk cache. A child tells a hit from a miss by making every compile fail.

use crate::support::{StandIn, as_child, mark, run_child};
use ka_core::{ErrorKind, Result, global_id, kernel};
use std::{env, fs};

/// What a child's launch must meet: `compile`, `hit` or `miss`.
const EXPECTED: &str = "KA_STAND_IN_EXPECTED";

mod edited {
    use super::*;

    #[kernel]
    pub fn mark(out: &mut [u32]) {
        out[global_id()] += 2;
    }
}

fn launch(gpu: &StandIn) -> Result<()> {
    let (device, expected) = (gpu.open()?, env::var(EXPECTED).unwrap());
    let mut out = device.zeros(3)?;
    if expected != "compile" {
        gpu.fail(c"compile", 0, u32::MAX, 6);
        assert_eq!(device.launch(3, edited::mark(&mut out)).unwrap_err().kind(), ErrorKind::Driver);
    }
    match device.launch(3, mark(&mut out)) {
        Err(error) => assert!(expected == "miss" && error.to_string().contains("told to fail"), "{error}"),
        Ok(()) => assert!(expected != "miss" && out.to_vec()? == [1; 3]),
    }
    Ok(())
}

#[test]
fn a_second_process_needs_no_compiler_unless_the_entry_is_damaged() {
    if let Some(gpu) = as_child() {
        return launch(&gpu).unwrap();
    }
    // Both use one folder, and neither may take the other's entry.
    let cache = tempfile::tempdir().unwrap();
    let expect =
        |backend, what| _ = run_child(backend, &[("KA_CACHE", cache.path().to_str().unwrap()), (EXPECTED, what)]);
    for backend in ["cuda", "rocm"] {
        ["miss", "compile", "hit"].into_iter().for_each(|what| expect(backend, what));
    }
    for entry in cache.path().read_dir().unwrap().flat_map(|shard| shard.unwrap().path().read_dir().unwrap()) {
        let file = fs::File::options().write(true).open(entry.unwrap().path()).unwrap();
        file.set_len(file.metadata().unwrap().len() - 20).unwrap();
    }
    ["cuda", "rocm"].into_iter().for_each(|backend| expect(backend, "miss"));
}
