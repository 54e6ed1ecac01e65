//! Vectors of integers. Where the host would panic on overflow, the inputs are small.

use crate::compare::changed;
use ka::glam::*;

macro_rules! integers {
    ($($module:ident: $signed:ident $lane:ident, $unsigned:ident $distance:ident, $count:literal;)*) => {$(mod $module {
        use super::*;
        type V = $signed;
        type U = $unsigned;

        compare! {
            fn signed(a: V = integers::<$lane>(), b: V = integers::<$lane>(), u: U = integers::<$distance>(),
                m: V = within::<$lane>(-3..4), n: V = within::<$lane>(1..5),
                i: usize = within::<usize>(0..$count)) is Exact, &[];
            { let (s, divisor) = (n.x, n * (m | 1).signum() * 2); }
            V: m + n, m - s, s * m, a / divisor, a % &divisor, s / divisor, -m, !a, a & b, a | s, &a ^ b, m << 2,
                a >> n.y as u8, m << 3u64, changed(m, |v| *v *= n), changed(a, |v| *v &= b), changed(a, |v| *v |= s),
                changed(a, |v| *v ^= &b), changed(m, |v| *v <<= 1), changed(a, |v| *v >>= s), changed(a, |v| v[i] = s),
                [m, n].iter().sum(), [m, n].iter().product(), a.min(b), a.max(b), a.clamp(m, m + n), m.abs(),
                a.signum(), a.div_euclid(divisor), a.rem_euclid(divisor), a.wrapping_add(b), a.wrapping_sub(b),
                a.wrapping_mul(b), a.wrapping_div(b | 1), a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b),
                a.saturating_div(b | 1), a.wrapping_add_unsigned(u), a.wrapping_sub_unsigned(u),
                a.saturating_add_unsigned(u), a.saturating_sub_unsigned(u), a.cmplt(b).into();
            Option<V>: a.checked_add(b), a.checked_sub(b), a.checked_mul(m), a.checked_div(b),
                a.checked_add_unsigned(u), a.checked_sub_unsigned(u), V::try_from(u).ok();
            U: u.wrapping_add_signed(a), u.saturating_add_signed(a), u.saturating_sub(u.wrapping_mul(u)), u / 3, u >> 1;
            Option<U>: u.checked_add_signed(a), a.try_into().ok();
            $lane: m.dot(n), m.length_squared(), m.distance_squared(n / 2), a.min_element(), a.max_element(),
                m.element_sum(), m.element_product(), a[i];
            $distance: m.manhattan_distance(n), a.chebyshev_distance(b), u.chebyshev_distance(!u), u.max_element();
            Option<$distance>: a.checked_manhattan_distance(b);
            usize: a.min_position(), u.max_position();
            u32: a.is_negative_bitmask(), a.is_negative_mask().bitmask(), u.cmpgt(!u).bitmask();
            bool: m == m.abs();
        }
    })*};
}
integers! {
    of_32_bits: IVec3 i32, UVec3 u32, 3;
    of_8_bits: I8Vec4 i8, U8Vec4 u8, 4;
    of_64_bits: I64Vec2 i64, U64Vec2 u64, 2;
}

compare! {
    fn geometry_shifts_and_widening(p: IVec2 = within::<i32>(-99..99), q: IVec2 = within::<i32>(-99..99),
        a: IVec3 = within::<i32>(-99..99), u: UVec3 = within::<u32>(0..32), narrow: I16Vec3 = integers::<i16>(),
        wide: I64Vec3 = integers::<i64>()) is Exact, &[];
    {}
    IVec2: p.perp(), p.rotate(q);
    i32: p.perp_dot(q);
    IVec3: a.cross(u.as_ivec3()), a << u, a >> u.as_ivec3(), narrow.into();
    DVec3: a.into(), a.as_vec3().into();
    Option<IVec3>: wide.try_into().ok();
    Option<UVec3>: narrow.try_into().ok();
}
