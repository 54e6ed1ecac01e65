//! Macros, variants and fields.

#[ka::device]
fn own_macros(x: u32) -> u32 {
    let of_std = matches!(x, 1) as u32;
    macro_rules! matches {
        ($a:expr, $b:pat) => {
            true
        };
    }
    macro_rules! debug_assert {
        ($a:expr) => {
            if !$a {
                return 900;
            }
        };
    }
    debug_assert!(x < 6);
    of_std + 10 * matches!(x, 1) as u32 + 100 * std::matches!(x, 1) as u32
}
gives!(a_macro_in_the_body_hides_stds, 910, |x| own_macros(x) + own_macros(x + 1));

#[ka::device]
fn redefined() -> u32 {
    macro_rules! digit {
        () => {
            1
        };
    }
    let first = digit!();
    let inner = {
        macro_rules! digit {
            () => {
                2
            };
        }
        digit!()
    };
    let again = digit!();
    #[cfg(test)]
    macro_rules! digit {
        () => {
            3
        };
    }
    #[cfg(not(test))]
    macro_rules! digit {
        () => {
            4
        };
    }
    first * 1000 + inner * 100 + again * 10 + digit!()
}
gives!(a_macro_hides_an_earlier_one, 1218, |x| redefined() + x);

#[ka::device]
macro_rules! doubled {
    ($a:expr) => {
        $a * 2
    };
}

#[ka::device]
macro_rules! grouped {
    ($a:expr, $negative:literal, $ty:ty, $pattern:pat, $block:block) => {{
        assert!($a % 2 == 0);
        let borrowed: $ty = &$a;
        let chosen = if matches!(*borrowed, $pattern) && matches!(0, $negative..=1) $block else { 0 };
        doubled!($a * 3) + $negative.unsigned_abs() + chosen
    }};
}
gives!(an_argument_keeps_its_grouping, 12 + 36 + 7 + 100, |x| {
    doubled!(x + 1) + grouped!(x + 1, -7i32, &u32, 1 | 6, { 100 })
});

mod own {
    #[ka::device]
    macro_rules! always {
        ($a:expr, $b:pat) => {
            true
        };
    }
    pub(super) use always as matches;
}
gives!(a_macro_with_a_path_is_not_stds, 1, |x| own::matches!(x, 1) as u32 + x - 5);

gives!(a_variable_is_named_like_a_macro, 1, |x| {
    let (matches, assert) = (x, 5);
    assert!(matches == assert);
    matches!(matches, 5) as u32
});

#[derive(Clone, Copy, PartialEq, ka::Value)]
enum Side {
    Left,
    Right,
    Up(u32),
    Down(u32),
    In { by: u32 },
    Out { by: u32 },
}

#[ka::device]
fn number(side: Side) -> u32 {
    match side {
        Side::Left => 1,
        Side::Right => 2,
        Side::Up(_) => 3,
        Side::Down(_) => 4,
        Side::In { .. } => 5,
        Side::Out { .. } => 6,
    }
}

mod renamed {
    use super::Side::{self, Down as Up, In as Out, Left as Right, Out as In, Right as Left, Up as Down};
    use super::number;
    use Result::{Err as Ok, Ok as Err};

    #[ka::device]
    fn matched(side: &(u8, [Side; 1])) -> u32 {
        match side {
            (_, [Left]) => 1,
            (.., [Right]) => 2,
            (_, [Up(_), ..]) => 3,
            (_, [Down(..)]) => 4,
            (_, [In { .. }]) => 5,
            (_, [Out { by: _ }]) => 6,
        }
    }
    gives!(in_patterns, 214365, |x| {
        let all = [Side::Left, Side::Right, Side::Up(x), Side::Down(x), Side::In { by: x }, Side::Out { by: x }];
        all.into_iter().fold(0, |digits, side| digits * 10 + matched(&(0, [side])))
    });
    gives!(in_expressions, 2143654, |x| {
        let all = [Left, Right, Up(x), Down(x), In { by: x }, Out { by: x }, [x].map(Up)[0]];
        all.into_iter().fold(0, |digits, side| digits * 10 + number(side))
    });
    gives!(of_std, 7, |x| if let Ok(&own) = Result::<u8, _>::Err(&x) { own + 2 } else { 0 });
    gives!(in_a_parameter, 5, |x| {
        let pick = |(Ok((own, _)) | Err((_, own))): Result<(u32, u32), (u32, u32)>| own;
        pick(Result::Ok((1, x)))
    });
}

mod constants {
    use super::{Side, number};

    const Left: Side = Side::Right;
    const Up: Side = Side::Down(3);
    gives!(one_is_named_like_a_variant, 21, |x| number(Left) * 10 + matches!(Side::Right, Left) as u32 + x - 5);
    refused!(one_has_fields, "`Up` is taken for a variant", |x| number(Up) + x);
}

mod borrowing {
    #[ka::device]
    enum Pick<'a> {
        First { of: &'a u32 },
        Last { of: &'a u32 },
        Nth { of: &'a u32, n: u32 },
    }
    use Pick::*;
    gives!(fields_tell_the_variant, 7, |x| if let Nth { of, n } = (Nth { of: &x, n: 2 }) { of + n } else { 0 });
    refused!(or_nothing_does, "write the enum's name before it", |x| {
        if let First { of } = (Pick::Last { of: &x }) { *of } else { 0 }
    });
}

#[derive(ka::Value)]
pub struct Inner {
    pub size: u32,
}

mod private {
    use super::Inner;

    #[ka::device]
    pub struct Marked {
        size: u32,
        pub(super) inner: Inner,
    }

    #[ka::device]
    impl std::ops::Deref for Marked {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    #[ka::device]
    pub struct Unmarked {
        size: u32,
        inner: Inner,
    }

    impl std::ops::Deref for Unmarked {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    #[ka::device]
    pub fn both(size: u32) -> (Marked, Unmarked) {
        (Marked { size: 0, inner: Inner { size } }, Unmarked { size: 0, inner: Inner { size } })
    }
    gives!(a_private_field_is_seen_in_its_module, 0, |x| both(x).1.size);
}
gives!(a_private_field_hides_nothing, 10, |x| private::both(x).0.size + private::both(x).0.inner.size);
refused!(even_if_the_deref_is_unmarked, "`impl Deref` that has `#[ka::device]`", |x| private::both(x).1.size);

#[ka::device]
struct Layer<T>(T, u32);

impl<T> std::ops::Deref for Layer<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.0
    }
}
refused!(a_type_is_coerced_to_another_instance, "`impl Deref` that has `#[ka::device]`", |x| {
    let outer = Layer(Layer(0, x), 1);
    let inner: &Layer<u32> = &outer;
    inner.1
});

gives!(a_coercion_tells_apart_two_types_of_one_name, 5, |x| {
    struct Cell(u32);
    type Inner = Cell;
    fn first(Cell(value): &Cell) -> u32 {
        *value
    }
    {
        struct Cell(u32, Inner);
        impl std::ops::Deref for Cell {
            type Target = Inner;

            fn deref(&self) -> &Inner {
                &self.1
            }
        }
        let outer = Cell(100, Inner { 0: x });
        first(&outer)
    }
});
