//! Times the first launch of very long kernels on `cpu`, to see how a compile grows.
//!
//! `KA_CACHE=off cargo bench --bench long`, or with `-- lookups` for one kind. `docs/performance.md` has the results.

use ka::prelude::*;
use std::time::Instant;

const ITEMS: usize = 100;

/// Statements, which types multiply. `k` numbers them, and is a constant once they are inlined.
#[ka::device]
trait Code: 'static {
    fn run(v: &mut [u32; 8], x: &[u32], item: usize, k: u32);
}

struct Lookups;
struct Branches;
struct Ten<C>(C);

/// Ten statements of each kind, from the places that each writes and reads.
macro_rules! statements {
    ($($a:literal $b:literal $c:literal),*) => {
        #[ka::device]
        impl Code for Lookups {
            fn run(v: &mut [u32; 8], x: &[u32], _: usize, k: u32) {
                let key = k.wrapping_mul(0x9e37_79b9);
                $(v[$a] = v[$a].wrapping_add(x[(v[$b] ^ (key >> $c)) as usize & 63]);)*
            }
        }

        #[ka::device]
        impl Code for Branches {
            fn run(v: &mut [u32; 8], x: &[u32], item: usize, k: u32) {
                let (key, bit, near) = (k.wrapping_mul(0x9e37_79b9), 1 << (k % 21), item + k as usize % 51);
                $(if v[$b] & bit << $c == 0 {
                    v[$a] = v[$a].wrapping_add(x[near + $c] ^ key);
                })*
            }
        }
    };
}
statements!(0 7 1, 1 0 2, 2 0 3, 3 2 4, 4 1 5, 5 4 6, 6 3 7, 7 6 8, 3 5 9, 5 3 10);

macro_rules! ten {
    ($($digit:literal)*) => {
        #[ka::device]
        impl<C: Code> Code for Ten<C> {
            fn run(v: &mut [u32; 8], x: &[u32], item: usize, k: u32) {
                $(C::run(v, x, item, 10 * k + $digit);)*
            }
        }
    };
}
ten!(0 1 2 3 4 5 6 7 8 9);

#[ka::device]
fn result<C: Code>(x: &[u32], item: usize) -> [u32; 8] {
    let mut v = std::array::from_fn(|n| x[item + n]);
    C::run(&mut v, x, item, 0);
    v
}

#[ka::kernel]
fn long<C: Code>(out: &mut [[u32; 8]], x: &[u32]) {
    out[global_id()] = result::<C>(x, global_id());
}

fn seconds<C: Code>(device: &Device) -> ka::Result<f64> {
    let x = Vec::from_iter((0..2 * ITEMS as u32).map(|n| n.wrapping_mul(0x85eb_ca6b)));
    let (input, mut out, start) = (device.upload(&x)?, device.zeros(ITEMS)?, Instant::now());
    device.launch(ITEMS, long::<C>(&mut out, &input))?;
    let (found, seconds) = (out.to_vec()?, start.elapsed().as_secs_f64());
    assert_eq!(found, Vec::from_iter((0..ITEMS).map(|item| result::<C>(&x, item))));
    Ok(seconds)
}

fn row<C: Code>(device: &Device, name: &str) -> ka::Result<()> {
    let mut filters = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).peekable();
    if filters.peek().is_none() || filters.any(|filter| name.contains(&filter)) {
        print!("| {name:10} | {:5.1} |", seconds::<Ten<C>>(device)?);
        print!(" {:5.1} |", seconds::<Ten<Ten<C>>>(device)?);
        println!(" {:6.1} |", seconds::<Ten<Ten<Ten<C>>>>(device)?);
    }
    Ok(())
}

fn main() -> ka::Result<()> {
    let device = Device::open("cpu")?;
    // This starts the compiler.
    seconds::<Lookups>(&device)?;
    println!("| Statements |   100 | 1,000 | 10,000 |\n|------------|------:|------:|-------:|");
    row::<Lookups>(&device, "lookups")?;
    row::<Branches>(&device, "branches")
}
