//! Why a call of the library did nothing.

/// Why a plan could not be made or encoded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is wrong, such as a buffer's size or usage, or a law's parameter.
    #[error("{0}")]
    Invalid(String),
    /// The work is past a limit of the device or of the kernel, which the message names.
    #[error("{0}")]
    Limit(String),
    /// wgpu reported an error, or the device gave a wrong answer to a known question.
    #[error("{0}")]
    Device(String),
    /// The device is gone.
    #[error("device lost: {0}")]
    Lost(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

impl From<wgpu::Error> for Error {
    fn from(error: wgpu::Error) -> Self {
        match error {
            wgpu::Error::OutOfMemory { .. } => Self::Limit("out of device memory".into()),
            _ => Self::Device(error.to_string().split_whitespace().collect::<Vec<_>>().join(" ")),
        }
    }
}

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::kernels::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use require;

/// Refuses what needs more than a limit allows, and names the limit as WebGPU does.
pub(crate) fn within_limit(what: &str, needed: u64, limit_name: &str, limit: u64) -> Result<()> {
    match needed <= limit {
        true => Ok(()),
        false => Err(Error::Limit(format!("{what} needs {needed}, and {limit_name} is {limit}"))),
    }
}
