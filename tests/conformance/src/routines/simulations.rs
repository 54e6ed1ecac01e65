//! Grids, machines and algebra.

#[ka::device]
mod algebra {
    use std::iter::Sum;
    use std::ops::{Add, AddAssign, Deref, DerefMut, Mul};

    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Mod<const P: u32>(pub u32);

    impl<const P: u32> Add for Mod<P> {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Self((self.0 + other.0) % P)
        }
    }

    impl<const P: u32> AddAssign for Mod<P> {
        fn add_assign(&mut self, other: Self) {
            *self = self.add(other);
        }
    }

    impl<const P: u32> Mul for Mod<P> {
        type Output = Self;
        fn mul(self, other: Self) -> Self {
            Self(self.0 * other.0 % P)
        }
    }

    impl<const P: u32> Sum for Mod<P> {
        fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
            items.fold(Self::default(), Add::add)
        }
    }

    #[derive(Clone)]
    pub struct Matrix<T, const N: usize>(pub [[T; N]; N]);

    impl<T, const N: usize> Deref for Matrix<T, N> {
        type Target = [[T; N]; N];
        fn deref(&self) -> &Self::Target {
            &self.0
        }
    }

    impl<T, const N: usize> DerefMut for Matrix<T, N> {
        fn deref_mut(&mut self) -> &mut Self::Target {
            &mut self.0
        }
    }

    impl<T: Copy + Sum + Mul<Output = T>, const N: usize> Mul for &Matrix<T, N> {
        type Output = Matrix<T, N>;
        fn mul(self, other: Self) -> Self::Output {
            use std::array::from_fn;
            Matrix(from_fn(|i| from_fn(|j| self[i].iter().zip(other.iter()).map(|(&a, row)| a * row[j]).sum())))
        }
    }
}

#[ka::device]
fn fibonacci(n: u32) -> [u32; 3] {
    use algebra::*;
    let mut base = Matrix([[1, 1], [1, 0]].map(|row| row.map(Mod::<1009>)));
    let mut power = base.clone();
    for bit in 0..u32::BITS - n.leading_zeros() {
        if n >> bit & 1 == 1 {
            power = &power * &base;
        }
        base = &base * &base;
    }
    power.swap(0, 1);
    power[0][1] += Mod(1);
    let [[a, b], _] = *power;
    [a.0, b.0, power.as_flattened().iter().map(|entry| entry.0).sum()]
}
same_as_host!(powers_of_a_matrix_modulo_a_prime: fibonacci(u32) -> [u32; 3], [0, 1, 10, 1000]);

#[ka::device]
mod maze {
    #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
    #[repr(u8)]
    enum Way {
        North = 1,
        East,
        South,
        West,
    }

    impl Way {
        const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

        fn from(self, (row, column): (usize, usize)) -> Option<(usize, usize)> {
            let (down, right) = match self {
                Self::North => (-1, 0),
                Self::South => (1, 0),
                way => (0, 3 - way as isize),
            };
            row.checked_add_signed(down).zip(column.checked_add_signed(right)).filter(|&(r, c)| r.max(c) < 4)
        }
    }

    pub fn flood(walls: u32, is_wall: impl Fn(u32, usize) -> bool) -> [u32; 2] {
        let (mut steps, mut queue, mut pending) = ([[None::<u32>; 4]; 4], [(0, 0); 16], 0..1);
        let mut probes = 0;
        let mut is_open = |&(row, column): &(usize, usize)| {
            probes += 1;
            !is_wall(walls, 4 * row + column)
        };
        steps[0][0] = Some(0);
        while let Some(here) = pending.next().map(|k| queue[k]) {
            let next = steps[here.0][here.1].map(|steps| steps + 1);
            for (row, column) in Way::ALL.iter().filter_map(|way| way.from(here)).filter(&mut is_open) {
                if let unseen @ None = &mut steps[row][column] {
                    *unseen = next;
                    queue[pending.end] = (row, column);
                    pending.end += 1;
                }
            }
        }
        [steps.iter().flatten().flatten().max().copied().unwrap_or_default(), probes]
    }
}

#[ka::device]
fn farthest(walls: u32) -> [u32; 2] {
    maze::flood(walls, |walls, cell| walls & 1 << cell != 0)
}
same_as_host!(breadth_first_search: farthest(u32) -> [u32; 2], [0, 0x0272, 0x0e70, 0xfffe]);
