//! Uses each macro of `ka`, for a project that has no other dependency and may have renamed that one.
#![forbid(unsafe_code)]

use ka::bytemuck::{Pod, Zeroable};
use ka::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, ka::Value, Pod, Zeroable)]
#[bytemuck(crate = "ka::bytemuck")]
#[repr(C)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Clone, Copy, ka::Value)]
enum Step {
    Stay,
    Right(f32),
}

#[ka::device]
#[derive(Default, PartialEq)]
struct Generation(u32);

#[ka::device]
impl Clone for Generation {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

#[ka::device]
trait Walk {
    fn walk(&mut self, step: Step);
}

#[ka::device]
impl Walk for Point {
    fn walk(&mut self, step: Step) {
        if let Step::Right(distance) = step {
            self.x += distance;
        }
    }
}

#[ka::device]
macro_rules! twice {
    ($value:expr) => {
        2.0 * $value
    };
}

#[ka::device]
fn height() -> f32 {
    1.0
}

#[ka::device_override(height, backend = "interpreter")]
fn height_on_the_interpreter() -> f32 {
    5.0
}

#[ka::device_function]
fn own<T>(elements: &mut [T]) -> &mut T {
    &mut elements[global_id()]
}

#[ka::kernel]
fn walk(points: &mut [Point], steps: [Step; 2], lift: ka::Closure<impl Fn(f32) -> f32>) {
    let point = own(points);
    point.walk(steps[global_id()]);
    point.y = lift(twice!(height()));
    assert!(Generation::default().clone() == Generation(1));
    println!("item {} is at {}", global_id(), point.x);
}

fn main() -> ka::Result<()> {
    let device = Device::open("interpreter")?;
    let (mut points, by) = (device.upload(&[Point { x: 1.0, y: 0.0 }; 2])?, 100.0f32);
    let kernel = walk(&mut points, [Step::Stay, Step::Right(2.0)], ka::closure!(|y: f32| y + by));
    assert!(ka::code_typed(&kernel)?.contains("kernel walk"));
    device.launch(2, kernel)?;
    assert_eq!(points.to_vec()?, [Point { x: 1.0, y: 110.0 }, Point { x: 3.0, y: 110.0 }]);

    let mut count = device.zeros::<u32>(1)?;
    let mut add_one = || {
        let count = count.as_view_mut().into_atomic();
        device.launch(1, ka::closure!(|| _ = count[0].fetch_add(1)))
    };
    let mut texts = [const { String::new() }; 8];
    ka::device_code!(to = &mut texts[0], add_one())?;
    ka::device_code_lowered!(to = &mut texts[1], add_one())?;
    ka::device_code_typed!(to = &mut texts[2], add_one())?;
    ka::device_code_warntype!(to = &mut texts[3], add_one())?;
    ka::device_code_source!(to = &mut texts[4], add_one())?;
    ka::device_code_llvm!(to = &mut texts[5], add_one())?;
    ka::device_code_native!(to = &mut texts[6], add_one())?;
    ka::interpreter::device_code_typed!(to = &mut texts[7], add_one())?;
    assert!(texts.iter().all(|text| text.contains("kernel closure")), "{texts:?}");
    assert_eq!(count.to_vec()?, [8]);
    Ok(())
}
