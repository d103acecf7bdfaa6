//! The input of a case of any operation.

use super::descriptor::Inputs;
use super::input::SizeOf;
use super::{ArrayInput, Export, Half, Input, SamplerInput};
use crate::error::Result;
use crate::matrix::MatrixSpec;
use crate::spec::{Dtype, Irregularities, Op};

/// The last part of any case id.
#[derive(Clone)]
pub(crate) enum AnyInput {
    Sparse(Box<Input>),
    Sampler(SamplerInput),
    Arrays(ArrayInput),
}

impl AnyInput {
    pub fn parse(op: Op, text: &str) -> Result<Self> {
        match &op.descriptor().inputs {
            Inputs::Arrays(declaration) => {
                ArrayInput::read(declaration.definition, text).map(Self::Arrays)
            }
            Inputs::Sparse(..) => Input::parse(op, text).map(Self::from),
            Inputs::Sampler => SamplerInput::parse(op, text).map(Self::Sampler),
        }
    }

    pub fn op(&self) -> Op {
        match self {
            Self::Sparse(input) => input.op,
            Self::Sampler(input) => input.sampler.op(),
            Self::Arrays(input) => input.definition.op,
        }
    }

    /// Why the host cannot hold it, if it cannot.
    pub fn refusal(&self, size_of: SizeOf<'_>) -> Result<Option<String>> {
        match self {
            Self::Sparse(input) => input.refusal(size_of),
            Self::Sampler(input) => Ok(input.refusal()),
            Self::Arrays(input) => Ok(input.refusal()),
        }
    }

    /// Roughly how many numbers a kernel has to visit, which the sanitizer's budget limits.
    pub fn bulk(&self, size_of: SizeOf<'_>) -> Result<u64> {
        match self {
            Self::Sparse(input) => input.bulk(size_of),
            Self::Arrays(input) => Ok(input.bulk()),
            Self::Sampler(input) => Ok(input.bulk()),
        }
    }

    /// Roughly the most numbers that it and its result can hold.
    pub fn most_numbers(&self, size_of: SizeOf<'_>) -> Result<u64> {
        match self {
            Self::Sparse(input) => input.most_numbers(size_of),
            Self::Arrays(input) => Ok(input.elements()),
            Self::Sampler(input) => Ok(input.bulk()),
        }
    }

    pub fn matrix(&self) -> Option<&MatrixSpec> {
        match self {
            Self::Sparse(input) => Some(&input.a),
            Self::Sampler(_) | Self::Arrays(_) => None,
        }
    }

    /// The contents of any file that it has read already. A matrix's file is read later.
    pub fn file_bytes(&self) -> &[u8] {
        match self {
            Self::Sparse(_) | Self::Arrays(_) => &[],
            Self::Sampler(input) => input.file_bytes(),
        }
    }

    /// What a kernel must accept to be given it.
    pub fn irregularities(&self) -> Irregularities {
        match self {
            Self::Sparse(input) => input.with,
            Self::Sampler(_) | Self::Arrays(_) => Irregularities::NONE,
        }
    }

    pub fn half(&self) -> Option<Half> {
        match self {
            Self::Sparse(input) => input.half,
            Self::Arrays(input) => input.half,
            Self::Sampler(_) => None,
        }
    }

    /// The same input for a kernel of that type and arithmetic.
    pub fn typed(&self, dtype: Dtype, half: Option<Half>) -> Self {
        match self {
            Self::Sparse(input) => Input { half, ..(**input).clone() }.into(),
            Self::Sampler(_) => self.clone(),
            Self::Arrays(input) => Self::Arrays(input.typed(dtype, half)),
        }
    }

    /// How many draws a kernel is asked for.
    pub fn draws(&self) -> usize {
        match self {
            Self::Sparse(_) | Self::Arrays(_) => 0,
            Self::Sampler(input) => input.draws,
        }
    }

    /// Notes what the operands do not tell.
    pub fn export(&self, export: &mut Export) {
        match self {
            Self::Sparse(_) | Self::Arrays(_) => {}
            Self::Sampler(input) => input.export(export),
        }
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
            Self::Arrays(input) => input.fmt(f),
        }
    }
}
