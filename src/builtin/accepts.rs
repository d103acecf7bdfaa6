//! Which built-in kernels take untidy input. docs/inputs.md has the same table.

use crate::kernel::{ClosureKernel, Kernel};
use crate::scalar::Scalar;
use crate::spec::{Irregularity, Op};

/// These products add each entry's term to its own row, wherever the entry stands. `auto` promises
/// nothing, since it may choose a kernel that repacks or pads the matrix.
const TERM_BY_TERM: [&str; 5] = ["row", "vector", "element", "row_split", "merge_path"];

pub(super) fn declared<T: Scalar>(kernel: ClosureKernel<T>) -> ClosureKernel<T> {
    let is_product = [Op::Spmv, Op::Spmm, Op::Dsmm].contains(&kernel.op());
    match is_product && TERM_BY_TERM.contains(&kernel.name()) {
        true => kernel.accepting(Irregularity::ALL),
        false => kernel,
    }
}
