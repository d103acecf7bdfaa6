//! `cusparseSpMV` on sliced ELL, which is cuSPARSE's own format for a matrix that is repacked once.

use cudarc::cusparse::sys::{self, cusparseIndexBase_t, cusparseIndexType_t, cusparseSpMVAlg_t};
use rayon::prelude::*;

use super::{AS_IS, Descriptor, call, data_type, describe_vector, host_pointer};
use crate::backend::{Cuda, CudaBuffer, Elapsed, JobError};
use crate::kernel::{ClosureKernel, Job, Prepared, product_of};
use crate::matrix::{Csr, MAX_ENTRIES};
use crate::op::{Output, Product};
use crate::record::SLICED_ELL_PEER;
use crate::scalar::Scalar;
use crate::spec::{Op, Platform};
use crate::split::split_mut;

const SLICE_ROWS: usize = 32;
/// With more slots than this for each entry, nobody would choose the format.
const MOST_PADDING: usize = 2;
/// The column of a slot that holds no entry.
const PADDING: i32 = -1;

pub(in crate::native) fn kernel<T: Scalar>() -> ClosureKernel<T> {
    ClosureKernel::new(Op::Spmv, SLICED_ELL_PEER, Platform::Cuda, |device, problem| {
        prepare(device.cuda()?, product_of(problem)?)
    })
    .peer()
}

/// Each slice of rows is padded to its longest row, and stored column by column.
struct SlicedEll<T> {
    /// Where each slice starts, and where the last ends.
    offsets: Vec<u32>,
    columns: Vec<i32>,
    values: Vec<T>,
}

impl<T: Scalar> SlicedEll<T> {
    fn of(a: &Csr<T>) -> Result<Self, JobError> {
        if a.nnz() == 0 {
            return Err(JobError::Unsupported("sliced ELL needs an entry".into()));
        }
        let rows_of = |slice: usize| slice * SLICE_ROWS..a.rows().min((slice + 1) * SLICE_ROWS);
        let longest = |slice| rows_of(slice).map(|row| a.span(row).len()).max().unwrap_or(0);
        let slices = (0..a.rows().div_ceil(SLICE_ROWS)).into_par_iter();
        let sizes: Vec<usize> = slices.map(|slice| SLICE_ROWS * longest(slice)).collect();
        let slots: usize = sizes.iter().sum();
        if slots > MAX_ENTRIES.min(MOST_PADDING * a.nnz()) {
            let entries = a.nnz();
            let reason = format!("sliced ELL would pad {entries} entries to {slots}");
            return Err(JobError::Unsupported(reason));
        }
        let mut offsets = vec![0];
        sizes.iter().for_each(|size| offsets.push(offsets[offsets.len() - 1] + *size as u32));
        let (mut columns, mut values) = (vec![0; slots], bytemuck::zeroed_vec::<T>(slots));
        let sizes = || sizes.iter().copied();
        let parts = (split_mut(&mut columns, sizes()), split_mut(&mut values, sizes()));
        parts.into_par_iter().enumerate().for_each(|(slice, (columns, values))| {
            columns.fill(PADDING);
            for (lane, row) in rows_of(slice).enumerate() {
                for (step, at) in a.span(row).enumerate() {
                    let slot = step * SLICE_ROWS + lane;
                    (columns[slot], values[slot]) = (a.col_idx()[at] as i32, a.values()[at]);
                }
            }
        });
        Ok(Self { offsets, columns, values })
    }
}

struct SlicedEllJob<'a, T> {
    cuda: &'a Cuda,
    product: &'a Product<T>,
    matrix: Descriptor<sys::cusparseSpMatDescr>,
    vectors: [Descriptor<sys::cusparseDnVecDescr>; 2],
    host: SlicedEll<T>,
    /// The three arrays of `host`.
    arrays: [CudaBuffer; 3],
    x: CudaBuffer,
    y: CudaBuffer,
    workspace: CudaBuffer,
}

/// Calls one of SpMV's functions, which differ only in the last argument.
macro_rules! multiply {
    ($job:expr, $function:ident, $last:expr) => {{
        let (handle, a, scalar) = ($job.cuda.sparse.0, $job.matrix.raw, data_type::<T>());
        let (alpha, beta) = (host_pointer(&$job.product.alpha), host_pointer(&$job.product.beta));
        let (x, y) = ($job.vectors[0].raw, $job.vectors[1].raw);
        let algorithm = cusparseSpMVAlg_t::CUSPARSE_SPMV_SELL_ALG1;
        call!($function(handle, AS_IS, alpha, a, x, beta, y, scalar, algorithm, $last))
    }};
}

fn prepare<'a, T: Scalar>(cuda: &'a Cuda, product: &'a Product<T>) -> Prepared<'a, T> {
    let (a, host) = (&product.a, SlicedEll::of(&product.a)?);
    let arrays =
        [cuda.upload(&host.offsets)?, cuda.upload(&host.columns)?, cuda.upload(&host.values)?];
    let (x, mut y) = (cuda.upload(&product.x)?, cuda.allocate(a.rows() * size_of::<T>())?);
    y.arm_guard()?;
    let [rows, cols, nnz, slots, slice] =
        [a.rows(), a.cols(), a.nnz(), host.values.len(), SLICE_ROWS].map(|size| size as i64);
    let [offsets, columns, values] = arrays.each_ref().map(CudaBuffer::pointer);
    let (index, base) =
        (cusparseIndexType_t::CUSPARSE_INDEX_32I, cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO);
    let scalar = data_type::<T>();
    let matrix = Descriptor::new(
        |raw| {
            call!(cusparseCreateSlicedEll(
                raw, rows, cols, nnz, slots, slice, offsets, columns, values, index, index, base,
                scalar
            ))
        },
        |raw| call!(cusparseDestroySpMat(raw)),
    )?;
    let vectors = [describe_vector::<T>(&x, a.cols())?, describe_vector::<T>(&y, a.rows())?];
    let workspace = cuda.allocate(0)?;
    let mut job = SlicedEllJob { cuda, product, matrix, vectors, host, arrays, x, y, workspace };
    let mut bytes = 0;
    multiply!(job, cusparseSpMV_bufferSize, &mut bytes)?;
    job.workspace = cuda.allocate(bytes)?;
    // Preprocessing is optional, so a library that refuses it for this format still multiplies.
    let _ = multiply!(job, cusparseSpMV_preprocess, job.workspace.pointer());
    Ok(Box::new(job))
}

impl<T: Scalar> Job<T> for SlicedEllJob<'_, T> {
    /// The conversion from CSR, on the host's threads.
    fn analyse(&mut self) -> Result<Elapsed, JobError> {
        let mut converted = None;
        let elapsed = Elapsed::of(|| SlicedEll::of(&self.product.a).map(|it| converted = Some(it)));
        std::hint::black_box(converted);
        elapsed
    }

    fn reset(&mut self, initial: &[T]) -> Result<(), JobError> {
        self.y.write(initial)
    }

    fn run(&mut self, repeats: u32) -> Result<Elapsed, JobError> {
        let workspace = self.workspace.pointer();
        self.cuda.time(repeats, || multiply!(self, cusparseSpMV, workspace))
    }

    fn read_back(&mut self) -> Result<Output<T>, JobError> {
        self.y.read().map(Output::Dense)
    }

    fn stray_write(&mut self) -> Result<Option<String>, JobError> {
        let [offsets, columns, values] = &self.arrays;
        Ok((self.y.overrun("y")?)
            .or(self.x.tampering("x", &self.product.x)?)
            .or(offsets.tampering("slice offsets", &self.host.offsets)?)
            .or(columns.tampering("columns", &self.host.columns)?)
            .or(values.tampering("values", &self.host.values)?))
    }

    fn extra_bytes(&self) -> Option<u64> {
        Some(self.arrays.iter().chain([&self.workspace]).map(|it| it.bytes() as u64).sum())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matrix::Pattern;

    fn with_row_lens(lens: &[u32]) -> Csr<f32> {
        let ends = (0..=lens.len()).map(|row| lens[..row].iter().sum()).collect();
        let columns: Vec<u32> = lens.iter().flat_map(|len| 0..*len).collect();
        let values = (1..=columns.len()).map(|value| value as f32).collect();
        Csr::new(Pattern::new(lens.len(), 64, ends, columns).unwrap(), values).unwrap()
    }

    #[test]
    fn slices_are_column_major_and_the_last_is_padded_to_its_full_height() {
        let packed = SlicedEll::of(&with_row_lens(&[&[1][..], &[2; 31], &[1]].concat())).unwrap();
        assert_eq!(packed.offsets, [0, 64, 96]);
        let slot = |at: usize| (packed.columns[at], packed.values[at]);
        assert_eq!([0, 1, 32, 33].map(slot), [(0, 1.0), (0, 2.0), (PADDING, 0.0), (1, 3.0)]);
        assert_eq!([64, 65, 95].map(slot), [(0, 64.0), (PADDING, 0.0), (PADDING, 0.0)]);
    }

    #[test]
    fn a_matrix_that_would_be_mostly_padding_is_skipped_with_its_size() {
        let reason = "sliced ELL would pad 41 entries to 1280".into();
        let refusal = SlicedEll::of(&with_row_lens(&[40, 1])).err();
        assert_eq!(refusal, Some(JobError::Unsupported(reason)));
    }
}
