//! Validated sparse matrices, their generators, Matrix Market, and row statistics.

mod csr;
mod generate;
mod interop;
mod market;
mod source;
mod stats;

pub(crate) use csr::check_size;
pub use csr::{Csr, Pattern};
pub use market::read_matrix_market;
pub use source::generate_matrix;
pub(crate) use source::{Loader, Matrix, MatrixSpec};
