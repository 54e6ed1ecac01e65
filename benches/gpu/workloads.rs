//! The data and the range of each kernel, in both of its forms.

use crate::{Result, kernels};
use bytemuck::{Pod, cast_slice as bytes};
use ka::{Buffer, Device, Kernel, NdRange};

pub struct Sizes {
    /// The elements of a vector.
    pub vector: usize,
    /// The side of a grid that is read once.
    pub image: usize,
    /// The side of a matrix that is multiplied.
    matrix: usize,
    bodies: usize,
}

impl Sizes {
    /// Far past an H100's 50 MB of cache, and its 270,336 resident threads.
    pub const FULL: Self = Self { vector: 1 << 27, image: 8192, matrix: 2048, bodies: 270_336 };
    pub const SMALL: Self = Self { vector: 4096, image: 32, matrix: 32, bodies: 64 };
}

/// A workload, as the hand-written kernel takes it: the output, the inputs, and then the scalars.
pub struct Work<'a> {
    pub name: &'static str,
    pub output_len: usize,
    pub inputs: Vec<&'a [u8]>,
    pub scalars: Vec<u32>,
    /// The threads along `x` and `y`.
    pub threads: [usize; 2],
    pub block: [usize; 2],
    /// For a kernel that spends its time in a loop, an instruction and how many of it each trip has.
    pub trip_marker: Option<(&'static str, usize)>,
    /// Whether its floats are added in one order, so that each run gives the same bits.
    pub is_ordered: bool,
}

/// What is done with each workload.
pub trait Study {
    /// Where the buffers go.
    fn device(&self) -> &Device;

    /// Takes the `ka` form. Only the closure that `compare` is given calls this.
    fn launch(&self, range: impl Into<NdRange>, kernel: impl Kernel) -> Result<()>;

    fn compare<T: Pod>(&self, work: Work<'_>, ours: impl FnMut(&mut Buffer<T>) -> Result<()>) -> Result<()>;
}

pub fn line<'a>(name: &'static str, n: usize, inputs: &[&'a [u8]], scalars: &[u32]) -> Work<'a> {
    let (inputs, scalars) = (inputs.into(), scalars.into());
    Work { name, output_len: n, inputs, scalars, threads: [n, 1], block: [256, 1], trip_marker: None, is_ordered: true }
}

pub fn square<'a>(name: &'static str, n: usize, block: [usize; 2], inputs: &[&'a [u8]]) -> Work<'a> {
    Work { threads: [n, n], block, ..line(name, n * n, inputs, &[n as u32]) }
}

pub fn all(study: &impl Study, sizes: &Sizes) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(1);
    let [a, b, c] = [(); 3].map(|()| Vec::from_iter((0..sizes.vector).map(|_| 0.5 + rng.f32())));
    vectors(study, [&a, &b, &c])?;
    images(study, sizes.image, &a[..sizes.image.pow(2)])?;
    matrices(study, sizes.matrix, [&a, &b].map(|floats| &floats[..sizes.matrix.pow(2)]))?;

    let (n, bodies) = (sizes.bodies, &bytes::<_, [f32; 4]>(&a)[..sizes.bodies]);
    let on_device = study.device().upload(bodies)?;
    let work = Work { trip_marker: Some(("MUFU.RSQ", 1)), ..line("nbody", n, &[bytes(bodies)], &[n as u32]) };
    study.compare(work, |force| study.launch(n, kernels::nbody(force, &on_device)))
}

fn vectors(study: &impl Study, floats: [&[f32]; 3]) -> Result<()> {
    let (device, n, [a, b, c]) = (study.device(), floats[0].len(), floats.map(bytes));
    let (da, db, dc) = (device.upload(floats[0])?, device.upload(floats[1])?, device.upload(floats[2])?);
    let words = device.upload::<u32>(bytes(a))?;

    let work = line("triad", n, &[a, b], &[3f32.to_bits(), n as u32]);
    study.compare(work, |out| study.launch(n, kernels::triad(out, &da, &db, 3.0)))?;
    let work = Work { output_len: n / 256, ..line("reduce", n, &[a], &[]) };
    study.compare(work, |sums| study.launch(n, kernels::reduce(sums, &da)))?;
    study.compare(line("scan", n, &[a], &[]), |out| study.launch(n, kernels::scan(out, &words)))?;
    let work = Work { output_len: 256, ..line("histogram", n / 16, &[a], &[]) };
    study.compare(work, |bins| study.launch(n / 16, kernels::histogram(bins, &words)))?;
    let work = line("black_scholes", n, &[a, b, c], &[n as u32]);
    study.compare(work, |call| study.launch(n, kernels::black_scholes(call, &da, &db, &dc)))
}

fn images(study: &impl Study, n: usize, image: &[f32]) -> Result<()> {
    let (shape, on_device) = ([n, n], study.device().upload(image)?);
    study.compare(square("stencil", n, [32, 8], &[bytes(image)]), |out| {
        study.launch(shape, kernels::stencil(out.view_mut(shape)?, on_device.view(shape)?))
    })?;
    study.compare(square("transpose", n, [16, 16], &[bytes(image)]), |out| {
        study.launch(shape, kernels::transpose(out.view_mut(shape)?, on_device.view(shape)?))
    })?;
    let (pitch, limit) = (3.0 / n as f32, 256);
    let scalars = vec![pitch.to_bits(), limit, n as u32];
    let work = Work { scalars, trip_marker: Some(("FSETP", 1)), ..square("mandelbrot", n, [32, 8], &[]) };
    study.compare(work, |out| study.launch(shape, kernels::mandelbrot(out.view_mut(shape)?, pitch, limit)))
}

fn matrices(study: &impl Study, n: usize, factors: [&[f32]; 2]) -> Result<()> {
    let (shape, a, b) = ([n, n], study.device().upload(factors[0])?, study.device().upload(factors[1])?);
    let work = Work { trip_marker: Some(("FMUL", 1)), ..square("matmul", n, [32, 8], &factors.map(bytes)) };
    study
        .compare(work, |c| study.launch(shape, kernels::matmul(c.view_mut(shape)?, a.view(shape)?, b.view(shape)?)))?;
    let work = Work { trip_marker: Some(("FMUL", 16)), ..square("matmul_tiled", n, [16, 16], &factors.map(bytes)) };
    study.compare(work, |c| {
        study.launch(shape, kernels::matmul_tiled(c.view_mut(shape)?, a.view(shape)?, b.view(shape)?))
    })
}
