//! How a kernel wants its operands stored, as its manifest's keys say.

use std::collections::{BTreeMap, BTreeSet};

use toml::Value;

use super::formats::{BSR, ELL};
use super::raw::RawKernel;
use super::scope::Scope;
use crate::error::{Error, Result, ensure};
use crate::formula::{Formula, NamedNumbers, check_filled};
use crate::op::{Content, Half};
use crate::spec::{Dtype, unknown};
use crate::text_file::{TextFile, one_or_many, strings};

const MAX_BLOCK_SIDE: usize = 1024;

#[derive(Clone)]
pub(super) struct Storage {
    /// Whether each buffer that the manifest lists is column-major.
    orders: BTreeMap<String, bool>,
    /// The index that pads ELL.
    pub padding: Option<Formula>,
    /// BSR's rows and columns in a block.
    pub block_size: Option<[usize; 2]>,
    /// The buffers whose values have 16 bits.
    pub halves: BTreeSet<String>,
    /// Present if the kernel's type is f16.
    pub half: Option<Half>,
}

impl Storage {
    /// `scope` has been through every pass.
    pub fn read(file: &TextFile, raw: &RawKernel, scope: &mut Scope) -> Result<Self> {
        let mut orders = BTreeMap::new();
        for (names, is_column_major) in [(&raw.row_major, false), (&raw.column_major, true)] {
            let Some(names) = names else { continue };
            file.with(names, |names| {
                strings(names)?.into_iter().try_for_each(|name| {
                    check_matrix(scope, name)?;
                    ensure!(
                        orders.insert(name.to_owned(), is_column_major).is_none(),
                        "`{name}` is given an order twice"
                    );
                    Ok(())
                })
            })?;
        }
        let padding = raw.padding.as_ref().map(|index| {
            file.with(index, |index| {
                ensure!(
                    scope.used.contains(ELL[0]),
                    "`padding` is for a kernel that binds `{}`",
                    ELL[0]
                );
                scope.written.clear();
                let index = scope.aside(|scope| scope.count(index))?;
                let fixed = index.constant().unwrap_or(0.0);
                ensure!(
                    (i32::MIN.into()..=u32::MAX.into()).contains(&fixed),
                    "`{}` does not fit 32 bits",
                    index.text
                );
                Ok(index)
            })
        });
        let block_size =
            raw.block_size.as_ref().map(|size| file.with(size, |size| block_size(scope, size)));
        let halves: BTreeSet<String> = scope
            .is_half
            .iter()
            .filter(|(_, is_half)| **is_half)
            .map(|(name, _)| name.clone())
            .collect();
        Ok(Self {
            orders,
            padding: padding.transpose()?,
            block_size: block_size.transpose()?,
            half: arithmetic(file, raw, scope, &halves)?,
            halves,
        })
    }

    pub fn is_column_major(&self, name: &str) -> bool {
        self.orders.get(name).copied().unwrap_or(ELL.contains(&name))
    }
}

fn check_matrix(scope: &Scope, name: &str) -> Result<()> {
    let dense = scope.dense().filter(|dense| dense.extents.len() == 2).map(|dense| dense.name);
    let bound: Vec<&str> =
        dense.chain(ELL).chain([BSR[2]]).filter(|name| scope.used.contains(*name)).collect();
    ensure!(!bound.is_empty(), "this kernel binds no buffer that has rows and columns");
    if bound.contains(&name) { Ok(()) } else { Err(unknown("matrix", name, bound)) }
}

fn block_size(scope: &mut Scope, size: &Value) -> Result<[usize; 2]> {
    ensure!(
        BSR.iter().any(|name| scope.used.contains(*name)),
        "`block_size` is for a kernel that binds `{}`",
        BSR[2]
    );
    let wrong = || {
        Error::Invalid(format!(
            "`block_size` is a fixed number from 1 to {MAX_BLOCK_SIDE}, or [rows, columns]"
        ))
    };
    let side = |side: &Value| {
        let side = scope.aside(|scope| scope.count(side))?.count(&mut NamedNumbers::new()).ok();
        side.filter(|side| (1..=MAX_BLOCK_SIDE).contains(side)).ok_or_else(wrong)
    };
    match one_or_many(size).iter().map(side).collect::<Result<Vec<_>>>()?[..] {
        [side] => Ok([side; 2]),
        [rows, columns] => Ok([rows, columns]),
        _ => Err(wrong()),
    }
}

fn arithmetic(
    file: &TextFile,
    raw: &RawKernel,
    scope: &Scope,
    halves: &BTreeSet<String>,
) -> Result<Option<Half>> {
    let is_half = scope.dtype == Dtype::F16;
    let Some(sums) = &raw.sums_in else {
        ensure!(
            !is_half,
            "an f16 kernel needs `sums_in`, \"f16\" or \"f32\", since its bound depends on that"
        );
        return Ok(None);
    };
    let sums = file.with(sums, |name| {
        ensure!(is_half, "`sums_in` is for a kernel whose `dtype` is f16");
        check_filled(name).and_then(|()| Half::parse_part(name))
    })?;
    ensure!(!halves.is_empty(), "its `dtype` is f16, and it binds no array of f16");
    let outputs = scope.op.vocabulary().outputs.iter().filter(|(_, it)| *it != Content::Indices);
    let widths: BTreeSet<bool> = outputs.map(|(name, _)| halves.contains(*name)).collect();
    ensure!(widths.len() < 2, "its outputs must be all f16 or all f32");
    let stores_f16 = widths.contains(&true);
    Ok(Some(Half { sums, result: if stores_f16 { Dtype::F16 } else { Dtype::F32 } }))
}
