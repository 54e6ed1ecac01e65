//! Evaluates a table of expressions on the host and in a kernel, on the same random inputs.

use fastrand::Rng;
use ka::glam::*;
use ka::prelude::*;

const ROWS: usize = 256;

/// The lanes of one result. Those that it does not have are 0.
pub type Lanes = [f64; 17];

/// A result that can be written as numbers.
#[ka::device]
pub trait Record: Copy {
    /// Writes its lanes from `at` on, and gives their end.
    fn record(self, to: &mut Lanes, at: usize) -> usize;
}

macro_rules! records {
    ($($([$($param:tt)*])? for $($ty:ty),+: |$this:ident, $to:ident, $at:ident| $end:expr;)*) => {
        $(records!(@each [$($($param)*)?] $($ty),+: |$this, $to, $at| $end);)*
    };
    (@each $params:tt $($ty:ty),+: |$this:ident, $to:ident, $at:ident| $end:expr) => {
        $(records!(@one $params $ty: |$this, $to, $at| $end);)+
    };
    (@one [$($param:tt)*] $ty:ty: |$this:ident, $to:ident, $at:ident| $end:expr) => {
        #[ka::device]
        impl<$($param)*> Record for $ty {
            fn record(self, $to: &mut Lanes, $at: usize) -> usize {
                let $this = self;
                $end
            }
        }
    };
}
records! {
    for f64: |x, to, at| { to[at] = x; at + 1 };
    for f32, bool, i8, u8, i16, u16, i32, u32: |x, to, at| f64::from(x).record(to, at);
    for i64, u64, isize, usize: |x, to, at| ((x >> 32) as u32, x as u32).record(to, at);
    [A: Record, B: Record] for (A, B): |x, to, at| { let at = x.0.record(to, at); x.1.record(to, at) };
    [A: Record, B: Record, C: Record] for (A, B, C): |x, to, at| ((x.0, x.1), x.2).record(to, at);
    [T: Record, const N: usize] for [T; N]: |x, to, at| x.iter().fold(at, |at, item| item.record(to, at));
    [T: Record] for Option<T>: |x, to, at| x.map_or(at, |x| (true, x).record(to, at));
    for Vec2, DVec2, IVec2, UVec2, I64Vec2, U64Vec2, BVec2: |v, to, at| (v.x, v.y).record(to, at);
    for Vec3, Vec3A, DVec3, IVec3, UVec3, BVec3: |v, to, at| (v.x, v.y, v.z).record(to, at);
    for Vec4, DVec4, I8Vec4, U8Vec4, Quat, DQuat, BVec4: |v, to, at| ((v.x, v.y), v.z, v.w).record(to, at);
    for BVec3A, BVec4A: |mask, to, at| mask.bitmask().record(to, at);
    for Mat2, DMat2: |m, to, at| (m.x_axis, m.y_axis).record(to, at);
    for Mat3, Mat3A, DMat3: |m, to, at| (m.x_axis, m.y_axis, m.z_axis).record(to, at);
    for Mat4, DMat4: |m, to, at| ((m.x_axis, m.y_axis), m.z_axis, m.w_axis).record(to, at);
    for Affine2, DAffine2: |a, to, at| (a.matrix2, a.translation).record(to, at);
    for Affine3, Affine3A, DAffine3: |a, to, at| (a.matrix3, a.translation).record(to, at);
}

/// Draws the inputs of one row.
pub struct Inputs {
    rng: Rng,
    /// Whether they may be infinite, NaN, huge, tiny or equal.
    has_edges: bool,
}

impl Inputs {
    fn filled<S: Number, T: Element>(&mut self, mut lane: impl FnMut(&mut Rng) -> S) -> T {
        let lanes = Vec::from_iter((0..size_of::<T>() / size_of::<S>()).map(|_| lane(&mut self.rng)));
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&lanes))
    }

    pub fn floats<S: Float, T: Element>(&mut self) -> T {
        let edges = [S::ZERO, S::ZERO, S::ONE, S::from_f64(0.5), S::from_f64(2.5), S::EPSILON];
        let extremes = [S::INFINITY, S::NAN, S::MAX, S::MIN_POSITIVE, S::MIN_POSITIVE * S::EPSILON];
        let [of_edges, of_extremes] = [0.7, 0.2].map(|most| if self.has_edges { self.rng.f64() * most } else { 0.0 });
        self.filled(|rng| {
            let size = match rng.f64() {
                draw if draw < of_edges => rng.choice(edges).unwrap(),
                draw if draw < of_edges + of_extremes => rng.choice(extremes).unwrap(),
                _ => S::from_f64(rng.f64() * 3.0),
            };
            if rng.bool() { size } else { -size }
        })
    }

    pub fn integers<S: Int, T: Element>(&mut self) -> T {
        let edges = [S::MIN, S::MAX, S::ZERO, S::ONE, !S::ZERO];
        self.filled(|rng| if rng.bool() { rng.choice(edges).unwrap() } else { (rng.i64(..) >> rng.u32(..64)).cast() })
    }

    /// Integers from this range.
    pub fn within<S: Int, T: Element>(&mut self, range: std::ops::Range<i32>) -> T {
        self.filled(|rng| rng.i32(range.clone()).cast::<S>())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Arithmetic {
    Exact,
    /// The inputs have no edges. Only the interpreter has the host's own `sin` and the like, and only for `f64`.
    Transcendental,
}

impl Arithmetic {
    fn has_edges(self, row: usize) -> bool {
        self == Self::Exact && row % 2 == 1
    }

    pub fn column<T>(self, seed: &mut Rng, draw: impl Fn(&mut Inputs) -> T) -> Vec<T> {
        Vec::from_iter((0..ROWS).map(|row| draw(&mut Inputs { rng: seed.fork(), has_edges: self.has_edges(row) })))
    }

    /// `in_simd` has a part of each expression that glam's SIMD and scalar builds round differently.
    pub fn compare(self, has_hosts_functions: bool, texts: &[&str], in_simd: &[&str], got: &[Lanes], want: &[Lanes]) {
        let (is_simd, mut faults) = (align_of::<Quat>() == 16, Vec::new());
        for (case, text) in texts.iter().enumerate() {
            let is_close_enough = self == Self::Transcendental && !has_hosts_functions
                || is_simd && in_simd.iter().any(|part| text.replace(' ', "").contains(part));
            let agree = |(a, b): (&f64, &f64)| {
                a.to_bits() == b.to_bits()
                    || a.is_nan() && b.is_nan()
                    || is_close_enough && (a - b).abs() <= 2e-3 * b.abs().max(1.0)
            };
            let mut rows = (0..ROWS).filter(|&row| !(is_close_enough && self.has_edges(row)));
            let at = |row| row * texts.len() + case;
            if let Some(row) = rows.find(|&row| !got[at(row)].iter().zip(&want[at(row)]).all(agree)) {
                faults.push(format!("{text}, in row {row}:\n  {:?}\n  {:?} on the host", got[at(row)], want[at(row)]));
            }
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// A test, from its inputs with how each is drawn, some statements, and expressions under their types.
macro_rules! compare {
    (
        fn $test:ident($($input:ident: $input_ty:ty = $draw:ident::<$lane:ty>($($how:expr)?)),* $(,)?) is $arithmetic:ident, $in_simd:expr;
        { $($setup:tt)* }
        $($ty:ty: $($case:expr),+;)*
    ) => {
        #[test]
        fn $test() -> ka::Result<()> {
            use crate::compare::{Arithmetic, Lanes, Record};
            use ka::prelude::*;

            const TEXTS: &[&str] = &[$($(stringify!($case)),+),*];

            #[ka::device]
            fn put<T: Record>(value: T, to: &mut [Lanes], case: usize) -> usize {
                value.record(&mut to[case], 0);
                case + 1
            }

            #[ka::device]
            #[allow(clippy::op_ref, clippy::eq_op, clippy::too_many_arguments, deprecated, unused_variables)]
            fn evaluate(to: &mut [Lanes], $($input: $input_ty),*) {
                $($setup)*
                let (to, case) = (&mut to[..TEXTS.len()], 0);
                $($(let case = put::<$ty>($case, to, case);)+)*
            }

            #[ka::kernel]
            #[allow(clippy::too_many_arguments)]
            fn evaluate_all(to: &mut [Lanes], $($input: &[$input_ty]),*) {
                evaluate(&mut to[global_id() * TEXTS.len()..], $($input[global_id()]),*);
            }

            let (device, mut seed) = (Device::best()?, fastrand::Rng::with_seed(7));
            $(let $input = Arithmetic::$arithmetic.column(&mut seed, |row| row.$draw::<$lane, $input_ty>($($how)?));)*
            let rows = [$($input.len()),*][0];
            let mut want = vec![[0.0; 17]; rows * TEXTS.len()];
            for (row, to) in want.chunks_mut(TEXTS.len()).enumerate() {
                evaluate(to, $($input[row]),*);
            }
            let mut got = device.zeros(want.len())?;
            device.launch(rows, evaluate_all(&mut got, $(&device.upload(&$input)?),*))?;
            let has_hosts_functions = device.backend() == "interpreter" $(&& size_of::<$lane>() == 8)*;
            Arithmetic::$arithmetic.compare(has_hosts_functions, TEXTS, $in_simd, &got.to_vec()?, &want);
            Ok(())
        }
    };
}

/// `value`, once `change` has been at it.
#[ka::device]
pub fn changed<T>(mut value: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut value);
    value
}
