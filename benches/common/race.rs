//! Times two forms of some work.

use std::time::Instant;

const ROUNDS: usize = 15;

/// The median seconds of each of two forms, which take turns.
pub fn race(mut run: impl FnMut(usize)) -> [f64; 2] {
    let mut times = [[0.0; ROUNDS]; 2];
    for round in 0..ROUNDS {
        for (form, times) in times.iter_mut().enumerate() {
            let start = Instant::now();
            run(form);
            times[round] = start.elapsed().as_secs_f64();
        }
    }
    times.map(|mut times| *times.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1)
}
