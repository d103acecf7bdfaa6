//! The input of a case of either kind.

use super::{Input, SamplerInput};
use crate::error::Result;
use crate::matrix::{MatrixSize, MatrixSpec};
use crate::spec::Op;

/// The last part of any case id.
#[derive(Clone)]
pub(crate) enum AnyInput {
    Sparse(Box<Input>),
    Sampler(SamplerInput),
}

impl AnyInput {
    pub fn parse(op: Op, text: &str) -> Result<Self> {
        if op.is_sparse() {
            Input::parse(op, text).map(Self::from)
        } else {
            SamplerInput::parse(op, text).map(Self::Sampler)
        }
    }

    pub fn op(&self) -> Op {
        match self {
            Self::Sparse(input) => input.op,
            Self::Sampler(input) => input.sampler.op(),
        }
    }

    /// Why the host cannot hold it, if it cannot.
    pub fn refusal(
        &self,
        size_of: &mut dyn FnMut(&MatrixSpec) -> Result<MatrixSize>,
    ) -> Result<Option<String>> {
        match self {
            Self::Sparse(input) => input.refusal(size_of),
            Self::Sampler(input) => Ok(input.refusal()),
        }
    }

    pub fn matrix(&self) -> Option<&MatrixSpec> {
        if let Self::Sparse(input) = self { Some(&input.a) } else { None }
    }
}

impl From<Input> for AnyInput {
    fn from(input: Input) -> Self {
        Self::Sparse(Box::new(input))
    }
}

impl std::fmt::Display for AnyInput {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Sparse(input) => input.fmt(f),
            Self::Sampler(input) => input.fmt(f),
        }
    }
}
