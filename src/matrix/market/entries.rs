//! Entry lines.

use super::LineFault;
use super::header::{Field, Header, Layout, Symmetry};
use super::text::{Lines, punctuation_hint, quote, real, whole_number};

/// The entries of one piece of a file, as written.
#[derive(Default)]
pub(super) struct Entries {
    pub count: usize,
    /// Zero-based rows and columns. An array has none.
    pub positions: Vec<[u32; 2]>,
    /// Empty where values are not kept.
    pub values: Vec<f64>,
    pub lines: usize,
    pub lines_before: usize,
    /// The first line of this piece with an entry below the diagonal, and with one above.
    pub first_in_triangle: [Option<usize>; 2],
}

impl Entries {
    /// Parses whole lines, of which at most `room` may be entries.
    pub fn parse(
        text: &[u8],
        header: &Header,
        lines_before: usize,
        room: usize,
    ) -> Result<Self, LineFault> {
        let mut entries = Self::default();
        let mut lines = Lines::new(text, lines_before);
        while lines.advance() {
            if lines.is_spent() {
                continue;
            }
            if entries.count == room {
                let (declared, line) = (header.entries, header.line);
                let cause = format!("more entries than the {declared} that line {line} declares");
                return Err(lines.fault(cause));
            }
            entries.lines = lines.number() - lines_before;
            entries.push(&mut lines, header).map_err(|cause| lines.fault(cause))?;
        }
        entries.lines = lines.number() - lines_before;
        Ok(entries)
    }

    #[inline]
    fn push(&mut self, lines: &mut Lines<'_>, header: &Header) -> Result<(), String> {
        let banner = header.banner;
        let mut on_diagonal = false;
        if banner.layout == Layout::Coordinate {
            let row = index(lines, "row", header.rows)?;
            let column = index(lines, "column", header.cols)?;
            self.positions.push([row, column]);
            on_diagonal = row == column;
            if banner.symmetry != Symmetry::General && !on_diagonal {
                self.first_in_triangle[usize::from(row < column)].get_or_insert(self.lines);
            }
        }
        if banner.field != Field::Pattern {
            let value = number(lines, "value")?;
            if banner.field == Field::Complex {
                number(lines, "imaginary part")?;
            }
            if banner.field == Field::Integer && value.fract() != 0.0 {
                return Err(format!("{value} is not an integer, as the banner promises"));
            }
            if banner.symmetry == Symmetry::Skew && on_diagonal && value != 0.0 {
                return Err("a skew-symmetric matrix has only zeros on its diagonal".into());
            }
            if header.keeps_values {
                self.values.push(value);
            }
        }
        self.count += 1;
        match lines.token() {
            Some(extra) => Err(format!("unexpected {} after a whole entry", quote(extra))),
            None => Ok(()),
        }
    }
}

#[inline]
fn number(lines: &mut Lines<'_>, what: &str) -> Result<f64, String> {
    let finite = |text: &[u8]| {
        fast_float2::parse_partial::<f64, _>(text).ok().filter(|(value, _)| value.is_finite())
    };
    lines.take(finite).map_or_else(|| real(required(lines, what)?), Ok)
}

fn required<'a>(lines: &mut Lines<'a>, what: &str) -> Result<&'a [u8], String> {
    lines.token().ok_or_else(|| format!("this entry has no {what}"))
}

#[inline]
fn index(lines: &mut Lines<'_>, what: &str, extent: usize) -> Result<u32, String> {
    let in_range = |text: &[u8]| {
        let digits = text.iter().take(9).take_while(|byte| byte.is_ascii_digit());
        let (index, len) = digits
            .fold((0, 0), |(sum, len), digit| (sum * 10 + usize::from(digit - b'0'), len + 1));
        (1..=extent).contains(&index).then(|| (index as u32 - 1, len))
    };
    if let Some(index) = lines.take(in_range) {
        return Ok(index);
    }
    let token = required(lines, what)?;
    match whole_number(token) {
        Some(0) => Err(format!("{what} 0: Matrix Market counts from 1")),
        Some(index) if index <= extent => Ok(index as u32 - 1),
        Some(index) => Err(format!("{what} {index} is outside the matrix's {extent} {what}s")),
        None => Err(format!("{} is not a {what} number{}", quote(token), punctuation_hint(token))),
    }
}
