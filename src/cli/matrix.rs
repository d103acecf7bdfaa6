//! `kernel-assay matrix`

use std::path::Path;

use super::flags::{RunFlags, expand_each};
use super::session::{self, Detail};
use super::{Exit, Stop};
use crate::kernel::Registry;
use crate::matrix::MatrixSpec;
use crate::op::{MAX_WIDTH, ValueMode};
use crate::spec::{Dtype, Op};
use crate::suite::Group;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  kernel-assay matrix web.mtx --op spmv
  kernel-assay matrix web.mtx --op spmv --beta 0,1 --calls 100 --cold
  kernel-assay matrix rmat:scale=16,degree=16 --widths 8,32 --kernels kernels.toml --with-builtin")]
pub(super) struct Arguments {
    /// Matrix Market files, plain or gzipped, or specs such as rmat:scale=16,degree=16
    #[arg(required = true, value_name = "FILE|SPEC")]
    matrices: Vec<String>,
    /// Keep each file's pattern and generate its values; this admits complex files
    #[arg(long)]
    pattern_only: bool,
    /// Dense columns for spmm, spmm_t and sddmm, and dense rows for dsmm
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "32")]
    #[arg(value_parser = clap::builder::RangedU64ValueParser::<usize>::new().range(1..=MAX_WIDTH as u64))]
    widths: Vec<usize>,
    /// Scales of the old output in spmv, spmm and dsmm; 0,1 times both overwriting and adding
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "0")]
    #[arg(allow_hyphen_values = true, value_parser = parse_scale)]
    beta: Vec<f64>,
    /// Scalar types: f32, f64
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "f32")]
    dtypes: Vec<Dtype>,
    #[command(flatten)]
    flags: RunFlags,
}

fn parse_scale(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|scale: &f64| scale.is_finite()).ok_or("expected a finite number")
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Result<Exit, Stop> {
    let mut trials = Vec::new();
    for argument in &expand_each(&arguments.matrices)? {
        let spec = MatrixSpec::from_argument(argument, Path::new(""), arguments.pattern_only)?;
        let values = if spec.has_values() { ValueMode::Given } else { ValueMode::Uniform };
        for &op in Op::SPARSE {
            // The user's matrix is the operand itself, whichever way round a case id names it.
            let matrix =
                if op.settings().names_transpose { spec.transpose() } else { spec.clone() };
            let (dtypes, widths) = (arguments.dtypes.clone(), arguments.widths.clone());
            // The beta of a sum scales its second operand, and not an old output.
            let beta = match op.settings().pairing {
                None => arguments.beta.iter().copied().map(Some).collect(),
                Some(_) => vec![None],
            };
            let group = Group {
                beta,
                ops: vec![op],
                dtypes,
                widths,
                values: vec![values],
                timed: true,
                ..Group::of(vec![matrix])
            };
            trials.extend(group.trials());
        }
    }
    session::run(&arguments.flags, &trials, arguments.flags.lineup(registry)?, Detail::Summary)
}
