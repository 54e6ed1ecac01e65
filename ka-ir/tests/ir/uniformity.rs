use crate::{Given, below, kernel};
use ka_ir::analysis::divergent_barrier;
use ka_ir::{Builder, Label, StmtKind, Type};

fn diverges(write: impl FnOnce(&mut Builder<'_>, Given)) -> bool {
    divergent_barrier(&kernel(write)).is_some()
}

/// Whether a barrier diverges before, and after, a jump that only some items take; and after the loop.
fn around_varying(jump: fn(Label) -> StmtKind) -> [bool; 3] {
    [0, 1, 2].map(|place| {
        let barrier = |b: &mut Builder<'_>, here| (place == here).then(|| b.push(StmtKind::Barrier));
        diverges(|b, Given { n, local, .. }| {
            let zero = b.constant(0u64);
            b.count(zero, n, |b, label, _| {
                barrier(b, 0);
                let condition = below(b, local, 3);
                b.when(condition, |b| b.push(jump(label)));
                barrier(b, 1);
            });
            barrier(b, 2);
        })
    })
}

#[test]
fn a_jump_diverges_up_to_its_target() {
    assert_eq!(around_varying(StmtKind::Break), [true, true, false]);
    assert_eq!(around_varying(StmtKind::Continue), [false, true, false]);
    assert_eq!(around_varying(|_| StmtKind::Return), [false; 3]);
}

#[test]
fn a_load_is_as_uniform_as_its_address() {
    for varies in [false, true] {
        let found = diverges(|b, Given { out, n, local }| {
            let loaded = b.load(Type::U64, out, if varies { local } else { n });
            let condition = below(b, loaded, 3);
            b.when(condition, |b| b.push(StmtKind::Barrier));
        });
        assert_eq!(found, varies);
    }
}

#[test]
fn a_variable_varies_if_only_some_items_set_it() {
    for extent in [1, 64] {
        let found = diverges(|b, Given { n, local, .. }| {
            b.kernel.group = Some(vec![extent]);
            let (zero, condition) = (b.constant(0u64), below(b, local, 3));
            let trips = b.var("trips", zero);
            b.when(condition, |b| b.set(trips, n));
            let trips = b.get(trips);
            b.count(zero, trips, |b, _, _| b.push(StmtKind::Barrier));
        });
        assert_eq!(found, extent > 1);
    }
}
