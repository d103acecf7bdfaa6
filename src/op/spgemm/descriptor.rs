//! `spgemm` as case ids, manifests, `init` and `export` know it.

use super::{SparseProduct, check_shapes};
use crate::error::Result;
use crate::matrix::Loader;
use crate::memory::past_memory;
use crate::op::descriptor::{Builders, Descriptor, Inputs, ResultKind};
use crate::op::hints::{ENTRIES, Hints, INNER, OUTER, ROWS};
use crate::op::input::{Input, Pairing, Partner, Setting, Settings};
use crate::op::vocabulary::{A, B, Buffers, C, Quantities, Vocabulary, sparse_buffers};
use crate::op::{Export, Operands, Problem};
use crate::scalar::Scalar;
use crate::spec::Op;

pub(in crate::op) fn descriptors() -> Vec<Descriptor> {
    let settings = Settings {
        keys: &[Setting::With],
        usual_beta: 0.0,
        pairing: Some(Pairing { usual: Partner::Transposed, check_shapes }),
        names_transpose: false,
        refusal: |_, [a, b], _| {
            Ok(past_memory(48 * (a.entries + b.entries + a.rows + b.rows + b.cols) as u64))
        },
    };
    vec![Descriptor {
        op: Op::Spgemm,
        inputs: Inputs::Sparse(settings, Builders(build, build)),
        result: ResultKind::Sparse { rows: "a.rows", most_entries: &["products"] },
        vocabulary: Vocabulary {
            inputs: [A.arrays, B.arrays].map(sparse_buffers).concat(),
            outputs: sparse_buffers(C),
            whole: [&A.sizes[..], &B.sizes, &["c.nnz", "products", "max_row_products"]].concat(),
            ..Vocabulary::default()
        },
        hints: Hints {
            synonyms: vec![
                ("a.rows", ROWS),
                ("a.cols", INNER),
                ("b.cols", OUTER),
                ("a.nnz", ENTRIES),
            ],
            compressed_axis: Some("row"),
            threads: "a.rows",
            ..Hints::default()
        },
    }]
}

fn build<T: Scalar>(input: &Input, loader: &mut Loader) -> Result<Problem<T>> {
    SparseProduct::build(input, loader).map(Problem::Spgemm)
}

impl<T: Scalar> Operands for SparseProduct<T> {
    fn buffers(&self) -> Buffers<'_> {
        [A.buffers_of(&self.a), B.buffers_of(&self.b)].concat()
    }

    fn numbers(&self) -> Quantities {
        let by_row = self.products_by_row();
        let most = by_row.iter().copied().max().unwrap_or(0);
        let products = vec![("products", by_row.iter().sum()), ("max_row_products", most)];
        let whole = [A.sizes_of(&self.a), B.sizes_of(&self.b), products].concat();
        Quantities { whole, real: Vec::new() }
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        export.note("description", "expected = a @ b");
        export.matrix("a", "The left operand", &self.a)?;
        export.matrix("b", "The right operand", &self.b)
    }
}
