//! The output that `docs/reflection.md` quotes is what its example prints.

#[allow(dead_code, reason = "its `main` prints")]
#[path = "../../examples/squares.rs"]
mod example;

use ka::Device;

/// The blocks of code under one of the page's headings.
fn quoted(heading: &str) -> Vec<&'static str> {
    let (_, section) = include_str!("../../docs/reflection.md").split_once(&format!("### {heading}\n")).unwrap();
    let blocks = section.split("\n##").next().unwrap().split("```").skip(1).step_by(2);
    blocks.map(|block| block.split_once('\n').unwrap().1).collect()
}

/// A line without what differs between processors and between PoCLs: its numbers, its spaces and its `%names`.
fn outline(line: &str) -> String {
    let mut pieces = line.split('%');
    let start = pieces.next().into_iter();
    let others = pieces.map(|piece| piece.trim_start_matches(|c: char| c.is_alphanumeric() || "._".contains(c)));
    Vec::from_iter(start.chain(others)).join("%").replace(|c: char| c.is_ascii_digit() || c.is_whitespace(), "")
}

#[test]
fn the_page_on_reflection_quotes_real_output() -> ka::Result<()> {
    let Ok(device) = Device::open("cpu") else {
        eprintln!("skipped: PoCL is missing");
        return Ok(());
    };
    let (mut out, x, mut text) = (device.zeros(1024)?, device.upload(&[3.0f32; 1024])?, String::new());
    let (mut steps, next) = (device.zeros(64)?, device.zeros(64)?);
    ka::device_code!(to = &mut text, device.launch(1024, example::squares(&mut out, &x)))?;
    ka::device_code_warntype!(to = &mut text, device.launch(64, example::chase(&mut steps, &next)))?;
    let text = text.replace("tests/host/../../", "").replace(device.name(), "pthread-haswell-AMD EPYC");

    let whole = ["Lowered", "Typed", "Warntype"].map(quoted).concat();
    assert_eq!(whole.len(), 4);
    for block in whole {
        assert!(text.contains(block), "this is missing:\n{block}\nfrom:\n{text}");
    }

    let outlines = Vec::from_iter(text.lines().map(outline));
    let has_avx = text.contains("%ymm") || text.contains("%zmm");
    for level in ["Source", "LLVM"].into_iter().chain(has_avx.then_some("Native")) {
        for line in quoted(level)[0].lines() {
            assert!(outlines.iter().any(|real| real.contains(&outline(line))), "`{line}` is missing from:\n{text}");
        }
    }
    Ok(())
}
