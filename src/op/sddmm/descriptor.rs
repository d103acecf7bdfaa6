//! `sddmm` as case ids, manifests, `init` and `export` know it.

use super::SampledProduct;
use crate::error::Result;
use crate::matrix::{Loader, MatrixSize};
use crate::memory::past_memory;
use crate::op::descriptor::{Builders, Descriptor, Inputs, ResultKind};
use crate::op::hints::{ENTRIES, Hints, OUTPUT, ROWS};
use crate::op::input::{Input, Setting, Settings, SizeOf, check_dense_size};
use crate::op::vocabulary::{
    A, Buffers, Content, DenseNames, Quantities, Vocabulary, bytes, sparse_buffers,
};
use crate::op::{Export, Operands, Problem};
use crate::scalar::Scalar;
use crate::spec::Op;

pub(in crate::op) fn descriptors() -> Vec<Descriptor> {
    let settings = Settings {
        keys: &[Setting::Width, Setting::U, Setting::V],
        usual_beta: 0.0,
        pairing: None,
        names_transpose: false,
        refusal,
    };
    let dense = vec![("u", Content::Scalars), ("v", Content::Scalars)];
    vec![Descriptor {
        op: Op::Sddmm,
        inputs: Inputs::Sparse(settings, Builders(build, build)),
        result: ResultKind::Dense,
        vocabulary: Vocabulary {
            inputs: [sparse_buffers(A.arrays), dense].concat(),
            outputs: vec![("c.values", Content::Scalars)],
            dense: vec![
                DenseNames { name: "u", extents: &["a.rows", "n"], ld: "u.ld" },
                DenseNames { name: "v", extents: &["a.cols", "n"], ld: "v.ld" },
            ],
            whole: [&A.sizes[..], &["n"]].concat(),
            ..Vocabulary::default()
        },
        hints: Hints {
            synonyms: vec![
                ("u", "u x q lhs left"),
                ("v", "v y k rhs right"),
                ("c.values", OUTPUT),
                ("a.rows", ROWS),
                ("a.cols", "cols ncols columns"),
                ("n", "k d dim inner features width"),
                ("a.nnz", ENTRIES),
            ],
            compressed_axis: Some("row"),
            threads: "a.rows",
            serial_loop_len: Some("a.max_row_len * (n + 2) + 1"),
            ..Hints::default()
        },
    }]
}

fn build<T: Scalar>(input: &Input, loader: &mut Loader) -> Result<Problem<T>> {
    SampledProduct::build(input, loader).map(Problem::Sddmm)
}

fn refusal(input: &Input, [a, _]: [MatrixSize; 2], size_of: SizeOf<'_>) -> Result<Option<String>> {
    if let Err(past_limit) = check_dense_size(a.rows.max(a.cols), input.width) {
        return Ok(Some(past_limit.to_string()));
    }
    for (fixed, rows) in [(&input.u, a.rows), (&input.v, a.cols)] {
        fixed.as_ref().map_or(Ok(()), |fixed| fixed.check_len(rows * input.width, size_of))?;
    }
    Ok(past_memory((80 * a.entries + (8 + 24 * input.width) * (a.rows + a.cols)) as u64))
}

impl<T: Scalar> Operands for SampledProduct<T> {
    fn buffers(&self) -> Buffers<'_> {
        [A.buffers_of(&self.a), vec![("u", bytes(&self.u)), ("v", bytes(&self.v))]].concat()
    }

    fn numbers(&self) -> Quantities {
        let whole = [A.sizes_of(&self.a), vec![("n", self.width)]].concat();
        Quantities { whole, real: Vec::new() }
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        let Self { a, u, v, width } = self;
        export.note("description", "expected = a * (u @ v.T) at each entry of a, row by row");
        export.matrix("a", "The sparse operand", a)?;
        export.operand("u", "A row for each row of a", &[a.rows(), *width], u)?;
        export.operand("v", "A row for each column of a", &[a.cols(), *width], v)
    }
}
