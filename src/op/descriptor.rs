//! What is known of an operation before any case of it is built.

use std::any::Any;
use std::sync::LazyLock;

use super::hints::Hints;
use super::input::{Input, Setting, Settings};
use super::vocabulary::Vocabulary;
use super::{DESCRIPTORS, Declaration, Problem, arrays};
use crate::error::{Result, ensure};
use crate::matrix::Loader;
use crate::scalar::Scalar;
use crate::spec::{Dtype, Op};

pub(crate) struct Descriptor {
    pub op: Op,
    pub inputs: Inputs,
    pub result: ResultKind,
    pub vocabulary: Vocabulary,
    pub hints: Hints,
}

/// What the last part of its case ids describes.
pub(crate) enum Inputs {
    /// `matrix+partner@key=value,...`
    Sparse(Settings, Builders),
    /// `law@draws=N,scan=N`
    Sampler,
    /// `size=N,...@key=value,...`
    Arrays(Declaration),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ResultKind {
    /// One buffer, whose size the operands fix.
    Dense,
    /// C in CSR. These are names of the operation's numbers.
    Sparse {
        rows: &'static str,
        /// C's entries are at most their sum.
        most_entries: &'static [&'static str],
    },
    /// Random values, which the battery judges.
    Draws,
}

type Builder<T> = fn(&Input, &mut Loader) -> Result<Problem<T>>;

/// One generic function, once for each scalar type, since a table cannot hold it as it is.
pub(crate) struct Builders(pub Builder<f32>, pub Builder<f64>);

impl Builders {
    pub(super) fn of<T: Scalar>(&self) -> Builder<T> {
        let both: [&dyn Any; 2] = [&self.0, &self.1];
        *both.into_iter().find_map(<dyn Any>::downcast_ref).expect("a scalar is f32 or f64")
    }
}

impl Descriptor {
    pub(super) fn declaration(&self) -> Option<&Declaration> {
        if let Inputs::Arrays(declaration) = &self.inputs { Some(declaration) } else { None }
    }
}

impl Op {
    /// `None` for one that is known only by its name, from stored results.
    fn known(self) -> Option<&'static Descriptor> {
        static TABLE: LazyLock<Vec<Descriptor>> =
            LazyLock::new(|| DESCRIPTORS.iter().flat_map(|of_folder| of_folder()).collect());
        TABLE.iter().find(|entry| entry.op == self).or_else(|| arrays::descriptor_of(self))
    }

    pub(crate) fn descriptor(self) -> &'static Descriptor {
        self.known().expect("an operation whose name was parsed has a descriptor")
    }

    /// Present if it is data.
    pub(crate) fn declaration(self) -> Option<&'static Declaration> {
        self.known()?.declaration()
    }

    fn sparse(self) -> Option<(&'static Settings, &'static Builders)> {
        match &self.known()?.inputs {
            Inputs::Sparse(settings, builders) => Some((settings, builders)),
            Inputs::Sampler | Inputs::Arrays(_) => None,
        }
    }

    /// Only for one of [`Op::SPARSE`].
    pub(crate) fn settings(self) -> &'static Settings {
        self.sparse().expect("only an operation on matrices has these settings").0
    }

    /// Only for one of [`Op::SPARSE`].
    pub(super) fn builder<T: Scalar>(self) -> Builder<T> {
        self.sparse().expect("only an operation on matrices is built from them").1.of()
    }

    /// Whether its case ids may have this key.
    pub(crate) fn has(self, setting: Setting) -> bool {
        self.sparse().is_some_and(|(settings, _)| settings.has(setting))
    }

    /// Whether its inputs are sparse matrices.
    pub(crate) fn is_sparse(self) -> bool {
        self.sparse().is_some()
    }

    /// Whether its inputs are laws.
    pub(crate) fn is_sampler(self) -> bool {
        self.known().is_some_and(|known| matches!(known.inputs, Inputs::Sampler))
    }

    /// Whether a failing case can be cut down to a smaller one.
    pub(crate) fn shrinks(self) -> bool {
        !self.is_sampler() || self.draws()
    }

    /// The type of a kernel that names none.
    pub(crate) fn usual_dtype(self) -> Dtype {
        self.declaration().map_or(Dtype::F32, |it| it.definition.dtypes[0])
    }

    pub(crate) fn check_dtype(self, dtype: Dtype) -> Result<()> {
        if let Some(Declaration { definition, .. }) = self.declaration() {
            let names = Vec::from_iter(definition.dtypes.iter().map(|it| it.name())).join(", ");
            ensure!(
                definition.dtypes.contains(&dtype),
                "{self} has no cases in {dtype}, only in {names}"
            );
            return Ok(());
        }
        ensure!(!dtype.is_integer(), "{self} has no cases in {dtype}");
        ensure!(!self.is_sampler() || dtype == Dtype::F32, "samplers are f32");
        ensure!(dtype != Dtype::F16 || self.has(Setting::Sums), "{self} has no cases in f16");
        Ok(())
    }

    pub(crate) fn has_sparse_result(self) -> bool {
        matches!(self.descriptor().result, ResultKind::Sparse { .. })
    }

    /// Whether its results are random, and so are judged by the battery.
    pub(crate) fn draws(self) -> bool {
        self.descriptor().result == ResultKind::Draws
    }

    pub(crate) fn vocabulary(self) -> &'static Vocabulary {
        &self.descriptor().vocabulary
    }

    pub(crate) fn hints(self) -> &'static Hints {
        &self.descriptor().hints
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_and_the_list_of_operations_agree() {
        let mut described: Vec<Op> =
            DESCRIPTORS.iter().flat_map(|of_folder| of_folder()).map(|entry| entry.op).collect();
        described.sort();
        assert_eq!(described, Op::ALL);
        described.retain(|op| op.is_sparse());
        assert_eq!(described, Op::SPARSE);
    }
}
