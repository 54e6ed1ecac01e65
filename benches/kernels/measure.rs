//! The method: compare each form's results, then time the forms in turn and keep the best of each.

use crate::opencl::{Arguments, Programs};
use bytemuck::Pod;
use ka::{Buffer, Device};
use std::time::Instant;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 9;

/// One way to do a workload.
pub trait Form {
    /// Launches it and waits.
    fn run(&mut self) -> Result<()>;
    fn output(&self) -> Result<Vec<u8>>;
}

/// The best times of one workload, in milliseconds.
pub struct Times {
    pub ka: f64,
    pub plain: f64,
    pub rayon: f64,
    pub tuned: Option<f64>,
}

pub struct Bench {
    pub device: Device,
    pub programs: Programs,
}

/// How close a form's output must be to that of the plain kernel with nothing fused.
#[derive(Clone, Copy)]
pub enum Agreement {
    Exact,
    /// Each float is within this of the reference, relative to the larger of it and 1.
    F32(f64),
    F64(f64),
}

/// A workload, and how OpenCL runs it. Shapes are OpenCL's: the first dimension is the column.
pub struct Workload<'a, T> {
    pub name: &'static str,
    /// What the output holds at the start.
    pub output: Vec<T>,
    pub inputs: Vec<&'a [u8]>,
    pub scalars: Vec<u32>,
    pub range: Vec<usize>,
    /// The group, if the kernel needs a certain one.
    pub group: Option<Vec<usize>>,
    /// The range of the kernel in `tuned.cl`, if there is one.
    pub tuned: Option<Vec<usize>>,
    pub agreement: Agreement,
}

impl<T: Pod> Workload<'_, T> {
    pub fn measure(
        self,
        Bench { device, programs }: &Bench,
        launch: impl FnMut(&mut Buffer<T>) -> ka::Result<()>,
        rayon: impl FnMut(&mut [T]),
    ) -> Result<Times> {
        let arguments =
            Arguments { output: bytemuck::cast_slice(&self.output), inputs: self.inputs, scalars: self.scalars };
        let bind = |program, range: &[usize], group| programs.bind((program, self.name), &arguments, range, group);
        let row = |len| Some(Vec::from_iter((0..self.range.len()).map(|d| if d == 0 { len } else { 1 })));
        let groups = if self.group.is_some() { vec![self.group.clone()] } else { vec![None, row(64), row(256)] };

        let mut forms: Vec<(&str, Box<dyn Form>)> = vec![
            ("ka", Box::new(OnDevice { output: device.upload(&self.output)?, launch })),
            ("rayon", Box::new(OnHost { output: self.output.clone(), run: rayon })),
        ];
        if let Some(range) = &self.tuned {
            forms.push(("tuned", Box::new(bind(programs.tuned, range, row(1))?)));
        }
        let mut reference = bind(programs.strict, &self.range, self.group.clone())?;
        reference.run()?;
        let expected = reference.output()?;
        for (name, form) in &mut forms {
            form.run()?;
            if let Some(at) = self.agreement.first_difference(&form.output()?, &expected) {
                return Err(format!("{}: the {name} form differs from plain OpenCL at scalar {at}", self.name).into());
            }
        }
        for group in groups {
            forms.push(("plain", Box::new(bind(programs.plain, &self.range, group)?)));
        }

        let mut samples = Vec::new();
        for _ in 0..ROUNDS {
            for (name, form) in &mut forms {
                let start = Instant::now();
                form.run()?;
                samples.push((*name, start.elapsed().as_secs_f64() * 1e3));
            }
        }
        let best = |name| samples.iter().filter(|it| it.0 == name).map(|it| it.1).fold(f64::INFINITY, f64::min);
        Ok(Times {
            ka: best("ka"),
            plain: best("plain"),
            rayon: best("rayon"),
            tuned: self.tuned.map(|_| best("tuned")),
        })
    }
}

impl Agreement {
    fn first_difference(self, found: &[u8], expected: &[u8]) -> Option<usize> {
        fn floats<F: Pod + Into<f64>>(found: &[u8], expected: &[u8], tolerance: f64) -> Option<usize> {
            let read = |bytes| bytemuck::pod_read_unaligned::<F>(bytes).into();
            let is_close = |a: f64, b: f64| (a - b).abs() <= tolerance * b.abs().max(1.0);
            found
                .chunks(size_of::<F>())
                .zip(expected.chunks(size_of::<F>()))
                .position(|(a, b)| !is_close(read(a), read(b)))
        }
        match self {
            Self::Exact => found.iter().zip(expected).position(|(a, b)| a != b),
            Self::F32(tolerance) => floats::<f32>(found, expected, tolerance),
            Self::F64(tolerance) => floats::<f64>(found, expected, tolerance),
        }
    }
}

struct OnDevice<T: Pod, F> {
    output: Buffer<T>,
    launch: F,
}

impl<T: Pod, F: FnMut(&mut Buffer<T>) -> ka::Result<()>> Form for OnDevice<T, F> {
    fn run(&mut self) -> Result<()> {
        (self.launch)(&mut self.output)?;
        Ok(self.output.device().synchronize()?)
    }

    fn output(&self) -> Result<Vec<u8>> {
        Ok(bytemuck::cast_slice(&self.output.to_vec()?).to_vec())
    }
}

struct OnHost<T, F> {
    output: Vec<T>,
    run: F,
}

impl<T: Pod, F: FnMut(&mut [T])> Form for OnHost<T, F> {
    fn run(&mut self) -> Result<()> {
        (self.run)(&mut self.output);
        Ok(())
    }

    fn output(&self) -> Result<Vec<u8>> {
        Ok(bytemuck::cast_slice(&self.output).to_vec())
    }
}
