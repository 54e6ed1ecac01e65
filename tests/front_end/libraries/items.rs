//! Modules, recursion, and what is for the host alone.

mod arithmetic {
    mod halve {
        #[ka::device]
        pub fn halve<T: ka::Int>(x: T) -> T {
            x >> 1
        }

        #[ka::device]
        pub fn quarter(x: u32) -> u32 {
            halve(halve(x))
        }
    }
    pub use halve::{halve, quarter};

    gives!(a_function_beside_a_module_of_its_name, 10, |x| halve(x * 4));
}

gives!(that_function_where_its_module_is_private, 12, |x| arithmetic::halve::<u32>(x * 4) + arithmetic::quarter(8));
gives!(that_function_as_a_value, 2, |x| Some(x).map_or(0, arithmetic::halve));

mod unmarked {
    pub fn halve(x: u32) -> u32 {
        x
    }
}
refused!(another_function_of_that_name, "is not a device function", |x| unmarked::halve(x));

#[ka::device]
fn triple(x: u32) -> u32 {
    if x == 0 {
        return triple(1);
    }
    x * 3
}
gives!(recursion_that_a_constant_ends, 18, |x| triple(x) + triple(x - 5));

#[ka::device]
fn tree_sum(values: &[u32], start: usize, len: usize) -> u32 {
    if len == 1 {
        values[start]
    } else {
        tree_sum(values, start, len / 2) + tree_sum(values, start + len / 2, len - len / 2)
    }
}
gives!(recursion_that_branches, 20, |x| tree_sum(&[x, 1, 2, 3, 4, x], 0, 6));
refused!(recursion_that_no_constant_ends, "tree_sum -> tree_sum", |x| tree_sum(&[1; 8], 0, x as usize));

#[ka::device(depth = 3)]
fn digit_sum(x: u32) -> u32 {
    if x < 10 { x } else { x % 10 + digit_sum(x / 10) }
}
gives!(recursion_within_its_depth, 5 + 6 + 11, |x| digit_sum(x) + digit_sum(x * 3) + digit_sum(x * 100 + 15));

#[test]
fn recursion_past_its_depth_panics() {
    let error = both!(|x| digit_sum(x * 1000)).0.unwrap_err();
    assert!(error.to_string().contains("`digit_sum` recurses past its `depth = 3`"), "{error}");
}

#[ka::device]
mod formats {
    use std::fmt::{self, Binary, Formatter, Octal, UpperExp, UpperHex};

    pub struct Code(pub u32);

    impl Code {
        pub fn next(&self) -> u32 {
            self.0 + 1
        }

        #[ka::host]
        pub fn text(&self) -> String {
            self.0.to_string()
        }

        fn show(&self, f: &mut Formatter<'_>, mark: char) -> fmt::Result {
            write!(f, "{mark}{}", self.0)
        }
    }

    impl UpperExp for Code {
        fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
            write!(f, "E{}", self.0)
        }
    }

    impl UpperHex for Code {
        fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
            self.show(f, 'X')
        }
    }

    impl Binary for Code {
        fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
            self.show(f, 'b')
        }
    }

    impl Octal for Code {
        fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
            self.show(f, 'o')
        }
    }

    #[cfg_attr(all(), ka::host)]
    pub fn codes(count: u32) -> Vec<Code> {
        (0..count).map(Code).collect()
    }

    pub trait Width {
        fn width(&self) -> u32 {
            1
        }
    }

    impl Width for Code {
        #[ka::host]
        fn width(&self) -> u32 {
            self.text().len() as u32 + 10
        }
    }
}

gives!(a_marked_module_may_format, 6, |x| formats::Code(x).next());
refused!(a_method_for_the_host_does_not_fall_back_on_the_default, "a method that has `#[ka::host]`", |x| {
    formats::Width::width(&formats::Code(x))
});

#[test]
fn the_host_keeps_what_is_its_own() {
    let code = &formats::codes(3)[2];
    assert_eq!(format!("{code:E} {code:X} {code:b} {code:o} {}", code.text()), "E2 X2 b2 o2 2");
}
