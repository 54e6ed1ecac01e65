//! OpenBLAS, from the library that `OPENBLAS` names.

use crate::Result;
use libloading::Library;
use std::ffi::{CStr, c_char};

const ROW_MAJOR: i32 = 101;
const AS_IT_IS: i32 = 111;
const TRANSPOSED: i32 = 112;

type Gemm<T> = unsafe extern "C" fn(i32, i32, i32, i32, i32, i32, T, *const T, i32, *const T, i32, T, *mut T, i32);

pub trait Real: ka::Float {
    fn gemm(blas: &Blas) -> Gemm<Self>;
}

impl Real for f32 {
    fn gemm(blas: &Blas) -> Gemm<Self> {
        blas.single
    }
}

impl Real for f64 {
    fn gemm(blas: &Blas) -> Gemm<Self> {
        blas.double
    }
}

pub struct Blas {
    single: Gemm<f32>,
    double: Gemm<f64>,
    configuration: unsafe extern "C" fn() -> *const c_char,
    _library: Library,
}

impl Blas {
    pub fn open(threads: u32) -> Result<Self> {
        let path = std::env::var_os("OPENBLAS").ok_or("set OPENBLAS=$(scripts/openblas)")?;
        if std::env::var_os("OPENBLAS_CORETYPE").is_some() {
            return Err("unset OPENBLAS_CORETYPE, so that OpenBLAS picks this processor's own kernels".into());
        }
        // SAFETY: it is OpenBLAS, whose functions have these types.
        unsafe {
            let library = Library::new(path)?;
            library.get::<unsafe extern "C" fn(i32)>(b"openblas_set_num_threads")?(threads as i32);
            let (single, double) = (*library.get(b"cblas_sgemm")?, *library.get(b"cblas_dgemm")?);
            Ok(Self { single, double, configuration: *library.get(b"openblas_get_config")?, _library: library })
        }
    }

    pub fn description(&self) -> String {
        // SAFETY: it gives a static string.
        unsafe { CStr::from_ptr((self.configuration)()) }.to_string_lossy().into()
    }

    pub fn multiply<T: Real>(
        &self,
        out: &mut [T],
        a: &[T],
        b: &[T],
        shape: [usize; 3],
        [at, bt]: [bool; 2],
    ) -> Result<()> {
        let [m, k, n] = shape;
        if [out.len(), a.len(), b.len()] != [m * n, m * k, k * n] {
            return Err("the matrices do not have their shapes".into());
        }
        let ([m, k, n], [of_a, of_b]) =
            (shape.map(|it| it as i32), [at, bt].map(|it| if it { TRANSPOSED } else { AS_IT_IS }));
        let (lda, ldb, out) = (if at { m } else { k }, if bt { k } else { n }, out.as_mut_ptr());
        // SAFETY: each matrix has its shape, and is dense.
        unsafe {
            T::gemm(self)(ROW_MAJOR, of_a, of_b, m, n, k, T::ONE, a.as_ptr(), lda, b.as_ptr(), ldb, T::ZERO, out, n)
        };
        Ok(())
    }
}
