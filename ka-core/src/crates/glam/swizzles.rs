//! Swizzles. Each reads its lanes from its own name.
//!
//! Users give vectors an `xz` too, so the macros bring these in only where glam's trait is in scope.
#![allow(missing_docs)]

use super::lanes::{assemble, flatten, implement, with_vectors};
use super::vector::Vector;
use crate::description::Layout;
use crate::lower::{Flow, Lowering, Val};
use crate::value::Value;
use ka_macros::twins;

/// Holds of a vector if the flag of its size is on. Each says whether that size's trait of swizzles is in scope.
pub trait Swizzled<const OF_2: bool, const OF_3: bool, const OF_4: bool> {}

impl<const A: bool, const B: bool> Swizzled<A, true, B> for glam::Vec3A {}

fn positions(letters: &str) -> impl Iterator<Item = usize> {
    letters.chars().filter_map(|letter| "xyzw".find(letter))
}

fn read(cx: &mut Lowering, name: &str, to: Layout, [v]: [Val; 1]) -> Flow<Val> {
    let lanes = flatten(cx, v)?;
    assemble(cx, &to, &mut Vec::from_iter(positions(name).map(|at| lanes[at].clone())).into_iter())
}

fn replace(cx: &mut Lowering, name: &str, to: Layout, [v, new]: [Val; 2]) -> Flow<Val> {
    let mut lanes = flatten(cx, v)?;
    positions(name.trim_start_matches("with_")).zip(flatten(cx, new)?).for_each(|(at, lane)| lanes[at] = lane);
    assemble(cx, &to, &mut lanes.into_iter())
}

macro_rules! swizzles {
    ($name:ident: $(-> $to:ident: $($read:ident)*;)* $(<- $from:ident: $($replace:ident)*;)*) => {
        #[twins]
        pub trait $name: Vector {
            $($(fn $read(self) -> Self::$to {
                builtin!(|cx, args| read(cx, stringify!($read), Self::$to::layout(), args))
            })*)*

            $($(fn $replace(self, lanes: Self::$from) -> Self {
                builtin!(|cx, args| replace(cx, stringify!($replace), Self::layout(), args))
            })*)*
        }
    };
}

swizzles! {
    SwizzlesOfXy:
    -> Two: xx xy yx yy;
    -> Three: xxx xxy xyx xyy yxx yxy yyx yyy;
    -> Four: xxxx xxxy xxyx xxyy xyxx xyxy xyyx xyyy yxxx yxxy yxyx yxyy yyxx yyxy yyyx yyyy;
}

swizzles! {
    SwizzlesOfZ:
    -> Two: xz yz zx zy zz;
    -> Three: xxz xyz xzx xzy xzz yxz yyz yzx yzy yzz zxx zxy zxz zyx zyy zyz zzx zzy zzz;
    -> Four: xxxz xxyz xxzx xxzy xxzz xyxz xyyz xyzx xyzy xyzz xzxx xzxy xzxz xzyx xzyy xzyz xzzx xzzy xzzz yxxz yxyz
        yxzx yxzy yxzz yyxz yyyz yyzx yyzy yyzz yzxx yzxy yzxz yzyx yzyy yzyz yzzx yzzy yzzz zxxx zxxy zxxz zxyx zxyy
        zxyz zxzx zxzy zxzz zyxx zyxy zyxz zyyx zyyy zyyz zyzx zyzy zyzz zzxx zzxy zzxz zzyx zzyy zzyz zzzx zzzy zzzz;
    <- Two: with_xy with_xz with_yx with_yz with_zx with_zy;
}

swizzles! {
    SwizzlesOfW:
    -> Two: xw yw zw wx wy wz ww;
    -> Three: xxw xyw xzw xwx xwy xwz xww yxw yyw yzw ywx ywy ywz yww zxw zyw zzw zwx zwy zwz zww wxx wxy wxz wxw wyx
        wyy wyz wyw wzx wzy wzz wzw wwx wwy wwz www;
    -> Four: xxxw xxyw xxzw xxwx xxwy xxwz xxww xyxw xyyw xyzw xywx xywy xywz xyww xzxw xzyw xzzw xzwx xzwy xzwz xzww
        xwxx xwxy xwxz xwxw xwyx xwyy xwyz xwyw xwzx xwzy xwzz xwzw xwwx xwwy xwwz xwww yxxw yxyw yxzw yxwx yxwy yxwz
        yxww yyxw yyyw yyzw yywx yywy yywz yyww yzxw yzyw yzzw yzwx yzwy yzwz yzww ywxx ywxy ywxz ywxw ywyx ywyy ywyz
        ywyw ywzx ywzy ywzz ywzw ywwx ywwy ywwz ywww zxxw zxyw zxzw zxwx zxwy zxwz zxww zyxw zyyw zyzw zywx zywy zywz
        zyww zzxw zzyw zzzw zzwx zzwy zzwz zzww zwxx zwxy zwxz zwxw zwyx zwyy zwyz zwyw zwzx zwzy zwzz zwzw zwwx zwwy
        zwwz zwww wxxx wxxy wxxz wxxw wxyx wxyy wxyz wxyw wxzx wxzy wxzz wxzw wxwx wxwy wxwz wxww wyxx wyxy wyxz wyxw
        wyyx wyyy wyyz wyyw wyzx wyzy wyzz wyzw wywx wywy wywz wyww wzxx wzxy wzxz wzxw wzyx wzyy wzyz wzyw wzzx wzzy
        wzzz wzzw wzwx wzwy wzwz wzww wwxx wwxy wwxz wwxw wwyx wwyy wwyz wwyw wwzx wwzy wwzz wwzw wwwx wwwy wwwz wwww;
    <- Two: with_xw with_yw with_zw with_wx with_wy with_wz;
    <- Three: with_xyz with_xyw with_xzy with_xzw with_xwy with_xwz with_yxz with_yxw with_yzx with_yzw with_ywx
        with_ywz with_zxy with_zxw with_zyx with_zyw with_zwx with_zwy with_wxy with_wxz with_wyx with_wyz with_wzx
        with_wzy;
}

macro_rules! vectors {
    ($($kind:ident $lane:ident: $two:ident $_a:ident $_b:ident, $three:ident $_c:ident $_d:ident, $four:ident $_e:ident $_f:ident;)*) => {
        implement! {
            SwizzlesOfXy: Vec3A $($two $three $four)*;
            SwizzlesOfZ: Vec3A $($three $four)*;
            SwizzlesOfW: $($four)*;
        }
        $(impl<const A: bool, const B: bool> Swizzled<true, A, B> for glam::$two {}
        impl<const A: bool, const B: bool> Swizzled<A, true, B> for glam::$three {}
        impl<const A: bool, const B: bool> Swizzled<A, B, true> for glam::$four {})*
    };
}
with_vectors!(vectors);
