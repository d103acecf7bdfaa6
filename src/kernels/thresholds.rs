//! Every fitted number by which a kernel chooses its method and sizes, with where it was measured.
//!
//! "H100" means f32 on an NVIDIA H100, on the matrices of the `speed` and `balance` suites.
//! "Mesa" means lavapipe and llvmpipe 22.3 on two cores.

/// H100: with fewer threads, some multiprocessors idle. One iteration of a row's loop also takes
/// about as long as the whole device needs for this many entries.
pub(super) const GPU_THREADS_TO_FILL: usize = 1 << 17;
/// Mesa: more scratch than this leaves the host's caches.
pub(super) const SOFTWARE_SCRATCH_BYTES: usize = 1 << 22;

pub(super) mod spmv {
    /// H100: a thread per row wins while no row is longer.
    pub const LONGEST_FOR_A_THREAD: usize = 8;
    /// H100: a team per row wins while no row is longer than this,
    pub const LONGEST_FOR_A_TEAM: usize = 1024;
    /// nor this many times the mean.
    pub const EVEN_SPREAD: usize = 2;
    /// H100: one workgroup takes a row of this length in the time that a pass for carries would.
    pub const LONGEST_FOR_A_WORKGROUP: usize = 8192;
    /// H100: shares of whole rows leave room for this many entries of a row that starts earlier.
    pub const ROOM_FOR_FIRST_ROW: usize = 64;
    /// H100: past this many lanes, summing them begins to tell,
    pub const CHEAP_LANES: usize = 8;
    /// and each further lane needs this many entries. That also suits rows that gather from cache.
    pub const ENTRIES_PER_LANE: usize = 6;
    /// H100: the widest team that pays.
    pub const MOST_LANES: usize = 32;
    /// H100: the longest row of a small matrix may always take this many iterations.
    pub const FREE_ITERATIONS: usize = 4;
    /// Mesa: the one width of team that is compiled for `filled_rows`.
    pub const ONLY_FILLED_LANES: usize = 4;
}

pub(super) mod spmm {
    /// H100: one entry of a row takes about as long as the whole device needs for this many.
    pub const ENTRIES_PER_STEP: usize = 6000;
    /// H100: rows are even if none is longer than this many times the mean,
    pub const EVEN_SPREAD: usize = 2;
    /// where that length is kept within these.
    pub const EVEN_LENGTHS: [usize; 2] = [32, 512];
    /// H100: threads across a row of X, where rows gather from anywhere,
    pub const THREADS_ACROSS: usize = 8;
    /// where they gather from cache,
    pub const THREADS_ACROSS_IN_STEP: usize = 4;
    /// and at most where most rows are empty.
    pub const THREADS_ACROSS_FEW_ROWS: usize = 16;
    /// H100: steps in a share. Long ones leave fewer carries,
    pub const LONG_SHARE: usize = 256;
    /// short ones fill the device on a small matrix,
    pub const SHORT_SHARE: usize = 32;
    /// and these keep a workgroup's loads of A close together
    pub const NARROW_SHARE: usize = 64;
    /// where a share has at most this many threads.
    pub const NARROW_THREADS: usize = 2;
}

pub(super) mod sddmm {
    /// Not fitted: this many threads load one line of a GPU's cache, at four `f32`s each.
    pub const MOST_LANES: usize = 8;
}

pub(super) mod spgeam {
    /// H100: a wrong guess that two patterns are the same costs a round trip, and comparing this many
    /// columns first avoids nearly all of them.
    pub const GLANCES: usize = 16;
}

pub(super) mod spgemm {
    /// A budget, not a measurement: the most scratch for accumulators or sorting. Index tables, which
    /// take a word per row and per entry of A, come on top.
    pub const SCRATCH_BYTES: usize = 1 << 30;
    /// H100: the most entries in a row of A that one thread merges.
    pub const SHORT_ROW: usize = 32;
    /// Mesa: the same, where only one size is compiled.
    pub const ONLY_SHORT_ROW: usize = 12;
    /// H100: the fewest lanes on a narrow row.
    pub const LEAST_NARROW_LANES: usize = 8;
    /// H100: threads' worth of workgroup memory in the largest hash table.
    pub const TABLE_THREADS: usize = 256;
    /// H100: larger tables leave room for few rows at once, so a bitmap beats them
    pub const SMALL_TABLE: usize = 256;
    /// if it spans at most this many columns,
    pub const SHORT_WINDOW: usize = 1 << 16;
    /// or if their rows are at most this many, and can run beside the long ones.
    pub const FEW_ROWS: usize = 1 << 16;
    /// H100: the fewest and the most threads on a bitmap.
    pub const BITMAP_THREADS: [usize; 2] = [256, 1024];
    /// H100: the threads of a share of `merge_rows`, each with its picoseconds per product.
    pub const SHARE_PS: [(usize, f64); 3] = [(128, 40.0), (256, 48.0), (512, 80.0)];
    /// H100: picoseconds per product by `hash_row`, where neighbouring rows share their rows of B.
    pub const IN_STEP_PS: f64 = 20.0;
    /// H100: picoseconds per product in a bitmap while the device is full,
    pub const BITMAP_PS: f64 = 16.0;
    /// per product of a row that one workgroup is left alone with,
    pub const LONE_BITMAP_PS: f64 = 3500.0;
    /// and per column of each row's window.
    pub const WINDOW_COLUMN_PS: f64 = 0.25;
    /// H100: how much longer a bitmap takes without atomic addition.
    pub const WITHOUT_ATOMICS: f64 = 3.0;
    /// H100: picoseconds per product by `merge_path`,
    pub const SORT_PS: f64 = 65.0;
    /// and in each round of merging per product, and per product of a long row.
    pub const ROUND_PS: [f64; 2] = [3.0, 13.0];
    /// H100: rounds begin to count from rows of this many products.
    pub const ROUNDS_FROM: f64 = 256.0;
}
