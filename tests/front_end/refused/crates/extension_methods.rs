#![allow(dead_code)]
use ka::glam::{Vec2, Vec3};

trait Ground {
    fn xz(self) -> Vec2;
    fn with_xz(self, ground: Vec2) -> Self;
    fn xy(self) -> Vec2;
}

impl Ground for Vec3 {
    fn xz(self) -> Vec2 {
        Vec2::ZERO
    }

    fn with_xz(self, _: Vec2) -> Self {
        self
    }

    fn xy(self) -> Vec2 {
        Vec2::ZERO
    }
}

#[ka::device]
fn read(v: Vec3) -> Vec2 {
    v.xz()
}

#[ka::device]
fn replace(v: Vec3) -> Vec3 {
    v.with_xz(Vec2::ONE)
}

#[ka::device]
fn by_a_path(v: Vec3) -> Vec2 {
    Vec3::xy(v)
}

trait Blend: Sized {
    fn lerp(self) -> Self {
        self
    }

    fn is_zero(&self) -> bool {
        true
    }

    fn one() -> f32 {
        2.0
    }
}

impl Blend for f32 {}

#[ka::device]
fn as_in_glam(x: f32) -> f32 {
    x.lerp()
}

#[ka::device]
fn as_in_num_traits(x: f32) -> bool {
    x.is_zero()
}

#[ka::device]
fn with_no_receiver() -> f32 {
    f32::one()
}

fn main() {}
