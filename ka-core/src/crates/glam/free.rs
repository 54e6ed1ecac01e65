//! glam's free functions, such as `vec3`.

use super::lanes::{reshape, with_vectors};
use ka_macros::twins;

macro_rules! constructors {
    ($($name:ident($($arg:ident)*: $part:ty) -> $ty:ident;)*) => {$(
        #[twins(glam::$name)]
        pub fn $name($($arg: $part),*) -> glam::$ty {
            reshape(($($arg),*))
        }
    )*};
}

macro_rules! vectors {
    ($($kind:ident $lane:ident: $two:ident $new2:ident $_a:ident, $three:ident $new3:ident $_b:ident, $four:ident $new4:ident $_c:ident;)*) => {
        constructors! {$(
            $new2(x y: $lane) -> $two;
            $new3(x y z: $lane) -> $three;
            $new4(x y z w: $lane) -> $four;
        )*}
    };
}
with_vectors!(vectors);

constructors! {
    vec3a(x y z: f32) -> Vec3A;
    bvec2(x y: bool) -> BVec2;
    bvec3(x y z: bool) -> BVec3;
    bvec3a(x y z: bool) -> BVec3A;
    bvec4(x y z w: bool) -> BVec4;
    bvec4a(x y z w: bool) -> BVec4A;
    quat(x y z w: f32) -> Quat;
    dquat(x y z w: f64) -> DQuat;
    mat2(x y: glam::Vec2) -> Mat2;
    mat3(x y z: glam::Vec3) -> Mat3;
    mat3a(x y z: glam::Vec3A) -> Mat3A;
    mat4(x y z w: glam::Vec4) -> Mat4;
    dmat2(x y: glam::DVec2) -> DMat2;
    dmat3(x y z: glam::DVec3) -> DMat3;
    dmat4(x y z w: glam::DVec4) -> DMat4;
}
