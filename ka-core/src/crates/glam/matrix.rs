//! What matrices have, whatever their size.

use super::float_vector::{FloatVector, is_finite, is_nan, is_within, scaled};
use super::lanes::{Lanes, each, from_parts, lane, part, read_lanes, reduce, reshape, write_lanes};
use super::real::{Real, Vec3Of};
use crate::stdlib::number::Number;
use crate::value::Value;
use glam::*;
use ka_macros::twins;

/// What affine transforms have too.
#[twins]
pub trait Columns: Lanes<Lane: Real> {
    type Column: FloatVector<Lane = Self::Lane>;
    /// Its lanes as one array, and as one for each column.
    type Flat: Value;
    type Nested: Value;

    fn from_cols_array(lanes: &Self::Flat) -> Self {
        reshape(lanes)
    }

    fn to_cols_array(&self) -> Self::Flat {
        reshape(self)
    }

    fn from_cols_array_2d(columns: &Self::Nested) -> Self {
        reshape(columns)
    }

    fn to_cols_array_2d(&self) -> Self::Nested {
        reshape(self)
    }

    fn from_cols_slice(slice: &[Self::Lane]) -> Self {
        read_lanes(slice)
    }

    fn write_cols_to_slice(&self, slice: &mut [Self::Lane]) {
        write_lanes(*self, slice);
    }

    fn is_finite(&self) -> bool {
        is_finite(*self)
    }

    fn is_nan(&self) -> bool {
        is_nan(*self)
    }

    fn abs_diff_eq(&self, other: Self, limit: Self::Lane) -> bool {
        is_within(*self, other, limit)
    }
}

#[twins]
pub trait Matrix: Columns {
    /// What stands for a diagonal in its arguments.
    type Diagonal: Lanes<Lane = Self::Lane>;

    fn from_rows_array(lanes: &Self::Flat) -> Self {
        Self::from_cols_array(lanes).transpose()
    }

    fn to_rows_array(&self) -> Self::Flat {
        self.transpose().to_cols_array()
    }

    fn from_rows_slice(slice: &[Self::Lane]) -> Self {
        Self::from_cols_slice(slice).transpose()
    }

    fn from_diagonal(diagonal: Self::Diagonal) -> Self {
        from_entries(|column, row| if column == row { lane(diagonal, row) } else { Self::Lane::ZERO })
    }

    fn col(&self, index: usize) -> Self::Column {
        *part(self, index)
    }

    fn col_mut(&mut self, index: usize) -> &mut Self::Column {
        part(self, index)
    }

    fn row(&self, index: usize) -> Self::Column {
        from_parts(|column| *part::<Self::Column, Self::Lane>(part(self, column), index))
    }

    fn set_row(&mut self, index: usize, row: Self::Column) {
        let set = |column: usize| *part::<Self::Column, Self::Lane>(part(self, column), index) = lane(row, column);
        reduce(Self::PARTS, set, |(), ()| ());
    }

    fn transpose(&self) -> Self {
        from_entries(|column, row| entry(*self, row, column))
    }

    fn diagonal(&self) -> Self::Column {
        from_parts(|at| entry(*self, at, at))
    }

    fn determinant(&self) -> Self::Lane {
        if Self::PARTS == 2 {
            let [a, b, c, d] = reshape::<[Self::Lane; 4]>(self);
            a * d - b * c
        } else if Self::PARTS == 3 {
            let [x, y, z] = reshape::<[Vec3Of<Self>; 3]>(self);
            x.dot(y.cross(z))
        } else {
            let term = |row: usize| entry(*self, 0, row) * minor_of_4(*self, 0, row);
            term(0) - term(1) + term(2) - term(3)
        }
    }

    fn inverse(&self) -> Self {
        let adjugate: Self = if Self::PARTS == 2 {
            let [a, b, c, d] = reshape::<[Self::Lane; 4]>(self);
            reshape((d, -b, -c, a))
        } else if Self::PARTS == 3 {
            let [x, y, z] = reshape::<[Vec3Of<Self>; 3]>(self);
            reshape::<Self>((y.cross(z), z.cross(x), x.cross(y))).transpose()
        } else {
            let signed = |minor: Self::Lane, is_even: bool| if is_even { minor } else { -minor };
            from_entries(|column, row| signed(minor_of_4(*self, row, column), (column + row) % 2 == 0))
        };
        scaled(adjugate, self.determinant().recip())
    }

    fn try_inverse(&self) -> Option<Self> {
        let inverse = self.inverse();
        inverse.is_finite().then_some(inverse)
    }

    fn inverse_or_zero(&self) -> Self {
        self.try_inverse().unwrap_or(each(*self, |_| Self::Lane::ZERO))
    }

    fn mul_scalar(&self, factor: Self::Lane) -> Self {
        scaled(*self, factor)
    }

    fn div_scalar(&self, divisor: Self::Lane) -> Self {
        each(*self, |lane| lane / divisor)
    }

    fn mul_diagonal_scale(&self, scale: Self::Diagonal) -> Self {
        from_parts(|column| self.col(column) * lane(scale, column))
    }

    fn recip(&self) -> Self {
        each(*self, |lane| lane.recip())
    }

    fn abs(&self) -> Self {
        each(*self, |lane| lane.abs())
    }
}

#[twins]
pub fn entry<M: Matrix>(matrix: M, column: usize, row: usize) -> M::Lane {
    lane(matrix.col(column), row)
}

#[twins]
pub fn from_entries<M: Matrix>(entry: impl Fn(usize, usize) -> M::Lane) -> M {
    from_parts(|column| from_parts::<M::Column, _>(|row| entry(column, row)))
}

/// The position in a row of what is at `at` once the one at `gap` is taken out.
#[twins]
fn skipping(gap: usize, at: usize) -> usize {
    if at < gap { at } else { at + 1 }
}

/// The determinant of a 4 by 4 matrix without one column and one row, which are constants.
#[twins]
fn minor_of_4<M: Matrix>(matrix: M, column: usize, row: usize) -> M::Lane {
    let at = |c: usize, r: usize| entry(matrix, skipping(column, c), skipping(row, r));
    let term = |r: usize, p: usize, q: usize| at(0, r) * (at(1, p) * at(2, q) - at(2, p) * at(1, q));
    term(0, 1, 2) - term(1, 0, 2) + term(2, 0, 1)
}

/// A larger matrix without one column and one row. Both are checked.
#[twins]
pub fn submatrix<M: Matrix, Large: Lanes, Column: Lanes<Lane = M::Lane>>(large: Large, column: usize, row: usize) -> M {
    assert!((column < Large::PARTS) & (row < Large::PARTS), "index out of bounds");
    from_entries(|c, r| {
        let kept: Column = if c < column { *part(&large, c) } else { *part(&large, c + 1) };
        if r < row { lane(kept, r) } else { lane(kept, r + 1) }
    })
}

/// The sum of the first columns, each times a lane of `v`. It has as many terms as `v` has lanes.
#[twins]
pub fn combination<M: Matrix, V: Lanes<Lane = M::Lane>>(matrix: M, v: V) -> M::Column {
    reduce(V::PARTS, |column| matrix.col(column) * lane(v, column), |a, b| a + b)
}

/// `matrix * v`, for any vector of its size.
#[twins]
pub fn transformed<M: Matrix, V: Lanes<Lane = M::Lane>>(matrix: M, v: V) -> V {
    reshape(combination(matrix, v))
}

#[twins]
pub fn product<M: Matrix>(a: M, b: M) -> M {
    from_parts(|column| combination(a, b.col(column)))
}

macro_rules! columns {
    ($($ty:ident: [$column:ident of $rows:literal; $count:literal] $($diagonal:ident)?,)*) => {$(
        impl Columns for $ty {
            type Column = $column;
            type Flat = [Self::Lane; $rows * $count];
            type Nested = [[Self::Lane; $rows]; $count];
        }

        $(impl Matrix for $ty {
            type Diagonal = $diagonal;
        })?
    )*};
}
columns! {
    Mat2: [Vec2 of 2; 2] Vec2,
    Mat3: [Vec3 of 3; 3] Vec3,
    Mat3A: [Vec3A of 3; 3] Vec3,
    Mat4: [Vec4 of 4; 4] Vec4,
    DMat2: [DVec2 of 2; 2] DVec2,
    DMat3: [DVec3 of 3; 3] DVec3,
    DMat4: [DVec4 of 4; 4] DVec4,
    Affine2: [Vec2 of 2; 3],
    Affine3: [Vec3 of 3; 4],
    Affine3A: [Vec3A of 3; 4],
    DAffine2: [DVec2 of 2; 3],
    DAffine3: [DVec3 of 3; 4],
}
