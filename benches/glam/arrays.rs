//! Each kernel twice: on glam's types, and written out on arrays of the same layout. The two must have the same bits.

use crate::{Result, race};
use ka::glam::{IVec3, Mat3, Mat4, Quat, Vec3, Vec3A};
use ka::prelude::*;
use std::array::from_fn;

/// Few enough to stay in the cache, so that memory hides no cost.
const ITEMS: usize = 1 << 16;

/// Runs both forms of a kernel that maps each `A` to a `B`. They share their buffers.
macro_rules! both {
    ($device:ident, $items:expr, [$lanes_in:literal -> $lanes_out:literal], $on_glam:ident($($a:expr),*), $on_arrays:ident($($b:expr),*)) => {{
        let mut rng = fastrand::Rng::with_seed(1);
        let input = $device.upload(&Vec::from_iter((0..$items * $lanes_in).map(|_| 20.0 * rng.f32() - 10.0)))?;
        let output = std::cell::RefCell::new($device.zeros::<u32>($items * $lanes_out)?);
        let mut on_glam = || {
            $device.launch($items, $on_glam(output.borrow_mut().cast_mut()?, input.cast()?, $($a),*))?;
            $device.synchronize()
        };
        let mut on_arrays = || {
            $device.launch($items, $on_arrays(output.borrow_mut().cast_mut()?, input.cast()?, $($b),*))?;
            $device.synchronize()
        };
        let result = |form: &mut dyn FnMut() -> ka::Result<()>| {
            output.borrow_mut().fill(0)?;
            form().and_then(|()| output.borrow().to_vec())
        };
        let (found, expected) = (result(&mut on_glam)?, result(&mut on_arrays)?);
        if found != expected || found.iter().all(|&bits| bits == 0) {
            return Err("the results differ, or are all zeros".into());
        }
        race([&mut on_glam, &mut on_arrays])
    }};
}

#[ka::device]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

#[ka::device]
fn cross(a: [f32; 3], b: [f32; 3]) -> [f32; 3] {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

pub fn gravity(device: &Device) -> Result<[f64; 2]> {
    #[ka::kernel]
    fn on_glam(pulls: &mut [Vec3], stars: &[Vec3]) {
        let (star, mut pull) = (stars[global_id()], Vec3::ZERO);
        for &other in stars {
            let way = other - star;
            let square = way.length_squared() + 0.01;
            pull += way * (square * square.sqrt()).recip();
        }
        pulls[global_id()] = pull;
    }

    #[ka::kernel]
    fn on_arrays(pulls: &mut [[f32; 3]], stars: &[[f32; 3]]) {
        let (star, mut pull) = (stars[global_id()], [0.0; 3]);
        for &other in stars {
            let way = [other[0] - star[0], other[1] - star[1], other[2] - star[2]];
            let square = dot(way, way) + 0.01;
            let strength = 1.0 / (square * square.sqrt());
            pull = [pull[0] + way[0] * strength, pull[1] + way[1] * strength, pull[2] + way[2] * strength];
        }
        pulls[global_id()] = pull;
    }

    both!(device, 2048, [3 -> 3], on_glam(), on_arrays())
}

pub fn projection(device: &Device) -> Result<[f64; 2]> {
    #[ka::kernel]
    fn on_glam(seen: &mut [Vec3], points: &[Vec3], camera: Mat4) {
        seen[global_id()] = camera.project_point3(points[global_id()]);
    }

    #[ka::kernel]
    fn on_arrays(seen: &mut [[f32; 3]], points: &[[f32; 3]], camera: [[f32; 4]; 4]) {
        let row = |at: usize| dot([camera[0][at], camera[1][at], camera[2][at]], points[global_id()]) + camera[3][at];
        seen[global_id()] = [row(0) / row(3), row(1) / row(3), row(2) / row(3)];
    }

    let camera = ka::glam::camera::rh::proj::opengl::perspective(1.0, 1.5, 0.1, 50.0) * Mat4::from_rotation_y(0.4);
    both!(device, ITEMS, [3 -> 3], on_glam(camera), on_arrays(camera.to_cols_array_2d()))
}

pub fn rotation(device: &Device) -> Result<[f64; 2]> {
    #[ka::kernel]
    fn on_glam(turned: &mut [Vec3A], points: &[Vec3A], turn: Quat) {
        turned[global_id()] = turn * points[global_id()];
    }

    #[ka::kernel]
    fn on_arrays(turned: &mut [[f32; 4]], points: &[[f32; 4]], turn: [f32; 4]) {
        let ([x, y, z, w], [a, b, c, _]) = (turn, points[global_id()]);
        let (axis, point) = ([x, y, z], [a, b, c]);
        let (own, along, across) = (w * w - dot(axis, axis), 2.0 * dot(point, axis), cross(axis, point));
        let lane = |at: usize| point[at] * own + axis[at] * along + across[at] * (2.0 * w);
        turned[global_id()] = [lane(0), lane(1), lane(2), 0.0];
    }

    let turn = Quat::from_scaled_axis(Vec3::new(0.3, 0.5, -0.2));
    both!(device, ITEMS, [4 -> 4], on_glam(turn), on_arrays(turn.to_array()))
}

pub fn inverse(device: &Device) -> Result<[f64; 2]> {
    #[ka::kernel]
    fn on_glam(inverses: &mut [Mat3], matrices: &[Mat3]) {
        inverses[global_id()] = matrices[global_id()].inverse();
    }

    #[ka::kernel]
    fn on_arrays(inverses: &mut [[[f32; 3]; 3]], matrices: &[[[f32; 3]; 3]]) {
        let [x, y, z] = matrices[global_id()];
        let rows = [cross(y, z), cross(z, x), cross(x, y)];
        let factor = 1.0 / dot(x, rows[0]);
        inverses[global_id()] = from_fn(|column| from_fn(|row| rows[row][column] * factor));
    }

    both!(device, ITEMS / 4, [9 -> 9], on_glam(), on_arrays())
}

pub fn cells(device: &Device) -> Result<[f64; 2]> {
    #[ka::kernel]
    fn on_glam(cells: &mut [IVec3], points: &[Vec3], last: IVec3) {
        cells[global_id()] = (points[global_id()] * 4.0).floor().as_ivec3().clamp(IVec3::ZERO, last);
    }

    #[ka::kernel]
    fn on_arrays(cells: &mut [[i32; 3]], points: &[[f32; 3]], last: [i32; 3]) {
        let point = points[global_id()];
        cells[global_id()] = from_fn(|axis| ((point[axis] * 4.0).floor() as i32).max(0).min(last[axis]));
    }

    both!(device, ITEMS, [3 -> 3], on_glam(IVec3::splat(31)), on_arrays([31; 3]))
}
