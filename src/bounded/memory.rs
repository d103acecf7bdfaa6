//! A reference's storage and workgroup variables.

use super::number::Bounded;
use super::{Binding, Reading};

/// Workgroup memory is a reference's scratch space, and may be sized by an override.
pub(super) const MOST_SCRATCH: usize = 1 << 25;

pub(super) enum Memory<'a> {
    /// With the bytes of an element in the reference, as a power of 2.
    Input(&'a [u32], Reading, u32),
    Cells(Cells),
}

#[derive(Default)]
pub(super) struct Cells {
    /// Those past its end are still zero.
    pub values: Vec<Bounded>,
    pub is_written: Vec<bool>,
    /// A cell's bytes, as a power of 2.
    shift: u32,
    /// It was written at a place that is in doubt, so all of it is.
    pub is_lost: bool,
}

impl<'a> Memory<'a> {
    pub fn new(binding: Option<Binding<'a>>, grain: usize) -> Self {
        let len = match binding {
            Some(Binding::Input(words, reading)) => {
                return Self::Input(words, reading, grain.ilog2());
            }
            Some(Binding::Output(len)) => len,
            None => 0,
        };
        let (values, is_written) = (vec![Bounded::default(); len], vec![false; len]);
        Self::Cells(Cells { values, is_written, shift: grain.ilog2(), is_lost: false })
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::Input(words, _, shift) => (words.len() as u64) << shift,
            Self::Cells(cells) => (cells.values.len() as u64) << cells.shift,
        }
    }

    /// `None` past the end of an input.
    #[inline]
    pub fn load(&self, byte: usize) -> Option<Bounded> {
        Some(match self {
            Self::Input(words, reading, shift) => match (*words.get(byte >> shift)?, reading) {
                (word, Reading::Float) => Bounded::real(f32::from_bits(word).into(), 0.0),
                (word, Reading::Integer) => Bounded::integer(word.into(), 0.0),
                (word, Reading::IntegerAsFloat) => Bounded::real(word.into(), 0.0),
            },
            Self::Cells(cells) if cells.is_lost => Bounded::DOUBT,
            Self::Cells(cells) => {
                cells.values.get(byte >> cells.shift).copied().unwrap_or_default()
            }
        })
    }

    pub fn lose(&mut self) {
        if let Self::Cells(cells) = self {
            cells.is_lost = true;
        }
    }
}

impl Cells {
    /// False if there is no room for it.
    pub fn store(&mut self, byte: usize, value: Bounded, may_grow: bool) -> bool {
        let at = byte >> self.shift;
        if at >= self.values.len() {
            if !may_grow || at >= MOST_SCRATCH {
                return false;
            }
            self.values.resize(at + 1, Bounded::default());
            self.is_written.resize(at + 1, false);
        }
        (self.values[at], self.is_written[at]) = (value, true);
        true
    }
}
