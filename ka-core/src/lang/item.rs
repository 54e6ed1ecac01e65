//! Where an item is, and how it works with the others of its group.

use super::builtin;
use crate::lower::Val;
use crate::value::Value;
use ka_ir::{Builtin, StmtKind};
use ka_macros::device_function;

/// This item's position in the range, counted in row-major order.
///
/// In one dimension it includes the range's offset. With an offset in more, use [`global_index`].
#[device_function]
pub fn global_id() -> usize {
    builtin!(|cx, []| cx.global_id())
}

/// This item's index in each dimension of the range, including the range's offset.
#[device_function]
pub fn global_index<const N: usize>() -> [usize; N] {
    builtin!(|cx, []| {
        let index = cx.global_index();
        cx.per_axis("global_index", N, index)
    })
}

/// The number of items in the range.
#[device_function]
pub fn global_size() -> usize {
    builtin!(|cx, []| {
        let shape = cx.axes(Builtin::GlobalShape);
        Ok(cx.product(&shape))
    })
}

/// This item's position in its group, counted in row-major order.
#[device_function]
pub fn local_id() -> usize {
    builtin!(|cx, []| {
        let (index, shape) = (cx.axes(Builtin::LocalIndex), cx.axes(Builtin::GroupShape));
        Ok(cx.row_major(&index, &shape))
    })
}

/// The position of this item's group among the groups, counted in row-major order.
#[device_function]
pub fn group_id() -> usize {
    builtin!(|cx, []| {
        let (index, counts) = (cx.axes(Builtin::GroupIndex), cx.group_counts());
        Ok(cx.row_major(&index, &counts))
    })
}

/// The number of items in a whole group.
#[device_function]
pub fn group_size() -> usize {
    builtin!(|cx, []| {
        let shape = cx.axes(Builtin::GroupShape);
        Ok(cx.product(&shape))
    })
}

/// The number of groups.
#[device_function]
pub fn group_count() -> usize {
    builtin!(|cx, []| {
        let counts = cx.group_counts();
        Ok(cx.product(&counts))
    })
}

macro_rules! per_axis {
    ($($(#[$doc:meta])* $name:ident: $builtin:ident;)*) => {$(
        $(#[$doc])*
        #[device_function]
        pub fn $name<const N: usize>() -> [usize; N] {
            builtin!(|cx, []| {
                let values = cx.axes(Builtin::$builtin);
                cx.per_axis(stringify!($name), N, values)
            })
        }
    )*};
}
per_axis! {
    /// The number of items in each dimension of the range.
    global_shape: GlobalShape;
    /// This item's index in each dimension of its group.
    local_index: LocalIndex;
    /// The index of this item's group in each dimension.
    group_index: GroupIndex;
    /// The number of items in each dimension of a whole group.
    group_shape: GroupShape;
}

/// Memory that the items of a group share. Each call has its own, which is unspecified until written.
#[device_function]
pub fn shared<T: Value + 'static>() -> &'static mut T {
    builtin!(|cx, []| cx.shared_memory(&T::layout()))
}

/// Waits for the other items of the group, and orders their accesses to shared memory and buffers.
///
/// Every item that has not returned must reach the same barrier; a launch where that may not be so is refused.
#[device_function]
pub fn barrier() {
    builtin!(|cx, []| {
        cx.push(StmtKind::Barrier);
        Ok(Val::unit())
    })
}

/// Orders this item's accesses to memory, as other items see them through atomics.
#[device_function]
pub fn fence() {
    builtin!(|cx, []| {
        cx.push(StmtKind::Fence);
        Ok(Val::unit())
    })
}
