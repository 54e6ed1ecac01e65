//! Each type of vector with its layout, its constructor and its casts, and each swizzle.

use ka::glam::*;
use ka::prelude::*;

/// Each vector is read from a buffer of its own type, made again, and cast to and from a widest one.
macro_rules! every_vector {
    ($($test:ident: $wide:ident $as_wide:ident $lanes:tt,
        $($new:ident $ty:ident $lane:ident $cast:ident),*;)*) => {$(compare! {
        fn $test(wide: $wide = floats::<f64>(), $($cast: $ty = integers::<$lane>()),*) is Exact, &[];
        {}
        $($wide: remade!($new $cast $lanes).$as_wide(), (wide * 300.0).$cast().$as_wide();)*
    })*};
}

#[ka::device]
macro_rules! remade {
    ($new:ident $v:ident [$($lane:ident)*]) => { $new($($v.$lane),*) };
}

every_vector! {
    of_2_lanes: DVec2 as_dvec2 [y x], vec2 Vec2 u32 as_vec2, i8vec2 I8Vec2 i8 as_i8vec2, u8vec2 U8Vec2 u8 as_u8vec2,
        i16vec2 I16Vec2 i16 as_i16vec2, u16vec2 U16Vec2 u16 as_u16vec2, ivec2 IVec2 i32 as_ivec2,
        uvec2 UVec2 u32 as_uvec2, i64vec2 I64Vec2 i64 as_i64vec2, u64vec2 U64Vec2 u64 as_u64vec2,
        isizevec2 ISizeVec2 isize as_isizevec2, usizevec2 USizeVec2 usize as_usizevec2;
    of_3_lanes: DVec3 as_dvec3 [z y x], vec3 Vec3 u32 as_vec3, vec3a Vec3A u32 as_vec3a, i8vec3 I8Vec3 i8 as_i8vec3,
        u8vec3 U8Vec3 u8 as_u8vec3, i16vec3 I16Vec3 i16 as_i16vec3, u16vec3 U16Vec3 u16 as_u16vec3,
        ivec3 IVec3 i32 as_ivec3, uvec3 UVec3 u32 as_uvec3, i64vec3 I64Vec3 i64 as_i64vec3,
        u64vec3 U64Vec3 u64 as_u64vec3, isizevec3 ISizeVec3 isize as_isizevec3, usizevec3 USizeVec3 usize as_usizevec3;
    of_4_lanes: DVec4 as_dvec4 [w z y x], vec4 Vec4 u32 as_vec4, i8vec4 I8Vec4 i8 as_i8vec4, u8vec4 U8Vec4 u8 as_u8vec4,
        i16vec4 I16Vec4 i16 as_i16vec4, u16vec4 U16Vec4 u16 as_u16vec4, ivec4 IVec4 i32 as_ivec4,
        uvec4 UVec4 u32 as_uvec4, i64vec4 I64Vec4 i64 as_i64vec4, u64vec4 U64Vec4 u64 as_u64vec4,
        isizevec4 ISizeVec4 isize as_isizevec4, usizevec4 USizeVec4 usize as_usizevec4;
}

compare! {
    fn other_constructors(a: Vec4 = floats::<f32>(), d: DVec4 = floats::<f64>()) is Exact, &[];
    { let ([x, y, z, w], [p, q, r, s]) = (a.to_array(), a.to_array().map(|lane| lane > 0.0)); }
    BVec2: bvec2(p, q);
    BVec3: bvec3(p, q, r);
    BVec3A: bvec3a(p, q, r);
    BVec4: bvec4(p, q, r, s);
    BVec4A: bvec4a(p, q, r, s);
    Quat: quat(x, y, z, w);
    DQuat: dquat(d.x, d.y, d.z, d.w);
    Mat2: mat2(a.xy(), a.wz());
    Mat3: mat3(a.xyz(), a.wzy(), ka::glam::vec3(1.0, 2.0, 3.0));
    Mat3A: mat3a(vec3a(x, y, z), Vec3A::ONE, Vec3A::Y);
    Mat4: mat4(a, -a, a.wzyx(), Vec4::W);
    DMat2: dmat2(dvec2(d.w, d.x), d.yz());
    DMat3: dmat3(dvec3(d.w, d.x, d.y), d.yzw(), DVec3::X);
    DMat4: dmat4(dvec4(d.w, d.x, d.y, d.z), d, -d, DVec4::Y);
}

compare! {
    fn swizzles_keep_to_their_family(p: IVec2 = integers::<i32>(), a: Vec3A = floats::<f32>(),
        h: Vec4 = floats::<f32>()) is Exact, &[];
    {}
    IVec3: p.yxy();
    Vec2: a.zx();
    Vec3: h.wyx();
    Vec3A: a.zzy(), a.with_zx(h.wy());
    Vec4: a.zyxz(), h.with_wxz(h.xyz());
}

macro_rules! swizzles {
    ($($read:ident)*; $($of_two:ident)*; $($of_three:ident)*) => {
        #[ka::device]
        fn swizzled(v: U8Vec4) -> [u32; 372] {
            let (two, three) = (U8Vec2::new(5, 6), U8Vec3::new(5, 6, 7));
            [$(digits(v.$read().as_ref()),)* $(digits(v.$of_two(two).as_ref()),)* $(digits(v.$of_three(three).as_ref())),*]
        }
    };
}
swizzles! {
    xx xy xz xw yx yy yz yw zx zy zz zw wx wy wz ww xxx xxy xxz xxw xyx xyy xyz xyw xzx xzy xzz xzw xwx xwy xwz xww yxx
    yxy yxz yxw yyx yyy yyz yyw yzx yzy yzz yzw ywx ywy ywz yww zxx zxy zxz zxw zyx zyy zyz zyw zzx zzy zzz zzw zwx zwy
    zwz zww wxx wxy wxz wxw wyx wyy wyz wyw wzx wzy wzz wzw wwx wwy wwz www xxxx xxxy xxxz xxxw xxyx xxyy xxyz xxyw xxzx
    xxzy xxzz xxzw xxwx xxwy xxwz xxww xyxx xyxy xyxz xyxw xyyx xyyy xyyz xyyw xyzx xyzy xyzz xyzw xywx xywy xywz xyww
    xzxx xzxy xzxz xzxw xzyx xzyy xzyz xzyw xzzx xzzy xzzz xzzw xzwx xzwy xzwz xzww xwxx xwxy xwxz xwxw xwyx xwyy xwyz
    xwyw xwzx xwzy xwzz xwzw xwwx xwwy xwwz xwww yxxx yxxy yxxz yxxw yxyx yxyy yxyz yxyw yxzx yxzy yxzz yxzw yxwx yxwy
    yxwz yxww yyxx yyxy yyxz yyxw yyyx yyyy yyyz yyyw yyzx yyzy yyzz yyzw yywx yywy yywz yyww yzxx yzxy yzxz yzxw yzyx
    yzyy yzyz yzyw yzzx yzzy yzzz yzzw yzwx yzwy yzwz yzww ywxx ywxy ywxz ywxw ywyx ywyy ywyz ywyw ywzx ywzy ywzz ywzw
    ywwx ywwy ywwz ywww zxxx zxxy zxxz zxxw zxyx zxyy zxyz zxyw zxzx zxzy zxzz zxzw zxwx zxwy zxwz zxww zyxx zyxy zyxz
    zyxw zyyx zyyy zyyz zyyw zyzx zyzy zyzz zyzw zywx zywy zywz zyww zzxx zzxy zzxz zzxw zzyx zzyy zzyz zzyw zzzx zzzy
    zzzz zzzw zzwx zzwy zzwz zzww zwxx zwxy zwxz zwxw zwyx zwyy zwyz zwyw zwzx zwzy zwzz zwzw zwwx zwwy zwwz zwww wxxx
    wxxy wxxz wxxw wxyx wxyy wxyz wxyw wxzx wxzy wxzz wxzw wxwx wxwy wxwz wxww wyxx wyxy wyxz wyxw wyyx wyyy wyyz wyyw
    wyzx wyzy wyzz wyzw wywx wywy wywz wyww wzxx wzxy wzxz wzxw wzyx wzyy wzyz wzyw wzzx wzzy wzzz wzzw wzwx wzwy wzwz
    wzww wwxx wwxy wwxz wwxw wwyx wwyy wwyz wwyw wwzx wwzy wwzz wwzw wwwx wwwy wwwz wwww;
    with_xy with_xz with_xw with_yx with_yz with_yw with_zx with_zy with_zw with_wx with_wy with_wz;
    with_xyz with_xyw with_xzy with_xzw with_xwy with_xwz with_yxz with_yxw with_yzx with_yzw with_ywx with_ywz with_zxy
    with_zxw with_zyx with_zyw with_zwx with_zwy with_wxy with_wxz with_wyx with_wyz with_wzx with_wzy
}

#[ka::device]
fn digits(lanes: &[u8]) -> u32 {
    lanes.iter().fold(0, |number, &lane| number * 10 + u32::from(lane))
}

#[test]
fn every_swizzle() -> ka::Result<()> {
    #[ka::kernel]
    fn swizzle(to: &mut [[u32; 372]]) {
        to[0] = swizzled(U8Vec4::new(1, 2, 3, 4));
    }
    let device = Device::best()?;
    let mut got = device.zeros(1)?;
    device.launch(1, swizzle(&mut got))?;
    assert_eq!(got.read_at(0)?, swizzled(U8Vec4::new(1, 2, 3, 4)));
    Ok(())
}
