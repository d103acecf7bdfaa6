//! The errors: one for bad usage or input, and one for a kernel that gave no result.

use std::path::{Path, PathBuf};

use crate::abridge::abridged;

/// Something the user gave cannot be used. The command line exits with 2.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A bad argument, spec or operand.
    #[error("{}", abridged(.0))]
    Invalid(String),
    /// A fault at a known line of a file.
    #[error("{}:{line}: {}", path.display(), abridged(cause))]
    AtLine {
        /// The file.
        path: PathBuf,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A file could not be read or written.
    #[error("{}: {source}", abridged(&path.to_string_lossy()))]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: std::io::Error,
    },
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |source| Self::Io { path: path.to_owned(), source }
    }
}

impl From<crate::kernels::Error> for Error {
    fn from(error: crate::kernels::Error) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Why a kernel gave no result. `Fault` is another name for it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum JobError {
    /// The case is past a limit of the device or the kernel, and is skipped. Name the limit.
    #[error("{0}")]
    Unsupported(String),
    /// The kernel could not do what it claims to. The case fails.
    #[error("{0}")]
    Failed(String),
    /// The device is gone. The case counts as a crash, and the next one gets a new process.
    #[error("device lost: {0}")]
    DeviceLost(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Returns [`Error::Invalid`] with the formatted message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::Error::Invalid(format!($($message)+)));
        }
    };
}
pub(crate) use ensure;
