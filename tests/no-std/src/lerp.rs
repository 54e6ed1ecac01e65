//! A function in a private module of its own name.

/// The number that is `t` of the way from `a` to `b`.
#[cfg_attr(feature = "ka", ka::device)]
pub fn lerp(a: f32, b: f32, t: f32) -> f32 {
    assert!((0.0..=1.0).contains(&t), "{t} is no fraction");
    a + (b - a) * t
}
