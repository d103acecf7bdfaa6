//! A file as blocks of whole lines, lines as tokens, and tokens as numbers.

use std::io::Read;

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use super::container::describe_binary;
use super::{Failure, LineFault};

/// Also the longest line.
const BLOCK_BYTES: usize = 4 << 20;
const PIECE_BYTES: usize = 128 << 10;

fn ends_line(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The length of the whole lines that `text` starts with. A final CR may be half of a CRLF.
fn whole_lines(text: &[u8]) -> Option<usize> {
    text.strip_suffix(b"\r").unwrap_or(text).iter().rposition(ends_line).map(|last| last + 1)
}

pub(super) struct Blocks<'a> {
    reader: DecodeReaderBytes<&'a mut dyn Read, Vec<u8>>,
    buffer: Vec<u8>,
    handed_out: usize,
}

impl<'a> Blocks<'a> {
    pub fn new(bytes: &'a mut dyn Read) -> Self {
        let reader = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
        Self { reader, buffer: Vec::new(), handed_out: 0 }
    }

    pub fn next(&mut self, lines_read: usize) -> Result<Option<&[u8]>, Failure> {
        self.buffer.drain(..self.handed_out);
        let room = BLOCK_BYTES - self.buffer.len();
        self.reader.by_ref().take(room as u64).read_to_end(&mut self.buffer)?;
        if lines_read == 0
            && let Some(cause) = describe_binary(&self.buffer)
        {
            return Err(LineFault { line: 1, cause }.into());
        }
        self.handed_out = match self.buffer.len() {
            0 => return Ok(None),
            BLOCK_BYTES => whole_lines(&self.buffer).ok_or_else(|| LineFault {
                line: lines_read + 1,
                cause: format!("this line is longer than the limit of {} MiB", BLOCK_BYTES >> 20),
            })?,
            last_block => last_block,
        };
        Ok(Some(&self.buffer[..self.handed_out]))
    }
}

/// Cuts a block between lines into pieces for the threads.
pub(super) fn split(mut block: &[u8]) -> Vec<&[u8]> {
    let mut pieces = Vec::new();
    while !block.is_empty() {
        let cut = block.get(..PIECE_BYTES).and_then(whole_lines).unwrap_or(block.len());
        let (piece, rest) = block.split_at(cut);
        pieces.push(piece);
        block = rest;
    }
    pieces
}

/// A cursor over the tokens of lines that end in LF, CRLF or CR.
pub(super) struct Lines<'a> {
    text: &'a [u8],
    at: usize,
    number: usize,
    in_line: bool,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a [u8], lines_before: usize) -> Self {
        Self { text, at: 0, number: lines_before, in_line: false }
    }

    pub fn number(&self) -> usize {
        self.number
    }

    pub fn fault(&self, cause: impl Into<String>) -> LineFault {
        LineFault { line: self.number, cause: cause.into() }
    }

    #[inline]
    fn skip_while(&mut self, skip: impl Fn(&u8) -> bool) {
        while self.text.get(self.at).is_some_and(&skip) {
            self.at += 1;
        }
    }

    #[inline]
    fn leave_line(&mut self) {
        if std::mem::take(&mut self.in_line) {
            self.skip_while(|byte| !ends_line(byte));
            let ending = if self.text[self.at..].starts_with(b"\r\n") { 2 } else { 1 };
            self.at = (self.at + ending).min(self.text.len());
        }
    }

    /// Moves to the start of the next line, if there is one.
    #[inline]
    pub fn advance(&mut self) -> bool {
        self.leave_line();
        self.in_line = self.at < self.text.len();
        self.number += usize::from(self.in_line);
        self.in_line
    }

    /// All that follows the current line.
    pub fn rest(&mut self) -> &'a [u8] {
        self.leave_line();
        &self.text[self.at..]
    }

    /// The line's next token, even one that starts a comment.
    #[inline]
    pub fn word(&mut self) -> Option<&'a [u8]> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        let start = self.at;
        self.skip_while(|byte| *byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
        (self.at > start).then(|| &self.text[start..self.at])
    }

    /// Takes the next token if `parse` reads the whole of it. `parse` gets the text from there on,
    /// and returns a value and its length, so the usual tokens are passed over only once.
    #[inline]
    pub fn take<V>(&mut self, parse: impl Fn(&[u8]) -> Option<(V, usize)>) -> Option<V> {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        let (value, len) = parse(&self.text[self.at..])?;
        self.text
            .get(self.at + len)
            .is_none_or(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'))
            .then(|| {
                self.at += len;
                value
            })
    }

    /// Whether the line has no more tokens.
    #[inline]
    pub fn is_spent(&mut self) -> bool {
        self.skip_while(|byte| matches!(byte, b' ' | b'\t'));
        self.text.get(self.at).is_none_or(|byte| ends_line(byte) || *byte == b'%')
    }

    /// The line's next token, unless a comment starts there.
    #[inline]
    pub fn token(&mut self) -> Option<&'a [u8]> {
        let word = self.word()?;
        if word[0] == b'%' {
            self.skip_while(|byte| !ends_line(byte));
            return None;
        }
        Some(word)
    }
}

/// A token as a message may show it: short, and with no control characters.
pub(super) fn quote(token: &[u8]) -> String {
    let shown: String = String::from_utf8_lossy(token).chars().take(40).collect();
    format!("`{}`", shown.escape_debug())
}

/// An index or a size. Numerical tools often write these as `3.0e+00`.
#[inline]
pub(super) fn whole_number(token: &[u8]) -> Option<usize> {
    real(token).ok().filter(|value| *value >= 0.0 && value.fract() == 0.0).map(|v| v as usize)
}

/// Any number, with Fortran's `D` exponents and infinities.
pub(super) fn real(token: &[u8]) -> Result<f64, String> {
    match String::from_utf8_lossy(token).replace(['d', 'D'], "e").parse::<f64>() {
        Ok(value) if value.is_infinite() && token.iter().any(u8::is_ascii_digit) => {
            Err(format!("{} is too large for a 64-bit float", quote(token)))
        }
        Ok(value) => Ok(value),
        Err(_) => Err(format!("{} is not a number{}", quote(token), punctuation_hint(token))),
    }
}

pub(super) fn punctuation_hint(token: &[u8]) -> &'static str {
    match token.iter().any(|byte| matches!(byte, b',' | b';')) {
        true => " (separate fields with spaces, and write decimals with a point)",
        false => "",
    }
}
