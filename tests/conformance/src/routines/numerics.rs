//! Transforms, integrators and solvers.

#[ka::device]
mod fft {
    use std::ops::{Add, Mul, MulAssign, Sub};

    #[derive(Clone, Copy, Default)]
    pub struct Complex {
        pub re: f32,
        pub im: f32,
    }

    impl Add for Complex {
        type Output = Self;
        fn add(self, rhs: Self) -> Self {
            Self { re: self.re + rhs.re, im: self.im + rhs.im }
        }
    }

    impl Sub for Complex {
        type Output = Self;
        fn sub(self, rhs: Self) -> Self {
            Self { re: self.re - rhs.re, im: self.im - rhs.im }
        }
    }

    impl Mul for Complex {
        type Output = Self;
        fn mul(self, rhs: Self) -> Self {
            Self { re: self.re * rhs.re - self.im * rhs.im, im: self.re * rhs.im + self.im * rhs.re }
        }
    }

    impl MulAssign for Complex {
        fn mul_assign(&mut self, rhs: Self) {
            *self = *self * rhs;
        }
    }

    pub fn transform(data: &mut [Complex]) {
        let n = data.len();
        assert!(n.is_power_of_two(), "the length must be a power of two, not {n}");
        for i in 0..n {
            let j = i.reverse_bits() >> (usize::BITS - n.trailing_zeros());
            if i < j {
                data.swap(i, j);
            }
        }
        let (mut len, mut root) = (2, Complex { re: -1.0, ..Default::default() });
        while len <= n {
            for chunk in data.chunks_exact_mut(len) {
                let (low, high) = chunk.split_at_mut(len / 2);
                let mut w = Complex { re: 1.0, im: 0.0 };
                for (a, b) in low.iter_mut().zip(high) {
                    (*a, *b) = (*a + *b * w, *a - *b * w);
                    w *= root;
                }
            }
            root = Complex { re: ((1.0 + root.re) / 2.0).sqrt(), im: -((1.0 - root.re) / 2.0).sqrt() };
            len <<= 1;
        }
    }
}

#[ka::device]
fn spectrum(seed: u32) -> [f32; 16] {
    let mut data = std::array::from_fn(|k| fft::Complex { re: (k as u32 * seed % 7) as f32, im: 0.5 });
    fft::transform(&mut data);
    data.map(|z| z.re * z.re + z.im * z.im)
}
same_as_host!(fast_fourier_transform: spectrum(u32) -> [f32; 16], 0..10);

#[ka::device]
mod ode {
    use std::ops::{Add, Mul};

    #[derive(Clone, Copy)]
    pub struct Vector<T, const N: usize>(pub [T; N]);

    impl<T: Copy + Add<Output = T>, const N: usize> Add for Vector<T, N> {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Self(std::array::from_fn(|i| self.0[i] + other.0[i]))
        }
    }

    impl<T: Copy + Mul<Output = T>, const N: usize> Mul<T> for Vector<T, N> {
        type Output = Self;
        fn mul(self, factor: T) -> Self {
            Self(self.0.map(|x| x * factor))
        }
    }

    pub fn rk4<V, F>(f: &F, t: f32, y: V, h: f32) -> V
    where
        V: Copy + Add<Output = V> + Mul<f32, Output = V>,
        F: Fn(f32, V) -> V,
    {
        let k1 = f(t, y);
        let k2 = f(t + h / 2.0, y + k1 * (h / 2.0));
        let k3 = f(t + h / 2.0, y + k2 * (h / 2.0));
        let k4 = f(t + h, y + k3 * h);
        y + (k1 + k2 * 2.0 + k3 * 2.0 + k4) * (h / 6.0)
    }
}

#[ka::device]
fn lorenz(rho: f32) -> [f32; 4] {
    use ode::{Vector, rk4};
    let flow =
        |_, Vector([x, y, z]): Vector<f32, 3>| Vector([10.0 * (y - x), x * (rho - z) - y, x * y - 8.0 / 3.0 * z]);
    let Vector([x, y, z]) = (0..20).fold(Vector([1.0; 3]), |state, step| rk4(&flow, step as f32 * 0.01, state, 0.01));
    [x, y, z, rk4(&|t, y: f32| t - y, 0.0, rho, 0.1)]
}
same_as_host!(runge_kutta_on_a_generic_vector: lorenz(f32) -> [f32; 4], [0.5, 14.0, 28.0]);

#[ka::device]
fn solve<const N: usize>(mut a: [[f32; N]; N], mut b: [f32; N]) -> Option<[f32; N]> {
    for col in 0..N {
        let pivot = (col..N).max_by(|&i, &j| a[i][col].abs().total_cmp(&a[j][col].abs()))?;
        if a[pivot][col].abs() < 1e-4 {
            return None;
        }
        a.swap(col, pivot);
        b.swap(col, pivot);
        let (done, rest) = a.split_at_mut(col + 1);
        for (row, k) in rest.iter_mut().zip(col + 1..) {
            let factor = row[col] / done[col][col];
            row.iter_mut().zip(&done[col]).skip(col).for_each(|(x, p)| *x -= factor * p);
            b[k] -= factor * b[col];
        }
    }
    for i in (0..N).rev() {
        b[i] = (b[i] - (i + 1..N).map(|j| a[i][j] * b[j]).sum::<f32>()) / a[i][i];
    }
    Some(b)
}

#[ka::device]
fn system(x: f32) -> [f32; 3] {
    solve([[x, 2.0, 1.0], [0.0, 4.0, 2.0], [x * 3.0, 1.0, 5.0]], [1.0, 2.0, x]).unwrap_or([-1.0; 3])
}
same_as_host!(gaussian_elimination: system(f32) -> [f32; 3], [0.0, 1.0, -3.5, 8.0]);

#[ka::device]
fn search<T: Ord>(sorted: &[T], wanted: &T) -> Result<usize, usize> {
    use std::cmp::Ordering::*;
    let mut range = 0..sorted.len();
    while !range.is_empty() {
        let middle = range.start + range.len() / 2;
        match sorted[middle].cmp(wanted) {
            Less => range.start = middle + 1,
            Equal => return Ok(middle),
            Greater => range.end = middle,
        }
    }
    Err(range.start)
}

#[ka::device]
fn find_version(n: u32) -> i32 {
    const VERSIONS: [(u8, u16); 6] = [(0, 1), (0, 4), (1, 0), (1, 2), (3, 3), (3, 4)];
    search(&VERSIONS, &(n as u8 / 5, n as u16 % 5)).map_or_else(|at| !(at as i32), |at| at as i32)
}
same_as_host!(binary_search: find_version(u32) -> i32, 0..25);
