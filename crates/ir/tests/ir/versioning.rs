use crate::{Given, assert_reads, below, check, kernel, with};
use ka_fuzz::version_loops;
use ka_ir::BinaryOp::{Add, Mul, Sub};
use ka_ir::{Builder, CompareOp, Kernel, Label, StmtKind, Type, Value};

/// `for k in 0..n { check(index < 1000); out[index] = k }`, after the pass.
fn versioned(index: impl FnOnce(&mut Builder<'_>, Given, Label, Value) -> Value) -> Kernel {
    let mut kernel = kernel(|b, given| {
        let zero = b.constant(0u64);
        b.count(zero, given.n, |b, label, k| {
            let index = index(b, given, label, k);
            let holds = below(b, index, 1000);
            check(b, holds);
            b.store(given.out, index, k);
        });
    });
    version_loops(&mut kernel);
    kernel
}

fn loops(kernel: &Kernel) -> usize {
    kernel.to_string().matches(" for ").count()
}

#[test]
fn a_check_of_the_counter_becomes_one_of_its_end() {
    assert_reads(
        &versioned(|_, _, _, k| k),
        "%0: bool = #n <= 1000
        %1: bool = 0 < #n
        %2: bool = %1 & %0
        if %2 {
            '0: for %3: u64 in 0..#n {
                @out[%3] = %3
            }
        } else {
            '1: for %4: u64 in 0..#n {
                %5: bool = %4 < 1000
                check %5 else \"bad\"
                @out[%4] = %4
            }
        }",
    );
}

#[test]
fn a_falling_index_is_tested_where_it_ends() {
    let kernel = versioned(|b, Given { local, .. }, _, k| {
        let scaled = with(b, k, Mul, 3);
        b.binary(Sub, local, scaled)
    });
    let test = "
    %0: u64 = #n - 1
    %1: u64 = %0 * 3
    %2: u64 = %0 * 18446744073709551613
    %3: u64 = local_index(0) + %2
    %4: u64 = max(%1, 1000)
    %5: u64 = %4 - %1
    %6: bool = %3 < %5
    %7: bool = %0 < 4294967296
    %8: bool = 0 < #n
    %9: bool = %8 & %6
    %10: bool = %9 & %7
    if %10 {";
    assert!(kernel.to_string().contains(test), "{kernel}");
}

#[test]
fn a_narrow_sum_must_not_wrap() {
    let kernel = versioned(|b, Given { local, .. }, _, k| {
        let sum = b.binary(Add, local, k);
        let word = b.cast(sum, Type::U32);
        b.cast(word, Type::U64)
    });
    assert_eq!(loops(&kernel), 2);
    assert!(kernel.to_string().contains("max(%0, 4294967296)"), "{kernel}");
}

#[test]
fn a_loop_stays_as_it_is_where_no_test_would_do() {
    let squared = versioned(|b, _, _, k| b.binary(Mul, k, k));
    let loaded = versioned(|b, Given { out, .. }, _, k| b.load(Type::U64, out, k));
    let skipped = versioned(|b, Given { local, .. }, label, k| {
        let is_own = b.compare(CompareOp::Eq, k, local);
        b.when(is_own, |b| b.push(StmtKind::Continue(label)));
        k
    });
    let in_step = versioned(|b, _, _, k| {
        b.push(StmtKind::Barrier);
        k
    });
    assert_eq!([squared, loaded, skipped, in_step].each_ref().map(loops), [1; 4]);
}
