//! Host side of shaders/sliced/.

use super::dense_product::DenseProduct;
use super::engine::{Shader, shader_constant};
use super::error::{Error, Result};
use super::merge_path::Packing;
use super::scan;
use super::survey::RowLens;
use super::thresholds::MOST_REPACKED;
use super::thresholds::sliced::*;
use super::workers::{Crew, Jobs};
use super::{Choice, Real};

const SLICE: usize = shader_constant("sliced/layout.wgsl", "SLICE");
const LONGEST_ROW: usize = shader_constant("sliced/layout.wgsl", "LONGEST_ROW");
const MOST_LINES: usize = shader_constant("sliced/lines.wgsl", "LINES");

/// A matrix whose rows have their words. Its values are not yet copied.
pub(super) struct Slices {
    padded_len: usize,
    mean: usize,
}

impl Slices {
    pub async fn find<T: Real>(plan: &mut DenseProduct<T>, lens: RowLens) -> Result<Self> {
        plan.check_repackable()?;
        if lens.longest > LONGEST_ROW {
            return Err(Error::Limit(format!(
                "`sliced` takes rows of up to {LONGEST_ROW} entries"
            )));
        }
        let (rows, planner) = (plan.a.rows, &mut plan.planner);
        let slices = rows.div_ceil(SLICE);
        planner.scratch::<u32>("row_words", rows)?;
        let slice_ptr = planner.scratch::<u32>("slice_ptr", slices + 1)?;
        let mut steps = vec![planner.threads(&Shader::new("sliced/find_leaders.wgsl"), rows)?];
        steps.extend(scan::plan(planner, "slice_ptr", slices, 0)?);
        let padded_len = planner.read(&steps, &slice_ptr, slices..slices + 1).await?[0] as usize;
        Ok(Self { padded_len, mean: lens.mean })
    }

    /// If rows are in step, and the copy is small and will be used often enough to pay.
    pub async fn if_they_pay<T: Real>(
        plan: &mut DenseProduct<T>,
        lens: RowLens,
    ) -> Result<Option<Self>> {
        let (a, processor) = (plan.a, plan.processor());
        let fills_device = a.rows * plan.width.div_ceil(4) >= processor.threads_to_fill;
        let suits = lens.are_in_step && fills_device && lens.longest <= LONGEST_ROW;
        if !suits || !plan.may_repack(CALLS_TO_PAY) {
            return Ok(None);
        }
        let slices = Self::find(plan, lens).await?;
        let bytes = slices.padded_len * size_of::<T>();
        let fits = (bytes + 4 * a.rows) as f64 <= MOST_REPACKED * a.bytes::<T>() as f64
            && bytes <= plan.planner.context.profile().largest_binding();
        match fits {
            true => plan.choice = Choice::new("sliced", format!("rows are in step: {lens}")),
            false => plan.planner.discard(&["row_words", "slice_ptr"]),
        }
        Ok(fits.then_some(slices))
    }

    /// Plans an SpMV or SpMM.
    pub fn by_rows<T: Real>(self, plan: &mut DenseProduct<T>, packing: Packing) -> Result<()> {
        // As few turns as can be, with as little left over.
        let most = if packing.columns == 1 { MOST_SCALARS } else { MOST_VECTORS };
        let turn = match plan.processor().has_slow_compiler {
            true => most,
            false => self.mean.div_ceil(self.mean.div_ceil(most).max(1)).max(3),
        };
        self.place_values(plan)?;
        plan.planner.count("packs", packing.packs);
        let shader = packing.shader::<T>("sliced/rows.wgsl").with_u32("TURN", turn);
        plan.push_row_pass(&shader, plan.a.rows * packing.packs, 1, packing.packs)
    }

    /// Plans a DSMM.
    pub fn by_lines<T: Real>(self, plan: &mut DenseProduct<T>) -> Result<()> {
        self.place_values(plan)?;
        const SHADER: &str = "sliced/lines.wgsl";
        const ROWS: usize = shader_constant(SHADER, "PRODUCT_THREADS");
        let lines = match plan.processor().has_slow_compiler {
            true => 4,
            false => plan.width.div_ceil(plan.width.div_ceil(MOST_LINES)).next_multiple_of(4),
        };
        let shader = Shader::of::<T>(SHADER).with_u32("LINES", lines);
        let workgroups = plan.a.rows.div_ceil(ROWS) * plan.width.div_ceil(lines);
        plan.crews.push(Crew::known(Jobs::AllRows, ROWS, 1));
        plan.passes.push(plan.planner.workgroups(&shader, workgroups)?);
        Ok(())
    }

    fn place_values<T: Real>(&self, plan: &mut DenseProduct<T>) -> Result<()> {
        plan.planner.scratch::<T>("sliced_values", self.padded_len)?;
        plan.planner.alias("leader_columns", "col_idx");
        let shader = Shader::of::<T>("sliced/place_values.wgsl");
        plan.copy_values_by(plan.planner.threads(&shader, plan.a.rows)?)
    }
}
