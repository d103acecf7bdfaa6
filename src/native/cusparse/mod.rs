//! cuSPARSE as a peer. Each case tries every algorithm that applies, and keeps the fastest that
//! is right.

mod pair;
pub(super) mod product;
pub(super) mod sddmm;
pub(super) mod sliced_ell;
pub(super) mod spgeam;
pub(super) mod spgemm;
pub(super) mod transpose;

use std::borrow::Cow;
use std::ffi::c_void;

use cudarc::cusparse::sys::{
    self, cudaDataType_t, cusparseIndexBase_t, cusparseIndexType_t, cusparseOrder_t,
};

use crate::backend::{Cuda, CudaBuffer, JobError};
use crate::kernel::ClosureKernel;
use crate::kernel::Prepared;
use crate::matrix::Csr;
use crate::op::Problem;
use crate::scalar::Scalar;
use crate::spec::{Dtype, Op, Platform};

const AS_IS: sys::cusparseOperation_t = sys::cusparseOperation_t::CUSPARSE_OPERATION_NON_TRANSPOSE;
const TRANSPOSED: sys::cusparseOperation_t = sys::cusparseOperation_t::CUSPARSE_OPERATION_TRANSPOSE;

/// Calls a cuSPARSE function and checks its status.
///
/// Every use is sound for one reason: handles and descriptors are owned by values that outlive the
/// call, and each device pointer is to a buffer of the size that its descriptor states.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        // SAFETY: as above.
        $crate::backend::Sparse::check(stringify!($function), unsafe { sys::$function($($argument),*) })
    };
}
use call;

type Prepare<T> = for<'a> fn(&'a Cuda, &'a Problem<T>) -> Prepared<'a, T>;

pub(super) fn kernel<T: Scalar>(op: Op, prepare: Prepare<T>) -> ClosureKernel<T> {
    ClosureKernel::new(op, "cusparse", Platform::Cuda, move |device, problem| {
        prepare(device.cuda()?, problem)
    })
    .peer()
}

fn data_type<T: Scalar>() -> cudaDataType_t {
    match T::DTYPE {
        Dtype::F32 => cudaDataType_t::CUDA_R_32F,
        Dtype::F64 => cudaDataType_t::CUDA_R_64F,
        _ => unreachable!("a `Scalar` is f32 or f64"),
    }
}

fn host_pointer<T>(value: &T) -> *const c_void {
    std::ptr::from_ref(value).cast()
}

/// A cuSPARSE descriptor, destroyed when dropped.
struct Descriptor<D> {
    raw: *mut D,
    destroy: fn(*mut D) -> Result<(), JobError>,
}

impl<D> Descriptor<D> {
    fn new(
        create: impl FnOnce(&mut *mut D) -> Result<(), JobError>,
        destroy: fn(*mut D) -> Result<(), JobError>,
    ) -> Result<Self, JobError> {
        let mut raw = std::ptr::null_mut();
        create(&mut raw)?;
        Ok(Self { raw, destroy })
    }
}

impl<D> Drop for Descriptor<D> {
    fn drop(&mut self) {
        let _ = (self.destroy)(self.raw);
    }
}

fn describe_vector<T: Scalar>(
    buffer: &CudaBuffer,
    len: usize,
) -> Result<Descriptor<sys::cusparseDnVecDescr>, JobError> {
    Descriptor::new(
        |raw| call!(cusparseCreateDnVec(raw, len as i64, buffer.pointer(), data_type::<T>())),
        |raw| call!(cusparseDestroyDnVec(raw)),
    )
}

fn describe_dense<T: Scalar>(
    buffer: &CudaBuffer,
    shape: [usize; 2],
    is_column_major: bool,
) -> Result<Descriptor<sys::cusparseDnMatDescr>, JobError> {
    let ([rows, cols], values, scalar) =
        (shape.map(|extent| extent as i64), buffer.pointer(), data_type::<T>());
    let (order, stride) = match is_column_major {
        true => (cusparseOrder_t::CUSPARSE_ORDER_COL, rows.max(1)),
        false => (cusparseOrder_t::CUSPARSE_ORDER_ROW, cols.max(1)),
    };
    Descriptor::new(
        |raw| call!(cusparseCreateDnMat(raw, rows, cols, stride, values, scalar, order)),
        |raw| call!(cusparseDestroyDnMat(raw)),
    )
}

/// A CSR operand on the device.
struct DeviceCsr<'a, T> {
    host: &'a Csr<T>,
    /// Pointers and columns as uploaded, which may count from 1.
    indices: [Cow<'a, [u32]>; 2],
    row_ptr: CudaBuffer,
    col_idx: CudaBuffer,
    values: CudaBuffer,
}

impl<'a, T: Scalar> DeviceCsr<'a, T> {
    fn upload(cuda: &Cuda, host: &'a Csr<T>) -> Result<Self, JobError> {
        Self::upload_with(cuda, host, [host.row_ptr().into(), host.col_idx().into()])
    }

    fn upload_with(
        cuda: &Cuda,
        host: &'a Csr<T>,
        indices: [Cow<'a, [u32]>; 2],
    ) -> Result<Self, JobError> {
        let (row_ptr, col_idx) = (cuda.upload(&indices[0])?, cuda.upload(&indices[1])?);
        Ok(Self { host, indices, row_ptr, col_idx, values: cuda.upload(host.values())? })
    }

    /// A new descriptor. Preprocessing leaves state in one, so each algorithm needs its own.
    fn describe(&self) -> Result<Descriptor<sys::cusparseSpMatDescr>, JobError> {
        let arrays = [&self.row_ptr, &self.col_idx, &self.values].map(CudaBuffer::pointer);
        describe_csr::<T>([self.host.rows(), self.host.cols(), self.host.nnz()], arrays)
    }

    fn tampering(&self) -> Result<Option<String>, JobError> {
        let row_ptr = self.row_ptr.tampering("row_ptr", &self.indices[0])?;
        let col_idx = self.col_idx.tampering("col_idx", &self.indices[1])?;
        Ok(row_ptr.or(col_idx).or(self.values.tampering("values", self.host.values())?))
    }
}

fn describe_csr<T: Scalar>(
    size: [usize; 3],
    [row_ptr, col_idx, values]: [*mut c_void; 3],
) -> Result<Descriptor<sys::cusparseSpMatDescr>, JobError> {
    let [rows, cols, nnz] = size.map(|extent| extent as i64);
    let (index, base) =
        (cusparseIndexType_t::CUSPARSE_INDEX_32I, cusparseIndexBase_t::CUSPARSE_INDEX_BASE_ZERO);
    let scalar = data_type::<T>();
    Descriptor::new(
        |raw| {
            call!(cusparseCreateCsr(
                raw, rows, cols, nnz, row_ptr, col_idx, values, index, index, base, scalar
            ))
        },
        |raw| call!(cusparseDestroySpMat(raw)),
    )
}
