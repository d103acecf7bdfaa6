//! Shaders whose names say that they take A in another format than CSR.

use super::likeness::words;
use crate::manifest::formats::{BSR, ELL, ELL_WIDTH};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Ell,
    Bsr,
}

impl Format {
    pub fn named_in<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        names.flat_map(words).find_map(|word| match word.as_str() {
            "ell" | "ellpack" => Some(Self::Ell),
            "bsr" | "bcsr" => Some(Self::Bsr),
            _ => None,
        })
    }

    /// What stands in the place of one of the operation's buffers, if anything does.
    pub fn buffer(self, name: &'static str) -> Option<&'static str> {
        match (self, name) {
            (Self::Ell, "a.row_ptr") => None,
            (Self::Ell, "a.col_idx") => Some(ELL[0]),
            (Self::Ell, "a.values") => Some(ELL[1]),
            (Self::Bsr, "a.row_ptr") => Some(BSR[0]),
            (Self::Bsr, "a.col_idx") => Some(BSR[1]),
            (Self::Bsr, "a.values") => Some(BSR[2]),
            _ => Some(name),
        }
    }

    /// The number of its own that a shader's name suggests.
    pub fn number(self, theirs: &str) -> Option<&'static str> {
        let words = words(theirs);
        let has = |list: &str| words.iter().any(|word| list.split(' ').any(|it| it == word));
        match self {
            Self::Ell => has("ell width max per slots").then_some(ELL_WIDTH),
            Self::Bsr if !has("block blocks") => None,
            Self::Bsr => [("rows", "a.block_rows"), ("cols", "a.block_cols")]
                .into_iter()
                .find_map(|(word, ours)| has(word).then_some(ours)),
        }
    }
}
