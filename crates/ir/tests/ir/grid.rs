use ka_ir::grid::{Argument, Layout, Limits, PORTABLE_GROUPS, Tile};
use ka_ir::{Builtin, Constant, Intrinsic, Kernel, Op, StmtKind, Type, Value, eval, validate};
use std::collections::{HashMap, HashSet};

const CUDA: Limits = Limits {
    workgroup: [1024, 1024, 64],
    groups: [(1 << 31) - 1, PORTABLE_GROUPS, PORTABLE_GROUPS],
    items: u32::MAX as u64,
    tiles_in_rows: false,
    is_wide: false,
};
const ROWS: Limits = Limits { workgroup: [1024, 1, 1], tiles_in_rows: true, ..CUDA };
const WARP_WIDE: Tile = Tile { size: 256, width: 32, is_coarse: false, is_padded: false };

/// It sets a variable to each builtin in turn: the global, group and local index of each dimension.
fn probe(rank: usize, group: Option<&[u32]>, narrow: bool) -> Kernel {
    let mut kernel = Kernel { rank: rank as u8, group: group.map(Vec::from), narrow, ..Kernel::default() };
    let builtins = [Builtin::GlobalIndex, Builtin::GroupIndex, Builtin::LocalIndex];
    kernel.rebuild(|b, _| {
        for d in 0..rank as u8 {
            for builtin in &builtins[..if group.is_some() { 3 } else { 1 }] {
                let value = b.builtin(builtin(d));
                b.var("seen", value);
            }
        }
    });
    kernel
}

fn layout(shape: &[u64], group: Option<&[u32]>, limits: Limits) -> Layout {
    Layout::new(&probe(shape.len(), group, false), limits)
}

/// Each position in a box, with the last coordinate varying fastest.
fn positions(shape: &[u64]) -> Vec<Vec<u64>> {
    let extend = |all: Vec<Vec<u64>>, &extent: &u64| {
        Vec::from_iter(all.iter().flat_map(|outer| (0..extent).map(move |n| [outer, &[n][..]].concat())))
    };
    shape.iter().fold(vec![vec![]], extend)
}

/// What one item of a probe sets, or nothing if it returns. `given` knows each value that comes from outside.
fn run(kernel: &Kernel, given: impl Fn(&Op) -> u64) -> Option<Vec<u64>> {
    let (mut values, mut seen) = (HashMap::<Value, Constant>::new(), Vec::new());
    for stmt in &kernel.body {
        let get = |value: Value| match kernel.op(value) {
            Op::Constant(constant) => *constant,
            op @ (Op::Param(_) | Op::Builtin(_) | Op::Intrinsic(..)) => {
                Constant::from_bits(kernel.ty(value), given(op))
            }
            _ => values[&value],
        };
        match stmt.kind {
            StmtKind::Let(value) => {
                let result = match *kernel.op(value) {
                    Op::Binary(op, a, b) => eval::binary(op, get(a), get(b)).unwrap(),
                    Op::Compare(op, a, b) => eval::compare(op, get(a), get(b)).into(),
                    Op::Cast(a) => eval::cast(get(a), kernel.ty(value)),
                    _ => get(value),
                };
                values.insert(value, result);
            }
            StmtKind::Set(_, value) => seen.push(get(value).bits()),
            StmtKind::If { condition, .. } if get(condition).bits() == 1 => return None,
            _ => {}
        }
    }
    Some(seen)
}

/// What all the items of a launch of a probe see, in order.
fn launch(mut kernel: Kernel, shape: &[u64], limits: Limits, tile: Tile, max_items: u64) -> Vec<Vec<u64>> {
    let layout = Layout::new(&kernel, limits);
    let arguments = HashMap::<_, _>::from_iter(layout.apply_with_parameters(&mut kernel, true).parameters);
    validate(&kernel).unwrap();
    let (grid, mut seen) = (layout.plan(shape, None, tile), Vec::new());
    for piece in grid.pieces_of(max_items) {
        let threads =
            positions(&[piece.groups, grid.workgroup].as_flattened().iter().map(|&n| n.into()).collect::<Vec<_>>());
        assert!(threads.len() as u64 <= max_items.max(grid.workgroup_size().into()));
        assert!((0..3).all(|axis| u64::from(piece.groups[axis]) <= limits.groups[axis]));
        assert!((0..3).all(|axis| grid.workgroup[axis] <= limits.workgroup[axis]));
        seen.extend(threads.iter().filter_map(|thread| {
            run(&kernel, |op| match *op {
                Op::Param(param) => piece.value(arguments[&param]),
                Op::Builtin(Builtin::GlobalShape(d)) => piece.value(Argument::Shape(d)),
                Op::Intrinsic(Intrinsic::WorkgroupId(axis), _) => thread[usize::from(axis)],
                Op::Intrinsic(Intrinsic::LocalId(axis), _) => thread[3 + usize::from(axis)],
                Op::Intrinsic(Intrinsic::LocalSize(axis), _) => grid.workgroup[usize::from(axis)].into(),
                _ => panic!("{op:?} is left"),
            })
        }));
    }
    seen.sort();
    seen
}

#[test]
fn each_item_runs_once_and_knows_where_it_is() {
    let launches: [(&[u64], &[u32]); 5] = [
        (&[37], &[5]),
        (&[4, 9, 10], &[1, 3, 2]),
        (&[5, 7], &[2, 4]),
        (&[3, 5, 2, 3], &[1, 1, 1, 2]),
        (&[3, 2, 3, 2, 1, 3], &[2, 1, 2, 1, 1, 2]),
    ];
    let tile = Tile { size: 16, width: 4, ..WARP_WIDE };
    let targets = [
        (CUDA, tile, u64::MAX),
        (Limits { groups: [2, 3, 5], ..CUDA }, tile, u64::MAX),
        (Limits { groups: [3; 3], ..ROWS }, Tile { is_padded: true, ..tile }, u64::MAX),
    ];
    let opencl = (Limits { is_wide: true, items: 1 << 31, ..CUDA }, Tile { is_coarse: true, is_padded: true, ..tile });
    let targets = targets.into_iter().chain([1, 6, 13, 30, 70, 100, 200].map(|items| (opencl.0, opencl.1, items)));
    for (case, (limits, tile, max_items)) in targets.enumerate() {
        for (n, (shape, group)) in launches.into_iter().enumerate() {
            let seen = |group, narrow| launch(probe(shape.len(), group, narrow), shape, limits, tile, max_items);
            let in_groups = |index: Vec<u64>| {
                let parts = |(i, &extent)| [i, i / u64::from(extent), i % u64::from(extent)];
                Vec::from_iter(index.into_iter().zip(group).flat_map(parts))
            };
            let narrow = (case + n) % 2 == 0;
            assert_eq!(seen(None, narrow), positions(shape), "{shape:?} on {limits:?}");
            let wanted = Vec::from_iter(positions(shape).into_iter().map(in_groups));
            assert_eq!(seen(Some(group), !narrow), wanted, "{shape:?} in {group:?} on {limits:?}");
        }
    }
}

#[test]
fn a_kernel_is_given_only_what_it_needs() {
    use Argument::*;
    let needs = |rank, group, narrow, limits| {
        let mut kernel = probe(rank, group, narrow);
        let placed = Layout::new(&kernel, limits).apply_with_parameters(&mut kernel, true);
        Vec::from_iter(placed.parameters.iter().map(|&(param, argument)| (argument, kernel.params[param].ty)))
    };
    assert_eq!(needs(1, None, true, CUDA), []);
    assert_eq!(needs(1, None, false, CUDA), [(Origin(0), Type::U64)]);
    assert_eq!(needs(1, None, true, Limits { items: 1 << 31, ..CUDA }), [(Origin(0), Type::U32)]);
    assert_eq!(needs(2, None, true, ROWS), [Origin(0), Tile].map(|it| (it, Type::U32)));
    let folded = [Origin(2), Count(1), Reciprocal(1), Origin(1), Origin(0)];
    assert_eq!(needs(4, Some(&[2; 4]), true, CUDA), folded.map(|it| (it, Type::U32)));
}

#[test]
fn only_ragged_groups_have_padding_to_return() {
    let returns = [true, false].map(|may_be_ragged| {
        let mut kernel = probe(1, Some(&[64]), true);
        Layout::new(&kernel, CUDA).apply_with_parameters(&mut kernel, may_be_ragged);
        ka_ir::contains(&kernel.body, &|stmt| stmt.kind == StmtKind::Return)
    });
    assert_eq!(returns, [true, false]);
}

#[test]
fn an_open_group_follows_the_range() {
    let shapes: [&[u64]; 6] = [&[1 << 20], &[5], &[1000, 1000], &[2, 1000], &[1000, 3], &[9, 1000, 1, 1]];
    let groups = |limits, tile| shapes.map(|shape| layout(shape, None, limits).plan(shape, None, tile).workgroup);
    assert_eq!(groups(CUDA, WARP_WIDE), [[256, 1, 1], [8, 1, 1], [32, 8, 1], [128, 2, 1], [4, 64, 1], [1, 1, 64]]);
    assert_eq!(groups(ROWS, Tile { is_padded: true, ..WARP_WIDE }), [[256, 1, 1]; 6]);
    let coarse = Tile { size: 128, width: 128, is_coarse: true, is_padded: true };
    assert_eq!(groups(CUDA, coarse), [[64, 1, 1], [64, 1, 1], [64, 1, 1], [64, 1, 1], [4, 16, 1], [1, 1, 64]]);
}

#[test]
fn a_hint_is_taken_if_it_fits() {
    let shape = [100; 3];
    let group = |limits, hint: [u32; 3]| layout(&shape, None, limits).plan(&shape, Some(&hint), WARP_WIDE).workgroup;
    assert_eq!(
        [group(CUDA, [2, 3, 5]), group(CUDA, [65, 1, 1]), group(ROWS, [1, 1, 5])],
        [[5, 3, 2], [32, 8, 1], [256, 1, 1]]
    );
}

#[test]
fn pieces_are_within_the_limits_and_cover_the_range() {
    let cases: [(&[u64], &[u32]); 5] = [
        (&[1 << 33], &[1]),
        (&[1 << 34], &[1024]),
        (&[70_001, 1 << 20], &[1, 256]),
        (&[300, 300, 300, 2, 2], &[1, 1, 1, 2, 2]),
        (&[128 << 17, 2, 2], &[128, 2, 2]),
    ];
    for (shape, group) in cases {
        let layout = layout(shape, Some(group), CUDA);
        let (grid, mut items, mut origins) = (layout.plan(shape, None, WARP_WIDE), 0, HashSet::new());
        for piece in grid.pieces() {
            let threads: u64 = piece.groups.iter().chain(&grid.workgroup).map(|&extent| u64::from(extent)).product();
            let origin = Vec::from_iter((0..shape.len() as u8).map(|d| piece.value(Argument::Origin(d))));
            assert!(piece.groups.iter().zip(CUDA.groups).all(|(&groups, max)| u64::from(groups) <= max));
            assert!(threads <= CUDA.items && origins.insert(origin), "{shape:?}");
            items += threads;
        }
        assert!(origins.len() > 1);
        assert_eq!(items, shape.iter().product(), "{shape:?}");
    }
}

#[test]
fn only_a_grid_past_the_limits_is_split() {
    let count = |shape: [u64; 2]| {
        let layout = layout(&shape, Some(&[1, 256]), Limits { items: 1 << 31, ..CUDA });
        layout.plan(&shape, None, WARP_WIDE).pieces().count()
    };
    assert_eq!([[1, 1 << 31], [1, (1 << 31) + 1], [70_000, 256]].map(count), [1, 2, 2]);
}

#[test]
fn a_reciprocal_divides_exactly() {
    let layout = layout(&[1; 4], Some(&[1; 4]), CUDA);
    for count in 1..=PORTABLE_GROUPS {
        let shape = [1, count, 1, 1];
        let reciprocal = layout.plan(&shape, None, WARP_WIDE).pieces().next().unwrap().value(Argument::Reciprocal(1));
        let last_multiple = PORTABLE_GROUPS / count * count;
        for n in [last_multiple - 1, last_multiple, PORTABLE_GROUPS] {
            assert_eq!(((n + 1) * reciprocal) >> 32, n / count);
        }
    }
}
