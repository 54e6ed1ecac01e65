//! Many calls of the user's own macros in one item.

#[ka::device]
macro_rules! mix {
    ($state:ident, $by:expr) => {
        $state = $state * 3 % 1009 + $by
    };
}

#[ka::device]
macro_rules! step {
    (up $state:ident) => {
        let old = $state;
        $state = old + 2;
    };
    (down $state:ident) => {
        $state -= 1
    };
}

/// Repeats statements in a function, before its attribute sees them.
macro_rules! repeated {
    ($name:ident($state:ident) [] $($body:tt)*) => {
        #[ka::device]
        fn $name(mut $state: u32) -> u32 {
            $($body)*
            $state
        }
    };
    ($name:ident($state:ident) [double $($more:ident)*] $($body:tt)*) => {
        repeated!($name($state) [$($more)*] $($body)* $($body)*);
    };
}

repeated!(mixed(x) [double double double double double double double double] mix!(x, 1););
gives!(calls_of_a_first_rule_have_no_limit, (0..256).fold(5, |x, _| x * 3 % 1009 + 1), |x| mixed(x));

repeated!(stepped(x) [double double double double double] step!(up x); step!(down x); mix!(x, 2););
gives!(calls_of_several_rules_keep_their_order, (0..32).fold(5, |x, _| (x + 1) * 3 % 1009 + 2), |x| stepped(x));

#[ka::device]
macro_rules! which {
    () => {
        1
    };
}

#[ka::device]
macro_rules! redefine {
    ($name:ident) => {
        macro_rules! $name {
            () => {
                100
            };
        }
    };
}

gives!(a_macro_may_redefine_those_of_later_calls, 405, |x| {
    let before = which!() + which!() + which!() + which!();
    redefine!(which);
    before + which!() + which!() + which!() + which!() + x / 5
});

#[ka::device]
macro_rules! first_of {
    () => {};
    ($condition:meta => $value:expr; $($rest:tt)*) => {
        #[cfg($condition)]
        first_of! { @take $value }
        #[cfg(not($condition))]
        first_of! { $($rest)* }
        first_of! {}
    };
    (@take $value:expr) => {
        $value
    };
}

gives!(a_value_that_only_empty_expansions_follow, 7, |x| {
    first_of! { any() => x + 1; all() => x + 2; }
});

#[ka::device]
macro_rules! getter {
    ($name:ident) => {
        fn $name(&self) -> u32 {
            self.0
        }
    };
}

#[ka::device]
struct Holder(u32);

#[ka::device]
impl Holder {
    #![allow(unused_parens)]
    getter!(first);
    getter!(second);
}
gives!(a_macro_that_writes_methods, 10, |x| Holder(x).first() + Holder(x).second());
