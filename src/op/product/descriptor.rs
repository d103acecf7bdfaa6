//! The products as case ids, manifests, `init` and `export` know them.

use super::operands::{Product, transposes};
use crate::error::Result;
use crate::matrix::{Loader, MatrixSize};
use crate::memory::past_memory;
use crate::op::descriptor::{Builders, Descriptor, Inputs, ResultKind};
use crate::op::hints::{ENTRIES, Hints, INNER, OUTER, OUTPUT, ROWS, SHAPE_OF_A, Synonyms};
use crate::op::input::{Input, Setting, Settings, SizeOf, check_dense_size};
use crate::op::vocabulary::{
    A, Buffers, Content, DenseNames, MatrixNames, Quantities, Vocabulary, bytes, scales,
    sparse_buffers,
};
use crate::op::{Export, Operands, Problem};
use crate::scalar::Scalar;
use crate::spec::Op;

/// `dsmm`'s sparse operand. Its arrays in CSC are those of its transpose in CSR.
const S: MatrixNames = MatrixNames {
    arrays: ["s.col_ptr", "s.row_idx", "s.values"],
    sizes: ["s.cols", "s.rows", "s.nnz", "s.max_col_len"],
};
const DENSE_SIZES: [&str; 5] = ["n", "x.rows", "x.cols", "y.rows", "y.cols"];
const X: (&str, Content) = ("x", Content::Scalars);
const X_ON_THE_RIGHT: Synonyms = ("x", "x b v vec vector dense input in");

pub(in crate::op) fn descriptors() -> Vec<Descriptor> {
    vec![spmv(), spmm(), dsmm(), transposed(Op::SpmvT, spmv()), transposed(Op::SpmmT, spmm())]
}

/// Its usual kernel walks A's rows, as that of `plain` does, and adds each term to y atomically.
fn transposed(op: Op, plain: Descriptor) -> Descriptor {
    let threads = if op == Op::SpmvT { "a.rows" } else { "x.rows * x.cols" };
    let threads_in_plane = plain.hints.threads_in_plane.map(|_| ["x.cols", "x.rows"]);
    let hints = Hints { threads, threads_in_plane, threads_if_atomic: None, ..plain.hints };
    let mut vocabulary = plain.vocabulary;
    if let [x, y] = &mut vocabulary.dense[..] {
        std::mem::swap(&mut x.extents, &mut y.extents);
    }
    Descriptor { op, hints, vocabulary, ..plain }
}

fn spmv() -> Descriptor {
    let synonyms = [X_ON_THE_RIGHT, ("y", OUTPUT), ("a.nnz", ENTRIES)];
    Descriptor {
        op: Op::Spmv,
        inputs: inputs(Settings {
            keys: &[
                Setting::Alpha,
                Setting::Beta,
                Setting::X,
                Setting::Y,
                Setting::With,
                Setting::Sums,
                Setting::Result,
            ],
            ..SETTINGS
        }),
        result: ResultKind::Dense,
        vocabulary: vocabulary(
            [sparse_buffers(A.arrays), vec![X]].concat(),
            A.sizes.into(),
            [&["a.cols"], &["a.rows"]],
        ),
        hints: Hints {
            synonyms: [&synonyms[..], &SHAPE_OF_A].concat(),
            compressed_axis: Some("row"),
            threads: "a.rows",
            threads_if_atomic: Some("a.nnz"),
            serial_loop_len: Some("a.max_row_len + 1"),
            ..Hints::default()
        },
    }
}

fn spmm() -> Descriptor {
    Descriptor {
        op: Op::Spmm,
        inputs: inputs(SETTINGS),
        result: ResultKind::Dense,
        vocabulary: vocabulary(
            [sparse_buffers(A.arrays), vec![X]].concat(),
            [&A.sizes[..], &DENSE_SIZES].concat(),
            [&["a.cols", "n"], &["a.rows", "n"]],
        ),
        hints: Hints {
            synonyms: vec![
                X_ON_THE_RIGHT,
                ("y", OUTPUT),
                ("a.rows", ROWS),
                ("a.cols", INNER),
                ("n", OUTER),
                ("a.nnz", ENTRIES),
            ],
            compressed_axis: Some("row"),
            serial_loop_len: Some("a.max_row_len + 1"),
            ..one_thread_per_element()
        },
    }
}

fn dsmm() -> Descriptor {
    Descriptor {
        op: Op::Dsmm,
        inputs: inputs(Settings { names_transpose: true, ..SETTINGS }),
        result: ResultKind::Dense,
        vocabulary: vocabulary(
            [vec![X], sparse_buffers(S.arrays)].concat(),
            [&["s.rows", "s.cols", "s.nnz", "s.max_col_len"][..], &DENSE_SIZES].concat(),
            [&["n", "s.rows"], &["n", "s.cols"]],
        ),
        hints: Hints {
            synonyms: vec![
                ("x", "x a dense input lhs left"),
                ("y", OUTPUT),
                ("n", "m batch rows"),
                ("s.rows", INNER),
                ("s.cols", OUTER),
                ("s.nnz", ENTRIES),
            ],
            // In BLAS's letters, which shaders follow, `n` is not the number of dense rows.
            false_friend: Some("n"),
            compressed_axis: Some("col"),
            serial_loop_len: Some("s.max_col_len + 1"),
            ..one_thread_per_element()
        },
    }
}

const SETTINGS: Settings = Settings {
    keys: &[
        Setting::Alpha,
        Setting::Beta,
        Setting::Width,
        Setting::X,
        Setting::Y,
        Setting::With,
        Setting::Sums,
        Setting::Result,
    ],
    usual_beta: 0.0,
    pairing: None,
    names_transpose: false,
    refusal,
};

fn inputs(settings: Settings) -> Inputs {
    fn build<T: Scalar>(input: &Input, loader: &mut Loader) -> Result<Problem<T>> {
        Product::build(input, loader).map(Problem::Product)
    }
    Inputs::Sparse(settings, Builders(build, build))
}

fn refusal(input: &Input, [a, _]: [MatrixSize; 2], size_of: SizeOf<'_>) -> Result<Option<String>> {
    if let Err(past_limit) = check_dense_size(a.rows.max(a.cols), input.width) {
        return Ok(Some(past_limit.to_string()));
    }
    let ([x_len, y_len], copies) =
        if transposes(input.op) { ([a.rows, a.cols], 2) } else { ([a.cols, a.rows], 1) };
    for (fixed, rows) in [(&input.x, x_len), (&input.y, y_len)] {
        fixed.as_ref().map_or(Ok(()), |fixed| fixed.check_len(rows * input.width, size_of))?;
    }
    let needed = 32 * copies * a.entries + 8 * a.rows + input.width * (24 * x_len + 64 * y_len);
    Ok(past_memory(needed as u64))
}

fn vocabulary(
    inputs: Vec<(&'static str, Content)>,
    whole: Vec<&'static str>,
    [x, y]: [&'static [&'static str]; 2],
) -> Vocabulary {
    Vocabulary {
        inputs,
        outputs: vec![("y", Content::Scalars)],
        dense: vec![
            DenseNames { name: "x", extents: x, ld: "x.ld" },
            DenseNames { name: "y", extents: y, ld: "y.ld" },
        ],
        whole,
        real: vec!["alpha", "beta"],
        assumptions: vec![("alpha", 1.0), ("beta", 0.0)],
        essentials: Vec::new(),
    }
}

fn one_thread_per_element() -> Hints {
    Hints {
        threads: "y.rows * y.cols",
        threads_in_plane: Some(["y.cols", "y.rows"]),
        ..Hints::default()
    }
}

impl<T: Scalar> Product<T> {
    fn names(&self) -> MatrixNames {
        if self.has_x_on_the_left() { S } else { A }
    }
}

impl<T: Scalar> Operands for Product<T> {
    fn buffers(&self) -> Buffers<'_> {
        [self.names().buffers_of(&self.a), vec![("x", bytes(&self.x))]].concat()
    }

    fn numbers(&self) -> Quantities {
        let mut whole = self.names().sizes_of(&self.a);
        if !self.has_vectors() {
            let (x, y) = (self.dense_shape(self.x_len()), self.dense_shape(self.y_len()));
            whole.extend(DENSE_SIZES.into_iter().zip([vec![self.width], x, y].concat()));
        }
        Quantities { whole, real: scales([self.alpha, self.beta]) }
    }

    fn export(&self, export: &mut Export) -> Result<()> {
        let Self { a, x, y, .. } = self;
        let product = match (self.has_x_on_the_left(), self.is_transposed()) {
            (true, _) => "x @ s",
            (false, true) => "a.T @ x",
            (false, false) => "a @ x",
        };
        let kept = if self.beta.is_zero() { "" } else { " + beta * y" };
        export.note("description", format!("expected = alpha * ({product}){kept}"));
        if self.has_x_on_the_left() {
            let entries = a.places().zip(a.values());
            let entries = entries.map(|([column, row], value)| ([row, column], value.widen()));
            let about = "The sparse operand, which a kernel gets in CSC";
            export.entries("s", about, ([a.cols(), a.rows()], a.nnz()), entries)?;
        } else {
            export.matrix("a", "The sparse operand", a)?;
        }
        export.operand("x", "The dense operand", &self.dense_shape(self.x_len()), x)?;
        if !self.beta.is_zero() || !y.is_empty() {
            export.operand("y", "The output before the run", &self.dense_shape(self.y_len()), y)?;
        }
        Ok(())
    }
}
