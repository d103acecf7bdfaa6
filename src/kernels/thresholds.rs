//! Every fitted number by which a kernel chooses its method and sizes, with where it was measured.
//!
//! "H100" means f32 on an NVIDIA H100, on the `speed`, `balance`, `choice` and `awkward` suites, on
//! other generated matrices of their kinds, and on real ones. Never on `held_out`.
//! "Mesa" means lavapipe and llvmpipe 22.3 on two cores.

/// H100: with fewer threads, some multiprocessors idle. One iteration of a row's loop also takes
/// about as long as the whole device needs for this many entries.
pub(super) const GPU_THREADS_TO_FILL: usize = 1 << 17;
/// Mesa: more scratch than this leaves the host's caches.
pub(super) const SOFTWARE_SCRATCH_BYTES: usize = 1 << 22;
/// H100: its multiprocessors.
pub(super) const GPU_CORES: usize = 132;
/// H100: of its 50 MB of L2 cache, what an operand that every multiprocessor reads can count on.
pub(super) const GPU_CACHE_BYTES: usize = 16 << 20;
/// Mesa: its threads.
pub(super) const SOFTWARE_CORES: usize = 2;
/// A budget, not a measurement: the most memory for a repacked matrix, over the matrix's own.
pub(super) const MOST_REPACKED: f64 = 1.25;

/// H100: rows are even if none is longer than this many times the mean.
pub(super) const EVEN_SPREAD: usize = 2;
/// H100: columns are scattered if a run of entries reads this many lines of x for each.
pub(super) const SCATTERED: f64 = 0.4;
/// H100: work is worth putting in order of columns if it would cross x this many times.
pub(super) const MANY_SWEEPS: f64 = 2.0;
/// H100: the bytes that its caches fetch and keep together.
pub(super) const LINE_BYTES: usize = 128;

/// H100: up to this many entries, the wait for a sparse result's size is a tenth of the job or more.
pub(super) const FEW_RESULT_ENTRIES: usize = 1 << 25;
/// Mesa: the same, where memory is dearer and waiting is cheap.
pub(super) const SOFTWARE_FEW_RESULT_ENTRIES: usize = 1 << 23;
/// H100: passes over this many entries or products take longer than one more submission does.
pub(super) const WORTH_A_SUBMISSION: usize = 1 << 17;

pub(super) mod sliced {
    /// H100: the calls that repay the repacking.
    pub const CALLS_TO_PAY: u64 = 20;
    /// H100: the most loads of x that a thread has in flight, as scalars
    pub const MOST_SCALARS: usize = 9;
    /// and as vectors.
    pub const MOST_VECTORS: usize = 5;
    /// H100: with more dense vectors, the sparse operand is too little of an SpMM's traffic.
    pub const WIDEST: usize = 24;
}

pub(super) mod column_blocks {
    /// H100: the calls that repay the repacking.
    pub const CALLS_TO_PAY: u64 = 100;
    /// H100: with fewer entries for each thread that fills it, clearing the blocks' sums costs more than
    /// their order saves,
    pub const LEAST_ENTRIES_PER_THREAD: usize = 16;
    /// or with this few where rows are even, so that no sums collide.
    pub const LEAST_EVEN_ENTRIES_PER_THREAD: usize = 8;
    /// H100: the largest workgroup is the quickest.
    pub const MOST_THREADS: usize = 1024;
    /// H100: one slot in this many is kept for spreading long rows, whose sums would collide.
    pub const SLOTS_PER_SPARE: usize = 6;
    /// H100: rows are kept whole if a block has room for this many of the longest.
    pub const WHOLE_ROWS_IN_A_BLOCK: usize = 16;
    /// H100: blocks are made smaller while the largest is this many times the mean,
    pub const UNEVEN: f64 = 1.25;
    /// up to this many times as many.
    pub const MOST_ROUNDS: usize = 3;
    /// H100: sorting more finely gains nothing than to this many entries,
    pub const ENTRIES_PER_BUCKET: usize = 2;
    /// or to a line of x.
    pub const LEAST_BUCKET_BITS: usize = 5;
}

pub(super) mod teams {
    /// H100: the calls that repay listing the jobs.
    pub const CALLS_TO_PAY: u64 = 10;
    /// H100: lines of X across a tile, unless it is narrowed to stay in cache,
    pub const TILE_LINES: usize = 2;
    /// and where all of X does, or tiles would share lines.
    pub const WIDE_TILE_LINES: usize = 4;
    /// Mesa: the one width of team that is compiled.
    pub const ONLY_LANES: usize = 2;
    /// H100: jobs are short enough to fill the device once, or this many times where X outgrows the cache.
    pub const FILLS: usize = 4;
    /// H100: the fewest entries in a job,
    pub const SHORTEST_JOB: usize = 8;
    /// the most where rows are uneven,
    pub const LONGEST_UNEVEN_JOB: usize = 64;
    /// and the most where they are even, and so move through X together.
    pub const LONGEST_JOB: usize = 2048;
    /// H100: jobs this many times as long are quicker than a second pass.
    pub const STRETCH: usize = 3;
    /// H100: the parts of X by which jobs that sweep it are ordered.
    pub const BANDS: usize = 128;
}

pub(super) mod dsmm {
    /// H100: up to this many products, transposing takes longer than the strided loads that it spares,
    pub const FEW_PRODUCTS: usize = 1 << 20;
    /// or up to this many,
    pub const FEW_PRODUCTS_OF_LOW_X: usize = 1 << 22;
    /// where X has no more rows than this, and so would give each entry only a sector.
    pub const LOW_X: usize = 8;
    /// H100: the threads that transpose a tile.
    pub const TILE_THREADS: usize = 512;
    /// H100: the most threads across a row. Wider tiles of X leave the cache.
    pub const MOST_ACROSS: usize = 8;
    /// H100: in a small product, a thread per element wins while no row is longer.
    pub const LONGEST_FOR_A_THREAD: usize = 48;
    /// Mesa: the one number of threads across a row that is compiled.
    pub const ONLY_LANES: usize = 2;
}

pub(super) mod spmv {
    /// H100: the parts of x by which shares that sweep it are ordered.
    pub const BANDS: usize = 1024;
    /// H100: a thread per row wins while no row is longer.
    pub const LONGEST_FOR_A_THREAD: usize = 8;
    /// H100: a team per row wins while rows are even, and none is longer than this.
    pub const LONGEST_FOR_A_TEAM: usize = 1024;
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
    /// H100: one entry of a row takes about as long as the whole device needs for this many products,
    pub const PRODUCTS_PER_STEP: usize = 1 << 18;
    /// among which storing a row counts as this many entries.
    pub const ENTRIES_PER_STORE: usize = 5;
    /// H100: past this many times the mean, rows are worth sorting by length.
    pub const WIDEST_SPREAD: usize = 32;
    /// H100: rows of up to this many entries are not worth listing,
    pub const TINY_ROW: usize = 4;
    /// one thread is quickest with the whole of a row this short,
    pub const SHORT_ROW: usize = 16;
    /// and several are quicker on rows this long,
    pub const LONG_ROW: usize = 100;
    /// or this long on average if they are uneven.
    pub const LONG_UNEVEN_ROW: usize = 32;
    /// H100: threads across a row of X, where rows gather from anywhere,
    pub const THREADS_ACROSS: usize = 8;
    /// where they gather from cache,
    pub const THREADS_ACROSS_IN_STEP: usize = 4;
    /// and at most where most rows are empty.
    pub const THREADS_ACROSS_FEW_ROWS: usize = 16;
    /// H100: from this many packs across a row, a thread takes two.
    pub const MANY_PACKS: usize = 16;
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

pub(super) mod transpose {
    /// H100: a larger tile writes longer runs of each digit. Past this, too few tiles run at once.
    pub const TILE_THREADS: usize = 512;
    /// H100: with columns up to this long, four searches to a thread still fit the cache.
    pub const SHORT_COLUMN: usize = 16;
}

pub(super) mod spgeam {
    /// H100: a wrong guess that two patterns are the same costs a round trip, and comparing this many
    /// columns first avoids nearly all of them.
    pub const GLANCES: usize = 16;
}

pub(super) mod followers {
    /// H100: products, for each thread that fills it, from which looking for followers pays.
    pub const PRODUCTS_TO_PAY: usize = 512;
    /// H100: a thread compares about this many entries of a row,
    pub const COMPARED_PER_LANE: usize = 12;
    /// and at most this many share one.
    pub const MOST_COMPARING_LANES: usize = 8;
    /// H100: the threads on a run, for each entry in a row of B,
    pub const LANES_PER_ENTRY: usize = 2;
    /// and at least.
    pub const LEAST_LANES: usize = 16;
    /// H100: one thread's search takes about as long as the whole device needs for this many products,
    pub const PRODUCTS_PER_SEARCH: usize = 1 << 14;
    /// and it may always make this many.
    pub const FREE_SEARCHES: usize = 512;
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
    /// H100: past this many products, smaller tables for the fill save more than the wait for their size.
    pub const WORTH_FITTING_TABLES: usize = 1 << 23;
    /// H100: larger tables leave room for few rows at once, so a bitmap beats them
    pub const SMALL_TABLE: usize = 256;
    /// if it spans at most this many columns,
    pub const SHORT_WINDOW: usize = 1 << 16;
    /// or if their rows are at most this many, and can run beside the long ones.
    pub const FEW_ROWS: usize = 1 << 16;
    /// H100: the fewest threads on a bitmap,
    pub const LEAST_BITMAP_THREADS: usize = 256;
    /// and the most.
    pub const MOST_BITMAP_THREADS: usize = 1024;
    /// H100: a bitmap for every row takes less time than a census, with up to this many rows,
    pub const ROWS_IN_FEW_ROUNDS: usize = 1 << 13;
    /// elements of the result, zero or not,
    pub const FEW_ELEMENTS: usize = 1 << 23;
    /// entries of B,
    pub const FEW_ENTRIES: usize = 1 << 18;
    /// and products to be expected.
    pub const FEW_PRODUCTS: usize = 1 << 24;
    /// H100: keeping 64 bits of a bitmap for the fill costs less than finding this many products again.
    pub const PRODUCTS_PER_KEPT_PAIR: usize = 2;
    /// H100: a row is split over workgroups if it has more than this many products,
    pub const SHORTEST_SPLIT_ROW: usize = 1 << 13;
    /// more than one in this many of all the products,
    pub const MOST_SPLIT_ROWS: usize = 1024;
    /// and more than one for every so many columns.
    pub const COLUMNS_PER_SPLIT_PRODUCT: usize = 128;
    /// H100: the threads of a share of `merge_rows`, each with its picoseconds per product.
    pub const SHARE_PS: [(usize, f64); 3] = [(128, 25.0), (256, 24.0), (512, 30.0)];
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
