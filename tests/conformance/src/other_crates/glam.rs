//! glam's types in programs. `tests/glam` of the library compares each function with the crate's.
use ka::bytemuck::{Pod, Zeroable};
use ka::glam::*;
use ka::prelude::*;
use ka::{ErrorKind, algorithms, closure};

#[derive(Clone, Copy, ka::Value)]
struct Frame {
    turn: Quat,
    stretch: Mat3,
    origin: Vec3,
}

#[ka::device]
fn place(p: Vec3, frame: Frame) -> Vec3 {
    let p = frame.turn * (frame.stretch.inverse() * (p - frame.origin));
    let cell: IVec3 = (p * 0.5).floor().as_ivec3().rem_euclid(IVec3::splat(3));
    p.cross(Vec3::Y).normalize_or_zero() * p.length()
        + cell.as_vec3().lerp(p, 0.25)
        + 2.0 * p.clamp(-Vec3::ONE, Vec3::ONE)
}

#[test]
fn glams_types_are_elements_arguments_fields_and_locals() -> ka::Result<()> {
    #[ka::kernel]
    fn place_all(points: &mut [Vec3], frame: Frame) {
        points[global_id()] = place(points[global_id()], frame);
        points[global_id()].z += 1.0;
    }
    let device = Device::best()?;
    let frame = Frame {
        turn: Quat::from_rotation_z(0.3),
        stretch: Mat3::from_diagonal(Vec3::new(1.0, 2.0, 4.0)),
        origin: Vec3::X,
    };
    let points = Vec::from_iter((0..37).map(|i| Vec3::new(i as f32 * 0.7, 2.3 - i as f32, 0.9)));
    let mut placed = device.upload(&points)?;
    device.launch(37, place_all(&mut placed, frame))?;
    let want = Vec::from_iter(points.iter().flat_map(|&p| (place(p, frame) + Vec3::Z).to_array()));
    let got = placed.cast::<f32>()?.to_vec()?;
    assert!(
        got.len() == want.len() && got.iter().zip(&want).all(|(a, b)| (a - b).abs() <= 1e-4 * (1.0 + b.abs())),
        "{got:?} != {want:?}"
    );
    Ok(())
}

/// On the host each of these is one or more SIMD registers, and some have a lane to spare.
#[ka::device]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, ka::Value)]
#[repr(C)]
struct Body {
    position: Vec3A,
    turn: Quat,
    colour: Vec4,
    skew: Mat2,
    pose: Affine3A,
    view: Mat4,
}

#[ka::device]
fn nudged(mut body: Body, at: usize, plane: Affine2, mask: BVec3A) -> Body {
    body.position = Vec3A::select(mask, body.position, body.pose.w_axis);
    body.position[at % 3] += body.turn.w;
    body.turn.y = body.colour[at % 4];
    body.colour.w = body.skew.y_axis.x;
    body.skew.x_axis = plane.transform_point2(body.skew.col(at % 2));
    body.pose.matrix3.z_axis.z = body.view.w_axis.y;
    *body.view.col_mut(at % 4) *= 2.0;
    body
}

#[test]
fn simd_types_have_the_hosts_layout() -> ka::Result<()> {
    #[ka::kernel(group = 4)]
    fn nudge(out: &mut [Body], bodies: &[Body], plane: Affine2, mask: BVec3A) {
        let tile = shared::<[Body; 4]>();
        tile[local_id()] = nudged(bodies[global_id()], global_id(), plane, mask);
        barrier();
        out[global_id()] = tile[3 - local_id()];
    }
    let device = Device::best()?;
    let lanes = device.upload(&Vec::from_iter((0..8 * size_of::<Body>() / 4).map(|lane| lane as f32)))?;
    let (bodies, mut out) = (lanes.cast::<Body>()?, device.alloc(8)?);
    let (plane, mask) = (Affine2::from_cols_array(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), BVec3A::new(true, false, true));
    device.launch(8, nudge(&mut out, bodies, plane, mask))?;
    let bodies = bodies.to_vec()?;
    assert_eq!(out.to_vec()?, [3, 2, 1, 0, 7, 6, 5, 4].map(|at| nudged(bodies[at], at, plane, mask)));
    Ok(())
}

#[test]
fn items_may_each_write_one_lane_and_algorithms_take_vectors() -> ka::Result<()> {
    #[ka::kernel]
    fn number(points: &mut [Vec3A]) {
        points[global_id() / 3][global_id() % 3] = global_id() as f32;
    }
    let device = Device::best()?;
    let (mut points, mut total) = (device.alloc(100)?, device.alloc(1)?);
    device.launch(300, number(&mut points))?;
    let weights = vec3a(1.0, 0.0, -1.0);
    algorithms::reduce(&device, &mut total, &points, Vec3A::ZERO, closure!(|a: Vec3A, b: Vec3A| a + b))?;
    assert_eq!(total.read_at(0)?, vec3a(14850.0, 14950.0, 15050.0));
    let mut weighed = device.alloc(100)?;
    algorithms::map(&device, &mut weighed, &points, closure!(|point: Vec3A| point.dot(weights)))?;
    assert_eq!(weighed.to_vec()?, [-2.0; 100]);
    Ok(())
}

#[ka::device]
fn fail(which: u32, v: IVec3, row: &[i32]) -> i32 {
    match which {
        0 => v[v.z as usize],
        1 => Mat2::IDENTITY.col(v.z as usize).x as i32,
        2 => (v / (v - 2)).x,
        3 => IVec4::from_slice(row).x,
        4 => panic!("{v} and {:?}", v.x == 1),
        5 => panic!("{:.1}", v.as_vec3a() / 4.0),
        6 => panic!("{:?}", v.as_vec3a().cmpgt(Vec3A::ONE)),
        7 => panic!("{:?}", Mat2::from_cols_array(&[v.x, v.y, v.z, 4].map(|lane| lane as f32))),
        _ => panic!("{:?} {}", EulerRot::XZYEx, Affine2::from_scale(v.truncate().as_vec2()).y_axis),
    }
}

#[test]
fn panics_and_their_messages_are_the_hosts() -> ka::Result<()> {
    #[ka::kernel]
    fn run(out: &mut [i32], which: u32, v: IVec3) {
        out[0] = fail(which, v, out);
    }
    let (device, v) = (Device::best()?, ivec3(1, 2, 3));
    let mut out = device.zeros(3)?;
    let messages = [
        "index out of bounds".into(),
        "index out of bounds".into(),
        "attempt to divide by zero".into(),
        "out of range for slice of length 3".into(),
        format!("{v} and true"),
        format!("{:.1}", v.as_vec3a() / 4.0),
        format!("{:?}", BVec3A::new(false, true, true)),
        format!("{:?}", Mat2::from_cols_array(&[1.0, 2.0, 3.0, 4.0])),
        "XZYEx [0, 2]".into(),
    ];
    for (which, message) in (0..).zip(messages) {
        let error =
            device.launch(1, run(&mut out, which, v)).and_then(|()| device.synchronize()).unwrap_err().to_string();
        assert!(error.contains(&message) && error.contains("glam.rs"), "{error} should have said {message}");
    }
    Ok(())
}

#[test]
fn what_would_write_a_copy_is_refused() -> ka::Result<()> {
    #[ka::kernel]
    fn by_axis(poses: &mut [Affine3]) {
        poses[0].w_axis.x = 1.0;
    }
    #[ka::kernel]
    fn as_array(poses: &mut [Affine3]) {
        poses[0].translation.as_mut()[0] = 1.0;
    }
    let device = Device::best()?;
    let mut poses = device.zeros(1)?;
    let refusals = [device.launch(1, by_axis(&mut poses)), device.launch(1, as_array(&mut poses))];
    for (error, way_out) in refusals.map(Result::unwrap_err).iter().zip(["`translation`", "`col_mut`"]) {
        assert!(error.kind() == ErrorKind::Unsupported && error.to_string().contains(way_out), "{error}");
    }
    Ok(())
}

/// A program's own additions to glam's types, and names that are glam's too.
#[ka::device]
mod own {
    use ka::glam::{Mat2, Vec2, Vec3};
    use std::ops::{Add, AddAssign, Mul};

    #[derive(Clone, Copy)]
    pub struct Shift(pub f32);

    impl AddAssign<Shift> for Vec2 {
        fn add_assign(&mut self, shift: Shift) {
            self.x += shift.0;
        }
    }

    impl Mul<Shift> for Mat2 {
        type Output = Vec2;

        fn mul(self, shift: Shift) -> Vec2 {
            self.x_axis * shift.0
        }
    }

    impl From<Shift> for Vec2 {
        fn from(shift: Shift) -> Self {
            Self::new(shift.0, 0.5)
        }
    }

    trait Blend {
        fn lerp(self, other: Self, share: Self) -> Self;
    }

    impl Blend for f32 {
        fn lerp(self, other: f32, share: f32) -> f32 {
            self + other + share
        }
    }

    fn vec3(x: f32, y: f32, z: f32) -> Vec3 {
        Vec3::new(z, y, x)
    }

    fn doubled<T: Add<Output = T> + Copy>(value: T) -> T {
        value + value
    }

    pub fn program(x: f32) -> [Vec2; 3] {
        let (mut points, mut count) =
            ([Vec2::from(Shift(x)), Mat2::IDENTITY * Shift(x), vec3(x, 1.0, 2.0).truncate()], 0);
        let mut next = || {
            count += 1;
            count
        };
        // The index is evaluated first, as it would not be for a number.
        points[next()] += next() as f32;
        points[0] += Shift(x.lerp(2.0, 4.0));
        points.map(|point| doubled(Mat2::IDENTITY) * doubled(point))
    }
}

#[test]
fn a_programs_own_traits_and_functions_keep_their_meaning() -> ka::Result<()> {
    let device = Device::best()?;
    let mut out = device.alloc(1)?;
    algorithms::map(&device, &mut out, &device.upload(&[3.0])?, closure!(|x: f32| own::program(x)))?;
    assert_eq!(out.read_at(0)?, own::program(3.0));
    Ok(())
}
