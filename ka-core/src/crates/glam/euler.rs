//! Euler angles in any of the 24 orders, by Shoemake's method ("Euler angle conversion", Graphics Gems IV).
//!
//! That has one formula for the axes `i`, `j` and `k`, and one for where the first axis comes again as the last.

use super::float_vector::float;
use super::lanes::reshape;
use super::real::Real;
use super::rotation::Columns3;
use glam::EulerRot::{self, *};
use ka_macros::{device, twins};

#[device]
#[derive(Clone, Copy)]
struct Order {
    /// `[i, j, k]`.
    axes: [usize; 3],
    /// Whether those go round as x, y and z do.
    is_cyclic: bool,
    repeats: bool,
    /// Whether the angles come last first.
    is_extrinsic: bool,
}

#[twins]
fn decoded(order: EulerRot) -> Order {
    let (first, is_cyclic) = match order {
        XYZ | XYX | ZYXEx | XYXEx => (0, true),
        XZY | XZX | YZXEx | XZXEx => (0, false),
        YZX | YZY | XZYEx | YZYEx => (1, true),
        YXZ | YXY | ZXYEx | YXYEx => (1, false),
        ZXY | ZXZ | YXZEx | ZXZEx => (2, true),
        ZYX | ZYZ | XYZEx | ZYZEx => (2, false),
    };
    // The orders go in sixes.
    let (six, step) = (order as usize / 6, if is_cyclic { 1 } else { 2 });
    Order {
        axes: [first, (first + step) % 3, (first + 2 * step) % 3],
        is_cyclic,
        repeats: six % 2 == 1,
        is_extrinsic: six >= 2,
    }
}

#[twins]
fn pick<T>([x, y, z]: [T; 3], axis: usize) -> T {
    if axis == 0 {
        x
    } else if axis == 1 {
        y
    } else {
        z
    }
}

/// What is for the axes `i`, `j` and `k`, in the order of x, y and z.
#[twins]
fn by_axis<T: Copy>(order: Order, [a, b, c]: [T; 3]) -> [T; 3] {
    std::array::from_fn(|axis| {
        if order.axes[0] == axis {
            a
        } else if order.axes[1] == axis {
            b
        } else {
            c
        }
    })
}

#[twins]
fn in_turn<T>(order: Order, [a, b, c]: [T; 3]) -> [T; 3] {
    if order.is_extrinsic { [c, b, a] } else { [a, b, c] }
}

#[twins]
fn signed<T: Real>(order: Order, value: T) -> T {
    if order.is_cyclic { -value } else { value }
}

#[twins]
pub fn matrix_of_angles<T: Real>(order: EulerRot, angles: [T; 3]) -> Columns3<T> {
    let order = decoded(order);
    let [(si, ci), (sj, cj), (sk, ck)] = in_turn(order, angles).map(|angle| signed(order, angle).sin_cos());
    let (cc, cs, sc, ss) = (ci * ck, ci * sk, si * ck, si * sk);
    let columns = if order.repeats {
        [[cj, sj * si, sj * ci], [sj * sk, -cj * ss + cc, -cj * cs - sc], [-sj * ck, cj * sc + cs, cj * cc - ss]]
    } else {
        [[cj * ck, sj * sc - cs, sj * cc + ss], [cj * sk, sj * ss + cc, sj * cs - sc], [-sj, cj * si, cj * ci]]
    };
    by_axis(order, columns.map(|column| by_axis(order, column)))
}

#[twins]
pub fn quaternion_of_angles<T: Real>(order: EulerRot, angles: [T; 3]) -> T::Quat {
    let order = decoded(order);
    let [a, b, c] = in_turn(order, angles);
    let [(si, ci), (sj, cj), (sk, ck)] = [a, signed(order, b), c].map(|angle| (angle * float(0.5)).sin_cos());
    let (cc, cs, sc, ss) = (ci * ck, ci * sk, si * ck, si * sk);
    let [i, j, k, w] = if order.repeats {
        [cj * (cs + sc), sj * (cc + ss), sj * (cs - sc), cj * (cc - ss)]
    } else {
        [cj * sc - sj * cs, cj * ss + sj * cc, cj * cs - sj * sc, cj * cc + sj * ss]
    };
    reshape((by_axis(order, [i, signed(order, j), k]), w))
}

#[twins]
pub fn angles_of_matrix<T: Real>(order: EulerRot, columns: Columns3<T>) -> (T, T, T) {
    let order = decoded(order);
    let [[ii, ij, ik], [ji, jj, jk], [ki, kj, kk]] =
        order.axes.map(|column| order.axes.map(|row| pick(pick(columns, column), row)));
    let spread = if order.repeats { ij * ij + ik * ik } else { ii * ii + ji * ji }.sqrt();
    // Each angle as a sine and a cosine, scaled alike.
    let [first, middle, last] =
        if order.repeats { [(ij, ik), (spread, ii), (ji, -ki)] } else { [(kj, kk), (-ki, spread), (ji, ii)] };
    // In gimbal lock the first and the last turn about one axis, and the first takes it all.
    let is_free = spread > T::EPSILON * float(16.0);
    let sides = if is_free { [first, middle, last] } else { [(-jk, jj), middle, (T::ZERO, T::ONE)] };
    in_turn(order, sides.map(|(sin, cos)| signed(order, sin.atan2(cos)))).into()
}
