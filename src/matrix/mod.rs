//! Validated sparse matrices, their generators, Matrix Market, and row statistics.

mod csr;
mod disorder;
mod generate;
mod interop;
mod market;
mod source;
mod stats;

pub use csr::{Csr, Pattern};
pub(crate) use csr::{MAX_ENTRIES, MatrixSize, check_size, offsets_by_key};
pub(crate) use disorder::zigzag;
pub use market::read_matrix_market;
pub(crate) use market::write_matrix_market;
pub use source::generate_matrix;
pub(crate) use source::{Loader, Matrix, MatrixSpec};
