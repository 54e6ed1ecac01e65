//! A program's own methods keep working where they have the names of glam's, or are refused.

use ka::glam::{Vec2, Vec3, Vec4Swizzles, vec2, vec3};
use ka::prelude::*;

#[ka::device]
trait Ground {
    fn xz(self) -> Vec2;
    fn with_xz(self, ground: Vec2) -> Self;
}

#[ka::device]
impl Ground for Vec3 {
    fn xz(self) -> Vec2 {
        vec2(self.x, -self.z)
    }

    fn with_xz(self, ground: Vec2) -> Self {
        vec3(ground.x, self.y, -ground.y)
    }
}

#[ka::kernel]
fn flatten(out: &mut [Vec2], v: Vec3) {
    out[0] = v.xz();
    out[1] = Vec3::xz(v.with_xz(vec2(7.0, 8.0)));
    out[2] = v.extend(4.0).xz();
}

#[test]
fn a_swizzle_is_glams_only_where_the_trait_of_its_size_is_in_scope() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.alloc(3)?;
    device.launch(1, flatten(&mut out, vec3(1.0, 2.0, 3.0)))?;
    assert_eq!(out.to_vec()?, [vec2(1.0, -3.0), vec2(7.0, 8.0), vec2(1.0, 3.0)]);
    Ok(())
}

trait Mirrored {
    fn as_vec3(&self) -> Vec3;
}

impl Mirrored for Vec3 {
    fn as_vec3(&self) -> Vec3 {
        -*self
    }
}

#[test]
fn a_cast_that_glam_lacks_is_not_taken_for_one() -> ka::Result<()> {
    #[ka::kernel]
    fn mirror(v: &mut [Vec3]) {
        v[0] = v[0].as_vec3();
    }
    let device = Device::best()?;
    let error = device.launch(1, mirror(&mut device.upload(&[Vec3::ONE.as_vec3()])?)).unwrap_err().to_string();
    assert!(error.contains("`as_vec3`, which is not glam's"), "{error}");
    Ok(())
}
