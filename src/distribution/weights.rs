//! Weights of categories: the rule for one, a generator of many, and a file of them.

use std::io::{BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use rand::seq::SliceRandom;
use rayon::prelude::*;

use crate::error::{Error, Result, ensure};
use crate::kernels::Sampler;
use crate::scalar::Scalar;
use crate::spec::{Args, Numbers, Value};
use crate::stream::Stream;

/// No program writes a number this long.
const LONGEST_WORD: usize = 400;

/// Cumulative weights, up to 1. They are summed in `f64`, and only then rounded.
pub(crate) fn cumulative(weights: &[f32]) -> Vec<f32> {
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    let running = |sum: &mut f64, weight: &f32| {
        *sum += f64::from(*weight);
        Some((*sum / total) as f32)
    };
    weights.iter().scan(0.0, running).collect()
}

/// A weight as a kernel gets it, or what is wrong with it.
pub(super) fn rounded(weight: f64) -> Result<f32, String> {
    match (0.0..=f32::MAX).contains(&(weight as f32)) && weight >= 0.0 {
        true => Ok(weight as f32),
        false => Err(format!("a weight is from 0 to {:?}, not {weight:?}", f32::MAX)),
    }
}

/// As a spec lists them.
pub(super) fn spell(weights: &[f32]) -> String {
    Numbers(weights.iter().map(|weight| weight.as_typed()).collect()).spell()
}

/// The list without each of ever shorter stretches, and then with 1 for each positive weight.
pub(super) fn plainer(weights: &[f32]) -> impl Iterator<Item = Vec<f32>> {
    const MOST_STRETCHES: usize = 32;
    let len = weights.len();
    let shorter =
        move |step: &usize| (*step > len.div_ceil(MOST_STRETCHES)).then(|| step.div_ceil(2));
    let cuts = std::iter::successors(Some(len.div_ceil(2)), shorter).flat_map(move |step| {
        let without =
            move |start: usize| [&weights[..start], &weights[len.min(start + step)..]].concat();
        (0..len).step_by(step).rev().map(without)
    });
    let level = std::iter::once_with(|| weights.iter().map(|it| f32::from(*it > 0.0)).collect());
    cuts.chain(level).filter(move |plain| plain != weights && plain.iter().any(|it| *it > 0.0))
}

/// Category k has the weight (k + 1)^-exponent, except that the last `zeros` have none.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct PowerLaw {
    pub categories: usize,
    exponent: f64,
    zeros: usize,
    is_shuffled: bool,
}

impl PowerLaw {
    pub const KEYS: [&str; 4] = ["categories", "exponent", "zeros", "shuffle"];
    /// The last of the most categories then still has a normal `f32` as its weight.
    const STEEPEST: f64 = 5.0;

    pub fn read(args: &mut Args<'_>) -> Result<Self> {
        let (categories, most) = (args.required("categories")?, Sampler::MAX_WEIGHTS);
        ensure!(
            (1..=most).contains(&categories),
            "categorical: categories is from 1 to {most}, not {categories}"
        );
        let exponent = args.quietly_or("exponent", 0.0)?;
        ensure!(
            (0.0..=Self::STEEPEST).contains(&exponent),
            "categorical: exponent is from 0 to {}, not {exponent:?}",
            Self::STEEPEST
        );
        let zeros = args.quietly_or("zeros", 0)?;
        ensure!(
            zeros < categories,
            "categorical: zeros is from 0 to {}, not {zeros}",
            categories - 1
        );
        Ok(Self { categories, exponent, zeros, is_shuffled: args.quietly_or("shuffle", false)? })
    }

    /// The settings of the generators that have one thing less.
    pub fn plainer(self) -> impl Iterator<Item = String> {
        let halved = Self { categories: self.categories / 2, zeros: self.zeros / 2, ..self };
        let others = [
            Self { is_shuffled: false, ..self },
            Self { exponent: 0.0, ..self },
            Self { categories: self.categories - self.zeros, zeros: 0, ..self },
            halved,
        ];
        others.into_iter().filter(move |other| *other != self).map(|other| {
            let Self { categories, exponent, zeros, is_shuffled } = other;
            format!(
                "categories={categories},exponent={exponent},zeros={zeros},shuffle={is_shuffled}"
            )
        })
    }

    /// A law's spec has no seed, so the shuffle is always the same one.
    pub fn weights(self) -> Vec<f32> {
        let weight = |category: usize| match category < self.categories - self.zeros {
            true => libm::pow((category + 1) as f64, -self.exponent) as f32,
            false => 0.0,
        };
        let mut weights: Vec<f32> = (0..self.categories).into_par_iter().map(weight).collect();
        if self.is_shuffled {
            weights.shuffle(&mut Stream::new(0, "weights").block(0));
        }
        weights
    }
}

/// One on each line, as the shortest text that reads back the same.
pub(super) fn write_file(path: &Path, weights: &[f32]) -> Result<()> {
    let text: String = weights.iter().map(|weight| format!("{weight:?}\n")).collect();
    path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(Error::io(path))?;
    std::fs::write(path, text).map_err(Error::io(path))
}

/// Reads one column of numbers, or one row. A table is refused, so that neither a column of indices
/// nor a decimal comma passes for more weights.
pub(super) fn read_file(path: &Path) -> Result<Vec<f32>> {
    // Each worker reads it again.
    let is_stream = path.exists() && !path.is_file() && !path.is_dir();
    ensure!(!is_stream, "{}: not a regular file; save it to one first", path.display());
    let file = std::fs::File::open(path).map_err(Error::io(path))?;
    let text = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
    let mut reader = Reader::default();
    for byte in text.bytes().chain([Ok(b'\n')]) {
        reader.take(byte.map_err(Error::io(path))?).map_err(|cause| Error::AtLine {
            path: path.to_owned(),
            line: reader.lines_before + 1,
            cause,
        })?;
    }
    Ok(reader.weights)
}

#[derive(Default)]
struct Reader {
    weights: Vec<f32>,
    word: Vec<u8>,
    previous: u8,
    is_in_comment: bool,
    lines_before: usize,
    /// The lines that hold a weight: how many, and the last.
    filled_lines: (usize, Option<usize>),
}

impl Reader {
    fn take(&mut self, byte: u8) -> Result<(), String> {
        let previous = std::mem::replace(&mut self.previous, byte);
        match byte {
            b'\n' if previous == b'\r' => {}
            b'\n' | b'\r' => {
                self.end_word()?;
                (self.is_in_comment, self.lines_before) = (false, self.lines_before + 1);
            }
            _ if self.is_in_comment => {}
            b',' if previous == b',' => return Err("a weight is missing between two commas".into()),
            b' ' | b'\t' | b',' => self.end_word()?,
            _ if self.word.len() == LONGEST_WORD => return Err(self.not_a_number()),
            _ => self.word.push(byte),
        }
        Ok(())
    }

    fn end_word(&mut self) -> Result<(), String> {
        // A spreadsheet's `#N/A` must not pass for a comment: every later weight would move up.
        if self.word.iter().all(|byte| *byte == b'#') {
            self.is_in_comment |= !self.word.is_empty();
            self.word.clear();
            return Ok(());
        }
        let unquoted = self.word.strip_prefix(b"\"").and_then(|word| word.strip_suffix(b"\""));
        let weight =
            fast_float2::parse(unquoted.unwrap_or(&self.word)).map_err(|_| self.not_a_number())?;
        self.weights.push(rounded(weight)?);
        self.word.clear();
        let (lines, last) = &mut self.filled_lines;
        *lines += usize::from(last.replace(self.lines_before) != Some(self.lines_before));
        if *lines > 1 && self.weights.len() > *lines {
            return Err("this is a table; give one weight on each line, or all on one line, and write decimals with a point".into());
        }
        if self.weights.len() > Sampler::MAX_WEIGHTS {
            return Err(format!("weights may number at most {}", Sampler::MAX_WEIGHTS));
        }
        Ok(())
    }

    fn not_a_number(&self) -> String {
        match str::from_utf8(&self.word) {
            Ok(word) if !word.contains(char::is_control) => {
                let shown: String = word.chars().take(40).collect();
                format!(
                    "`{shown}` is not a number; a comment or a heading starts with # and a space"
                )
            }
            _ => "this is binary data; save the weights as text, as numpy.savetxt does".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<f32>> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("weights.txt");
        std::fs::write(&path, bytes).unwrap();
        read_file(&path)
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let utf16: Vec<u8> =
            "\u{feff}.5\r\n0\r\n2e1".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [
            &b"0.5\n0\n20\n"[..],
            b"\xef\xbb\xbf# weight\r\n5.0e-01\r\n\r\n  0 # never\r\n20",
            b"0.5\r0\r20\r",
            b"0.5, 0,20\n",
            b"#\n\"0.5\"\n\"0\"\n\"20\"\n",
            b"0.5\t0 +20",
            &utf16,
        ] {
            assert_eq!(read(bytes).unwrap(), [0.5, 0.0, 20.0], "{}", bytes.escape_ascii());
        }
    }

    #[test]
    fn a_fault_in_a_file_has_its_line_and_cause() {
        for (bytes, message) in [
            (&b"weight\n1\n"[..], ":1: `weight` is not a number"),
            (b"1\r\n\r\n-1e-60\r\n", ":3: a weight is from 0"),
            (b"1\nnan", ":2: a weight is from 0"),
            (b"1e39", ":1: a weight is from 0"),
            (b"0,5\n0,25\n", ":2: this is a table"),
            (b"1\n2 3\n", ":2: this is a table"),
            (b"1\n#N/A\n2", ":2: `#N/A` is not a number"),
            (b"1,,2", ":1: a weight is missing"),
            (b"\x93NUMPY\x01\x00v\x00{'descr': '<f4'", ":1: this is binary data"),
            (&[b'7'; 5000], "7` is not a number"),
        ] {
            let error = read(bytes).unwrap_err().to_string();
            assert!(error.contains(message) && error.len() < 250, "{error}");
        }
    }
}
