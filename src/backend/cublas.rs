//! cuBLAS, for its transposition.

use cudarc::cublas::result::{self, CublasError};
use cudarc::cublas::sys::{self, cublasOperation_t};

use super::{CudaBuffer, JobError};
use crate::scalar::Scalar;
use crate::spec::Dtype;

impl From<CublasError> for JobError {
    fn from(error: CublasError) -> Self {
        Self::Failed(format!("cuBLAS: {:?}", error.0))
    }
}

/// A handle on the default stream.
pub(crate) struct Cublas(sys::cublasHandle_t);

impl Cublas {
    pub fn new() -> Result<Self, JobError> {
        // SAFETY: this only tries to load NVIDIA's own library.
        match unsafe { sys::is_culib_present() } {
            true => Ok(Self(result::create_handle()?)),
            false => {
                Err(JobError::Unsupported("cuBLAS (libcublas) is not on the library path".into()))
            }
        }
    }

    /// `to` = `from`ᵀ + `beta`·`to`, where `from` is row-major, and `to` is not read if beta is 0.
    pub fn transpose<T: Scalar>(
        &self,
        from: &CudaBuffer,
        [rows, cols]: [usize; 2],
        beta: T,
        to: &CudaBuffer,
    ) -> Result<(), JobError> {
        use cublasOperation_t::{CUBLAS_OP_N as AS_IS, CUBLAS_OP_T as TRANSPOSED};
        assert!([from, to].iter().all(|buffer| 4 * buffer.words() == rows * cols * size_of::<T>()));
        // cuBLAS is column-major, so it sees `to` as rows × cols.
        let (m, n, from, to) = (rows as i32, cols as i32, from.pointer(), to.pointer());
        macro_rules! geam {
            ($function:ident, $beta:expr) => {
                // SAFETY: the handle is live, and both buffers hold m × n scalars of this type.
                unsafe {
                    sys::$function(
                        self.0,
                        TRANSPOSED,
                        AS_IS,
                        m,
                        n,
                        &1.0,
                        from.cast(),
                        n,
                        &$beta,
                        to.cast(),
                        m,
                        to.cast(),
                        m,
                    )
                }
            };
        }
        let status = match T::DTYPE {
            Dtype::F32 => geam!(cublasSgeam, (beta.widen() as f32)),
            Dtype::F64 => geam!(cublasDgeam, beta.widen()),
            _ => unreachable!("a `Scalar` is f32 or f64"),
        };
        Ok(status.result()?)
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the handle is destroyed only here.
        let _ = unsafe { result::destroy_handle(self.0) };
    }
}
