//! The templates in which one name hides another. `src/shadows.rs` has what they use.
//!
//! What rustc must refuse can't be in a program that is built, so `tests/front_end/refused` has that.

use crate::grammar::Sort;

/// A number. No hole stands where a name is hidden, since other templates count on those names.
pub const SHADOWED: Sort = Sort { name: "shadowed", borrows: false, leaves: TEMPLATES, branches: TEMPLATES };

const TEMPLATES: &[&str] = &[
    // Variables, constants and types.
    "({ let v = $num; let v = v + { let v = v * v; v } - v; let (v, w) = (v, v); w + match v { w => w - v } })",
    "({ let v = $num; const K: $t = $literal; v * K + { const K: $t = $literal; K } - K })",
    "({ let v = $num; { type Stack = $t; Stack::from(v) + { type Stack = $u; (v as Stack) as $t } } })",
    // Labels. rustc warns of one that hides another, unless a macro wrote it.
    "({ let mut v = $num; macro_rules! m { ($[dollar]body:block) => { 'a: for _ in 0..2 { $[dollar]body continue 'a; } } } \
     'a: for _ in 0..3 { m!({ v += v; if $[any true false v<v+v] { $[any break continue] 'a; } }); v *= v; } v })",
    // Functions.
    "({ let v = up($num); let up = |v: $t| v * v; up(v) + down(v) })",
    "({ let v = $num; up(v) * { fn up(v: $t) -> $t { v - $literal } up(v) + [v].map(up)[0] } })",
    "({ let v = $num; use shadows::steps::{down as rise, up as fall}; rise(v) * fall(v) - rise(v) })",
    "({ let v = $num; up(v) - { use shadows::steps::down as up; up(v) * [v].map(up)[0] } })",
    "({ let v = $num; up(v) - { use shadows::strides::*; up(v) * down(v) } })",
    "({ let v = $num; shadows::$[any steps strides]::$[any up down](v) })",
    "({ let v = $num; use std::cmp::max; let max = |a: $t| a * a; max(v) })",
    "({ let v = $num; { fn min(a: $t, b: $t) -> $t { a - b } min(v, $literal) } })",
    // Methods.
    "Marked($num).$[any size doubled]()",
    "(&&Marked($num)).size()",
    "$[any Marked Measure]::size(&Marked($num))",
    "$int Marked($num).$[any min wrapping_sub]($num)",
    "({ let v = $array; use shadows::Earlier; v.first() + v[..].first().unwrap() })",
    "({ let (v, w) = ($num, $num); use shadows::Earlier; (&v).rem_euclid(w) })",
    // Variants.
    "({ let v = $enum; use Shape::{One as Row, Row as One}; match v { One([v, ..]) => v, Row(v) => v * v, _ => $literal } })",
    "({ let v = $num; use End::{High as Low, Low as High}; \
     match ($[any Low High End::Low] { at: v }) { Low { at } => at + at, High { at } => at * at } })",
    "({ let v = $num; use Result::{Err as Ok, Ok as Err}; let v: Result<$t, $t> = $[any Ok Err Result::Ok](v); \
     if let $[any Ok Err](v) = v { v } else { $literal } })",
    "({ let v = ($num, $num); use std::cmp::Ordering::{Greater as Less, Less as Greater}; \
     match v.0.partial_cmp(&v.1) { Some(Less) => v.0 - v.1, order => (order == Some(Greater)) as u8 as $t } })",
    // Macros.
    "({ let v = $num; macro_rules! m { ($[dollar]a:expr) => { $[dollar]a * $literal } } let first = m!(v + v); \
     macro_rules! m { ($[dollar]a:expr) => { $literal - $[dollar]a } } let v = first; m!(v - $literal) })",
    "({ let v = $num; macro_rules! m { ($[dollar]a:expr) => {{ let v = $literal; $[dollar]a - v }} } m!(v) })",
    "({ let v = $num; macro_rules! matches { ($[dollar]a:expr, $[dollar]b:pat) => { true } } \
     if $[any matches std::matches]!(v == v, false) { v * v } else { v } })",
    "({ let mut v = $num; macro_rules! assert { ($[dollar]a:expr, $[dollar]v:ident) => { if !$[dollar]a { $[dollar]v += $[dollar]v } } } \
     assert!(v < $literal, v); v })",
];

/// A number that may come from a function with no mark, which a kernel must then refuse.
pub const HIDDEN: Sort = Sort { name: "hidden", borrows: false, leaves: WITH_HIDERS, branches: WITH_HIDERS };

const WITH_HIDERS: &[&str] = &[
    "shadows::hider::$[any up up down]($num)",
    "({ let v = $num; use shadows::hider::up; $[any up(v) up(v) down(v)] + [v].map($[any up down])[0] })",
    "Hider($num, 0).$[any size doubled]()",
    "$[any Hider Measure]::$[any size doubled](&Hider($num, 0))",
    "$int Hider($num, 0).$[any min max](Hider($num, 1)).0",
    "(Hider($num, 0).clone().1 as $t)",
];
