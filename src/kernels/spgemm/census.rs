//! Host side of spgemm/bin.wgsl: the sizes that are read back before a method is planned.

use super::Spgemm;
use super::followers::{self, Followers};
use super::room::largest_table;
use crate::kernels::engine::{Shader, shader_constant};
use crate::kernels::error::{Error, Result};
use crate::kernels::sparse_result::{Phase, SparseResult};
use crate::kernels::thresholds::spgemm::{ONLY_SHORT_ROW, SHORT_ROW};
use crate::kernels::{Profile, Real, scan};

const SHADER: &str = "spgemm/bin.wgsl";
const COUNTING: &str = "spgemm/count_products.wgsl";
const _: () = assert!(shader_constant(COUNTING, "BLOCK") == scan::BLOCK);
pub(super) const BINS: usize = shader_constant("spgemm/census.wgsl", "BINS");
/// The bins before this one hold short rows.
pub(super) const NARROW_BIN: usize = shader_constant(SHADER, "NARROW");
/// The most products in a row of the bin before the last.
pub(super) const LARGEST_TABLE: usize = shader_constant(SHADER, "LARGEST");
/// Rows with more products than this are counted by their size.
pub(super) const LEAST_SIZED: usize = shader_constant(SHADER, "LEAST_SIZED");

pub(super) struct Census {
    pub rows_in_bin: Vec<u32>,
    /// Those of up to twice `LEAST_SIZED` products, of up to four times, and so on.
    rows_by_size: Vec<u32>,
    pub products: usize,
    pub most_in_a_row: usize,
    pub widest_narrow_row: usize,
    /// In entries of A.
    pub longest_short_row: usize,
    pub products_in_last_bin: usize,
    /// Those of narrow rows, and of short rows that follow their neighbours.
    pub products_in_step: usize,
    /// `None` unless some were sought and found.
    pub followers: Option<Followers>,
    /// A word for each row, for a method to list rows in.
    pub binned_rows: wgpu::Buffer,
}

impl Census {
    /// Numbers the products, and counts the rows by their share of them.
    pub async fn take<T: Real>(plan: &mut SparseResult<T>, seeks_followers: bool) -> Result<Self> {
        number_products(plan)?;
        plan.start_if_long(plan.a.nnz)?;
        let (binning, a) = (binning::<T>(plan.profile(), Phase::Count), plan.a);
        let planner = &mut plan.planner;
        let binned_rows = planner.scratch::<u32>("binned_rows", a.rows)?;
        let (buffer, layout) = planner.scratch_for(&binning, "census", 1)?;
        let steps = [planner.clear("census"), planner.threads(&binning, a.rows)?];
        plan.enqueue_partitioning(steps);
        if seeks_followers {
            followers::seek(plan)?;
        }

        let words = plan.read(&buffer, 0..layout.words()).await?;
        let count = |name| layout.member(&words, name)[0] as usize;
        let (products, most) = (count("products"), Spgemm::<T>::MAX_PRODUCTS);
        if products > most {
            let cause = format!("it takes at least {products} products, and the limit is {most}");
            return Err(Error::Limit(cause));
        }
        Ok(Self {
            rows_in_bin: layout.member(&words, "rows_in_bin").into(),
            rows_by_size: layout.member(&words, "rows_by_size").into(),
            products,
            most_in_a_row: count("most_in_a_row"),
            widest_narrow_row: count("widest_narrow_row"),
            longest_short_row: count("longest_short_row"),
            products_in_last_bin: count("products_in_last_bin"),
            products_in_step: count("products_in_step"),
            followers: (count("runs") > 0).then(|| Followers {
                runs: count("runs"),
                products: count("products_of_followers"),
            }),
            binned_rows,
        })
    }

    /// For each class of rows past `products`, a power of two: their number, and what each is past.
    fn sizes_past(&self, products: usize) -> impl Iterator<Item = (usize, usize)> {
        let class = |(at, rows): (usize, &u32)| (*rows as usize, LEAST_SIZED << at);
        self.rows_by_size.iter().enumerate().map(class).filter(move |(_, past)| *past >= products)
    }

    /// The rows with more than this many products, which is a power of two.
    pub fn rows_past(&self, products: usize) -> usize {
        self.sizes_past(products).map(|(rows, _)| rows).sum()
    }

    /// Together they have more products than this, and at most twice as many.
    pub fn least_products_past(&self, products: usize) -> usize {
        self.sizes_past(products).map(|(rows, past)| rows * past).sum()
    }
}

/// Enqueues the passes that fill `product_ptr`.
pub(super) fn number_products<T: Real>(plan: &mut SparseResult<T>) -> Result<()> {
    let (entries, planner) = (plan.a.nnz, &mut plan.planner);
    planner.scratch::<u32>("product_ptr", entries + 1)?;
    let steps = scan::plan_of_counts(planner, &Shader::of::<T>(COUNTING), "product_ptr", entries)?;
    plan.enqueue_partitioning(steps);
    Ok(())
}

/// The shader that counts each bin's rows, or that fills `binned_rows` with them.
pub(super) fn binning<T: Real>(profile: &Profile, phase: Phase) -> Shader {
    let short = if profile.processor.has_slow_compiler { ONLY_SHORT_ROW } else { SHORT_ROW };
    phase
        .shader::<T>(SHADER)
        .with_u32("LARGEST", largest_table::<T>(profile))
        .with_u32("SHORT", short)
}
