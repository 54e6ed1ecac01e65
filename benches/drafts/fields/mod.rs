//! Drafts from many fields. Each is one function, which a kernel and a `rayon` loop both call.

/// Defines a workload from the function of one item, and from its inputs.
///
/// With `each[i in n]` or `each[y in h, x in w]` the function gives an element. With `rows[i in n, row of len]` it fills `row`.
macro_rules! draft {
    ($(#[$doc:meta])* $name:ident: $form:ident[$($head:tt)*] -> $ty:ty;
     $($slice:ident: [$element:ty] = $data:expr),*; $($scalar:ident: $scalar_ty:ty = $value:expr),*; $body:block) => {
        $(#[$doc])*
        pub fn $name(bench: &$crate::measure::Bench) -> $crate::measure::Result<$crate::measure::Times> {
            use rayon::prelude::*;
            $(let $scalar: $scalar_ty = std::hint::black_box($value);)*
            $(let $slice: Vec<$element> = $data;)*
            $(let $slice = (bench.device.upload(&$slice)?, $slice);)*
            draft!(@$form[$($head)*] bench, $name, $ty, ($($slice: $element),*), ($($scalar: $scalar_ty),*), $body)
        }
    };
    (@each[$i:ident in $n:expr] $bench:ident, $name:ident, $ty:ty,
     ($($slice:ident: $element:ty),*), ($($scalar:ident: $scalar_ty:ty),*), $body:block) => {{
        #[ka::device]
        #[inline(always)]
        #[allow(unused_variables, clippy::too_many_arguments)]
        fn item($i: usize, $($slice: &[$element],)* $($scalar: $scalar_ty),*) -> $ty $body
        #[ka::kernel]
        fn $name(out: &mut [$ty], $($slice: &[$element],)* $($scalar: $scalar_ty),*) {
            out[ka::global_id()] = item(ka::global_id(), $($slice,)* $($scalar),*);
        }
        let chunk = ($n / 256).max(1);
        $bench.race::<$ty>($n, |out| $bench.device.launch($n, $name(out, $(&$slice.0,)* $($scalar),*)), |out| {
            $(let $slice = &$slice.1[..];)*
            out.par_chunks_mut(chunk).enumerate().for_each(move |(number, out)| {
                (number * chunk..).zip(out).for_each(|(i, out)| *out = item(i, $($slice,)* $($scalar),*))
            })
        })
    }};
    (@each[$y:ident in $h:expr, $x:ident in $w:expr] $bench:ident, $name:ident, $ty:ty,
     ($($slice:ident: $element:ty),*), ($($scalar:ident: $scalar_ty:ty),*), $body:block) => {{
        #[ka::device]
        #[inline(always)]
        #[allow(unused_variables, clippy::too_many_arguments)]
        fn item($y: usize, $x: usize, $($slice: &[$element],)* $($scalar: $scalar_ty),*) -> $ty $body
        #[ka::kernel]
        fn $name(mut out: ka::ViewMut<$ty, 2>, $($slice: &[$element],)* $($scalar: $scalar_ty),*) {
            let [y, x] = ka::global_index();
            out[[y, x]] = item(y, x, $($slice,)* $($scalar),*);
        }
        let shape = [$h, $w];
        let launch = |out: &mut ka::Buffer<$ty>| {
            $bench.device.launch(shape, $name(out.view_mut(shape)?, $(&$slice.0,)* $($scalar),*))
        };
        $bench.race::<$ty>($h * $w, launch, |out| {
            $(let $slice = &$slice.1[..];)*
            out.par_chunks_mut($w).enumerate().for_each(move |(y, out)| {
                out.iter_mut().enumerate().for_each(|(x, out)| *out = item(y, x, $($slice,)* $($scalar),*))
            })
        })
    }};
    (@rows[$i:ident in $n:expr, $row:ident of $len:ident] $bench:ident, $name:ident, $ty:ty,
     ($($slice:ident: $element:ty),*), ($($scalar:ident: $scalar_ty:ty),*), $body:block) => {{
        #[ka::device]
        #[inline(always)]
        #[allow(unused_variables, clippy::too_many_arguments)]
        fn item($i: usize, $row: &mut [$ty], $($slice: &[$element],)* $($scalar: $scalar_ty),*) $body
        #[ka::kernel]
        fn $name(out: &mut [$ty], $($slice: &[$element],)* $($scalar: $scalar_ty),*) {
            let i = ka::global_id();
            item(i, &mut out[i * $len..(i + 1) * $len], $($slice,)* $($scalar),*);
        }
        $bench.race::<$ty>($n * $len, |out| $bench.device.launch($n, $name(out, $(&$slice.0,)* $($scalar),*)), |out| {
            $(let $slice = &$slice.1[..];)*
            out.par_chunks_mut($len).enumerate().for_each(move |(i, row)| item(i, row, $($slice,)* $($scalar),*))
        })
    }};
}

mod data;
mod images;
mod learning;
mod science;
mod searches;

pub const WORKLOADS: [(&str, crate::Workload); 24] = [
    ("median", images::median),
    ("luma", images::luma),
    ("bilateral", images::bilateral),
    ("demosaic", images::demosaic),
    ("backproject", images::backproject),
    ("march", images::march),
    ("layer_norm", learning::layer_norm),
    ("max_pool", learning::max_pool),
    ("quantised", learning::quantised),
    ("embedding", learning::embedding),
    ("forest", learning::forest),
    ("binomial", science::binomial),
    ("biquad", science::biquad),
    ("decimate", science::decimate),
    ("tridiagonal", science::tridiagonal),
    ("shock", science::shock),
    ("lorenz", science::lorenz),
    ("ising", science::ising),
    ("edit_distance", data::edit_distance),
    ("lower_bound", data::lower_bound),
    ("probe", data::probe),
    ("crc", data::crc),
    ("parse", data::parse),
    ("polygon", data::polygon),
];

pub const SEARCHES: [(&str, crate::Workload); 5] = [
    ("arg_max", searches::arg_max),
    ("count", searches::count),
    ("starts_with", searches::starts_with),
    ("take_while", searches::take_while),
    ("contains", searches::contains),
];
