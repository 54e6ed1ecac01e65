use crate::{Given, kernel, with};
use ka_ir::BinaryOp::{Add, Mul, Shl, Sub, Xor};
use ka_ir::analysis::Affine;
use ka_ir::{Type, UnaryOp};

#[test]
fn sums_and_products_are_multiplied_out() {
    kernel(|b, Given { n, local, .. }| {
        let next = with(b, local, Add, 1);
        let (row, shifted) = (b.binary(Mul, next, n), with(b, next, Shl, 64 + 2));
        let inverted = b.unary(UnaryOp::Not, shifted);
        let index = b.binary(Sub, row, inverted);
        let form = Affine::of(b.kernel, index, |_| false);
        assert_eq!(form.terms, [(1, vec![n, local]), (1, vec![n]), (5, vec![]), (4, vec![local])]);
        assert_eq!(Affine::of(b.kernel, row, |it| it == next).terms, [(1, vec![n, next])]);
        assert_eq!(Affine::of_operands(b.kernel, index).unwrap().terms, [(1, vec![row]), (-1, vec![inverted])]);

        let growth = |of_n| form.growth(|it| if it == n { of_n } else { Some(3) }).map(|it| it.terms);
        assert_eq!(growth(Some(0)), Some(vec![(3, vec![n]), (12, vec![])]));
        assert_eq!([Some(1), None].map(growth), [None, None]);
    });
}

#[test]
fn coefficients_wrap_with_the_bits_that_count() {
    kernel(|b, Given { local, .. }| {
        let scaled = with(b, local, Mul, 0x1ff);
        let index = with(b, scaled, Add, 0x300);
        let byte = b.cast(index, Type::U8);
        assert_eq!(Affine::of(b.kernel, byte, |_| false).terms, [(-1, vec![local])]);
        assert_eq!(Affine::of_low_bits(b.kernel, index, 9, |_| false).terms, [(-1, vec![local]), (-256, vec![])]);
        let top = with(b, local, Shl, 63);
        let doubled = b.binary(Add, top, top);
        assert_eq!(Affine::of(b.kernel, doubled, |_| false).into_constant(), Some(0));
    });
}

#[test]
fn a_widening_cast_stays_whole_unless_its_new_bits_dont_count() {
    kernel(|b, Given { n, local, .. }| {
        let sum = b.binary(Add, n, local);
        let word = b.cast(sum, Type::I32);
        let wide = b.cast(word, Type::U64);
        assert_eq!(Affine::of(b.kernel, wide, |_| false).terms, [(1, vec![wide])]);
        assert_eq!(Affine::of_low_bits(b.kernel, wide, 32, |_| false).terms, [(1, vec![n]), (1, vec![local])]);
        let (float, mixed) = (b.cast(sum, Type::F64), b.binary(Xor, n, local));
        let rounded = b.cast(float, Type::U64);
        assert!([wide, rounded, mixed].iter().all(|&it| Affine::of_operands(b.kernel, it).is_none()));
    });
}

#[test]
fn a_form_stays_small_however_large_its_tree_is() {
    kernel(|b, Given { n, local, .. }| {
        let value = (0..200).fold(local, |value, _| {
            let square = b.binary(Mul, value, value);
            b.binary(Add, square, n)
        });
        let terms = Affine::of(b.kernel, value, |_| false).terms;
        assert!((1..1000).contains(&terms.iter().map(|(_, factors)| factors.len()).sum::<usize>()), "{terms:?}");
    });
}
