//! The templates that random Rust is made of. To test more of the language, add one.
//!
//! A hole is `$word` or `$[several words]`. What it declares lasts to the end of its template, or from
//! `$in` to `$out`.
//!
//! | Hole | Meaning |
//! |---|---|
//! | `$t`, `$u` | The template's number type, and another. A last word `u` makes any hole use the other. |
//! | `$num`, `$iter`, .. | Code of that [`Sort`]. `$stmts` is a few statements. |
//! | `$x`, `$y`, `$z` | New names, which `$[let x num]` or `$[mut *x array]` lets later holes use. |
//! | `$[get num]`, `$[set num]` | A variable to read or write. `lend` and `borrow` hold it by `&` and `&mut`. |
//! | `$loop`, `$block`, `$jump` | Declare the label `'$x`; jump to some label. |
//! | `$pure`, `$closure`, `$lazy` | What follows writes nothing; is in a closure; is in one that can't panic. |
//! | `$int`, `$risky`, `$writes`, .. | Conditions for the template to apply. `$risky` ones may panic. |
//! | `$[again num]` | The name of a variable, for a `let mut` that hides it. |
//! | `$dollar` | A `$`, for a macro. |
//! | `$[any a b]` | One of the words. |
//!
//! No result depends on a NaN's bits, or on the sign of a zero from `min` or `max`.

use crate::shadowing::SHADOWED;

/// A kind of code.
pub struct Sort {
    pub name: &'static str,
    /// Whether its value borrows the variables that it uses.
    pub borrows: bool,
    /// Templates that soon end.
    pub leaves: &'static [&'static str],
    pub branches: &'static [&'static str],
}

pub const SORTS: [Sort; 15] = [
    STATEMENT, NUMBER, BOOL, INDEX, ARRAY, LONG_ARRAY, OPTION, ENUM, STRUCT, REFERENCE, SLICE, PLAIN, WALK, ITERATOR,
    SHADOWED,
];

pub const STATEMENT: Sort = Sort {
    name: "stmt",
    borrows: false,
    leaves: &[
        "$[set num] $[any = += -= *=] $num;",
        "$[set array][$index % 4] $[any = +=] $num;",
        "$[set long][$index * 5] = $num;",
        "$[set struct].first = $num;",
        "$[set option] = $option;",
        "$[set enum] = $enum;",
        "$writes hash = mix(hash, $num);",
        "if $bool { $jump; }",
        "_ = $num;",
    ],
    branches: &[
        "$[set num] $[any = += -= *=] $num;",
        "$int$[set num] $[any ^= |= &= <<= >>=] $num;",
        "$[set array] = $array;",
        "$[set long] = $long;",
        "$[set struct] = $struct;",
        "$[set struct].rest[$index % 2] = $num;",
        "$[set struct].last = $option;",
        "$[borrow struct].push($num);",
        "$[set option] = $option;",
        "$[set enum] = $enum;",
        "($[set num], _, $[set array][$index % 4]) = ($num, $[num u], $num);",
        "[$[set num], .., $[set num]] = $array;",
        "$writes hash = mix(hash, $num);",
        "$writes hash = mix(hash, ($option, $enum));",
        "$writes hash = mix(hash, ($struct, $array));",
        "std::mem::swap(&mut $[borrow num], &mut $[borrow array][$index % 4]);",
        "$[borrow array].$[any reverse() rotate_left(1) rotate_right(3) swap(0,2) copy_within(1..4,0)];",
        "$[borrow array][$index % 4..].fill($num);",
        "$int$[borrow array].sort_by_key(|$x| $closure$lazy$pure$[let *x num]$num);",
        "if $bool { $stmts }",
        "if $bool { $stmts } else { $stmts }",
        "if $bool { $stmts $jump; }",
        "if $bool { $jump; }",
        "$returns$writes if $bool && $bool { return mix(hash, $num); }",
        "$risky assert!($bool || $bool || input[3] % 4 != 0, \"failed with {}\", $index);",
        "'$x: { $block$stmts$stmts }",
        "'$x: for $y in 0..$index { $loop let $z = $y as $t; $[let z num]$stmts }",
        "'$x: for $y in $iter { $loop$[let y num]$stmts }",
        "{ let mut $y = $index; '$x: while $y > 0 && $bool { $loop $y -= 1; $stmts } }",
        "{ let mut $y = $iter; '$x: while let Some($z) = $y.next() { $loop$[let z num]$stmts } }",
        "$writes{ let mut $y = $walk; _ = $y.nth($index % 2); let $z = $y.next_back(); \
         hash = mix(hash, ($z, ($y.len(), $y.next()))); }",
        "'$x: for $y in $[borrow array].iter_mut()$[any .rev() .skip(1) .step_by(2)] { $loop$[mut *y num]$stmts }",
        "'$x: for $y in $[borrow long].chunks_exact_mut(16) { $loop let $z = &mut $y[3]; $[mut *z num]$stmts }",
        "$writes{ let mut $x = $num; $[mut x num]$stmts hash = mix(hash, $x); }",
        "$writes{ let mut $x = $array; $[mut x array]$stmts hash = mix(hash, $x); }",
        "$writes{ let mut $x = $long; $[mut x long]$stmts$stmts hash = mix(hash, $x); }",
        "$writes{ let mut $x = $option; $[mut x option]$stmts$stmts hash = mix(hash, $x); }",
        "$writes{ let mut $x = $enum; $[mut x enum]$stmts$stmts hash = mix(hash, $x); }",
        "$writes{ let mut $x = $struct; $[mut x struct]$stmts$stmts hash = mix(hash, $x); }",
        "{ let mut $[again num] = $num; $stmts }",
        "{ $stmts let mut $[again array] = $array; $stmts }",
        "if let Some(mut $[again num]) = ($option) { $stmts } else { $stmts }",
        "'$x: for mut $[again num] in $array { $loop$stmts }",
        "$writes hash = mix(hash, $shadowed);",
        "$[set num] = $shadowed;",
        "{ let ($x, $y) = ($array, $num); $[let x array]$[let y num]$stmts }",
        "{ let $x; if $bool { $x = $num; } else { $x = $num; } $[let x num]$stmts }",
        "{ let Some($x) = ($option) else { $jump }; $[let x num]$stmts }",
        "{ let $x = if $bool { &mut $[borrow num] } else { &mut $[borrow array][$index % 4] }; $[mut *x num]$stmts }",
        "{ let $x = if $bool { &mut $[borrow array] } else { &mut { $array } }; $[mut *x array]$stmts }",
        "{ let (mut $y, mut $z) = (&mut $[borrow num], &mut $[borrow num]); $[mut *y num]$[mut *z num]\
         '$x: for _ in 0..$index { $loop if $bool { ($y, $z) = ($z, $y); } $stmts } }",
        "{ let (mut $y, $z) = ($ref, $ref); $[let *y num]\
         '$x: for _ in 0..$index { $in$loop$stmts$out if $bool { $y = $z; } } $stmts }",
        "{ let (mut $y, mut $z) = ($slice, $slice); '$x: while let [first, rest @ ..] = $y { \
         ($y, $z) = ($z, rest); let $x = *first; $loop$[let x num]$stmts } }",
        "if let Some($x) = &mut $[borrow option] { $[mut *x num]$stmts }",
        "match &mut $[borrow enum] { Shape::One($x) | Shape::Two { b: $x, .. } => { $in$[mut *x num]$stmts$out } \
         Shape::Row($x) => { $[mut *x array]$stmts } Shape::Empty => {} }",
        "{ let Stack { first: ref mut $x, last: ref mut $y, .. } = $[borrow struct]; \
         $[mut *x num]$[mut *y option]$stmts }",
        "{ let mut $x = |$y: $t| { $in$closure$[let y num]$stmts$out }; $x($literal); $x($literal); }",
        "{ let mut $y = $num; let mut $x = move || { $y += $literal; $y }; let mut $z = $x; $x(); \
         $[set num] = $x() - $z() + $y; }",
    ],
};

const NUMBER: Sort = Sort {
    name: "num",
    borrows: false,
    leaves: &[
        "$[get num]",
        "$[get num]",
        "$[get num]",
        "$literal",
        "($[get num u] as $t)",
        "$[get array][$[any 0 1 2 3]]",
        "$[get long][$index * 5]",
        "$[get struct].rest[1]",
        "$[get option].unwrap_or($literal)",
        "(input[$[any 0 1 2 3]] as $t)",
    ],
    branches: &[
        "($num $[any + - *] $num)",
        "($num $[any + - *] $num)",
        "($[num u] as $t)",
        "(($bool) as u8 as $t)",
        "$int($num $[any & | ^] $num)",
        "$int$[int u]($num $[any << >>] $[num u])",
        "$int(!$num)",
        "$int($num $[any / %] $[any 2 3 8 10])",
        "$int$risky($num $[any / %] ($num | $[any 0 1 1 1]))",
        "$int$risky$num.$[any div_euclid rem_euclid wrapping_div wrapping_rem]($num | 1)",
        "$int$num.$[any min max midpoint saturating_add saturating_sub saturating_mul]($num)",
        "$int$num.$[any rotate_left rotate_right pow saturating_pow wrapping_shl]($index as u32)",
        "$int$num.$[any swap_bytes reverse_bits wrapping_neg]()",
        "$int($num.$[any count_ones leading_zeros trailing_zeros leading_ones]() as $t)",
        "$int($num.abs_diff($num) as $t)",
        "$int$t::from_be_bytes($num.to_le_bytes())",
        "$signed$num.$[any abs signum saturating_neg saturating_abs]()",
        "$signed(-$num)",
        "$unsigned$num.$[any isqrt() next_power_of_two() div_ceil(7) next_multiple_of(6) clamp(3,99)]",
        "$float($num $[any / / %] $num)",
        "$float(-$num)",
        "$float$num.$[any abs sqrt floor ceil round round_ties_even trunc fract signum recip]()",
        "$float($num.$[any min max div_euclid rem_euclid]($num) + 0.0)",
        "$float$num.mul_add($num, $num)",
        "(if $bool { $num } else { $num })",
        "({ $stmts $num })",
        "('$x: { if $bool { break '$x $num; } $num })",
        "({ let mut $y = $index; '$x: loop { if $y == 0 || $bool { break '$x $num; } $y -= 1; $stmts } })",
        "(match $index { 0 => $num, 1 | 3 => $num, 4..6 if $in$pure$bool$out => $num, _ => $num })",
        "(match $enum { Shape::Two { a: $x, .. } | Shape::Two { b: $x, .. } if $in$pure$[let x num]$bool$out => $x, \
         Shape::One($x) | Shape::Row([.., $x, _]) => $in$[let x num]$num$out, _ => $num })",
        "$pure(match ($option, $option) { (Some($x), None) | (_, Some($x)) => $in$[let x num]$num$out, _ => $num })",
        "(match $slice { [] => $num, &[$x] | &[_, .., $x] => $[let x num]$num })",
        "(if let Some($x) = ($option) $in&& $[let x num]$bool { $num } $out else { $num })",
        "$array[$pure$index % 4]",
        "$long[$pure$index * 5]",
        "$risky$pure$slice[$index % 2]",
        "$risky$option.or($option).or($option).unwrap()",
        "$option.unwrap_or($num)",
        "$[option u].map_or($literal, |$x| $closure$[let x num u]$num)",
        "$struct.total()",
        "$shadowed",
        "$shadowed",
        "$shadowed",
        "(*$ref)",
        "$iter.$[any sum product]::<$t>()",
        "$pure$[iter u].fold($literal, |$x, $y| $closure$[let x num]$[let y num u]($x + $num))",
        "($[iter u].count() as $t)",
        "twice($num, |$x| { $closure$[let x num]$stmts if $bool { return $num; } $num })",
    ],
};

const BOOL: Sort = Sort {
    name: "bool",
    borrows: false,
    leaves: &["($num $[any < <= > >= !=] $num)", "(input[$[any 0 1 2 3]] & $[any 1 2 4] == 0)"],
    branches: &[
        "($[num u] $[any < <= > >= == !=] $[num u])",
        "($bool $[any && || && || ^ & | ==] $bool)",
        "(!$bool)",
        "$float$num.$[any is_nan is_finite is_normal]()",
        "$int(matches!($num, 0 | 2..=9 | 100..))",
        "$pure($option $[any < == >=] $option)",
        "$pure($enum $[any < == >=] $enum)",
        "$pure($struct $[any < == >=] $struct)",
        "$pure($slice $[any < == >=] $slice)",
        "$pure(($num, $index) $[any < <=] ($num, $index))",
        "$pure($num$[any .. ..=]$num).contains($ref)",
        "$pure$iter.$[any any all](|$x| $closure$[let x num]$bool)",
    ],
};

/// A `usize` below 8.
const INDEX: Sort = Sort {
    name: "index",
    borrows: false,
    leaves: &["$[any 0usize 1usize 2usize 3usize 5usize]", "(input[$[any 0 1 2 3]] as usize % $[any 3 5 8])"],
    branches: &[
        "($[num u] as usize % 8)",
        "($slice.len() % 8)",
        "($pure$iter.position(|$x| $closure$[let x num]$bool).unwrap_or(7) % 8)",
    ],
};

const ARRAY: Sort = Sort {
    name: "array",
    borrows: false,
    leaves: &["$[get array]", "[$num; 4]", "[$literal, $literal, $literal, $literal]"],
    branches: &[
        "[$num, $num, $num, $num]",
        "(if $bool { $array } else { $array })",
        "$[array u].map(|$x| $closure$[let x num u]$num)",
        "$pure[$array, $array][$index % 2]",
    ],
};

/// Too long to be moved item by item.
const LONG_ARRAY: Sort = Sort {
    name: "long",
    borrows: false,
    leaves: &["$[get long]", "[$num; 40]"],
    branches: &[
        "std::array::from_fn::<$t, 40, _>(|$x| { let $y = $x as $t; $closure$[let y num]$num })",
        "(if $bool { $long } else { $long })",
        "$long.map(|$x| $closure$[let x num]$num)",
    ],
};

const OPTION: Sort = Sort {
    name: "option",
    borrows: false,
    leaves: &["$[get option]", "$[get struct].last", "Some($num)", "None::<$t>", "$bool.then_some($num)"],
    branches: &[
        "$int$num.$[any checked_add checked_sub checked_mul checked_div checked_rem]($num)",
        "$int$[int u]$t::try_from($[num u]).ok()",
        "$[set option].take()",
        "$[borrow struct].pop()",
        "$option.$[any or and xor]($option)",
        "$option.filter(|&$x| $closure$[let x num]$bool)",
        "(|| { let $x = $closure$[option u]?; $[let x num u]$stmts $option })()",
        "$slice.get($index).copied()",
        "$iter.$[any next() last() nth(2)]",
        "$int$iter.$[any min max]()",
        "$pure$iter.$[any min_by_key max_by_key](|&$x| $lazy$[let x num]$index)",
        "$pure$iter.reduce(|$x, $y| $closure$[let x num]$[let y num]$num)",
        "$pure$walk.$[any find rfind](|&$x| $closure$[let x num]$bool)",
    ],
};

const ENUM: Sort = Sort {
    name: "enum",
    borrows: false,
    leaves: &["$[get enum]", "$[get enum]", "Shape::<$t>::Empty", "Shape::One($num)", "Shape::Row($array)"],
    branches: &[
        "(Shape::Two { b: $num, a: $num })",
        "(if $bool { $enum } else { $enum })",
        "$option.map_or(Shape::Empty, Shape::One)",
        "$pure[$enum, $enum, $enum][$index % 3]",
    ],
};

const STRUCT: Sort = Sort {
    name: "struct",
    borrows: false,
    leaves: &["$[get struct]", "(Stack { last: $option, first: $num, rest: [$num, $literal] })"],
    branches: &["(Stack { first: $num, ..$struct })", "($struct + $num)", "(if $bool { $struct } else { $struct })"],
};

const REFERENCE: Sort = Sort {
    name: "ref",
    borrows: true,
    leaves: &["(&$[lend num])", "(&$[lend array][$index % 4])", "(&$[lend struct].first)", "(&$literal)"],
    branches: &["(if $bool { $ref } else { $ref })", "$slice.$[any first() last() get(2)].unwrap_or($ref)"],
};

const SLICE: Sort = Sort {
    name: "slice",
    borrows: true,
    leaves: &[
        "(&$[lend array][..])",
        "(&$[lend array][$index % 5..])",
        "(&$[lend long][30..=30 + $index])",
        "(&$[lend struct].rest[..])",
        "[$literal, $literal, $literal].as_slice()",
        "$[is u32]data",
    ],
    branches: &[
        "(if $bool { $slice } else { $slice })",
        "$slice.get($index / 2..$index).unwrap_or(&[])",
        "$slice.$[any chunks chunks_exact windows]($index + 1).$[any next last next_back]().unwrap_or($slice)",
        "$slice.split_last().map_or($slice, |(_, $x)| $x)",
    ],
};

/// As [`WALK`], with no closure in it. A kernel can reverse a `skip` or `step_by` of these alone.
const PLAIN: Sort = Sort {
    name: "plain",
    borrows: true,
    leaves: &["$slice.iter().copied()", "$array.into_iter()", "$[is u32]($index as u32..$index as u32 + 2)"],
    branches: &["$plain.rev()", "$plain.$[any skip take]($index / 2)", "$plain.step_by($index / 2 + 1)"],
};

/// An iterator that knows its length and has two ends.
const WALK: Sort = Sort {
    name: "walk",
    borrows: true,
    leaves: &["$plain"],
    branches: &[
        "$walk.rev()",
        "$walk.take($index)",
        "$plain.zip($plain).$[any skip step_by](2).map(|($x, $y)| $x * $y)",
        "$plain.enumerate().rev().$[any skip step_by](2).map(|($x, $y)| $x as $t - $y)",
        "$[walk u].map(|$x| $lazy$[let x num u]$num)",
        "$walk.zip($walk).map(|($x, $y)| $x - $y)",
        "$walk.enumerate().map(|($x, $y)| $x as $t + $y)",
    ],
};

const ITERATOR: Sort = Sort {
    name: "iter",
    borrows: true,
    leaves: &["$walk", "$walk", "$option.into_iter()", "$int($num$[any .. ..=]$num).take(6)"],
    branches: &[
        "$walk",
        "$iter.chain($iter)",
        "$iter.$[any filter take_while skip_while](|&$x| $lazy$[let x num]$bool)",
        "$[iter u].$[any filter_map map_while](|$x| $lazy$[let x num u]$option)",
        "$iter.$[any skip take]($index)",
        "$iter.step_by($index / 2 + 1)",
        "$iter.zip($iter).map(|($x, $y)| $x + $y)",
        "$[iter u].flat_map(|$x| $lazy$[let x num u]$array)",
        "$slice.chunks(2).flat_map(|$x| (0..$x.len()).map(|$y| $x[$y]))",
        "$iter.scan($literal, |$x, $y| { *$x += $y; Some(*$x) })",
        "$slice.iter().cycle().take($index).copied()",
    ],
};
