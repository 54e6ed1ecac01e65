//! Vectors of floats, and masks.

use crate::compare::changed;
use ka::glam::*;

/// glam's SIMD code divides where its scalar code multiplies, loses the sign of a zero, and adds four lanes in pairs.
const ROUNDED: &[&str] = &["a.normalize()", "round", "floor", "ceil", "trunc", "a.fract", "%"];
const SUMMED: &[&str] = &[
    "dot",
    "length",
    "distance",
    "normalize",
    "ject",
    "move_towards",
    "reflect",
    "refract",
    "element_sum",
    "element_product",
];

macro_rules! of_any_size {
    ($($module:ident: $vector:ident[$lane:ident; $count:literal] $in_simd:expr;)*) => {$(mod $module {
        use super::*;
        type V = $vector;
        type S = $lane;

        compare! {
            fn algebra(a: V = floats::<S>(), b: V = floats::<S>(), c: V = floats::<S>(), s: S = floats::<S>(),
                t: S = floats::<S>(), i: usize = within::<usize>(0..$count)) is Exact, $in_simd;
            { let (lanes, all) = (a.to_array(), [a, b, c]); }
            V: a + b, &a - b, a * &b, &a / &b, a % b, a + s, &s - a, s * &a, a / &s, s / a, s % a, 2.0 * a - 0.5, -a,
                -&a, changed(a, |v| *v += b), changed(a, |v| *v -= &b), changed(a, |v| *v *= s),
                changed(a, |v| *v /= 3.0), changed(a, |v| *v %= &s), changed(a, |v| v[i] = s), changed(a, |v| v.y *= s),
                all.iter().sum(), all.into_iter().product(), all[..0].iter().sum(), V::default(), V::NEG_Y, V::AXES[i],
                V::splat(s), V::from_array(lanes), V::from(lanes), V::from_slice(&lanes), a.with_x(s), a.with_y(s),
                { let mut sum = s; a.map(|lane| { sum += lane; sum }) }, V::select(a.cmplt(b), b, c), a.cmpge(b).into(),
                a.dot_into_vec(b), a.min(b), a.max(b), a.clamp(b, c), a.abs(), a.signum(), a.copysign(b),
                a.div_euclid(b), a.rem_euclid(b), a.normalize(), a.normalize_or(b), a.normalize_or_zero(),
                a.project_onto(b), a.reject_from(b), a.project_onto_normalized(b), a.reject_from_normalized(b),
                a.round(), a.floor(), a.ceil(), a.trunc(), a.step(b), a.smoothstep(b, c), a.saturate(), a.fract(),
                a.fract_gl(), a.sqrt(), a.recip(), a.lerp(b, s), a.lerp_monotonic(b, s), a.move_towards(b, s),
                a.midpoint(b), a.clamp_length(s, t), a.clamp_length_max(s), a.clamp_length_min(s), a.mul_add(b, c),
                a.reflect(b), a.refract(b, s);
            S: a[i], a.dot(b), a.min_element(), a.max_element(), a.element_sum(), a.element_product(), a.length(),
                a.length_squared(), a.length_recip(), a.distance(b), a.distance_squared(b), V::length(a), a.as_ref()[i];
            [S; $count]: a.into(), changed(lanes, |to| b.write_to_slice(to));
            usize: a.min_position(), a.max_position();
            u32: a.cmpeq(b).bitmask(), a.cmpne(b).bitmask(), a.cmpge(b).bitmask(), a.cmpgt(b).bitmask(),
                a.cmple(b).bitmask(), a.cmplt(b).bitmask(), a.is_negative_bitmask(), a.is_negative_mask().bitmask(),
                a.is_finite_mask().bitmask(), a.is_nan_mask().bitmask();
            bool: a == a, a != a.with_y(b.y), a.is_finite(), a.is_nan(), a.is_normalized(),
                (a / a.length() * (1.0 + s * 1e-4)).is_normalized(), a.abs_diff_eq(b, s + 2.0);
            Option<V>: a.try_normalize(), (a * 0.0).try_normalize();
            (V, S): a.normalize_and_length();
        }

        compare! {
            fn functions(a: V = floats::<S>(), s: S = floats::<S>()) is Transcendental, &[];
            {}
            V: a.exp(), a.exp2(), a.ln(), a.log2(), a.abs().powf(s), a.cos(), a.sin();
            (V, V): a.sin_cos();
        }
    })*};
}
of_any_size! {
    of_vec3: Vec3[f32; 3] &[];
    of_vec3a: Vec3A[f32; 3] ROUNDED;
    of_vec4: Vec4[f32; 4] &[ROUNDED, SUMMED].concat();
    of_dvec2: DVec2[f64; 2] &[];
}

compare! {
    fn the_plane(a: Vec2 = floats::<f32>(), b: Vec2 = floats::<f32>(), s: f32 = floats::<f32>()) is Exact, &[];
    { let Vec2 { x, y } = a; }
    Vec2: Vec2::new(s, x), Vec2 { x: y, ..b }, (x, s).into(), a.perp(), a.rotate(b);
    f32: a.perp_dot(b), a.angle_to(b), <(f32, f32)>::from(a).1;
    Vec3: a.extend(s), (a, s).into();
    Vec4: (a, b).into(), (a, s, x).into();
}

compare! {
    fn space(a: Vec3 = floats::<f32>(), b: Vec3 = floats::<f32>(), p: Vec3A = floats::<f32>(),
        h: Vec4 = floats::<f32>(), s: f32 = floats::<f32>()) is Exact, &[];
    {}
    Vec3: Vec3::new(s, a.x, 1.0), (s, 2.0, h.w).into(), [1.0, 2.0, 3.0].into(), a.with_z(s), a.cross(b), p.to_vec3(),
        p.into(), h.truncate(), h.project(), Vec3::from_homogeneous(h), a.any_orthogonal_vector(),
        a.any_orthonormal_vector();
    Vec3A: Vec3A::new(s, a.x, 1.0), a.to_vec3a(), a.into(), Vec3A::from_vec4(h), Vec3A::from_homogeneous(h),
        p.cross(b.into());
    Vec4: Vec4::new(s, a.x, a.y, 1.0), (s, s, 1.0, 2.0).into(), a.extend(s), p.extend(s), a.to_homogeneous(),
        (a, s).into(), (s, p).into(), h.with_z(s), h.with_w(s);
    Vec2: a.truncate(), p.truncate();
    f32: a.angle_between(b), a.angle_between(a * s), <(f32, f32, f32, f32)>::from(h).3;
    (f32, f32, f32): p.into();
    (Vec3, Vec3): a.any_orthonormal_pair();
}

compare! {
    fn numbers(a: f32 = floats::<f32>(), b: f32 = floats::<f32>(), s: f32 = floats::<f32>(),
        d: f64 = floats::<f64>()) is Exact, &[];
    {}
    f32: a.lerp(b, s), a.lerp_monotonic(b, s), f32::inverse_lerp(a, b, s), s.smoothstep(a, b), s.remap(a, b, 1.0, 5.0),
        a.fract_gl(), a.step(b), a.saturate(), a.move_towards(b, s);
    f64: d.lerp(2.0, 0.3), f64::saturate(d);
}

macro_rules! turns {
    ($($test:ident: $two:ident $three:ident $lane:ident;)*) => {$(compare! {
        fn $test(p: $two = floats::<$lane>(), q: $two = floats::<$lane>(), a: $three = floats::<$lane>(),
            b: $three = floats::<$lane>(), s: $lane = floats::<$lane>()) is Transcendental, &[];
        { let unit = b.normalize(); }
        $two: $two::from_angle(s), p.rotate_angle(s), p.rotate_towards(q, s);
        $lane: p.to_angle(), p.angle_to(q), a.angle_between(b), a.angle_to(b, unit);
        $three: a.rotate_x(s), a.rotate_y(s), a.rotate_z(s), a.rotate_axis(unit, s), a.rotate_towards(b, s),
            a.rotate_towards(-a, s), a.slerp(b, s / 3.0), a.slerp(a * 2.0, s), a.slerp(a * -2.0, s);
    })*};
}
turns! {
    turns_in_f32: Vec2 Vec3 f32;
    turns_in_f64: DVec2 DVec3 f64;
}

macro_rules! masks {
    ($($test:ident: $mask:ident[$count:literal] $($at:literal)*;)*) => {$(compare! {
        fn $test(bits: [u32; 2] = within::<u32>(0..16), i: usize = within::<usize>(0..$count)) is Exact, &[];
        { let [a, b] = bits.map(|bits| $mask::new($(bits >> $at & 1 == 1),*)); }
        $mask: a, a & b, a | &b, &a ^ b, !a, !&a, changed(a, |m| *m &= b), changed(a, |m| *m |= &b),
            changed(a, |m| *m ^= b), $mask::splat(i == 1), $mask::from_array(b.into()),
            <[bool; $count]>::from(b).into(), $mask::TRUE, $mask::default(), changed(a, |m| m.set(i, b.test(0)));
        bool: a.any(), a.all(), a.test(i), a == b;
        u32: a.bitmask();
        [u32; $count]: a.into();
    })*};
}
masks! {
    masks_of_2: BVec2[2] 0 1;
    masks_of_3: BVec3[3] 0 1 2;
    masks_of_4_in_simd: BVec4A[4] 0 1 2 3;
}
