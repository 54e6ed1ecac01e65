//! What a kernel can do.

use crate::{assert_near, check_output, gradient, score, wave};
use ka::bytemuck::{Pod, Zeroable};
use ka::half::{bf16, f16};
use ka::prelude::*;
use ka::tile::Tile;
use ka::{ErrorKind, Result, group, math, stop_gradient, subgroup, with_slopes};

#[ka::kernel]
fn functions(out: &mut [[f64; 12]], x: &[f64]) {
    let (x, y) = (x[global_id()], x[(global_id() + 1) % x.len()]);
    out[global_id()] = [
        math::erfc(3.0 * x),
        math::gamma(x + 2.5) + math::gamma(0.3 * y - 1.5),
        math::lgamma(30.0 + x) + math::lgamma(1.2 + y),
        x.powi(5) + (y + 2.0).powi(-2),
        (x + 3.0).log(y + 4.0),
        (5.0 * x).rem_euclid(y + 2.0),
        x.clamp(-0.5, y.abs()),
        (3.0 * x).fract() * y.signum(),
        x.midpoint(y).to_degrees() / 50.0,
        if x.total_cmp(&y).is_lt() && x.is_finite() { x.recip().atan() } else { y },
        f64::from(x as i32) + x.sin_cos().1,
        [x, y, x * y].into_iter().map(f64::exp).fold(0.0, f64::max),
    ];
}

#[test]
fn functions_of_std_and_special_ones() -> Result<()> {
    check_output(&wave(9), 12 * 9, |device, out, x| device.launch(9, functions(out.cast_mut()?, x))).map(drop)
}

/// The optimiser keeps `row[best]` in a variable, which then has the derivative.
#[ka::kernel]
fn records(out: &mut [f64], x: &[f64], len: usize) {
    let (row, mut best, mut sum) = (&x[global_id() * len..][..len], 0, 0.0);
    for k in 1..len {
        sum += row[k] * row[best];
        best = if row[k] > row[best] { k } else { best };
    }
    out[global_id()] = sum + row[best] + row.iter().take_while(|&&it| it < 0.9).sum::<f64>();
}

#[test]
fn a_search_passes_on_the_slope_of_its_best_element() -> Result<()> {
    check_output(&wave(5 * 11), 5, |device, out, x| device.launch(5, records(out, x, 11))).map(drop)
}

#[ka::kernel]
fn guarded(loss: &[Atomic<f64>], x: &[f64]) {
    let x = x[global_id()];
    let (root, inverse) = (x.sqrt(), 1.0 / x);
    loss[0].fetch_add(if x > 0.0 { root + inverse } else { 3.0 * x } + x.ln().max(5.0));
}

#[test]
fn a_branch_that_was_not_taken_adds_no_nan() -> Result<()> {
    let slopes = gradient(&[-1.0, 0.0, 4.0], |device, loss, x| device.launch(3, guarded(loss, x)))?;
    assert_near(&slopes, &[3.0, 3.0, 0.1875], 1e-12);
    Ok(())
}

/// No loop here would end on the zeros of items that have all returned.
#[ka::kernel(group = 64)]
fn inflate<const WAY: u32>(out: &mut [f64], x: &[f64], rounds: &[u32]) {
    if global_id() >= x.len() {
        return;
    }
    let mut own = x[global_id()];
    if WAY == 0 {
        while group::reduce(own * own, |a, b| a + b) < 100.0 {
            own *= 1.5;
        }
    } else {
        while subgroup::reduce(own * own, |a, b| a + b) < 100.0 {
            own *= 1.5;
        }
    }
    if WAY == 1 {
        for _ in 0..rounds[group_id()] {
            own += 0.01 * group::reduce(own, |a, b| a + b);
        }
    }
    out[global_id()] = own.sin();
}

#[test]
fn whole_subgroups_and_groups_may_return_before_a_loop() -> Result<()> {
    let (x, range) = (wave(27), NdRange::groups(2));
    check_output(&x, 27, |device, out, x| device.launch(range, inflate::<0>(out, x, &device.upload(&[2])?)))?;
    check_output(&x, 27, |device, out, x| device.launch(range, inflate::<1>(out, x, &device.upload(&[2])?)))?;
    check_output(&x, 27, |device, out, x| device.launch(range, inflate::<2>(out, x, &device.upload(&[2])?))).map(drop)
}

#[ka::kernel(group = 4)]
fn grow_until(out: &mut [f64], x: &[f64], most: usize) {
    let mut own = x[global_id()];
    for _ in 0..most {
        own *= 1.5;
        barrier();
        if own.abs() > 10.0 {
            out[global_id()] = own.sin();
            return;
        }
    }
}

#[test]
fn a_counted_loop_ends_when_all_have_returned() -> Result<()> {
    check_output(&wave(4), 4, |device, out, x| device.launch(4, grow_until(out, x, usize::MAX))).map(drop)
}

/// Only the subgroups that have a live item have a number of rounds.
#[ka::kernel(group = 128)]
fn by_subgroups(out: &mut [f64], x: &[f64], rounds: &[u32]) {
    if global_id() >= x.len() {
        return;
    }
    let mut own = x[global_id()];
    barrier();
    for _ in 0..rounds[subgroup::id()] {
        own += 0.01 * subgroup::reduce(own, |a, b| a + b);
    }
    if subgroup::id() == 0 {
        own += subgroup::reduce(own * own, |a, b| a + b);
        if subgroup::lane() != 0 {
            return;
        }
    }
    out[global_id()] = own.sin();
}

#[test]
fn a_subgroup_may_steer_itself_after_others_have_returned() -> Result<()> {
    let work = |device: &Device, out: &mut DeviceSlice<f64>, x: &DeviceSlice<f64>| {
        let rounds = device.upload(&vec![2; x.len().div_ceil(device.info().subgroup_size)])?;
        device.launch(NdRange::groups(1), by_subgroups(out, x, &rounds))
    };
    check_output(&wave(27), 27, work).map(drop)
}

#[ka::kernel(group = 4)]
fn sum_twice(out: &mut [f64], x: &[f64]) {
    let first = group::reduce(x[global_id()].sin(), |a, b| a + b);
    if local_id() == 0 {
        return;
    }
    out[global_id()] = group::reduce(first * x[global_id()], |a, b| a + b);
}

#[test]
fn an_item_may_return_between_two_collectives() -> Result<()> {
    check_output(&wave(8), 8, |device, out, x| device.launch(8, sum_twice(out, x))).map(drop)
}

#[ka::kernel(group = 16)]
fn cooperate(out: &mut [f64], x: &[f64], rounds: usize) {
    let bins = shared::<[Atomic<f64>; 16]>();
    bins[local_id()].store(0.0);
    barrier();
    if global_id() >= x.len() || global_id() % 7 == 3 {
        return;
    }
    let mut own = x[global_id()];
    bins[local_id() % 3].fetch_add(own * own);
    for _ in 0..rounds {
        own = (own * subgroup::reduce(own, |a, b| a + b) + group::inclusive_scan(own, |a, b| a + b)).sin();
    }
    barrier();
    out[global_id()] = own * bins[local_id() % 2].load() + subgroup::shuffle_down(own, 1).unwrap_or(0.5);
}

#[test]
fn collectives_in_a_loop_after_some_items_have_returned() -> Result<()> {
    check_output(&wave(27), 27, |device, out, x| device.launch(NdRange::groups(3), cooperate(out, x, 2))).map(drop)
}

#[ka::kernel]
fn square(mut out: ViewMut<f64, 2>, x: View<f64, 2>) {
    let mut sums = Tile::<f64, 8, 8>::zeros();
    for k in (0..x.shape()[0]).step_by(4) {
        sums = sums.multiply_add(Tile::<f64, 8, 4>::load(x, [0, k]), Tile::load(x, [k, 0]));
    }
    sums.store(&mut out, [0, 0]);
}

#[test]
fn products_of_tiles() -> Result<()> {
    let work = |device: &Device, out: &mut DeviceSlice<f64>, x: &DeviceSlice<f64>| {
        let subgroup = NdRange::groups(1).group(device.info().subgroup_size);
        device.launch(subgroup, square(out.view_mut([7, 7])?, x.view([7, 7])?))
    };
    check_output(&wave(49), 49, work).map(drop)
}

#[ka::kernel]
fn wander(out: &mut [f64], x: &[f64], trips: usize) {
    let mut place = x[global_id()];
    for trip in 0..trips + global_id() {
        place += 0.001 * (place + x[trip % x.len()]).cos();
    }
    out[global_id()] = place;
}

#[test]
fn a_long_loop_runs_a_few_items_at_a_time_if_room_is_short() -> Result<()> {
    check_output(&wave(7), 7, |device, out, x| device.launch(7, wander(out, x, 3000))).map(drop)
}

#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, ka::Value)]
#[bytemuck(crate = "ka::bytemuck")]
#[repr(C)]
struct Particle {
    mass: f64,
    speed: f32,
    charge: f16,
    kind: u16,
}

#[ka::device]
fn size<T: Float>(x: T) -> T {
    x.abs()
}

#[ka::kernel]
fn push(particles: &mut [Particle], scale: &[bf16]) {
    let it = &mut particles[global_id()];
    it.charge = size(-it.charge) * it.charge.copysign(f16::ONE).max(f16::ZERO);
    it.speed *= f32::from(it.kind) * scale[0].to_f32();
    it.mass *= it.charge.to_f64() + f64::from(it.speed);
}

#[test]
fn structs_halves_and_inputs_of_mixed_types() -> Result<()> {
    let (device, particle) =
        (Device::best()?, |mass, speed, charge, kind| Particle { mass, speed, charge: f16::from_f32(charge), kind });
    let (first, scale) = (device.upload(&[particle(2.0, 3.0, -1.5, 4)])?, device.upload(&[bf16::from_f32(0.5)])?);
    let mut last = device.zeros(1)?;
    let (done, tape) =
        device.tape(|| last.copy_from(&first).and_then(|()| device.launch(1, push(&mut last, &scale))))?;
    done?;
    // The mass becomes mass * (charge² + speed * kind * scale).
    let (by_first, by_scale) =
        tape.pullback(&last, &device.upload(&[particle(1.0, 0.0, 0.0, 9)])?, (&first, &scale))?;
    assert_eq!((by_first.read_at(0)?, by_scale.read_at(0)?.to_f32()), (particle(8.25, 4.0, -6.0, 0), 24.0));
    let (along_first, along_scale) = (device.upload(&[particle(0.0, 0.0, 1.0, 9)])?, device.upload(&[bf16::ONE])?);
    let moved = tape.pushforward(&last, ((&first, &along_first), (&scale, &along_scale)))?;
    assert_eq!(moved.read_at(0)?, particle(18.0, 12.0, -3.0, 0));
    Ok(())
}

#[ka::kernel]
fn own_rules(out: &mut [f64], x: &[f64], slope: f64) {
    let x = x[global_id()];
    let twice = with_slopes(f64::from_bits(x.to_bits() + (1 << 52)), [(x, slope)]);
    out[global_id()] = twice * x;
}

#[test]
fn a_function_may_have_a_derivative_of_its_own_which_check_compares_with_differences() -> Result<()> {
    check_output(&wave(5), 5, |device, out, x| device.launch(5, own_rules(out, x, 2.0)))?;
    let device = Device::best()?;
    let (x, mut out, mut loss) = (device.upload(&wave(40))?, device.zeros(40)?, device.zeros(1)?);
    for (slope, verdict) in [(2.0, Ok(())), (2.01, Err(ErrorKind::InvalidInput))] {
        let (done, tape) = device.tape(|| {
            device.launch(40, own_rules(&mut out, &x, slope)).and_then(|()| score(&device, &mut loss, &out))
        })?;
        done?;
        assert_eq!(tape.check(&loss, [&x], 1e-6).map_err(|error| error.kind()), verdict);
    }
    Ok(())
}

#[ka::kernel]
fn half_stopped(loss: &[Atomic<f64>], x: &[f64]) {
    if x[global_id()] > 2.5 {
        println!("a tape does not print this again");
    }
    loss[0].fetch_add(x[global_id()] * stop_gradient(x[global_id()]));
}

#[test]
fn a_gradient_can_be_stopped() -> Result<()> {
    assert_eq!(gradient(&[2.0, 3.0], |device, loss, x| device.launch(2, half_stopped(loss, x)))?, [2.0, 3.0]);
    Ok(())
}
