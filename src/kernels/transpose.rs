//! Host side of shaders/transpose/.

use super::csr::{ARRAYS, check_apart};
use super::engine::{Call, Planned, Planner, Shader, shader_constant};
use super::error::{Result, require};
use super::options::variants;
use super::thresholds::transpose::{SHORT_COLUMN, TILE_THREADS};
use super::{Choice, Context, DeviceCsr, Options, Real, Recording, Shape, entry_rows, scan};

const SERIAL_STRETCH: usize = shader_constant("transpose/serial.wgsl", "STRETCH");
const TILE: &str = "transpose/tile.wgsl";
const TILE_DIGITS: usize = shader_constant(TILE, "DIGITS");
const PORTABLE_THREADS: usize = shader_constant(TILE, "THREADS");
const ENTRIES_PER_THREAD: usize = shader_constant(TILE, "STRETCH") / PORTABLE_THREADS;

variants! {
    /// The kernels of [`Transpose`]. Both sort the entries by column, a digit at a time, so their
    /// time does not depend on skew.
    TransposeVariant {
        /// A thread per stretch of entries. It has no barriers, which suits a software adapter.
        Serial = "serial",
        /// A workgroup per stretch, which it sorts in workgroup memory first. It suits a GPU.
        Tiles = "tiles",
    }
}

/// A plan for C = Aᵀ, with both in CSR. That is also A's conversion to CSC.
///
/// Every call reads the whole of A again, so its pattern may change too, if its [`Shape`] does not.
/// To keep one transpose while only the values change, use [`Transposed`].
pub struct Transpose<T> {
    a: DeviceCsr<T>,
    sort: Sort,
}

impl<T: Real> Transpose<T> {
    /// Compiles the kernel, and allocates scratch of up to twice the size of `a`. It runs nothing.
    ///
    /// # Errors
    /// If the matrix or that scratch is past what the device allows.
    pub fn new(
        context: &Context,
        a: &DeviceCsr<T>,
        options: Options<TransposeVariant>,
    ) -> Result<Self> {
        Ok(Self { a: a.clone(), sort: Sort::plan(context, a, options.variant, Cargo::Values)? })
    }

    /// The shape of the result, for [`DeviceCsr::allocate`].
    pub fn shape(&self) -> Shape {
        self.a.shape().transposed()
    }

    /// Records one transposition into `c`. It submits nothing and does not wait.
    ///
    /// # Errors
    /// If `c` has another shape, or shares a buffer with A.
    pub fn encode(&self, encoder: &mut wgpu::CommandEncoder, c: &DeviceCsr<T>) -> Result<()> {
        self.recording(c).map(|recording| recording.encode(encoder))
    }

    /// The dispatches that [`encode`](Self::encode) records.
    ///
    /// # Errors
    /// As for `encode`.
    pub fn recording(&self, c: &DeviceCsr<T>) -> Result<Recording> {
        let (a, given, needed) = (&self.a, c.shape(), self.shape());
        require!(given == needed, "`c` has {given:?}, and the transpose has {needed:?}");
        let outputs =
            [("c.row_ptr", c.row_ptr()), ("c.col_idx", c.col_idx()), ("c.values", c.values())];
        check_apart(&outputs, &[a.row_ptr(), a.col_idx(), a.values()])?;
        self.sort.bind(&c.operands(&self.sort.planner.context)?)
    }

    /// The kernel that it runs, and why.
    pub fn choice(&self) -> &Choice {
        &self.sort.choice
    }

    /// The device memory that it keeps, besides the operand and the result.
    pub fn extra_bytes(&self) -> u64 {
        self.sort.scratch_bytes
    }
}

/// A transposed copy of a matrix, which can follow its values. Plan on it to multiply by Aᵀ.
///
/// ```no_run
/// # use kernel_assay::kernels::*;
/// # async fn run(context: &Context, a: &DeviceCsr<f32>) -> Result<(), Error> {
/// let transposed = Transposed::new(context, a)?;
/// let plan = Spmv::new(context, transposed.matrix(), Options::default()).await?; // y = αAᵀx + βy
/// # Ok(()) }
/// ```
pub struct Transposed<T> {
    matrix: DeviceCsr<T>,
    gathering: Recording,
}

impl<T: Real> Transposed<T> {
    /// Submits the transposition of `a`, and does not wait for it.
    ///
    /// # Errors
    /// If the copy is past what the device allows.
    pub fn new(context: &Context, a: &DeviceCsr<T>) -> Result<Self> {
        let matrix = DeviceCsr::allocate(context, a.shape().transposed())?;
        let (mut planner, nnz) = (Planner::new(context), a.shape().nnz);
        let origins = planner.scratch::<u32>("origins", nnz)?;
        let sort = Sort::plan(context, a, TransposeVariant::Auto, Cargo::Origins)?;
        let sorting = sort.bind(&[matrix.row_ptr().clone(), matrix.col_idx().clone(), origins])?;

        planner.insert("values", a.values().clone());
        planner.insert("c_values", matrix.values().clone());
        planner.count("nnz", nnz);
        planner.count("value_words", words_of::<T>());
        let gather = planner.threads(&Shader::new("transpose/gather.wgsl"), nnz * words_of::<T>());
        let gathering = planner.bind(&[gather?], &Call::NONE)?;
        context
            .submit(&sorting.steps().iter().chain(gathering.steps()).cloned().collect(), |_| {})?;
        Ok(Self { matrix, gathering })
    }

    /// Aᵀ in CSR.
    pub fn matrix(&self) -> &DeviceCsr<T> {
        &self.matrix
    }

    /// Records the pass that copies A's values again, once they have changed. It sorts nothing.
    pub fn encode_values(&self, encoder: &mut wgpu::CommandEncoder) {
        self.gathering.encode(encoder);
    }

    /// The device memory that it keeps: the copy, and where each entry came from.
    pub fn extra_bytes(&self) -> u64 {
        let (matrix, origins) = (&self.matrix, self.matrix.col_idx());
        [matrix.row_ptr(), matrix.col_idx(), matrix.values(), origins]
            .map(|it| it.size())
            .iter()
            .sum()
    }
}

fn words_of<T>() -> usize {
    size_of::<T>() / size_of::<u32>()
}

/// What is moved along with each entry's row and column.
#[derive(Clone, Copy, PartialEq)]
enum Cargo {
    Values,
    /// The index that it had.
    Origins,
}

/// The columns, rows and cargo that a round writes. Rounds take turns at these, and end on the first.
const SIDES: [[&str; 3]; 2] =
    [["sorted_columns", "c_col_idx", "c_values"], ["spare_columns", "spare_rows", "spare_values"]];

struct Sort {
    planner: Planner,
    passes: Vec<Planned>,
    choice: Choice,
    scratch_bytes: u64,
}

impl Sort {
    fn plan<T: Real>(
        context: &Context,
        matrix: &DeviceCsr<T>,
        variant: TransposeVariant,
        cargo: Cargo,
    ) -> Result<Self> {
        let (a, mut planner) = (matrix.shape(), Planner::new(context));
        for (name, buffer) in ARRAYS.into_iter().zip(matrix.operands(context)?) {
            planner.insert(name, buffer);
        }
        let (method, choice) = Method::of(context, variant);
        let (rounds, stretches) = (method.rounds(a), a.nnz.div_ceil(method.stretch()));
        let digit_bits = column_bits(a).div_ceil(rounds);
        let (runs, words) =
            (stretches << digit_bits, if cargo == Cargo::Values { words_of::<T>() } else { 1 });

        let spare = if rounds > 1 { a.nnz } else { 0 };
        let mut scratch_bytes = 0;
        for (name, len) in [
            ("runs", runs + 1),
            ("sorted_columns", a.nnz),
            ("spare_columns", spare),
            ("spare_rows", a.nnz),
            ("spare_values", spare * words),
        ] {
            scratch_bytes += planner.scratch::<u32>(name, len)?.size();
        }
        planner.count("cols", a.cols);
        planner.count("stretches", stretches);
        planner.count("digits", 1 << digit_bits);

        // The first round reads the entries' rows from scratch that it does not write.
        let mut old = ["col_idx", ["sorted_columns", "spare_rows"][rounds % 2], "values"];
        let mut passes = vec![entry_rows::plan(&mut planner, a, old[1])?];
        for round in 0..if a.nnz > 0 { rounds } else { 0 } {
            let new = SIDES[(rounds - 1 - round) % 2];
            let variables =
                ["old_columns", "old_rows", "old_values", "new_columns", "new_rows", "new_values"];
            for (variable, buffer) in variables.into_iter().zip([old, new].concat()) {
                planner.alias(variable, buffer);
            }
            planner.count("shift", round * digit_bits);
            planner.count(
                "value_words",
                if round == 0 && cargo == Cargo::Origins { 0 } else { words },
            );
            let [counting, moving] = method.passes(&planner, stretches)?;
            passes.push(counting);
            passes.extend(scan::plan(&mut planner, "runs", runs, 0)?);
            passes.push(moving);
            old = new;
        }
        planner.alias("new_columns", SIDES[0][0]);
        passes.push(pointers(&planner, a)?);
        Ok(Self { planner, passes, choice, scratch_bytes })
    }

    fn bind(&self, [pointers, rows, cargo]: &[wgpu::Buffer; 3]) -> Result<Recording> {
        let buffers = &[("c_row_ptr", pointers), (SIDES[0][1], rows), (SIDES[0][2], cargo)];
        self.planner.bind(&self.passes, &Call { buffers, numbers: &[] })
    }
}

/// The pass that finds the result's row pointers from the sorted columns.
fn pointers(planner: &Planner, a: Shape) -> Result<Planned> {
    let are_short = a.nnz <= SHORT_COLUMN.saturating_mul(a.cols);
    let per_thread =
        if are_short || planner.context.profile().processor.has_slow_compiler { 4 } else { 1 };
    let shader = Shader::new("transpose/pointers.wgsl").with_u32("POINTERS_PER_THREAD", per_thread);
    planner.threads(&shader, a.cols / per_thread + 1)
}

fn column_bits(a: Shape) -> usize {
    a.cols.max(2).next_power_of_two().ilog2() as usize
}

#[derive(Clone, Copy)]
enum Method {
    Serial,
    /// With this many threads on each.
    Tiles(usize),
}

impl Method {
    fn of(context: &Context, variant: TransposeVariant) -> (Self, Choice) {
        let profile = context.profile();
        let has_room = profile.most_threads() >= TILE_THREADS
            && profile.limits.max_compute_workgroup_storage_size as usize
                >= TILE_THREADS / PORTABLE_THREADS
                    * wgpu::Limits::default().max_compute_workgroup_storage_size as usize;
        let tiles = Self::Tiles(if has_room { TILE_THREADS } else { PORTABLE_THREADS });
        match variant {
            TransposeVariant::Serial => (Self::Serial, Choice::asked_for(variant.name())),
            TransposeVariant::Tiles => (tiles, Choice::asked_for(variant.name())),
            TransposeVariant::Auto if profile.processor.has_slow_barriers => {
                (Self::Serial, Choice::new("serial", "barriers are slow on this device"))
            }
            TransposeVariant::Auto => {
                (tiles, Choice::new("tiles", "barriers are quick on this device"))
            }
        }
    }

    fn stretch(self) -> usize {
        match self {
            Self::Serial => SERIAL_STRETCH,
            Self::Tiles(threads) => threads * ENTRIES_PER_THREAD,
        }
    }

    fn rounds(self, a: Shape) -> usize {
        let digits = match self {
            // The counts then take no more room than the columns do.
            Self::Serial => SERIAL_STRETCH,
            Self::Tiles(_) => TILE_DIGITS,
        };
        column_bits(a).div_ceil(digits.ilog2() as usize)
    }

    /// The one that counts, and the one that moves.
    fn passes(self, planner: &Planner, stretches: usize) -> Result<[Planned; 2]> {
        let [counting, moving] = match self {
            Self::Serial => [("count", false), ("move", true)].map(|(role, moves)| {
                let shader = Shader::new("transpose/serial.wgsl").with("FILL", moves);
                planner.threads(&shader.labelled(role), stretches)
            }),
            Self::Tiles(threads) => {
                let [counting, moving] =
                    ["transpose/count_tiles.wgsl", "transpose/move_tiles.wgsl"]
                        .map(|path| Shader::new(path).with_u32("THREADS", threads));
                [counting, scan::by_subgroups(moving, planner.context.profile())]
                    .map(|shader| planner.workgroups(&shader, stretches))
            }
        };
        Ok([counting?, moving?])
    }
}
