//! Matrices and affine transforms.

use crate::compare::changed;
use ka::glam::*;

macro_rules! of_any_size {
    ($($test:ident: $matrix:ident[$column:ident[$lane:ident; $count:literal]] $vector:ident, $($at:literal)*,
        $mul_vec:ident $transpose_mul:ident $old:ident $mul:ident $add:ident $sub:ident,
        $in_simd:expr;)*) => {$(compare! {
        fn $test(a: $matrix = floats::<$lane>(), b: $matrix = floats::<$lane>(), c: $column = floats::<$lane>(),
            v: $vector = floats::<$lane>(), s: $lane = floats::<$lane>(),
            i: usize = within::<usize>(0..$count)) is Exact, $in_simd;
        { let lanes = a.to_cols_array(); }
        $matrix: a + b, &a - &b, a * &b, &a * s, s * a, &s / &a, a / s, -a, -&a, changed(a, |m| *m += b),
            changed(a, |m| *m -= &b), changed(a, |m| *m *= b), changed(a, |m| *m *= 2.0), changed(a, |m| *m /= s),
            [a, b].iter().sum(), [a, b].into_iter().product(), $matrix::default(), $matrix::from_cols($(b.col($at)),*),
            $matrix::from_rows($(b.col($at)),*), $matrix::from_cols_array(&lanes), $matrix::from_rows_array(&lanes),
            $matrix::from_cols_slice(&lanes), $matrix::from_rows_slice(&lanes),
            $matrix::from_cols_array_2d(&b.to_cols_array_2d()), $matrix::from_diagonal(v),
            changed(a, |m| *m.col_mut(i) = c), changed(a, |m| m.set_row(i, c)), changed(a, |m| m.y_axis.x = s),
            a.transpose(), a.inverse(), a.inverse_or_zero(), a.$mul(&b), a.$add(&b), a.$sub(&b), a.mul_scalar(s),
            a.div_scalar(s), a.mul_diagonal_scale(v), a.recip(), a.abs();
        Option<$matrix>: a.try_inverse(), (a * 0.0).try_inverse();
        $column: a * c, a.col(i), a.row(i), a.diagonal();
        $vector: &a * &v, a.$mul_vec(v), a.$transpose_mul(v), a.$old(v);
        [$lane; $count * $count]: lanes, a.to_rows_array(), changed(lanes, |to| b.write_cols_to_slice(to));
        $lane: a.determinant();
        bool: a == a, a == b, a.is_finite(), a.is_nan(), a.abs_diff_eq(b, s + 3.0);
    })*};
}
of_any_size! {
    of_mat2: Mat2[Vec2[f32; 2]] Vec2, 0 1, mul_vec2 transpose_mul_vec2 mul_transpose_vec2 mul_mat2 add_mat2 sub_mat2,
        &[];
    of_mat3: Mat3[Vec3[f32; 3]] Vec3, 0 1 2, mul_vec3 transpose_mul_vec3 mul_transpose_vec3 mul_mat3 add_mat3 sub_mat3,
        &[];
    of_mat3a: Mat3A[Vec3A[f32; 3]] Vec3, 0 1 2,
        mul_vec3 transpose_mul_vec3 mul_transpose_vec3 mul_mat3 add_mat3 sub_mat3, &[];
    of_dmat4: DMat4[DVec4[f64; 4]] DVec4, 0 1 2 3,
        mul_vec4 transpose_mul_vec4 mul_transpose_vec4 mul_mat4 add_mat4 sub_mat4, &[];
}

/// What matrices and affine transforms of both precisions have.
macro_rules! transforms {
    ($($module:ident: $lane:ident, $($alias:ident = $ty:ident),*; $in_simd:expr;)*) => {$(mod $module {
        use super::*;
        type S = $lane;
        $(type $alias = $ty;)*

        compare! {
            fn of_the_plane(m: M2 = floats::<S>(), h: M3 = floats::<S>(), p: V2 = floats::<S>(), q: V2 = floats::<S>(),
                at: [usize; 2] = within::<usize>(0..3)) is Exact, $in_simd;
            { let (a, b) = (A2 { matrix2: m, translation: q }, A2::from_mat3(h)); }
            M2: M2::from_mat3(h), M2::from_mat3_minor(h, at[0], at[1]);
            M3: M3::from_translation(p), M3::from_scale(p), M3::from_mat2(m), a.into(), a * h, &h * &a,
                changed(h, |h| *h *= a);
            A2: b, A2::from_cols(p, q, -p), A2::from_scale(p), A2::from_translation(p), A2::from_mat2(m), A2::default(),
                A2::from_mat2_translation(m, p), a.inverse(), a * b, changed(a, |a| *a *= &b), [a, b].iter().product(),
                A2::from_cols_array(&b.to_cols_array()), A2::from_cols_array_2d(&b.to_cols_array_2d()),
                A2::from_cols_slice(&h.to_cols_array());
            V2: h.transform_point2(p), h.transform_vector2(p), a.transform_point2(p), a.transform_vector2(p), a.y_axis,
                a.z_axis;
            [S; 9]: changed(h.to_cols_array(), |to| a.write_cols_to_slice(to));
            bool: a == a, a == b, a.is_finite(), a.is_nan(), a.abs_diff_eq(b, 3.0);
        }

        compare! {
            fn of_space(m: M3 = floats::<S>(), h: M4 = floats::<S>(), r: Q = floats::<S>(), p: V3 = floats::<S>(),
                q: V3 = floats::<S>(), at: [usize; 2] = within::<usize>(0..4)) is Exact, $in_simd;
            { let (a, b) = (A3::from_mat3_translation(m, q), A3::from_mat4(h)); }
            M3: M3::from_mat4(h), M3::from_mat4_minor(h, at[0], at[1]), M3::from_quat(r);
            M4: M4::from_scale(p), M4::from_translation(p), M4::from_mat3(m), M4::from_mat3_translation(m, p),
                M4::from_quat(r), M4::from_rotation_translation(r, p), M4::from_scale_rotation_translation(p, r, q),
                a.into(), a * h, h * a, h.inverse();
            A3: a, b, A3::from_cols(p, q, -p, -q), A3::from_scale(p), A3::from_translation(p), A3::from_mat3(m),
                A3::from_quat(r), A3::from_rotation_translation(r, p), A3::from_scale_rotation_translation(p, r, q),
                a.inverse(), a * b, A3::from_cols_array(&b.to_cols_array());
            V3: h.project_point3(p), h.transform_point3(p), h.transform_vector3(p), a.transform_point3(p),
                a.transform_vector3(p), a.x_axis, a.w_axis;
            (V3, Q, V3): h.to_scale_rotation_translation(), a.to_scale_rotation_translation();
            S: h.determinant(), m.as_ref()[at[0] + 4];
        }

        compare! {
            fn that_turn(p: V2 = floats::<S>(), q: V2 = floats::<S>(), v: V3 = floats::<S>(),
                s: S = floats::<S>()) is Transcendental, &[];
            { let axis = v.normalize(); }
            M2: M2::from_angle(s), M2::from_scale_angle(p, s);
            M3: M3::from_angle(s), M3::from_scale_angle_translation(p, s, q), M3::from_axis_angle(axis, s),
                M3::from_rotation_x(s), M3::from_rotation_y(s), M3::from_rotation_z(s);
            M4: M4::from_axis_angle(axis, s), M4::from_rotation_y(s);
            A2: A2::from_angle(s), A2::from_angle_translation(s, p), A2::from_scale_angle_translation(p, s, q);
            A3: A3::from_axis_angle(axis, s), A3::from_rotation_x(s);
            (V2, S, V2): A2::from_cols(p, q, -p).to_scale_angle_translation();
        }
    })*};
}
transforms! {
    single: f32, V2 = Vec2, V3 = Vec3, Q = Quat, M2 = Mat2, M3 = Mat3, M4 = Mat4, A2 = Affine2,
        A3 = Affine3; &["h.inverse", "h.determinant"];
    double: f64, V2 = DVec2, V3 = DVec3, Q = DQuat, M2 = DMat2, M3 = DMat3, M4 = DMat4, A2 = DAffine2,
        A3 = DAffine3; &[];
}

compare! {
    fn aligned_types_and_casts(m: Mat3A = floats::<f32>(), h: Mat4 = floats::<f32>(), a: Affine3A = floats::<f32>(),
        p: Vec3A = floats::<f32>(), d: DMat4 = floats::<f64>(), at: [usize; 2] = within::<usize>(0..3)) is Exact, &[];
    { let (plane, solid) = (DAffine2::from_mat3(DMat3::from_mat4(d)), DAffine3::from_mat4(d)); }
    Mat2: Mat2::from_mat3a(m), Mat2::from_mat3a_minor(m, at[0], at[1]), plane.matrix2.as_mat2();
    Mat3: m.into(), solid.matrix3.as_mat3();
    Mat3A: Mat3::from(m).into(), Mat3A::from_mat4(h), plane.as_affine2().into(), m * plane.as_affine2();
    Mat4: Mat4::from_mat3a(m), a.into(), a * h, d.as_mat4();
    Vec3A: Mat3::from(m) * p, Mat3::from(m).mul_vec3a(p), m.mul_vec3a(p), m.transpose_mul_vec3a(p),
        m.mul_transpose_vec3a(p), h.project_point3a(p), h.transform_point3a(p), h.transform_vector3a(p),
        a.transform_point3a(p), a.transform_vector3a(p), a.w_axis;
    Affine2: Affine2::from_mat3a(m);
    Affine3: a.into(), solid.as_affine3();
    Affine3A: Affine3::from(a).into(), solid.as_affine3a(), a * a, a.inverse(), Affine3A::from_mat4(h);
    DMat2: Mat2::from_mat3a(m).as_dmat2();
    DMat3: m.as_dmat3();
    DMat4: h.as_dmat4();
    DAffine2: plane.as_affine2().as_daffine2();
    DAffine3: a.as_daffine3();
}
