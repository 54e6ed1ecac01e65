//! Each way to panic, in Rust's own words and at the user's own line.
use ka::prelude::*;

#[ka::device]
fn fail(which: u32, n: i32, row: &[i32]) -> i32 {
    let index = n as usize;
    match which {
        0 => 100 / (n - 5),
        1 => 100 % (n - 5),
        2 => (i32::MIN + n - 5) / (4 - n),
        3 => row[index],
        4 => row[1..index].len() as i32,
        5 => row[index..].len() as i32,
        6 => row[3..index - 3].len() as i32,
        7 => row.get(index).copied().unwrap(),
        8 => u8::try_from(-n).ok().filter(|byte| *byte > 0).expect("a \"byte\" /* 100% */").into(),
        9 => panic!("{n} and {:?} and {{{}}}", n as f32, n > 0),
        10 => unreachable!(),
        11 => {
            assert!(n < 3);
            0
        }
        12 => {
            assert_eq!(n, row[0], "for case {which}");
            0
        }
        _ => n,
    }
}
const FIRST_LINE: u32 = line!() - 22;

#[ka::kernel]
fn run(out: &mut [i32], row: &[i32], which: u32) {
    out[global_id()] = if global_id() == 2 { fail(which, 5, row) } else { 0 };
}

#[test]
fn a_fault_has_the_message_that_the_host_panics_with() -> ka::Result<()> {
    let (device, host) = (Device::best()?, [9, 8, 7, 6]);
    let (mut out, row) = (device.zeros(4)?, device.upload(&host)?);
    for (which, line) in (0..13).zip([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16]) {
        let panic = std::panic::catch_unwind(|| fail(which, 5, &host)).unwrap_err();
        let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        device.launch(4, run(&mut out, &row, which))?;
        let error = device.synchronize().unwrap_err();
        assert_eq!(error.kind(), ka::ErrorKind::Fault);
        for part in [message.unwrap(), "item [2]", &format!("{}:{}", file!(), FIRST_LINE + line)] {
            assert!(error.to_string().contains(part), "{part:?} is missing from {error:?}");
        }
    }
    device.launch(4, run(&mut out, &row, 13))?;
    assert_eq!(out.to_vec()?, [0, 0, 5, 0]);
    Ok(())
}

#[ka::kernel]
fn past_the_row(out: &mut [u32], grid: View<u32, 2>) {
    out[0] = grid[[0, 2 + global_id()]];
}

#[test]
fn each_axis_of_a_view_is_checked() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut out, grid) = (device.zeros(1)?, device.zeros(4)?);
    device.launch(1, past_the_row(&mut out, grid.view([2, 2])?))?;
    let error = device.synchronize().unwrap_err().to_string();
    assert!(error.contains("axis 1: the len is 2 but the index is 2"), "{error}");
    Ok(())
}
