//! Case ids: `op/kernel/dtype/input`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{Dtype, Op};
use crate::error::{Error, Result};

/// With the seed, this rebuilds a case on any machine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CaseId {
    pub op: Op,
    pub kernel: String,
    pub dtype: Dtype,
    /// Last, because a file's path may put slashes in it.
    pub input: String,
}

impl fmt::Display for CaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}/{}", self.op, self.kernel, self.dtype, self.input)
    }
}

impl FromStr for CaseId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().splitn(4, '/').collect::<Vec<_>>()[..] {
            [op, kernel, dtype, input] => Ok(Self {
                op: op.parse()?,
                kernel: kernel.to_owned(),
                dtype: dtype.parse()?,
                input: input.to_owned(),
            }),
            _ => Err(Error::Invalid(format!(
                "`{text}` is not a case id: expected op/kernel/dtype/input, as `--list` prints"
            ))),
        }
    }
}
