//! The feature `ndarray`.
use ka::prelude::*;
use ka::{ErrorKind, NdBuffer};
use ndarray::{Array, Array3, ArrayView, ArrayViewMut, s};

fn numbered() -> Array3<u32> {
    Array::from_shape_fn((2, 3, 4), |(i, j, k)| (100 * i + 10 * j + k) as u32)
}

#[test]
fn an_array_of_any_layout_goes_to_a_buffer_and_back() -> ka::Result<()> {
    let (device, whole) = (Device::open("interpreter")?, numbered());
    let corner = whole.slice(s![..1, .., ..1]);
    let layouts = [
        whole.view(),
        whole.t(),
        whole.view().permuted_axes([1, 2, 0]),
        whole.slice(s![..;-1, 1.., ..;2]),
        whole.slice(s![.., ..0, ..]),
        // This one is staged in two parts.
        corner.broadcast((2, 3, 200_000)).unwrap(),
    ];
    for array in layouts {
        let buffer = NdBuffer::from_array(&device, &array)?;
        assert_eq!(buffer.shape(), array.shape());
        assert!(buffer.to_array()? == array, "{:?}", array.strides());
    }
    let endless = corner.broadcast((1 << 30, 3, 1 << 20)).unwrap();
    assert_eq!(NdBuffer::from_array(&device, &endless).unwrap_err().kind(), ErrorKind::OutOfMemory);
    Ok(())
}

#[test]
fn views_of_the_hosts_memory_are_borrowed_both_ways() -> ka::Result<()> {
    let mut whole = numbered();
    for axes in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let array = whole.view().permuted_axes(axes);
        let view = View::try_from(array)?;
        assert!(array.indexed_iter().all(|(index, &element)| view[<[usize; 3]>::from(index)] == element), "{axes:?}");
        assert_eq!(ArrayView::try_from(view.slice([1..2, 0..2, 1..2])?)?, array.slice(s![1..2, 0..2, 1..2]));
        assert_eq!(ArrayView::try_from(view.slice([0..2, 2..2, 0..2])?)?.shape(), [2, 0, 2]);
    }
    assert_eq!(View::try_from(whole.slice(s![.., ..0, ..]))?.shape(), [2, 0, 4]);

    let part = ViewMut::try_from(whole.view_mut().reversed_axes())?.slice([3..4, 1..3, 0..2])?;
    ArrayViewMut::try_from(part)?.fill(7);
    assert_eq!(whole.slice(s![1, .., 3]).to_vec(), [103, 7, 7]);
    Ok(())
}

#[test]
fn what_cannot_be_borrowed_is_refused() -> ka::Result<()> {
    let (whole, buffer) = (numbered(), Device::open("interpreter")?.zeros::<u32>(4)?);
    for array in [whole.slice(s![.., .., ..;2]), whole.slice(s![..;-1, .., ..])] {
        assert!(View::try_from(array).unwrap_err().to_string().contains("as_standard_layout"));
    }
    assert!(ArrayView::try_from(buffer.view([2, 2])?).unwrap_err().to_string().contains("to_array"));
    Ok(())
}

#[test]
fn a_launch_takes_an_arrays_own_memory() -> ka::Result<()> {
    #[ka::kernel]
    fn add(mut to: ViewMut<u32, 3>, from: View<u32, 3>) {
        to[global_index()] += from[global_index()];
    }
    for device in Device::all() {
        let (mut to, from) = (Array3::from_elem((4, 3, 2), 1), numbered());
        device.launch([2, 3, 4], add(to.view_mut().reversed_axes().try_into()?, from.view().try_into()?))?;
        assert_eq!(to.t(), from + 1, "{device}");
    }
    Ok(())
}
