//! Kernels at and past the limits of the compiler, on every device. None may overflow a thread's stack.
#![recursion_limit = "512"]

use ka::ErrorKind;
use ka::prelude::*;

/// What Rust gives a new thread.
const STACK_BYTES: usize = 2 << 20;

fn on_each_device(test: fn(&Device) -> ka::Result<()>) -> ka::Result<()> {
    let run = move || Device::all().iter().try_for_each(test);
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(run).unwrap().join().unwrap()
}

#[track_caller]
fn assert_refused(device: &Device, kernel: impl Kernel, limit: impl ToString) {
    let error = device.launch(1, kernel).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}");
    assert!(error.to_string().contains(&limit.to_string()) && error.to_string().contains(file!()), "{error}");
}

/// Code that is built up by types, so that little source makes a large kernel.
#[ka::device]
trait Step {
    fn apply(x: u32) -> u32;
}

struct Leaf;
struct Four<S>(S);
/// `S`, under 16 levels of `else`.
struct Branches<S>(S);
/// `S`, under 4 levels of `if`.
struct Guards<S>(S);
/// `S`, under 4 loops.
struct Loops<S>(S);
/// `S`, under a counted loop and a branch, which may skip the rest of the trip.
struct Counted<S>(S);

#[ka::device]
impl Step for Leaf {
    fn apply(x: u32) -> u32 {
        x.rotate_left(3) ^ 1
    }
}

#[ka::device]
impl<S: Step> Step for Four<S> {
    fn apply(x: u32) -> u32 {
        S::apply(S::apply(S::apply(S::apply(x))))
    }
}

macro_rules! branches {
    ($($n:literal)*) => {
        #[ka::device]
        impl<S: Step> Step for Branches<S> {
            fn apply(x: u32) -> u32 {
                $(if x == $n { 1000 / x } else)* { S::apply(x - 16) + 1 }
            }
        }
    };
}
branches!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16);

#[ka::device]
impl<S: Step> Step for Guards<S> {
    fn apply(x: u32) -> u32 {
        let mut y = x;
        if x > 3 {
            if x % 401 != 1 {
                if x % 403 != 1 {
                    if x % 405 != 1 {
                        y = S::apply(x - 1);
                    }
                    y ^= 1;
                }
                y += 2;
            }
            y ^= 4;
        }
        y
    }
}

#[ka::device]
impl<S: Step> Step for Counted<S> {
    fn apply(x: u32) -> u32 {
        let mut y = x;
        for trip in x % 2..2 {
            if trip == 1 {
                y = S::apply(y / 2 + 300);
            }
            y ^= trip;
        }
        y
    }
}

#[ka::device]
impl<S: Step> Step for Loops<S> {
    fn apply(x: u32) -> u32 {
        let mut y = x;
        while y == x {
            while y == x {
                while y == x {
                    while y == x {
                        y = S::apply(y) | 1 << 31;
                    }
                }
            }
        }
        y
    }
}

macro_rules! nest {
    ($wrapper:ident:) => { Leaf };
    ($wrapper:ident: $first:tt $($rest:tt)*) => { $wrapper<nest!($wrapper: $($rest)*)> };
}
type EightBranches<S> = Branches<Branches<Branches<Branches<Branches<Branches<Branches<Branches<S>>>>>>>>;

#[ka::kernel]
fn run<S: Step + 'static>(x: &mut [u32]) {
    x[global_id()] = S::apply(x[global_id()]);
}

fn assert_runs<S: Step + 'static>(device: &Device) -> ka::Result<()> {
    let inputs = [1, 16, 17, 100, 1000];
    let mut x = device.upload(&inputs)?;
    device.launch(inputs.len(), run::<S>(&mut x))?;
    assert_eq!(x.to_vec()?, inputs.map(S::apply), "on {}", device.backend());
    Ok(())
}

#[test]
fn inlining_that_explodes_is_refused() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    assert_runs::<nest!(Four: 1 2 3)>(&device)?;
    assert_refused(&device, run::<nest!(Four: 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16)>(&mut device.zeros(1)?), 1 << 22);
    Ok(())
}

#[test]
fn deep_branches_run() -> ka::Result<()> {
    on_each_device(assert_runs::<EightBranches<nest!(Branches: 1 2 3 4)>>)
}

#[test]
fn branches_inside_branches_run_up_to_the_limit() -> ka::Result<()> {
    type Seven<S> = Guards<Guards<Guards<Guards<Guards<Guards<Guards<S>>>>>>>;
    on_each_device(assert_runs::<nest!(Seven: 1 2 3 4 5 6 7)>)
}

#[test]
fn deep_loops_run() -> ka::Result<()> {
    type Five<S> = Counted<Counted<Counted<Counted<Counted<S>>>>>;
    on_each_device(assert_runs::<nest!(Loops: 1 2 3 4 5 6 7 8)>)?;
    on_each_device(assert_runs::<nest!(Five: 1 2 3 4)>)
}

#[test]
fn deeper_branches_are_refused() -> ka::Result<()> {
    type Deep<S> = EightBranches<EightBranches<EightBranches<S>>>;
    on_each_device(|device| {
        assert_refused(device, run::<Deep<Leaf>>(&mut device.zeros(1)?), "over 200 deep");
        assert_refused(
            device,
            run::<Deep<Deep<Deep<Deep<Deep<Deep<Leaf>>>>>>>(&mut device.zeros(1)?),
            "over 2000 deep",
        );
        Ok(())
    })
}

#[ka::kernel]
fn private<const N: usize>(x: &mut [u32]) {
    let mut table = [0; N];
    table[x[0] as usize] = 1;
    x[0] = table[x[1] as usize];
}

#[ka::kernel(group = 1)]
fn in_shared<const N: usize>(x: &mut [u32]) {
    let table = shared::<[u32; N]>();
    table[x[0] as usize] = 1;
    barrier();
    x[0] = table[x[1] as usize];
}

#[test]
fn arrays_past_the_devices_limits_are_refused() -> ka::Result<()> {
    on_each_device(|device| {
        let x = &mut device.zeros(2)?;
        assert_refused(device, private::<{ 1 << 28 }>(x), device.info().max_private_memory);
        assert_refused(device, in_shared::<{ 1 << 28 }>(x), device.info().max_shared_memory);
        assert_refused(device, private::<{ 1 << 40 }>(x), "2^32");
        Ok(())
    })
}
