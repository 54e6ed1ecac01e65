//! What `cpu` says will be slow, and the lines in its listings.

use ka::prelude::*;

/// What `ka::$show!` shows while the expression runs.
macro_rules! shown {
    ($show:ident, $($input:tt)+) => {{
        let mut text = String::new();
        ka::$show!(to = &mut text, $($input)+)?;
        text
    }};
}
pub(crate) use shown;

const NOTHING: &str = "nothing was found that will be slow";

fn cpus() -> impl Iterator<Item = Device> {
    Device::all().into_iter().filter(|device| device.backend() == "cpu")
}

#[ka::kernel]
fn blend(mut out: ViewMut<f32, 2>, plain: View<f32, 2>, other: View<f32, 2>, table: &[f32]) {
    let at = global_index();
    let mut sum = other[at];
    for step in 0..plain.shape()[0] {
        sum = (sum + table[(plain[at] as usize * step) % table.len()]).exp().sin();
    }
    out[at] = sum;
}
const BLEND_LINE: u32 = line!() - 6;

#[test]
fn it_names_each_buffer_and_its_cause_with_the_costliest_first() -> ka::Result<()> {
    for device in cpus() {
        let (mut out, x, n) = (device.zeros(256 * 256)?, device.zeros(256 * 256)?, [256; 2]);
        let other = x.view(n)?.permute([1, 0])?;
        let text = shown!(device_code_warntype, device.launch(n, blend(out.view_mut(n)?, x.view(n)?, other, &x)));
        let place = |line, start: &str| text.find(&format!("warntype.rs:{line}: gather: vectors read {start}"));
        let table = place(BLEND_LINE + 2, "`table` one lane at a time, since the index comes from data");
        let other = place(BLEND_LINE, "`other` one lane at a time, since neighbouring items are a stride apart");
        assert!(table.is_some() && table < other, "{text}");
        assert!(!text.contains("`out`") && !text.contains("`plain`"), "{text}");
    }
    Ok(())
}

#[ka::kernel]
fn periodic(out: &mut [f32], x: &[f32], period: usize) {
    let i = global_id();
    out[i] = x[i % period] * x[i / period];
}
const PERIOD_LINE: u32 = line!() - 2;

#[test]
fn it_tells_what_share_of_the_items_left_the_fast_path() -> ka::Result<()> {
    for device in cpus() {
        let (mut out, x) = (device.zeros(1 << 16)?, device.zeros(1 << 16)?);
        let short = shown!(device_code_warntype, device.launch(1 << 16, periodic(&mut out, &x, 3)));
        assert!(short.contains(&format!("warntype.rs:{PERIOD_LINE}: 100% of the items left the fast path")), "{short}");
        let long = shown!(device_code_warntype, device.launch(1 << 16, periodic(&mut out, &x, 4096)));
        assert!(long.contains(NOTHING), "{long}");
    }
    Ok(())
}

#[ka::kernel]
fn smooth(out: &mut [f32], x: &[f32], width: usize) {
    let mut sum = 0.0;
    for k in 0..width {
        sum += x[global_id() + k];
    }
    out[global_id()] = sum;
}
const SUM_LINE: u32 = line!() - 4;

#[ka::kernel]
fn follow(out: &mut [u32], next: &[u32]) {
    out[next[global_id()] as usize] = next[next[global_id()] as usize];
}

#[test]
fn it_leaves_out_what_costs_nothing_or_is_not_there_or_is_ours() -> ka::Result<()> {
    for device in cpus() {
        let (mut out, x) = (device.zeros(1 << 16)?, device.zeros(1 << 17)?);
        let checked_before = shown!(device_code_warntype, device.launch(1 << 16, smooth(&mut out, &x, 9)));
        assert!(checked_before.contains(NOTHING), "{checked_before}");

        let mut keys = device.upload(&Vec::from_iter((0..1u32 << 16).rev()))?;
        let scalars = shown!(device_code_warntype, device.launch(1 << 16, follow(&mut device.zeros(1 << 16)?, &keys)));
        assert!(scalars.contains("run as scalars") && !scalars.contains(": gather:"), "{scalars}");

        let sort = shown!(device_code_warntype, ka::algorithms::sort(&device, &mut keys));
        assert!(sort.contains(NOTHING) && !sort.contains(".rs:"), "{sort}");
    }
    Ok(())
}

#[ka::kernel]
fn search(out: &mut [usize], x: &[f32], width: usize) {
    let (row, window) = (&x[global_id() * width..][..width], &x[global_id()..][..width]);
    let best = row.iter().enumerate().max_by(|a, b| a.1.total_cmp(b.1)).map_or(0, |(k, _)| k);
    let small = row.iter().take_while(|&&it| it < 1.0).count();
    out[global_id()] = best + small + window.iter().any(|&it| it > 2.0) as usize;
}
const BEST_LINE: u32 = line!() - 4;

#[test]
fn searches_with_iterators_gather_only_the_element_that_they_start_from() -> ka::Result<()> {
    for device in cpus() {
        let (mut out, x) = (device.zeros(256)?, device.zeros(256 * 40)?);
        let text = shown!(device_code_warntype, device.launch(256, search(&mut out, &x, 40)));
        let first = format!("{BEST_LINE}: gather: vectors read `x` one lane at a time, since neighbouring items");
        assert!(text.contains(&first) && text.matches("gather").count() == 1, "{text}");
    }
    Ok(())
}

#[test]
fn llvm_and_assembly_have_the_lines_and_are_the_code_that_runs() -> ka::Result<()> {
    for device in cpus() {
        let (mut out, x) = (device.zeros(64)?, device.zeros(128)?);
        let mut run = || device.launch(64, smooth(&mut out, &x, 9));
        let (llvm, native) = (shown!(device_code_llvm, run()), shown!(device_code_native, run()));
        for (text, addition) in
            [(&llvm, "fadd"), (&native, if cfg!(target_arch = "x86_64") { "addps" } else { "fadd" })]
        {
            let before = &text[..text.find(addition).unwrap()];
            let line = before.rsplit_once("warntype.rs:").and_then(|(_, rest)| rest.lines().next()?.parse().ok());
            assert_eq!(line, Some(SUM_LINE), "{text}");
        }
        assert!(!llvm.contains("!dbg") && !llvm.contains("llvm.dbg"), "{llvm}");

        let mnemonics = |text: &str| {
            let instructions = text.lines().filter_map(|line| line.split_once(":  ")?.1.split(' ').next());
            Vec::from_iter(instructions).join(" ")
        };
        let (raw, shown) = (mnemonics(&shown!(device_code_native, raw = true, run())), mnemonics(&native));
        assert!(shown.len() > 100 && raw.contains(&shown[..shown.find("ret").unwrap()]), "{raw}\n\n{shown}");
    }
    Ok(())
}
