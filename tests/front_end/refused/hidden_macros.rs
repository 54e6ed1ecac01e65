#![allow(dead_code, unused_macros)]

mod in_the_module {
    macro_rules! matches {
        ($a:expr, $b:pat) => {
            true
        };
    }

    macro_rules! debug_assert {
        ($a:expr) => {
            if !$a {
                return 9;
            }
        };
    }

    #[ka::device]
    fn both(x: u32) -> u32 {
        debug_assert!(x > 5);
        matches!(x, 1) as u32
    }
}

mod a_panic_that_returns {
    macro_rules! panic {
        ($text:expr) => {
            return 9
        };
    }

    #[ka::device]
    fn give_up() -> u32 {
        panic!("no")
    }
}

mod a_derive {
    use std::fmt::Debug as Clone;

    #[ka::device]
    #[derive(Clone)]
    struct Named(u32);
}

mod by_hygiene {
    #[ka::device]
    fn step(x: u32) -> u32 {
        x + 1
    }

    #[ka::device]
    macro_rules! stepped {
        ($x:expr) => {
            [$x].map(step)[0]
        };
    }

    #[ka::device]
    fn both(x: u32) -> u32 {
        let step = |x| x + 2;
        step(stepped!(x))
    }
}

fn main() {}
