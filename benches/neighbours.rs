//! `cpu` as one part of a program: on the program's own vector, in turn with rayon, under many threads, and at
//! start-up. Each row is beside the same work on rayon alone, and the results must agree.

#[path = "common/race.rs"]
mod race;

use ka::prelude::*;
use race::race;
use rayon::prelude::*;
use std::process::Command;
use std::{env, thread};

#[ka::kernel]
fn relax(x: &mut [f32]) {
    x[global_id()] = x[global_id()] * 0.5 + 1.0;
}

fn on_rayon(x: &mut [f32]) {
    x.par_iter_mut().for_each(|x| *x = *x * 0.5 + 1.0);
}

fn on_ka(device: &Device, x: &mut [f32]) {
    device.launch(x.len(), relax(&mut device.wrap_mut(x).unwrap())).unwrap();
}

/// Has each of `threads` update a vector of its own `steps` times. `ours` takes the place of rayon in one form.
fn row(name: &str, [threads, len, steps]: [usize; 3], ours: impl Fn(usize, &mut [f32]) + Sync) {
    let start = Vec::from_iter((0..len).map(|i| i as f32));
    let mut vectors = [vec![start.clone(); threads], vec![start; threads]];
    let run = |form, x: &mut [f32]| (0..steps).for_each(|step| if form == 0 { ours(step, x) } else { on_rayon(x) });
    run(0, &mut vectors[0][0][..len]);
    run(1, &mut vectors[1][0][..len]);
    assert!(vectors[0] == vectors[1], "{name}");
    let [ka, rayon] = race(|form| match &mut vectors[form][..] {
        [only] => run(form, only),
        all => thread::scope(|scope| all.iter_mut().for_each(|x| _ = scope.spawn(|| run(form, x)))),
    });
    let [ka, rayon] = [ka, rayon].map(|seconds| seconds * 1e6 / (threads * steps) as f64);
    println!("| {name} | {ka:.1} | {rayon:.1} | {:.2} |", rayon / ka);
}

fn main() -> ka::Result<()> {
    match env::args().nth(1).as_deref() {
        Some("empty") => return Ok(()),
        Some("short") => {
            let device = Device::best()?;
            let mut x = device.upload(&[2.0, 4.0])?;
            device.launch(2, relax(&mut x))?;
            return x.to_vec().map(|x| assert_eq!(x, [2.0, 3.0]));
        }
        _ => {}
    }
    let device = Device::open("cpu")?;
    println!("| Updating a `Vec` in place | ka µs | rayon µs | × rayon |\n|---|--:|--:|--:|");
    row("2²⁴ floats", [1, 1 << 24, 4], |_, x| on_ka(&device, x));
    row("10⁶ floats", [1, 1_000_000, 50], |_, x| on_ka(&device, x));
    row("10⁶ floats, in turn with rayon", [1, 1_000_000, 50], |step, x| {
        if step % 2 == 0 { on_ka(&device, x) } else { on_rayon(x) }
    });
    for (name, len, steps) in [("10³", 1000, 2000), ("10⁶", 1_000_000, 10)] {
        row(&format!("{name} floats, from each of 8 threads"), [8, len, steps], |_, x| on_ka(&device, x));
    }

    let process = |form: usize| {
        let status = Command::new(env::current_exe().unwrap()).arg(["short", "empty"][form]).status();
        assert!(status.unwrap().success());
    };
    let [short, empty] = race(process).map(|seconds| seconds * 1e3);
    println!("\nA process that launches once takes {short:.1} ms with a warm cache, and an empty one {empty:.1} ms.");
    Ok(())
}
