//! cuRAND's generators.

use cudarc::curand::result::{self, CurandError};
use cudarc::curand::sys::{self, curandRngType_t};

use super::{CudaBuffer, JobError};

impl From<CurandError> for JobError {
    fn from(error: CurandError) -> Self {
        match error.0 {
            sys::curandStatus_t::CURAND_STATUS_OUT_OF_RANGE => {
                Self::Unsupported("the parameter is past cuRAND's range".into())
            }
            sys::curandStatus_t::CURAND_STATUS_LENGTH_NOT_MULTIPLE => {
                Self::Unsupported("cuRAND makes normals only in pairs".into())
            }
            status => Self::Failed(format!("cuRAND: {status:?}")),
        }
    }
}

/// A generator on the default stream.
pub(crate) struct Curand {
    raw: sys::curandGenerator_t,
    pub kind: curandRngType_t,
}

impl Curand {
    /// Its default generator and its Philox, of which either may be the faster.
    pub fn candidates() -> impl Iterator<Item = Result<Self, JobError>> {
        let kinds = [
            curandRngType_t::CURAND_RNG_PSEUDO_XORWOW,
            curandRngType_t::CURAND_RNG_PSEUDO_PHILOX4_32_10,
        ];
        // SAFETY: this only tries to load NVIDIA's own library.
        let is_present = unsafe { sys::is_culib_present() };
        kinds.into_iter().map(move |kind| match is_present {
            true => Ok(Self { raw: result::create_generator_kind(kind)?, kind }),
            false => {
                Err(JobError::Unsupported("cuRAND (libcurand) is not on the library path".into()))
            }
        })
    }

    /// Goes to the start of a seed's stream.
    pub fn restart(&self, seed: u64) -> Result<(), JobError> {
        // SAFETY: the generator is live.
        Ok(unsafe {
            result::set_seed(self.raw, seed).and_then(|()| result::set_offset(self.raw, 0))
        }?)
    }

    pub fn fill_with_uniforms(&self, out: &CudaBuffer) -> Result<(), JobError> {
        // SAFETY: the generator is live, and the buffer holds this many words.
        Ok(unsafe { result::generate::uniform_f32(self.raw, out.pointer().cast(), out.words()) }?)
    }

    pub fn fill_with_normals(
        &self,
        out: &CudaBuffer,
        mean: f32,
        std_dev: f32,
    ) -> Result<(), JobError> {
        // SAFETY: the generator is live, and the buffer holds this many words.
        Ok(unsafe {
            result::generate::normal_f32(self.raw, out.pointer().cast(), out.words(), mean, std_dev)
        }?)
    }

    /// As `u32`s.
    pub fn fill_with_poisson(&self, out: &CudaBuffer, lambda: f64) -> Result<(), JobError> {
        // SAFETY: the generator is live, and the buffer holds this many words.
        Ok(unsafe {
            result::generate::poisson_u32(self.raw, out.pointer().cast(), out.words(), lambda)
        }?)
    }
}

impl Drop for Curand {
    fn drop(&mut self) {
        // SAFETY: the generator is destroyed only here.
        let _ = unsafe { result::destroy_generator(self.raw) };
    }
}
