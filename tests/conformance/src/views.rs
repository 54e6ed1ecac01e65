//! Ranges with an offset, views that are cut and permuted, and structs of views, all at once.
use ka::NdBuffer;
use ka::prelude::*;

#[derive(ka::Value)]
struct Transfer<'to, 'from> {
    to: ViewMut<'to, u32, 3>,
    from: [View<'from, u32, 3>; 2],
    factor: u32,
}

#[ka::device]
fn combine(transfer: &mut Transfer, index: [usize; 3]) {
    transfer.to[index] = transfer.from[0][index] * transfer.factor + transfer.from[1][index];
}

#[ka::kernel]
fn combines(mut transfer: Transfer) {
    combine(&mut transfer, global_index());
}

const SHAPE: [usize; 3] = [21, 22, 23];

fn arrange<'to, 'from>(
    to: ViewMut<'to, u32, 3>,
    from: View<'from, u32, 3>,
    axes: [usize; 3],
) -> ka::Result<Transfer<'to, 'from>> {
    let from =
        [from.slice([1..21, 2..22, 0..20])?.permute(axes)?, from.permute([2, 0, 1])?.slice([3..23, 0..20, 1..21])?];
    Ok(Transfer { to: to.permute(axes)?.slice([1..21, 0..20, 1..21])?, from, factor: 3 })
}

#[test]
fn an_offset_range_reaches_the_same_elements_of_cut_and_permuted_views_as_on_the_host() -> ka::Result<()> {
    let (device, numbers) = (Device::best()?, Vec::from_iter(1..=SHAPE.iter().product::<usize>() as u32));
    let from = NdBuffer::new(device.upload(&numbers)?, SHAPE)?;
    for axes in [[0, 1, 2], [2, 1, 0], [1, 2, 0]] {
        let (mut found, mut expected) = (NdBuffer::zeros(&device, SHAPE)?, vec![0; numbers.len()]);
        device.launch([2..5, 7..9, 1..20], combines(arrange(found.as_view_mut(), from.as_view(), axes)?))?;
        let mut host = arrange(ViewMut::new(&mut expected, SHAPE)?, View::new(&numbers, SHAPE)?, axes)?;
        let indices = (2..5).flat_map(|i| (7..9).flat_map(move |j| (1..20).map(move |k| [i, j, k])));
        indices.for_each(|index| combine(&mut host, index));
        assert!(found.to_vec()? == expected, "{axes:?}");

        // The buffer goes on past the cut, but the view does not.
        device.launch([0..1, 0..1, 19..21], combines(arrange(found.as_view_mut(), from.as_view(), axes)?))?;
        let error = device.synchronize().unwrap_err().to_string();
        assert!(error.contains("item [0, 0, 20]") && error.contains("the len is 20 but the index is 20"), "{error}");
    }
    Ok(())
}

/// The derive asks of `T` only what the fields need.
#[derive(Clone, Copy, ka::Value)]
struct Table<'a, T> {
    cells: View<'a, T, 2>,
}

#[ka::kernel]
fn centre(mut out: ViewMut<i32, 2>, table: Table<i32>) {
    let row = table.cells.row(global_id()); // a view with one axis fewer
    let least = *row.iter().min().unwrap();
    for (to, from) in out.row_mut(global_id()).iter_mut().zip(row.iter().rev()) {
        *to = from - least + table.cells.slice([0..1, 1..3]).unwrap().iter().sum::<i32>();
    }
}

#[test]
fn a_kernel_cuts_and_walks_views() -> ka::Result<()> {
    let device = Device::best()?;
    let (x, mut out) = (device.upload(&[1, 4, 2, 5, 3, 9])?, device.zeros(6)?);
    device.launch(2, centre(out.view_mut([2, 3])?, Table { cells: x.view([3, 2])?.permute([1, 0])? }))?;
    assert_eq!(out.to_vec()?, [7, 6, 5, 10, 6, 5]);

    device.launch(3, centre(out.view_mut([2, 3])?, Table { cells: x.view([2, 3])? }))?;
    let error = device.synchronize().unwrap_err().to_string();
    assert!(error.contains("on axis 0: the len is 2 but the index is 2") && error.contains("views.rs"), "{error}");
    Ok(())
}

#[derive(ka::Value)]
struct Sums<'a, 'b, T> {
    to: ViewMut<'a, T, 3>,
    terms: Option<(Table<'a, T>, Table<'b, T>)>,
}

#[ka::kernel]
fn add_to_planes<T: Number>(mut sums: Sums<T>) {
    let ((first, second), mut plane) = (sums.terms.unwrap(), sums.to.row_mut(global_id()));
    for (to, from) in (&mut plane).into_iter().zip(first.cells) {
        *to += *from;
    }
    if let Some(last) = plane.row_mut(1).into_slice() {
        last.reverse();
    }
    for to in plane.permute([1, 0]).unwrap().slice([1..3, 0..1]).unwrap() {
        *to += second.cells.row(0)[0];
    }
}

#[test]
fn a_generic_kernel_writes_through_the_parts_of_a_view() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut to, first, second) = (device.zeros(12)?, device.upload(&[1, 2, 3, 4, 5, 6])?, device.upload(&[100u16])?);
    let terms = Some((Table { cells: first.view([2, 3])? }, Table { cells: second.view([1, 1])? }));
    device.launch(2, add_to_planes(Sums { to: to.view_mut([2, 2, 3])?, terms }))?;
    assert_eq!(to.to_vec()?, [1, 102, 103, 6, 5, 4].repeat(2));
    Ok(())
}

/// No two orders of the items give the same.
#[ka::device]
fn digest<'a>(items: impl Iterator<Item = &'a u32>) -> u32 {
    items.fold(1, |digest, item| digest.wrapping_mul(31).wrapping_add(*item))
}

/// The axes, the starts and the ends of a part, which may be wrong, and the items to take from each end of it.
type Cut = [[usize; 3]; 4];

#[ka::device]
fn part(whole: View<u32, 3>, [axes, starts, ends, _]: Cut) -> ka::Result<View<u32, 3>> {
    whole.permute(axes)?.slice([starts[0]..ends[0], starts[1]..ends[1], starts[2]..ends[2]])
}

#[ka::device]
fn walks(whole: View<u32, 3>, cut: Cut) -> [u32; 6] {
    let (Ok(part), [front, back, _]) = (part(whole, cut), cut[3]) else { return [0; 6] };
    let mut rest = part.iter();
    let ends = digest(rest.nth(front).into_iter().chain(rest.nth_back(back)));
    let of_slice = part.as_slice().map_or(0, |slice| digest(slice.iter()));
    let of_row = if front < part.shape()[0] { digest(part.row(front).iter().rev()) } else { 0 };
    [digest(part.iter()), ends, rest.len() as u32, digest(rest), of_slice, of_row]
}

#[ka::kernel]
fn walk_each(out: &mut [[u32; 6]], whole: View<u32, 3>, cuts: &[Cut]) {
    out[global_id()] = walks(whole, cuts[global_id()]);
}

/// The same from indices alone. Each element is its own position.
fn walks_by_index(shape: [usize; 3], [axes, starts, ends, [front, back, _]]: Cut) -> [u32; 6] {
    if !(0..3).all(|k| axes.contains(&k)) || (0..3).any(|k| starts[k] > ends[k] || ends[k] > shape[axes[k]]) {
        return [0; 6];
    }
    let ([rows, columns, layers], strides) =
        ([0, 1, 2].map(|k| starts[k]..ends[k]), [shape[1] * shape[2], shape[2], 1]);
    let plane = |i: usize| {
        let at = |j: usize, k: usize| (i * strides[axes[0]] + j * strides[axes[1]] + k * strides[axes[2]]) as u32;
        Vec::from_iter(columns.clone().flat_map(|j| layers.clone().map(move |k| at(j, k))))
    };
    let all = Vec::from_iter(rows.clone().flat_map(plane));
    let mut rest = all.iter();
    let ends = digest(rest.nth(front).into_iter().chain(rest.nth_back(back)));
    let of_slice = if all.windows(2).all(|pair| pair[1] == pair[0] + 1) { digest(all.iter()) } else { 0 };
    let of_row = rows.clone().nth(front).map_or(0, |i| digest(plane(i).iter().rev()));
    [digest(all.iter()), ends, rest.len() as u32, digest(rest), of_slice, of_row]
}

#[test]
fn each_walk_over_any_part_of_a_view_has_the_elements_that_indexing_has() -> ka::Result<()> {
    let (device, mut rng, shape) = (Device::best()?, fastrand::Rng::with_seed(18), [3, 4, 3]);
    let cut = |_| {
        let mut axes = [0, 1, if rng.u8(..16) == 0 { rng.usize(..5) } else { 2 }];
        rng.shuffle(&mut axes[..]);
        let starts = [(); 3].map(|()| rng.usize(..4).saturating_sub(1));
        [axes, starts, [(); 3].map(|()| rng.usize(1..6).min(4) - rng.usize(..2)), [(); 3].map(|()| rng.usize(..5))]
    };
    let (cuts, numbers) = (Vec::from_iter((0..2000).map(cut)), Vec::from_iter(0..36));
    let mut out = device.alloc(cuts.len())?;
    device.launch(cuts.len(), walk_each(&mut out, device.upload(&numbers)?.view(shape)?, &device.upload(&cuts)?))?;
    for (cut, found) in cuts.into_iter().zip(out.to_vec()?) {
        let expected = walks_by_index(shape, cut);
        assert_eq!((found, walks(View::new(&numbers, shape)?, cut)), (expected, expected), "{cut:?}");
    }
    Ok(())
}

#[test]
fn the_host_writes_through_the_parts_of_its_own_view() -> ka::Result<()> {
    let mut numbers = [0; 6];
    let mut view = ViewMut::new(&mut numbers, [2, 3])?;
    view.reborrow().permute([1, 0])?.iter_mut().zip(1..).for_each(|(to, number)| *to = number);
    view.row_mut(1).as_mut_slice().unwrap().reverse();
    assert_eq!((view.row(0).as_slice(), view.as_view().permute([1, 0])?.as_slice()), (Some(&[1, 3, 5][..]), None));
    assert_eq!(numbers, [1, 3, 5, 6, 4, 2]);
    Ok(())
}

#[ka::kernel]
fn sums_of_planes(out: &mut [u32], x: View<u32, 3>) {
    out[global_id()] = x.row(global_id()).permute([1, 0]).unwrap().iter().map(|x| x + 1).sum();
}

#[test]
fn a_walk_over_a_view_checks_and_divides_nothing() -> ka::Result<()> {
    let device = Device::best()?;
    let (mut out, x) = (device.zeros(1)?, device.zeros(1)?);
    let code = ka::code_typed(&sums_of_planes(&mut out, x.view([1; 3])?))?;
    let count = |text: &str| code.matches(text).count();
    // One check is of the row, and one of `out`.
    assert_eq!((count("check "), count("for "), count(" / "), count(" % "), count("if ")), (2, 2, 0, 0, 0), "{code}");
    Ok(())
}
