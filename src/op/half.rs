//! Cases in f16. The host holds their values as `f32`, each one that f16 has too.

use half::f16;

use crate::error::{Result, ensure};
use crate::spec::Dtype;

/// The arithmetic of a kernel whose operands are f16. Each part is f16 or f32.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Half {
    /// Of its products, its scaling and its sums.
    pub sums: Dtype,
    /// What it stores the result as.
    pub result: Dtype,
}

impl Half {
    pub const THROUGHOUT: Self = Self { sums: Dtype::F16, result: Dtype::F16 };
    pub(super) const PRECISION: i32 = f16::MANTISSA_DIGITS as i32;
    pub(super) const EPSILON: f64 = f16::EPSILON.to_f64_const();
    pub(super) const SMALLEST_NORMAL: f64 = f16::MIN_POSITIVE.to_f64_const();
    pub(super) const LARGEST: f64 = f16::MAX.to_f64_const();
    /// What an f16 output holds before a run that starts from a finite value.
    pub(super) const POISON: f64 = -62_208.0;

    /// The type for one of the parts.
    pub fn parse_part(name: &str) -> Result<Dtype> {
        let dtype = name.parse()?;
        ensure!(
            matches!(dtype, Dtype::F16 | Dtype::F32),
            "with f16 operands this is f16 or f32, not {dtype}"
        );
        Ok(dtype)
    }

    pub(super) fn stores_f16(self) -> bool {
        self.result == Dtype::F16
    }

    /// The nearest f16. A finite value stays finite.
    pub(super) fn round(value: f64) -> f64 {
        let within =
            if value.is_finite() { value.clamp(-Self::LARGEST, Self::LARGEST) } else { value };
        f16::from_f64(within).to_f64()
    }
}
