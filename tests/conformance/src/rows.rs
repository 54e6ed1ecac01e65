//! Items that each have a row or a wide element of their own, which a CPU's vectors move a block at a time.
use ka::prelude::*;

const ROWS: usize = 75;

/// Rows of every length round a block's and a cache line's, with gaps between them and without.
fn lengths_and_pitches() -> impl Iterator<Item = (usize, usize)> {
    [0, 1, 2, 3, 4, 7, 8, 9, 15, 16, 17, 33, 63, 64, 65, 130].into_iter().flat_map(|len| [(len, len), (len, len + 3)])
}

fn random<T: bytemuck::Pod>(len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    fastrand::Rng::with_seed(len as u64).fill(bytemuck::cast_slice_mut(&mut values));
    values
}

#[ka::device]
fn transform(row: usize, to: &mut [u32], own: &mut [u32], from: (&[u8], &[i16]), len: usize, pitch: usize) {
    let mut state = row as u32;
    for k in 0..len {
        let at = row * pitch + k;
        state = state.wrapping_mul(31) ^ u32::from(from.0[at]) ^ from.1[at] as u32 ^ own[at];
        own[at] = state;
        to[at] = !state;
    }
}

#[ka::kernel]
fn transforms(to: &mut [u32], own: &mut [u32], bytes: &[u8], shorts: &[i16], len: usize, pitch: usize) {
    transform(global_id(), to, own, (bytes, shorts), len, pitch);
}

#[test]
fn rows_of_any_length_are_read_and_written_up_to_their_buffers_last_element() -> ka::Result<()> {
    let device = Device::best()?;
    for (len, pitch) in lengths_and_pitches() {
        let size = (ROWS - 1) * pitch + len;
        let (mut to, mut own, bytes, shorts) = (vec![7; size], random(size), random(size), random(size));
        let (mut found_to, mut found_own) = (device.upload(&to)?, device.upload(&own)?);
        let from = (device.upload(&bytes)?, device.upload(&shorts)?);
        device.launch(ROWS, transforms(&mut found_to, &mut found_own, &from.0, &from.1, len, pitch))?;
        (0..ROWS).for_each(|row| transform(row, &mut to, &mut own, (&bytes, &shorts), len, pitch));
        assert!((found_to.to_vec()?, found_own.to_vec()?) == (to, own), "rows of {len}, {pitch} apart");
    }
    Ok(())
}

#[ka::kernel]
fn running_sums(to: &mut [u64], from: &[u64], starts: &[u32], len: u32) {
    let (start, mut sum) = (starts[global_id()], 0u64);
    for k in 0..len {
        sum = sum.wrapping_add(from[(start + k) as usize]);
        to[(start + k) as usize] = sum;
    }
}

#[test]
fn rows_that_start_anywhere_fault_only_past_the_end() -> ka::Result<()> {
    let device = Device::best()?;
    for (len, pitch) in lengths_and_pitches().filter(|&(len, _)| len > 0) {
        let mut starts = Vec::from_iter((0..ROWS).map(|row| (row * pitch) as u32));
        fastrand::Rng::with_seed(1).shuffle(&mut starts);
        let from = random::<u64>((ROWS - 1) * pitch + len);
        let mut expected = vec![0; from.len()];
        for row in (0..from.len()).step_by(pitch) {
            (row..row + len).fold(0u64, |sum, at| {
                expected[at] = sum.wrapping_add(from[at]);
                expected[at]
            });
        }
        let (mut to, from, starts) = (device.zeros(from.len())?, device.upload(&from)?, device.upload(&starts)?);
        device.launch(ROWS, running_sums(&mut to, &from, &starts, len as u32))?;
        assert!(to.to_vec()? == expected, "rows of {len}, {pitch} apart");

        let short = from.len() - 1;
        device.launch(ROWS, running_sums(&mut to, &from.slice(..short)?, &starts, len as u32))?;
        let fault = device.synchronize().unwrap_err().to_string();
        assert!(fault.ends_with(&format!("the len is {short} but the index is {short}")), "{fault}");
    }
    Ok(())
}

#[ka::device]
#[allow(clippy::needless_range_loop, reason = "the loops' own counters are what is tested")]
fn hashes_of([start, end]: [u64; 2], text: &[u8], words: &[u32]) -> [u32; 2] {
    let mut hashes = [1u32; 2];
    for k in start as usize..end as u32 as usize {
        hashes[0] = hashes[0].wrapping_mul(33) ^ words[k];
    }
    for k in start as usize..end as u32 as usize {
        if text[k] < 8 {
            break;
        }
        hashes[1] = hashes[1].wrapping_mul(33) ^ u32::from(text[k]);
    }
    hashes
}

#[ka::kernel]
fn hashes(out: &mut [[u32; 2]], ranges: &[[u64; 2]], text: &[u8], words: &[u32]) {
    out[global_id()] = hashes_of(ranges[global_id()], text, words);
}

#[test]
fn uneven_rows_end_where_they_should_and_a_start_past_the_end_is_no_row() -> ka::Result<()> {
    let (device, mut rng) = (Device::best()?, fastrand::Rng::with_seed(2));
    let (text, words) = (random::<u8>(200), random::<u32>(200));
    let mut ranges = Vec::from_iter((0..500).map(|_| [rng.u64(..=200), rng.u64(..=200)]));
    for (at, start) in [(3, 1 << 32), (40, (1 << 32) + 5), (77, u64::MAX), (499, 1 << 31)] {
        ranges[at] = [start, 100];
    }
    let (mut out, on_device) = (device.zeros(ranges.len())?, (device.upload(&text)?, device.upload(&words)?));
    device.launch(ranges.len(), hashes(&mut out, &device.upload(&ranges)?, &on_device.0, &on_device.1))?;
    assert_eq!(out.to_vec()?, Vec::from_iter(ranges.iter().map(|&range| hashes_of(range, &text, &words))));

    ranges[100] = [198, 201];
    device.launch(ranges.len(), hashes(&mut out, &device.upload(&ranges)?, &on_device.0, &on_device.1))?;
    assert!(device.synchronize().unwrap_err().to_string().contains("item [100]: index out of bounds"));
    Ok(())
}

#[ka::device]
fn spread<const N: usize>(seed: u64) -> [u64; N] {
    std::array::from_fn(|field| (seed ^ seed >> 29).rotate_left(field as u32))
}

#[ka::kernel]
fn spreads(words: &mut [[u32; 9]], longs: &mut [[u64; 3]], flat: &mut [u32], places: &[u32]) {
    let i = global_id();
    words[i] = spread(i as u64 * 0x1234_5678_9abc).map(|it| it as u32);
    longs[places[i] as usize] = spread(!i as u64);
    for k in 0..4 {
        flat[4 * i + k] = (i + 1000 * k) as u32;
    }
}

#[test]
fn wide_elements_are_stored_whole_and_in_place() -> ka::Result<()> {
    let device = Device::best()?;
    let places = Vec::from_iter((0..ROWS as u32).map(|i| i * 7 % ROWS as u32));
    let (mut words, mut longs, mut flat) = (device.zeros(ROWS)?, device.zeros(ROWS)?, device.zeros(4 * ROWS)?);
    let on_device = device.upload(&places)?;
    device.launch(ROWS, spreads(&mut words, &mut longs, &mut flat, &on_device))?;
    let found = (words.to_vec()?, longs.to_vec()?, flat.to_vec()?);
    for (i, place) in places.into_iter().enumerate() {
        assert_eq!(found.0[i], spread(i as u64 * 0x1234_5678_9abc).map(|it| it as u32));
        assert_eq!(found.1[place as usize], spread(!i as u64));
        assert_eq!(found.2[4 * i..][..4], [0, 1000, 2000, 3000].map(|it| it + i as u32));
    }
    device.launch(64, spreads(&mut words, &mut longs, &mut flat.slice_mut(..255)?, &on_device))?;
    assert!(device.synchronize().unwrap_err().to_string().ends_with("the len is 255 but the index is 255"));
    Ok(())
}

#[ka::kernel]
fn numbers_first_along_rows(mut out: ViewMut<u32, 3>, culprit: usize) {
    let [x, y, z] = global_index();
    assert!(global_id() != culprit);
    out[[z, y, x]] += global_id() as u32;
}

#[test]
fn the_first_dimension_may_run_along_memory() -> ka::Result<()> {
    let (device, [planes, rows, len]) = (Device::best()?, [3, 5, ROWS]);
    let mut out = ka::NdBuffer::zeros(&device, [planes, rows, len])?;
    device.launch([len, rows, planes], numbers_first_along_rows(out.as_view_mut(), usize::MAX))?;
    let expected = (0..planes * rows * len).map(|at| (at % len * rows + at / len % rows) * planes + at / (len * rows));
    assert!(out.to_vec()?.into_iter().eq(expected.map(|id| id as u32)));

    device.launch([len, rows, planes], numbers_first_along_rows(out.as_view_mut(), (41 * rows + 2) * planes + 1))?;
    assert!(device.synchronize().unwrap_err().to_string().contains("item [41, 2, 1]"));
    Ok(())
}

/// Searches and counts as people write them. Ties show whether the first or the last is kept.
#[ka::device]
fn survey(row: &[u8], first: usize) -> [u32; 7] {
    let mut best = first;
    for k in 0..row.len() {
        if row[k] > row[best] {
            best = k;
        }
    }
    let (mut rest, mut large) = (row.iter(), 7u32);
    for &item in row {
        if item >= 20 {
            large = large.wrapping_add(u32::from(item));
        }
    }
    [
        best as u32,
        row.iter().max().map_or(99, |&item| item.into()),
        row.iter().enumerate().max_by(|a, b| a.1.cmp(b.1)).map_or(999, |(k, _)| k as u32),
        row.iter().filter(|&&item| item % 4 != 0).count() as u32,
        large,
        row.iter().take_while(|&&item| item > 0).count() as u32,
        rest.position(|&item| item == 3).map_or(999, |k| k as u32) + 1000 * rest.len() as u32,
    ]
}

#[ka::kernel]
fn surveys(out: &mut [[u32; 7]], items: &[u8], len: usize, pitch: usize, first: usize) {
    out[global_id()] = survey(&items[global_id() * pitch..][..len], first);
}

#[test]
fn searches_and_counts_along_rows_agree_with_the_host() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.zeros(ROWS)?;
    for (len, pitch) in lengths_and_pitches().chain([(31, 31), (32, 32)]) {
        let items = Vec::from_iter(random::<u8>((ROWS - 1) * pitch + len).iter().map(|item| item % 32));
        // In an empty row this is past the end, but nothing reads it.
        let first = len / 2;
        device.launch(ROWS, surveys(&mut out, &device.upload(&items)?, len, pitch, first))?;
        let expected = Vec::from_iter((0..ROWS).map(|row| survey(&items[row * pitch..][..len], first)));
        assert_eq!(out.to_vec()?, expected, "rows of {len}, {pitch} apart");
    }
    device.launch(1, surveys(&mut out, &device.zeros(50)?, 40, 40, 40))?;
    let fault = out.to_vec().unwrap_err().to_string();
    assert!(fault.contains("the len is 40 but the index is 40"), "{fault}");
    Ok(())
}
