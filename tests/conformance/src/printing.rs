//! `println!` gives the text that the host gives, and a panic's message has the same options.
use ka::prelude::*;
use std::fmt;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

const CHILD: &str = "KA_TEST_CHILD";
/// Parts the child's output from the harness's, and one section from the next.
const RULE: &str = "\n=====\n";

fn rule() {
    print!("{RULE}");
    eprint!("{RULE}");
}

/// Runs the calling test in a process of its own, where it calls `print`. It gives the sections of its
/// stdout and stderr, or in that process `None`.
fn printed_by(print: impl FnOnce(&Device) -> ka::Result<()>) -> Option<[Vec<String>; 2]> {
    if std::env::var_os(CHILD).is_some() {
        let device = Device::best().unwrap();
        rule();
        print(&device).unwrap();
        rule();
        return None;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env(CHILD, "1");
    let output = child.output().unwrap();
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{}", texts[1]);
    Some(texts.map(|text| {
        let sections = Vec::from_iter(text.split(RULE).map(String::from));
        sections[1..sections.len() - 1].to_vec()
    }))
}

#[derive(Clone, Copy, Debug, PartialEq, ka::Value)]
enum Cell {
    Empty,
    Wall(char),
    Fluid { density: f32, velocity: [i16; 2] },
}

#[derive(Debug, ka::Value)]
struct Metres<T>(T);

impl<T: fmt::Display> fmt::Display for Metres<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f).and_then(|()| f.write_str(" m"))
    }
}

#[ka::device]
fn describe<T: Element + fmt::Debug>(name: &str, items: &[T]) {
    println!("{name:>6}: {items:?}, then {:?}", items.get(3));
}

#[ka::device]
fn report(n: i32, x: &[f32], cell: Cell) {
    let (width, first, letter) = (n as usize + 4, x[0], if n > 1 { 'é' } else { '\n' });
    println!();
    println!("{{plain}} \"text\" %d %s \\ */ ??/");
    println!("{n} {0} {1:?} {first} {first:?} {named} {0}", -n, n > 1, named = u64::MAX - n as u64);
    println!("[{n:5}] [{n:<5}] [{n:*^+7}] [{n:}>4}] [{n:$<width$}] [{n:0width$}] [{:1$}]", n, 3);
    println!("{:x} {:#06X} {:#b} {:o} {:x?}", -n as i8, n * 77, n as u16, n * 9, [n * 10, -n]);
    println!("{first:.2} {first:e} {first:10.3E} {:.*} {first:width$.width$} {}", width, x[1], x[2]);
    println!("{letter} {letter:?} {letter:-^5} {}", if n > 1 { "yes" } else { "\"no\"" });
    println!("{} {:#x}", i128::MIN + i128::from(n), (n as u128) << 100);
    println!("{:?} {:?} {:?}", (n, [first; 2], ()), n.checked_sub(i32::MIN + 2), (0..n, n.cmp(&2)));
    println!("{cell:?} {:.1} {:#?}", Metres(first), (Metres(n), Some(cell)));
    println!("{:?} {:?}", std::array::from_fn::<_, 40, _>(|k| k as i32 * n), x.iter().find(|x| **x < 0.0));
    println!("{0} {0:?} {0:04x} {1:.1}", ka::half::f16::from_f32(first), ka::half::bf16::from_f32(first));
    describe("x", &x[..n as usize + 1]);
    eprint!("to ");
    eprintln!("stderr: {n}");
}

#[ka::kernel]
fn reports(n: i32, x: &[f32], cell: Cell) {
    report(n, x, cell);
}

#[test]
fn a_kernel_prints_what_the_host_does() {
    let x = [1234.5678, -0.1, f32::INFINITY, 1e-20];
    let cases = [(1, Cell::Empty), (2, Cell::Wall('#')), (3, Cell::Fluid { density: 0.5, velocity: [-1, 2] })];
    let print = |device: &Device| {
        cases.iter().for_each(|&(n, cell)| report(n, &x, cell));
        rule();
        cases.iter().try_for_each(|&(n, cell)| device.launch(1, reports(n, &device.upload(&x)?, cell)))
    };
    let Some([stdout, stderr]) = printed_by(print) else { return };
    assert!(stdout[0].contains("Fluid { density: 0.5, velocity: [-1, 2] } 1234.6 m"), "{}", stdout[0]);
    assert_eq!(stdout[1], stdout[0]);
    assert_eq!(stderr, ["to stderr: 1\nto stderr: 2\nto stderr: 3\n"; 2]);
}

#[ka::kernel(group = 20)]
fn count_aloud(x: &[u32]) {
    let item = global_id();
    for line in 0..item % 3 {
        print!("{item}:");
        (0..=line).for_each(|word| print!(" {word}"));
        println!();
    }
    barrier();
    print!("{item}: end");
    println!(" {}", x[item]);
}

#[test]
fn lines_are_whole_and_in_each_items_order_and_outlive_a_fault() {
    let print = |device: &Device| {
        device.launch(40, count_aloud(&device.upload(&[7; 40])?))?;
        rule();
        device.launch(20, count_aloud(&device.upload(&[7; 19])?))?;
        assert_eq!(device.synchronize().unwrap_err().kind(), ka::ErrorKind::Fault);
        Ok(())
    };
    let Some([stdout, _]) = printed_by(print) else { return };
    let lines_of = |item: usize, text: &str| {
        Vec::from_iter(text.lines().filter_map(|line| line.strip_prefix(&format!("{item}: "))).map(String::from))
    };
    for item in 0..40 {
        assert_eq!(lines_of(item, &stdout[0]), [&["0", "0 1"][..item % 3], &["end 7"]].concat());
    }
    assert_eq!(stdout[0].lines().count(), (0..40).map(|item| item % 3 + 1).sum::<usize>());
    assert!(stdout[1].contains("19: 0\n") && stdout[1].ends_with("19: end"), "{}", stdout[1]);
}

#[ka::kernel]
fn dump(x: &[u8]) {
    println!("{x:?}");
}

#[test]
fn a_slice_of_any_length_is_printed_or_the_launch_fails() {
    let print = |device: &Device| {
        device.launch(2, dump(&device.zeros(5000)?))?;
        rule();
        assert_loses(device.launch(2, dump(&device.zeros(9 << 20)?)), "2 of its lines were dropped; print from fewer");
        rule();
        let (x, width) = (device.zeros::<u8>(5000)?, 3);
        let x = x.as_view();
        device.launch(1, ka::closure!(|| println!("{:width$} of {}", x[0], x.len())))
    };
    let Some([stdout, stderr]) = printed_by(print) else { return };
    assert_eq!(stdout, [&format!("{:?}\n", [0; 5000]).repeat(2), "", "  0 of 5000\n"]);
    assert_eq!(stderr, [""; 3]);
}

#[track_caller]
fn assert_loses(launched: ka::Result<()>, part: &str) -> String {
    let error = launched.unwrap_err();
    assert!(error.kind() == ka::ErrorKind::LimitExceeded && error.to_string().contains(part), "{error}");
    error.to_string()
}

#[ka::kernel]
fn roll_call() {
    println!("{}", global_id());
}

#[test]
fn every_line_of_a_large_launch_comes_out() {
    let Some([stdout, _]) = printed_by(|device| device.launch(400_000, roll_call())) else { return };
    let mut counts = vec![0u8; 400_000];
    stdout[0].lines().for_each(|line| counts[line.parse::<usize>().unwrap()] += 1);
    assert!(counts == vec![1; 400_000]);
}

#[test]
fn lines_that_find_no_room_are_counted_and_the_others_come_out() {
    let print = |device: &Device| {
        let error = assert_loses(device.launch(2200, dump(&device.zeros(4000)?)), "of its lines were dropped");
        eprint!("{error}");
        device.synchronize()
    };
    let Some([stdout, stderr]) = printed_by(print) else { return };
    let (line, shown) = (format!("{:?}", [0; 4000]), stdout[0].lines().count());
    assert!(shown > 250 && stdout[0].lines().all(|found| found == line), "{shown}");
    assert!(stderr[0].contains(&format!("and {} of its lines", 2200 - shown)), "{stderr:?}");
}

#[derive(ka::Value)]
struct Touchy(u32);

impl fmt::Display for Touchy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        assert_ne!(self.0, 1);
        self.0.fmt(f)
    }
}

#[ka::kernel]
fn touchy(count: u32, width: usize) {
    (0..count).for_each(|n| println!("[{:width$}]", Touchy(n)));
}

#[test]
fn a_value_that_is_not_shown_is_an_error() {
    let print = |device: &Device| {
        assert_loses(device.launch(1, touchy(3, 2)), "1 of the values that it printed show as `..`");
        assert_loses(device.launch(1, touchy(1, 100_000)), "keep widths and precisions to");
        Ok(())
    };
    let Some([stdout, _]) = printed_by(print) else { return };
    assert_eq!(stdout[0], "[ 0]\n[..]\n[ 2]\n[..]\n");
}

#[ka::kernel]
fn traced<const IS_ON: bool>(x: &mut [u32]) {
    if IS_ON {
        println!("{}", x[0]);
    }
    x[0] = 1;
}

#[test]
fn only_a_kernel_that_prints_has_a_buffer_for_it() -> ka::Result<()> {
    let mut x = Device::best()?.zeros(1)?;
    assert!(ka::code_typed(&traced::<true>(&mut x))?.contains("@output"));
    assert!(!ka::code_typed(&traced::<false>(&mut x))?.contains("@output"));
    Ok(())
}

#[ka::device]
fn complain(which: u32, x: f32) {
    let width = which as usize + 8;
    match which {
        0 => panic!("{x:8.2} {:#x} {:?}", which + 255, (which as u8 + b'a') as char),
        1 => assert!(x < 0.0, "[{x:*>width$e}] {}", if x > 1.0 { "large" } else { "small" }),
        2 => assert_eq!(Some([which, 1]), None),
        3 => unreachable!("{:.1}", Metres(x)),
        _ => panic!("{:?} and {x}", [x; 5]),
    }
}

#[ka::kernel]
fn complains(which: u32, x: f32) {
    complain(which, x);
}

#[test]
fn a_panics_message_has_format_options() -> ka::Result<()> {
    let device = Device::best()?;
    let message = |which| device.launch(1, complains(which, 12.345)).and(device.synchronize()).unwrap_err().to_string();
    for which in 0..4 {
        let host = std::panic::catch_unwind(|| complain(which, 12.345)).unwrap_err().downcast::<String>().unwrap();
        assert!(message(which).ends_with(&*host), "{:?} lacks {host:?}", message(which));
    }
    // A check has room for four numbers.
    assert!(message(4).ends_with(": .. and 12.345"), "{}", message(4));
    Ok(())
}

static CLOSED: AtomicU32 = AtomicU32::new(0);

#[derive(Debug, ka::Value)]
struct Handle(u32);

impl Drop for Handle {
    fn drop(&mut self) {
        CLOSED.fetch_add(1, Relaxed);
    }
}

#[ka::kernel]
fn mention<const PRINTS: bool>(handle: Option<Handle>) {
    if PRINTS {
        println!("{handle:?}");
    }
    assert!(handle.is_none(), "found {handle:?}");
}

#[test]
fn formatting_never_drops_a_copy_of_a_value() -> ka::Result<()> {
    let device = Device::best()?;
    let fault = device.launch(1, mention::<false>(Some(Handle(7)))).and(device.synchronize()).unwrap_err();
    assert_eq!(CLOSED.load(Relaxed), 1);
    assert!(fault.to_string().ends_with("found .."), "{fault}");
    let refusal = device.launch(1, mention::<true>(None)).unwrap_err();
    assert!(refusal.to_string().contains("`Drop`"), "{refusal}");
    assert_eq!(CLOSED.load(Relaxed), 1);
    Ok(())
}
