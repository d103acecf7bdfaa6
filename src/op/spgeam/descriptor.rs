//! `spgeam` as case ids, manifests, `init` and `export` know it.

use super::{SparseSum, check_shapes};
use crate::error::Result;
use crate::matrix::Loader;
use crate::memory::past_memory;
use crate::op::descriptor::{Builders, Descriptor, Inputs, ResultKind};
use crate::op::hints::{ENTRIES, Hints, OUTER, SHAPE_OF_A};
use crate::op::input::{Input, Pairing, Partner, Setting, Settings};
use crate::op::vocabulary::{
    A, B, Buffers, C, Quantities, Vocabulary, bytes, scales, sparse_buffers,
};
use crate::op::{Export, Operands, Problem};
use crate::scalar::Scalar;
use crate::spec::Op;

const BASES: [&str; 3] = ["a.base", "b.base", "c.base"];

pub(in crate::op) fn descriptors() -> Vec<Descriptor> {
    let settings = Settings {
        keys: &[Setting::Alpha, Setting::Beta, Setting::Bases, Setting::With],
        // With 0, B's values would go unchecked.
        usual_beta: 1.0,
        pairing: Some(Pairing { usual: Partner::LikeShaped, check_shapes }),
        names_transpose: false,
        refusal: |_, [a, b], _| {
            Ok(past_memory((112 * (a.entries + b.entries) + 48 * a.rows) as u64))
        },
    };
    let from_zero = BASES.map(|base| (base, 0.0));
    vec![Descriptor {
        op: Op::Spgeam,
        inputs: Inputs::Sparse(settings, Builders(build, build)),
        result: ResultKind::Sparse { rows: "a.rows", most_entries: &["a.nnz", "b.nnz"] },
        vocabulary: Vocabulary {
            inputs: [A.arrays, B.arrays].map(sparse_buffers).concat(),
            outputs: sparse_buffers(C),
            whole: [&A.sizes[..], &B.sizes, &["c.nnz"], &BASES].concat(),
            real: vec!["alpha", "beta"],
            assumptions: [&[("alpha", 1.0), ("beta", 1.0)][..], &from_zero].concat(),
            ..Vocabulary::default()
        },
        hints: Hints {
            synonyms: [SHAPE_OF_A, [("b.cols", OUTER), ("a.nnz", ENTRIES)]].concat(),
            compressed_axis: Some("row"),
            threads: "a.rows",
            serial_loop_len: Some("a.max_row_len + b.max_row_len + 3"),
            ..Hints::default()
        },
    }]
}

fn build<T: Scalar>(input: &Input, loader: &mut Loader) -> Result<Problem<T>> {
    SparseSum::build(input, loader).map(Problem::Spgeam)
}

impl<T: Scalar> Operands for SparseSum<T> {
    fn buffers(&self) -> Buffers<'_> {
        let operands = self.indices().into_iter().zip(&self.operands);
        let arrays = operands.flat_map(|([pointers, columns], matrix)| {
            [bytes(pointers), bytes(columns), bytes(matrix.values())]
        });
        A.arrays.into_iter().chain(B.arrays).zip(arrays).collect()
    }

    fn numbers(&self) -> Quantities {
        let [a, b] = &self.operands;
        let bases = BASES.into_iter().zip(self.bases.map(|base| base as usize)).collect();
        let whole = [A.sizes_of(a), B.sizes_of(b), bases].concat();
        Quantities { whole, real: scales(self.scales) }
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        export.note("description", "expected = alpha * a + beta * b");
        let [a, b] = &self.operands;
        export.matrix("a", "The first operand. A kernel's indices count from `a.base`", a)?;
        export.matrix("b", "The second operand. A kernel's indices count from `b.base`", b)
    }
}
