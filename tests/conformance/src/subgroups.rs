//! Subgroups, and the collectives of groups. No test assumes a size for subgroups.
use ka::prelude::*;
use ka::{ErrorKind, group, subgroup};

/// A subgroup is a run of consecutive items. Its size is a power of two up to 64, fixed for a launch.
/// It has all of `group`'s collectives too.
#[ka::kernel(group = 64)]
fn lanes(out: &mut [[usize; 6]]) {
    let (l, lane, size) = (local_id(), subgroup::lane(), subgroup::size());
    let (next, sum) = (subgroup::shuffle(l, (lane + 1) % size), subgroup::reduce(lane, |a, b| a + b));
    let voters: u64 = subgroup::ballot(lane == size - 1);
    out[l] = [size, subgroup::id(), lane, next, sum, voters.trailing_zeros() as usize];
}

#[test]
fn subgroups_exchange_values() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.alloc(64)?;
    device.launch(64, lanes(&mut out))?;
    let [n, ..] = out.read_at(0)?;
    let expected = |l| [n, l / n, l % n, l / n * n + (l + 1) % n, n * (n - 1) / 2, n - 1];
    assert_eq!(out.to_vec()?, Vec::from_iter((0..64).map(expected)));
    assert_eq!(n, device.info().subgroup_size);
    Ok(())
}

/// A hash of a sequence, and the factor that makes room for it. The order of joining shows.
type Digits = (u32, u32);

#[ka::device]
fn digit(item: usize) -> Digits {
    (item as u32 + 1, 31)
}

#[ka::device]
fn join(a: Digits, b: Digits) -> Digits {
    (a.0.wrapping_mul(b.1).wrapping_add(b.0), a.1.wrapping_mul(b.1))
}

fn joined(start: Digits, items: &[usize]) -> u32 {
    items.iter().map(|&item| digit(item)).fold(start, join).0
}

const NOTHING: Digits = (0, 1);
const START: Digits = (5, 1);
const ABSENT: u32 = u32::MAX;

#[ka::device]
fn leaves(item: usize) -> bool {
    item % 7 < 2 || (16..28).contains(&item)
}

#[ka::kernel]
fn in_subgroups<const SOME_LEAVE: bool>(out: &mut [[u32; 12]]) {
    let own = global_id();
    if SOME_LEAVE && leaves(local_id()) {
        return;
    }
    let ballot = subgroup::ballot(own.is_multiple_of(3));
    out[own] = [
        subgroup::size() as u32,
        group_id() as u32,
        local_id() as u32,
        subgroup::reduce(digit(own), join).0,
        subgroup::inclusive_scan(digit(own), join).0,
        subgroup::exclusive_scan(digit(own), START, join).0,
        ballot as u32,
        (ballot >> 32) as u32,
        subgroup::shuffle_up(own as u32, 1).unwrap_or(ABSENT),
        subgroup::shuffle_down(own as u32, 3).unwrap_or(ABSENT),
        subgroup::shuffle_xor(own as u32, 2).unwrap_or(ABSENT),
        2 * subgroup::any(own == 9) as u32 + subgroup::all(own > 9) as u32,
    ];
}

/// Checks the rows that `in_subgroups` wrote, of which there must be `count`.
fn check_subgroups(out: &[[u32; 12]], count: usize) {
    let live = Vec::from_iter((0..out.len()).filter(|&item| out[item][0] != 0));
    assert_eq!(live.len(), count);
    let size = out[live[0]][0] as usize;
    let (subgroup, lane) =
        (|item: usize| (out[item][1], out[item][2] as usize / size), |item: usize| out[item][2] as usize % size);
    for &own in &live {
        let peers = Vec::from_iter(live.iter().copied().filter(|&item| subgroup(item) == subgroup(own)));
        let before = peers.partition_point(|&item| item < own);
        let ballot: u64 = peers.iter().map(|&item| u64::from(item % 3 == 0) << lane(item)).sum();
        let in_lane = |wanted| peers.iter().find(|&&item| lane(item) == wanted).map_or(ABSENT, |&item| item as u32);
        let expected = [
            joined(NOTHING, &peers),
            joined(NOTHING, &peers[..=before]),
            joined(START, &peers[..before]),
            ballot as u32,
            (ballot >> 32) as u32,
            in_lane(lane(own).wrapping_sub(1)),
            in_lane(lane(own) + 3),
            in_lane(lane(own) ^ 2),
            2 * u32::from(peers.contains(&9)) + u32::from(peers[0] > 9),
        ];
        assert_eq!(out[own][3..], expected, "item {own}, in a subgroup of {size}");
    }
}

#[test]
fn lanes_past_the_end_of_a_group_or_a_range_are_empty() -> ka::Result<()> {
    let device = Device::best()?;
    for (range, items) in [(NdRange::new(153).group(100), 153), (NdRange::new([7, 19]).group([6, 12]), 7 * 19)] {
        let mut out = device.zeros(items)?;
        device.launch(range, in_subgroups::<false>(&mut out))?;
        check_subgroups(&out.to_vec()?, items);
    }
    Ok(())
}

#[test]
fn items_that_have_returned_take_no_part_in_a_subgroup() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros(200)?;
    device.launch(NdRange::groups(2).group(100), in_subgroups::<true>(&mut out))?;
    check_subgroups(&out.to_vec()?, 2 * (0..100).filter(|&item| !leaves(item)).count());
    Ok(())
}

#[derive(Clone, Copy, ka::Value)]
struct Parcel {
    byte: i8,
    half: u16,
    flag: bool,
    real: f32,
    long: i64,
    wide: u128,
    maybe: Option<char>,
    row: [u32; 40],
}

#[ka::device]
fn pack(n: u32) -> Parcel {
    let mut row = [0; 40];
    row[n as usize % 40] = n;
    Parcel {
        byte: -(n as i8),
        half: 0xff00 + n as u16,
        flag: n.is_multiple_of(3),
        real: n as f32 + 0.5,
        long: -(i64::from(n) << 31) - 1,
        wide: u128::from(n) << 100,
        maybe: n.is_multiple_of(2).then_some((n as u8) as char),
        row,
    }
}

#[ka::device]
fn unpack(Parcel { byte, half, flag, real, long, wide, maybe, row }: Parcel) -> [i64; 8] {
    let weighed: u32 = row.iter().enumerate().map(|(index, n)| n * index as u32).sum();
    let maybe = maybe.map_or(-1, |letter| letter as i64);
    [byte as i64, half as i64, flag as i64, real.to_bits() as i64, long, (wide >> 90) as i64, maybe, weighed as i64]
}

#[ka::kernel(group = 64)]
fn post(out: &mut [[i64; 8]], from: &[u32]) {
    out[local_id()] = unpack(subgroup::shuffle(pack(local_id() as u32), from[local_id()] as usize));
}

#[test]
fn any_value_shuffles_from_any_lane_that_has_an_item() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut out, size) = (device.zeros(64)?, device.info().subgroup_size as u32);
    let mut from = Vec::from_iter((0..64).map(|item| (item * item + 3) % size));
    device.launch(64, post(&mut out, &device.upload(&from)?))?;
    let expected = (0..64).map(|item| unpack(pack(item / size * size + from[item as usize])));
    assert_eq!(out.to_vec()?, Vec::from_iter(expected));

    // One lane is out of range, and the other is padding.
    for (items, lane) in [(64, size), (1, 1)] {
        from[0] = lane;
        device.launch(items, post(&mut out, &device.upload(&from)?))?;
        let error = device.synchronize().unwrap_err().to_string();
        assert!(error.contains(&format!("lane {lane} of this subgroup of {size} has no item")), "{error}");
        assert!(error.contains(file!()), "{error}");
    }
    Ok(())
}

/// The first subgroup alone adds up the sums of all of them.
#[ka::kernel(group = 128)]
fn two_levels(sums: &mut [u32], x: &[u32]) {
    let parts = shared::<[u32; 128]>();
    let part = subgroup::reduce(x[global_id()], |a, b| a + b);
    if subgroup::lane() == 0 {
        parts[subgroup::id()] = part;
    }
    barrier();
    if subgroup::id() == 0 {
        let own: u32 = (subgroup::lane()..subgroup::count()).step_by(subgroup::size()).map(|id| parts[id]).sum();
        let sum = subgroup::reduce(own, |a, b| a + b);
        if subgroup::lane() == 0 {
            sums[group_id()] = sum;
        }
    }
}

#[test]
fn one_subgroup_may_work_without_the_others() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut sums, x) = (device.zeros(2)?, device.upload(&Vec::from_iter(0..256))?);
    device.launch(256, two_levels(&mut sums, &x))?;
    assert_eq!(sums.to_vec()?, [(0..128).sum::<u32>(), (128..256).sum()]);

    device.launch(256, two_levels(&mut sums, &x.slice(..253)?))?;
    assert!(device.synchronize().unwrap_err().to_string().contains("the len is 253"));
    Ok(())
}

/// A subgroup takes a row, and works along it until a running sum reaches `limit`.
#[ka::kernel(group = 64)]
fn rows(reached: &mut [u32], starts: &[u32], x: &[u32], limit: u32) {
    let (row, lane, size) = (global_id() / subgroup::size(), subgroup::lane(), subgroup::size());
    if row < reached.len() {
        let (mut at, end, mut sum) = (starts[row] as usize, starts[row + 1] as usize, 0);
        while at < end {
            let upto = sum + subgroup::inclusive_scan(if at + lane < end { x[at + lane] } else { 0 }, |a, b| a + b);
            let past = subgroup::ballot(upto >= limit);
            if past != 0 {
                at += past.trailing_zeros() as usize;
                break;
            }
            (at, sum) = (at + size, subgroup::broadcast(upto, size - 1));
        }
        if lane == 0 {
            reached[row] = at.min(end) as u32;
        }
    }
}

#[test]
fn each_subgroup_may_run_a_loop_of_its_own() -> ka::Result<()> {
    let device = Device::best()?;
    let (starts, x) = ([0, 3, 3, 150, 220, 300], Vec::from_iter((0..300).map(|n| n % 5)));
    let reach = |row: &[u32]| {
        let sum = |end: u32| x[row[0] as usize..=end as usize].iter().sum::<u32>();
        (row[0]..row[1]).find(|&end| sum(end) >= 150).unwrap_or(row[1])
    };
    let (mut reached, items) = (device.zeros(5)?, 6 * device.info().subgroup_size);
    device.launch(items, rows(&mut reached, &device.upload(&starts)?, &device.upload(&x)?, 150))?;
    assert_eq!(reached.to_vec()?, Vec::from_iter(starts.windows(2).map(reach)));
    Ok(())
}

/// Each subgroup goes round until its first item has found a 1. Others leave, and barriers follow.
#[ka::kernel(group = 64)]
fn search(counts: &mut [u32], x: &[u32], tally: &[Atomic<u32>]) {
    let mut trips = 0;
    loop {
        // Items need different numbers of tries here, and must meet again afterwards.
        _ = tally[0].fetch_update(|count| Some(count + 1));
        let found = if subgroup::lane() == 0 { x[trips] } else { 0 };
        if subgroup::broadcast(found, 0) == 1 {
            break;
        }
        trips += 1;
        if local_id() >= 64 - subgroup::size() && local_id() > 0 || local_id() % 4 == 1 {
            return;
        }
    }
    counts[global_id()] = group::reduce(trips as u32, |a, b| a + b);
}

#[test]
fn a_loop_ends_when_the_item_that_it_waits_for_has_faulted() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut counts, mut tally, x) = (device.zeros(64)?, device.zeros(1)?, device.upload(&[0, 0, 1])?);
    device.launch(64, search(&mut counts, &x, &mut tally))?;
    let stay = (0..(64 - device.info().subgroup_size as u32).max(1)).filter(|item| item % 4 != 1).count() as u32;
    assert_eq!((counts.read_at(0)?, tally.read_at(0)?), (2 * stay, 64 + 2 * stay));

    device.launch(64, search(&mut counts, &x.slice(..2)?, &mut tally))?;
    assert!(device.synchronize().unwrap_err().to_string().contains("the len is 2 but the index is 2"));
    Ok(())
}

#[ka::kernel(group = 64)]
fn divided(out: &mut [u32]) {
    if local_id().is_multiple_of(2) {
        out[local_id()] = subgroup::reduce(1, |a, b| a + b);
    }
}
const DIVIDED_LINE: u32 = line!() - 3;

#[test]
fn an_exchange_that_only_some_lanes_reach_is_refused() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros(64)?;
    let launched = device.launch(64, divided(&mut out));
    if device.info().subgroup_size == 1 {
        assert_eq!(out.to_vec()?, [1, 0].repeat(32));
        return launched;
    }
    let error = launched.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Unsupported);
    assert!(error.to_string().contains(&format!("{}:{DIVIDED_LINE}", file!())), "{error}");
    Ok(())
}

#[ka::kernel]
fn in_groups(out: &mut [[u32; 4]]) {
    let own = global_id();
    out[own] = [
        group::reduce(digit(own), join).0,
        group::inclusive_scan(digit(own), join).0,
        group::exclusive_scan(digit(own), START, join).0,
        group::any(own == 70) as u32,
    ];
}

#[test]
fn a_group_of_many_subgroups_combines_in_order() -> ka::Result<()> {
    let device = Device::best()?;
    let rows = NdRange::groups([2, 1]).group([5, 12]);
    for (range, size) in [(NdRange::groups(2).group(139), 139), (rows, 60), (NdRange::groups(2).group(1), 1)] {
        let mut out = device.zeros(2 * size)?;
        device.launch(range, in_groups(&mut out))?;
        for (own, found) in out.to_vec()?.into_iter().enumerate() {
            let (peers, before) = (Vec::from_iter((own - own % size..).take(size)), own % size);
            let (upto, any) = (&peers[..=before], peers.contains(&70).into());
            assert_eq!(found, [joined(NOTHING, &peers), joined(NOTHING, upto), joined(START, &upto[..before]), any]);
        }
    }
    Ok(())
}

#[ka::kernel(group = 8)]
fn announce(out: &mut [usize], from: usize) {
    if local_id() == 2 {
        return;
    }
    out[local_id()] = group::broadcast(10 * local_id(), from);
}

#[test]
fn a_broadcast_needs_an_item_that_has_not_returned() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros(8)?;
    device.launch(8, announce(&mut out, 7))?;
    assert_eq!(out.to_vec()?, [70, 70, 0, 70, 70, 70, 70, 70]);
    for from in [2, 8] {
        device.launch(8, announce(&mut out, from))?;
        let error = device.synchronize().unwrap_err().to_string();
        assert!(error.contains(&format!("has no item {from} to broadcast from")), "{error}");
    }
    Ok(())
}
