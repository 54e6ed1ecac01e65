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
