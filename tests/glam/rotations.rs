//! Quaternions and Euler angles.

use crate::compare::changed;
use ka::glam::{EulerRot::*, *};

const ORDERS: [EulerRot; 24] = [
    ZYX, ZXY, YXZ, YZX, XYZ, XZY, ZYZ, ZXZ, YXY, YZY, XYX, XZX, ZYXEx, ZXYEx, YXZEx, YZXEx, XYZEx, XZYEx, ZYZEx, ZXZEx,
    YXYEx, YZYEx, XYXEx, XZXEx,
];

const IN_SIMD: &[&str] = &["a*&b", "*=b", "product", "mul_quat", "normalize()", "lerp", "dot", "a.length"];

macro_rules! rotations {
    ($($module:ident: $lane:ident, $($alias:ident = $ty:ident),*; $in_simd:expr;)*) => {$(mod $module {
        use super::*;
        type S = $lane;
        $(type $alias = $ty;)*

        compare! {
            fn algebra(a: Q = floats::<S>(), b: Q = floats::<S>(), v: V3 = floats::<S>(), h: M4 = floats::<S>(),
                s: S = floats::<S>()) is Exact, $in_simd;
            { let (lanes, m) = (a.to_array(), M3::from_mat4(h)); }
            Q: a + b, &a - b, a * &b, a * s, a / s, -a, changed(a, |q| *q *= b), changed(a, |q| *q += b),
                changed(a, |q| *q /= s), changed(a, |q| q.w = s), [a, b].iter().sum(), [a, b].iter().product(),
                Q::default(), Q::from_xyzw(s, v.x, v.y, v.z), Q::from_array(lanes), Q::from_slice(&lanes),
                Q::from_vec4(b.into()), Q::from_rotation_axes(v, m.x_axis, m.y_axis), Q::from_mat3(&m),
                Q::from_mat4(&h), Q::from_affine3(&A3::from_mat4(h)), a.conjugate(), a.inverse(), a.normalize(),
                a.lerp(b, s), a.mul_quat(b);
            V3: a * v, a.mul_vec3(v), a.xyz();
            S: a.dot(b), a.length(), a.length_squared(), a.length_recip(), <(S, S, S, S)>::from(a).2, a.as_ref()[3];
            [S; 4]: a.into(), changed(lanes, |to| b.write_to_slice(to));
            bool: a == a, a == b, a.is_finite(), a.is_nan(), a.is_normalized(), (a / a.length()).is_normalized(),
                a.abs_diff_eq(b, 3.0), Q::from_xyzw(0.0, 0.0, 0.0, 1.0 - s * 1e-6).is_near_identity(),
                Q::from_xyzw(0.0, 0.0, 0.0, 1.0 - s * 1e-14).is_near_identity();
        }

        compare! {
            fn angles(a: Q = floats::<S>(), b: Q = floats::<S>(), v: V3 = floats::<S>(), w: V3 = floats::<S>(),
                s: S = floats::<S>(), order: usize = within::<usize>(0..24)) is Transcendental, $in_simd;
            {
                let (a, b, u, w, order) = (a / a.length(), b / b.length(), v.normalize(), w.normalize(), ORDERS[order]);
                let (p, q, locked) = (v.xy().normalize(), w.xy().normalize(), M3::from_cols(V3::Z, V3::Y, V3::NEG_X));
            }
            Q: Q::from_axis_angle(u, s), Q::from_scaled_axis(v), Q::from_scaled_axis(v * 0.0), Q::from_rotation_x(s),
                Q::from_rotation_y(s), Q::from_rotation_z(s), Q::from_euler(order, v.x, v.y, v.z),
                Q::from_euler(EulerRot::ZXYEx, s, v.y, v.z), Q::from_rotation_arc(u, w), Q::from_rotation_arc(u, u),
                Q::from_rotation_arc(u, u * -1.001), Q::from_rotation_arc_colinear(u, w), Q::from_rotation_arc_2d(p, q),
                Q::from_rotation_arc_2d(p, p), Q::from_rotation_arc_2d(p, p * -1.001), a.rotate_towards(b, s),
                Q::IDENTITY.rotate_towards(Q::IDENTITY, s), a.slerp(b, s / 3.0), a.slerp(a * 1.001, s),
                a.slerp_long(b, s / 3.0);
            (V3, S): a.to_axis_angle(), Q::IDENTITY.to_axis_angle();
            V3: a.to_scaled_axis();
            S: a.angle_between(b);
            M3: M3::from_euler(order, v.x, v.y, v.z);
            M4: M4::from_euler(EulerRot::default(), v.x, v.y, v.z);
            (S, S, S): a.to_euler(order), M4::from_quat(a).to_euler(EulerRot::XYZ), locked.to_euler(order);
            bool: order == EulerRot::XZX, matches!(order, EulerRot::YXZ | EulerRot::YXZEx);
        }
    })*};
}
rotations! {
    single: f32, V3 = Vec3, Q = Quat, M3 = Mat3, M4 = Mat4, A3 = Affine3; IN_SIMD;
    double: f64, V3 = DVec3, Q = DQuat, M3 = DMat3, M4 = DMat4, A3 = DAffine3; &[];
}

compare! {
    fn aligned_types_and_casts(q: Quat = floats::<f32>(), a: Affine3A = floats::<f32>(),
        d: DQuat = floats::<f64>()) is Exact, &[];
    {}
    Quat: Quat::from_mat3a(&a.matrix3), Quat::from_affine3a(&a), d.as_quat();
    DQuat: q.as_dquat();
    Vec3A: q * a.translation, q.mul_vec3a(a.translation);
}
