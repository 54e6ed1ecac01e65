use super::arguments::Arguments;
use super::{Target, faults, limits, memory, scratch};
use ka_fuzz::small::{self, Given, after, assert_count, below, check, jump_if_below};
use ka_ir::{Builder, Kernel, Space, StmtKind, Type, Value};
use naga::valid::Capabilities;

const GPU: Target = Target {
    is_metal: false,
    is_lavapipe: false,
    capabilities: Capabilities::SHADER_INT64,
    immediate_words: 32,
    max_bindings: 8,
    max_group_size: 256,
    subgroup_size: 1,
    shared_bytes: 16 << 10,
};

#[test]
fn checks_share_one_report_and_a_kernel_with_none_has_no_mailbox() {
    for checks in [0, 3] {
        let pass = |kernel: &mut Kernel| faults::report_to_mailbox(kernel, &mut Arguments::default(), &GPU);
        let kernel = after(pass, |b, Given { local, .. }| {
            jump_if_below(b, local, 1, StmtKind::Return);
            let holds = below(b, local, 9);
            (0..checks).for_each(|_| check(b, holds));
        });
        assert_count(&kernel, "check", 0);
        assert_count(&kernel, "return", 0);
        assert_count(&kernel, "$fault_site = ", checks);
        assert_count(&kernel, "@mailbox[", checks.min(1));
    }
}

#[test]
fn only_a_long_array_moves_to_the_scratch_buffer() {
    let (lavapipe, metal) = (Target { is_lavapipe: true, ..GPU }, Target { is_metal: true, ..GPU });
    for (target, len, moved) in
        [(&lavapipe, 64, 0), (&lavapipe, 65, 2), (&GPU, 1024, 0), (&GPU, 1025, 2), (&metal, 1025, 0)]
    {
        let kernel = after(
            |kernel| scratch::move_large_arrays(kernel, 64, target),
            |b, Given { out, n, local }| {
                let array = small::memory(b, "array", Space::Private { ty: Type::U64, len });
                b.store(array, n, local);
                let value = b.load(Type::U64, array, local);
                b.store(out, local, value);
            },
        );
        assert_count(&kernel, "@scratch[", moved);
        assert_count(&kernel, "@array[", 2 - moved);
    }
}

#[test]
fn only_a_store_of_less_than_a_word_takes_atomics() {
    for (ty, atomics) in [(Type::U8, 1), (Type::U32, 0)] {
        let pass = |it: &mut Kernel| memory::access_by_cells(it, &mut Arguments::default(), &Default::default(), &GPU);
        let kernel = after(pass, |b, Given { out, n, local }| {
            let value = b.cast(n, ty);
            b.store(out, local, value);
        });
        assert_count(&kernel, "u32 = atomic_and(@out[", atomics);
        assert_count(&kernel, "u32 = atomic_or(@out[", atomics);
        assert_count(&kernel, "+ #offset0", 1);
    }
}

#[test]
fn only_the_deep_end_of_a_chain_is_flattened() {
    fn chain(b: &mut Builder<'_>, value: Value, links: u64) {
        if links > 0 {
            let condition = below(b, value, links);
            b.if_else(condition, |b| b.push(StmtKind::Fence), |b| chain(b, value, links - 1));
        }
    }
    for (links, nested) in [(10, 9), (150, 12)] {
        let kernel = after(|it| limits::flatten_branches(it, &GPU).unwrap(), |b, given| chain(b, given.local, links));
        assert_count(&kernel, "else", nested);
        assert_count(&kernel, "fence", links as usize);
    }
}
