//! What an operation tells `init` of the shaders that people write for it.

/// One of our names, and the words that shaders use for it.
pub(crate) type Synonyms = (&'static str, &'static str);

pub(super) const OUTPUT: &str = "y c out output result counts samples";
pub(super) const ENTRIES: &str = "nonzeros zeros entries";
/// BLAS's `m`, `k` and `n`, the extents of a product of matrices.
pub(super) const ROWS: &str = "m rows nrows height";
pub(super) const INNER: &str = "k inner";
pub(super) const OUTER: &str = "n cols ncols columns width";
/// For an operation with no third extent, where `n` may be either of A's.
pub(super) const SHAPE_OF_A: [Synonyms; 2] =
    [("a.rows", "m n rows nrows height size"), ("a.cols", "n k cols ncols columns width")];

/// The texts are a manifest's formulas, unless they say otherwise.
#[derive(Default)]
pub(crate) struct Hints {
    /// Other names for the operation, with spaces between.
    pub aliases: &'static str,
    pub synonyms: Vec<Synonyms>,
    /// One of our numbers that shaders mean something else by.
    pub false_friend: Option<&'static str>,
    /// `row` or `col`: what the sparse operand's pointers run over.
    pub compressed_axis: Option<&'static str>,
    /// The usual number of threads.
    pub threads: &'static str,
    /// Whether `threads` counts pieces of work that a whole workgroup may take, as rows are.
    pub may_count_workgroups: bool,
    /// In place of `threads`, where a workgroup has two dimensions.
    pub threads_in_plane: Option<[&'static str; 2]>,
    /// In place of `threads`, where they add to the output atomically.
    pub threads_if_atomic: Option<&'static str>,
    /// The iterations of a thread that walks a whole row.
    pub serial_loop_len: Option<&'static str>,
}
