//! Atoms that attract each other by Lennard-Jones's law, in a periodic box. Their mass, size and well depth are 1.
//!
//! The box is cut into cells as wide as the force reaches. At each step the atoms are sorted by cell, so that each
//! looks only at those in the 27 cells round it.

use ka::glam::{IVec3, Vec3, ivec3};
use ka::prelude::*;
use ka::{algorithms, closure};

pub const REACH: f32 = 2.5;
pub const TIME_STEP: f32 = 0.004;

/// A cube with this many cells along each side, which must be 3 or more.
#[derive(Clone, Copy, ka::Value)]
pub struct Grid {
    pub side: i32,
}

#[ka::device]
impl Grid {
    pub fn width(self) -> f32 {
        self.side as f32 * REACH
    }

    pub fn cells(self) -> usize {
        self.side.pow(3) as usize
    }

    pub fn cell_of(self, position: Vec3) -> IVec3 {
        (position / REACH).as_ivec3().min(IVec3::splat(self.side - 1))
    }

    pub fn index(self, cell: IVec3) -> usize {
        ((cell.z * self.side + cell.y) * self.side + cell.x) as usize
    }

    /// Where an atom is after a step.
    pub fn drift(self, position: Vec3, velocity: Vec3) -> Vec3 {
        let moved = position + velocity * TIME_STEP;
        moved - (moved / self.width()).floor() * self.width()
    }

    /// Sums `term` of the way to `position` from each atom within reach. The atoms of cell `c` begin at `starts[c]`.
    pub fn sum_round(self, position: Vec3, positions: &[Vec3], starts: &[u32], term: impl Fn(Vec3) -> Vec3) -> Vec3 {
        let (own, mut sum) = (self.cell_of(position), Vec3::ZERO);
        for step in 0..27 {
            let near = own + ivec3(step % 3, step / 3 % 3, step / 9) - 1;
            let cell = near.rem_euclid(IVec3::splat(self.side));
            let (image, index) = (position - (near - cell).as_vec3() * REACH, self.index(cell));
            for &other in &positions[starts[index] as usize..starts[index + 1] as usize] {
                let way = image - other;
                if way.length_squared() < REACH * REACH && way != Vec3::ZERO {
                    sum += term(way);
                }
            }
        }
        sum
    }
}

/// The force on an atom from one that is `way` behind it.
#[ka::device]
pub fn force(way: Vec3) -> Vec3 {
    let inverse_square = way.length_squared().recip();
    let sixth = inverse_square * inverse_square * inverse_square;
    way * (24.0 * inverse_square * sixth * (2.0 * sixth - 1.0))
}

/// Moves each atom, and gives it a rank among those of its new cell.
#[ka::kernel]
fn drift(positions: &mut [Vec3], ranks: &mut [u32], counts: &[Atomic<u32>], velocities: &[Vec3], grid: Grid) {
    let atom = global_id();
    positions[atom] = grid.drift(positions[atom], velocities[atom]);
    ranks[atom] = counts[grid.index(grid.cell_of(positions[atom]))].fetch_add(1);
}

#[ka::kernel]
fn sort(sorted: &mut [Vec3], values: &[Vec3], positions: &[Vec3], ranks: &[u32], starts: &[u32], grid: Grid) {
    let atom = global_id();
    sorted[(starts[grid.index(grid.cell_of(positions[atom]))] + ranks[atom]) as usize] = values[atom];
}

#[ka::kernel]
fn kick(velocities: &mut [Vec3], positions: &[Vec3], starts: &[u32], grid: Grid) {
    velocities[global_id()] += grid.sum_round(positions[global_id()], positions, starts, force) * TIME_STEP;
}

pub struct Fluid {
    pub grid: Grid,
    pub positions: Buffer<Vec3>,
    /// They are half a step ahead of the positions.
    pub velocities: Buffer<Vec3>,
    pub starts: Buffer<u32>,
    ranks: Buffer<u32>,
    spare: Buffer<Vec3>,
}

impl Fluid {
    pub fn new(device: &Device, grid: Grid, positions: &[Vec3], velocities: &[Vec3]) -> ka::Result<Self> {
        Ok(Self {
            grid,
            positions: device.upload(positions)?,
            velocities: device.upload(velocities)?,
            starts: device.alloc(grid.cells() + 1)?,
            ranks: device.alloc(positions.len())?,
            spare: device.alloc(positions.len())?,
        })
    }

    /// A step of the leapfrog method.
    pub fn step(&mut self, device: &Device) -> ka::Result<()> {
        let Self { grid, positions, velocities, starts, ranks, spare } = self;
        let (atoms, grid) = (positions.len(), *grid);
        starts.fill(0)?;
        device.launch(atoms, drift(positions, ranks, starts, velocities, grid))?;
        algorithms::exclusive_scan(device, starts, 0, closure!(|a: u32, b: u32| a + b))?;
        device.launch(atoms, sort(spare, velocities, positions, ranks, starts, grid))?;
        std::mem::swap(spare, velocities);
        device.launch(atoms, sort(spare, positions, positions, ranks, starts, grid))?;
        std::mem::swap(spare, positions);
        device.launch(atoms, kick(velocities, positions, starts, grid))
    }
}

/// The sites of a face-centred cubic crystal that fills the box, at about the density of the liquid.
pub fn crystal(grid: Grid) -> impl Iterator<Item = Vec3> {
    let side = 2 * (grid.width() / 1.65) as i32;
    let sites = (0..side.pow(3)).map(move |site| ivec3(site % side, site / side % side, site / side / side));
    let spacing = grid.width() / side as f32;
    sites.filter(|site| site.element_sum() % 2 == 0).map(move |site| (site.as_vec3() + 0.5) * spacing)
}
