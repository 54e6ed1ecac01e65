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

struct Lookup;
struct Branch;
struct Ten<C>(C);

#[ka::device]
fn choices(k: u32) -> (usize, usize, u32) {
    (k as usize % 8, (k as usize + 7 - k as usize / 8 % 3) % 8, k.wrapping_mul(0x9e37_79b9))
}

#[ka::device]
impl Code for Lookup {
    fn run(v: &mut [u32; 8], x: &[u32], _: usize, k: u32) {
        let (a, b, key) = choices(k);
        v[a] = v[a].wrapping_add(x[(v[b] ^ key) as usize & 63]);
    }
}

#[ka::device]
impl Code for Branch {
    fn run(v: &mut [u32; 8], x: &[u32], item: usize, k: u32) {
        let (a, b, key) = choices(k);
        if v[b] & 1 << (k % 31) == 0 {
            v[a] = v[a].wrapping_add(x[item + k as usize % 61] ^ key);
        }
    }
}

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
        print!("| {name:9} | {:5.1} |", seconds::<Ten<Ten<C>>>(device)?);
        println!(" {:5.1} |", seconds::<Ten<Ten<Ten<C>>>>(device)?);
        if std::env::var_os("BIG").is_some() {
            println!(" {:6.1} |", seconds::<Ten<Ten<Ten<Ten<C>>>>>(device)?);
        }
    }
    Ok(())
}

fn main() -> ka::Result<()> {
    let device = Device::open("cpu")?;
    // This starts the compiler.
    seconds::<Lookup>(&device)?;
    println!("| Statements |   100 | 1,000 | 10,000 |\n|-----------|------:|------:|-------:|");
    row::<Lookup>(&device, "lookups")?;
    row::<Branch>(&device, "branches")
}
