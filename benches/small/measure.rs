//! The clock, and the data.

use std::time::Instant;

/// Milliseconds for ka, a serial loop and rayon.
pub type Times = ka::Result<[f64; 3]>;
/// One call, which gives the seconds that it wants counted.
type Form<'a> = &'a mut dyn FnMut() -> ka::Result<f64>;

pub fn clock(work: impl FnOnce() -> ka::Result<()>) -> ka::Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64())
}

/// The same for work that can't fail.
pub fn clock_host(work: impl FnOnce()) -> ka::Result<f64> {
    clock(|| {
        work();
        Ok(())
    })
}

/// Calls that are too short for the clock are timed in batches.
pub fn batch(n: usize, mut work: impl FnMut()) -> ka::Result<f64> {
    let count = (20_000 / n).max(1);
    Ok(clock_host(|| (0..count).for_each(|_| work()))? / count as f64)
}

/// A time is the best, over interleaved rounds, of a round's median call.
pub fn race(mut forms: [Form; 3]) -> Times {
    let mut best = [f64::MAX; 3];
    for _ in 0..7 {
        for (form, best) in forms.iter_mut().zip(&mut best) {
            let (start, mut times) = (Instant::now(), vec![form()?]);
            while start.elapsed().as_millis() < 8 {
                times.push(form()?);
            }
            times.sort_by(f64::total_cmp);
            *best = best.min(times[(times.len() - 1) / 2] * 1e3);
        }
    }
    Ok(best)
}

pub fn check(holds: bool) {
    if !holds {
        fail("WRONG: the results differ");
    }
}

pub fn words(len: usize, seed: u64) -> Vec<u32> {
    let mix = |i: u64| {
        let z = (i + (seed << 40)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    };
    (0..len as u64).map(mix).collect()
}

pub fn floats(len: usize, seed: u64) -> Vec<f32> {
    words(len, seed).iter().map(|w| (w >> 8) as f32 / (1 << 24) as f32).collect()
}

pub fn fail(why: impl std::fmt::Display) -> ! {
    println!("{why}");
    std::process::exit(2)
}
