//! What a device can't do is an error, and never a wrong answer.

use crate::{assert_fails, device, place};
use ka::prelude::*;
use ka::{ErrorKind, Result};
use ka_fuzz::Case;
use ka_ir::{Access, Builder, Builtin, CompareOp, Constant, MemoryDef, Space, StmtKind, Type};

#[ka::device]
fn churn(mut state: u32, trips: u32) -> u32 {
    for trip in 0..trips {
        state = state.wrapping_mul(747_796_405) ^ trip;
    }
    state
}

#[ka::kernel(group = 32)]
fn churn_twice(x: &mut [u32], first: u32, second: u32) {
    let state = churn(x[global_id()], first);
    barrier();
    if global_id() == 20 {
        x[20] = churn(state, second);
    }
}

#[test]
fn a_loop_that_the_driver_cuts_short_is_a_fault() -> Result<()> {
    let device = device()?;
    let mut faults = 0;
    let near_the_limit = (65_520..65_540).map(|trips| [0, trips]);
    for [first, second] in [[100_000, 0], [40_000, 40_000], [30_000, 30_000]].into_iter().chain(near_the_limit) {
        let mut x = device.upload(&[1; 32])?;
        device.launch(32, churn_twice(&mut x, first, second))?;
        let outcome = x.read_at(20);
        if outcome.is_err() && device.info().max_loop_trips.is_some_and(|most| u64::from(first + second) + 64 > most) {
            assert_fails(outcome, ErrorKind::Fault, &["cut a loop short", file!()]);
            faults += 1;
        } else {
            assert_eq!(outcome?, churn(churn(1, first), second), "{first} and {second} trips");
        }
    }
    assert_eq!(faults > 0, device.info().max_loop_trips.is_some());
    Ok(())
}

const TOUCH_LINE: u32 = line!();
#[ka::kernel]
fn touch_last(x: &mut [u32]) {
    x[x.len() - 1] = 7;
}

#[test]
fn a_buffer_past_the_binding_limit_is_refused_but_its_slices_work() -> Result<()> {
    let (gpu, queue) = crate::interop::own_device(|adapter| {
        let mut descriptor = ka_metal::device_descriptor(adapter);
        descriptor.required_limits.max_storage_buffer_binding_size = 1 << 20;
        descriptor
    });
    let device = ka_metal::from_wgpu(&gpu, &queue)?;
    let mut x = device.zeros((1 << 18) + 64)?;
    let parts = ["max_storage_buffer_binding_size", &place(file!(), TOUCH_LINE, 3)];
    assert_fails(device.launch(1, touch_last(&mut x)), ErrorKind::LimitExceeded, &parts);
    x.fill(1)?;
    device.launch(1, touch_last(&mut x.slice_mut(64..)?))?;
    assert_eq!(x.slice(x.len() - 2..)?.to_vec()?, [1, 7]);
    Ok(())
}

/// A launch of `items` items of what `body` writes, given a `u64` for each item in each of `buffers`.
fn case(items: u64, buffers: u32, body: impl FnOnce(&mut Builder<'_>, &[ka_ir::Memory], ka_ir::Value)) -> Case {
    let mut kernel = ka_ir::Kernel { name: "handmade".into(), rank: 1, ..Default::default() };
    let memories = Vec::from_iter((0..buffers).map(|slot| {
        kernel
            .memories
            .push(MemoryDef { space: Space::Buffer { slot, access: Access::Write, element_size: 8 }, name: "".into() })
    }));
    let mut b = Builder::new(&mut kernel);
    let item = b.builtin(Builtin::GlobalIndex(0));
    body(&mut b, &memories, item);
    kernel.body = b.finish();
    Case {
        kernel,
        shape: vec![items],
        scalars: Vec::new(),
        buffers: vec![vec![0; 8 * items as usize]; buffers as usize],
    }
}

/// Runs a case as it stands, with no optimiser, and compares it with the interpreter.
fn run(case: &Case) -> Result<()> {
    let expected = case.interpret()?;
    // SAFETY: the interpreter has found each access in bounds.
    let found = unsafe { case.run_as(&*ka_metal::BACKEND.open(0)?, &case.kernel) }?;
    assert_eq!(found.difference(&expected), None);
    Ok(())
}

#[test]
fn buffers_may_be_as_many_as_the_device_binds() -> Result<()> {
    let most = ka_metal::wgpu_device(&device()?)?.0.limits().max_storage_buffers_per_shader_stage;
    let write_all = |count| case(3, count, |b, all, item| all.iter().for_each(|&memory| b.store(memory, item, item)));
    run(&write_all(most.min(64)))?;
    if most <= 64 {
        assert_fails(run(&write_all(most + 1)), ErrorKind::LimitExceeded, &["max_storage_buffers_per_shader_stage"]);
    }
    Ok(())
}

/// How the branch for each of many numbers stands to those for the later ones.
#[derive(Clone, Copy, PartialEq)]
enum Later {
    InElse,
    InThen,
    AfterReturn,
}

fn branch(b: &mut Builder<'_>, out: ka_ir::Memory, item: ka_ir::Value, numbers: std::ops::Range<u64>, later: Later) {
    if numbers.is_empty() {
        return;
    }
    let [number, mark] =
        [numbers.start, 1000 + numbers.start].map(|bits| b.constant(Constant::from_bits(Type::U64, bits)));
    let rest = |b: &mut Builder<'_>| branch(b, out, item, numbers.start + 1..numbers.end, later);
    let is_it = b.compare(if later == Later::InThen { CompareOp::Ne } else { CompareOp::Eq }, item, number);
    match later {
        Later::InElse => b.if_else(is_it, |b| b.store(out, item, mark), rest),
        Later::InThen => b.if_else(is_it, rest, |b| b.store(out, item, mark)),
        Later::AfterReturn => {
            b.when(is_it, |b| {
                b.store(out, item, mark);
                b.push(StmtKind::Return);
            });
            rest(b);
        }
    }
}

#[test]
fn long_chains_of_branches_work_and_deep_nests_are_refused() -> Result<()> {
    let branches = |count, later| case(140, 1, |b, all, item| branch(b, all[0], item, 0..count, later));
    run(&branches(130, Later::InElse))?;
    run(&branches(130, Later::AfterReturn))?;
    run(&branches(60, Later::InThen))?;
    assert_fails(run(&branches(130, Later::InThen)), ErrorKind::LimitExceeded, &["deep"]);
    Ok(())
}

#[test]
fn the_memory_is_that_of_the_whole_device() -> Result<()> {
    let device = device()?;
    let (gpu, queue) = ka_metal::wgpu_device(&device)?;
    // A device that asks for small buffers has no less memory.
    let small = |adapter: &ka_metal::wgpu::Adapter| {
        let mut descriptor = ka_metal::device_descriptor(adapter);
        descriptor.required_limits.max_buffer_size = 1 << 20;
        descriptor
    };
    let (small_gpu, small_queue) = crate::interop::own_device(small);
    let [whole, small] = [(gpu, queue), (&small_gpu, &small_queue)].map(|(gpu, queue)| ka_metal::from_wgpu(gpu, queue));
    assert_eq!([whole?.info().memory, ka_metal::BACKEND.devices()?[0].memory], [device.info().memory; 2]);
    assert!(small?.info().memory >= 256 << 20);
    Ok(())
}
