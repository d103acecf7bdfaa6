//! Tries the references of a run's operations before any kernel, so that a mistake in one is bad input.

use std::collections::BTreeSet;

use super::plan::Case;
use crate::error::{Error, Result};
use crate::op::{ArrayInput, Arrays, Operation};
use crate::spec::Op;

/// For each operation. A mistake that only larger cases show makes each of those an `error`.
const MOST_WORK: u64 = 1 << 21;

pub(super) fn try_out(cases: &[Case], seed: u64) -> Result<()> {
    let own = cases.iter().filter(|case| case.skip.is_none() && case.id.op.is_declared());
    let inputs: BTreeSet<(Op, &str)> = own.map(|case| (case.id.op, &*case.id.input)).collect();
    for of_op in Vec::from_iter(inputs).chunk_by(|a, b| a.0 == b.0) {
        let op = of_op[0].0;
        let Some(declaration) = op.declaration().filter(|_| !Op::is_built_in(op.name())) else {
            continue;
        };
        let read = |(_, input): &(Op, &str)| ArrayInput::read(declaration.definition, input);
        let mut inputs = of_op.iter().map(read).collect::<Result<Vec<_>>>()?;
        inputs.sort_by_cached_key(ArrayInput::work);
        let mut work = 0;
        for input in inputs {
            let is_command = input.definition.is_command();
            work += input.work();
            if work > MOST_WORK && !is_command {
                break;
            }
            Operation::<f32>::reference(&Arrays::new(input, seed)).map_err(Error::Invalid)?;
            // A program may take seconds to start.
            if is_command {
                break;
            }
        }
    }
    Ok(())
}
