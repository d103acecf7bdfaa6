//! `csr_transpose` as case ids, manifests, `init` and `export` know it.

use super::Transposition;
use crate::error::Result;
use crate::matrix::Loader;
use crate::memory::past_memory;
use crate::op::descriptor::{Builders, Descriptor, Inputs, ResultKind};
use crate::op::hints::{ENTRIES, Hints, SHAPE_OF_A};
use crate::op::input::{Input, Setting, Settings};
use crate::op::values::Filler;
use crate::op::vocabulary::{A, Buffers, C, Quantities, Vocabulary, sparse_buffers};
use crate::op::{Export, Operands, Problem};
use crate::scalar::Scalar;
use crate::spec::Op;

pub(in crate::op) fn descriptors() -> Vec<Descriptor> {
    let settings = Settings {
        keys: &[Setting::With],
        usual_beta: 0.0,
        pairing: None,
        names_transpose: false,
        refusal: |_, [a, _], _| Ok(past_memory((112 * a.entries + 48 * (a.rows + a.cols)) as u64)),
    };
    vec![Descriptor {
        op: Op::CsrTranspose,
        inputs: Inputs::Sparse(settings, Builders(build, build)),
        result: ResultKind::Sparse { rows: "a.cols", most_entries: &["a.nnz"] },
        vocabulary: Vocabulary {
            inputs: sparse_buffers(A.arrays),
            outputs: sparse_buffers(C),
            whole: [&A.sizes[..], &["c.nnz"]].concat(),
            ..Vocabulary::default()
        },
        hints: Hints {
            synonyms: [&SHAPE_OF_A[..], &[("a.nnz", ENTRIES)]].concat(),
            compressed_axis: Some("row"),
            threads: "a.rows",
            ..Hints::default()
        },
    }]
}

fn build<T: Scalar>(input: &Input, loader: &mut Loader) -> Result<Problem<T>> {
    let matrix = loader.load(&input.a)?;
    let a =
        Filler::new(input, loader.seed, 1).leading_matrix("a", &matrix).disordered(input.with)?;
    Ok(Problem::Transpose(Transposition { a }))
}

impl<T: Scalar> Operands for Transposition<T> {
    fn buffers(&self) -> Buffers<'_> {
        A.buffers_of(&self.a)
    }

    fn numbers(&self) -> Quantities {
        Quantities { whole: A.sizes_of(&self.a), real: Vec::new() }
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        export.note("description", "expected = a.T");
        export.matrix("a", "The operand", &self.a)
    }
}
