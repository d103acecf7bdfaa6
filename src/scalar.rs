//! The scalar types that kernels compute in.

use std::fmt::{Debug, Display};

use crate::spec::Dtype;

/// `f32` or `f64`.
pub trait Scalar:
    crate::kernels::Real
    + num_traits::Float
    + num_traits::NumAssign
    + sprs::MulAcc
    + Default
    + Debug
    + Display
    + Send
    + Sync
{
    /// This type's name in ids and records.
    const DTYPE: Dtype;
    /// Bits in the significand, the hidden one included.
    const PRECISION: i32;

    /// The nearest value of this type.
    fn from_f64(value: f64) -> Self;

    /// The same value as an `f64`.
    fn widen(self) -> f64;

    /// The shortest decimal that rounds to this value: 0.01, not 0.009999999776.
    fn as_typed(self) -> f64 {
        let short = self.to_string().parse().ok().filter(|short| Self::from_f64(*short) == self);
        short.unwrap_or(self.widen())
    }
}

impl Scalar for f32 {
    const DTYPE: Dtype = Dtype::F32;
    const PRECISION: i32 = 24;

    #[inline]
    fn from_f64(value: f64) -> Self {
        value as f32
    }

    #[inline]
    fn widen(self) -> f64 {
        self.into()
    }
}

impl Scalar for f64 {
    const DTYPE: Dtype = Dtype::F64;
    const PRECISION: i32 = 53;

    #[inline]
    fn from_f64(value: f64) -> Self {
        value
    }

    #[inline]
    fn widen(self) -> f64 {
        self
    }
}
