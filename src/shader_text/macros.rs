//! The names that `#define` gives, and the comments in which they are left alone.

use std::collections::HashMap;

use crate::error::{Result, ensure};

/// Includes and macros can double a text at each step.
const MAX_BYTES: usize = 16 << 20;
const MAX_DEPTH: usize = 100;

/// Counts all the text that is read or made for one shader.
#[derive(Default)]
pub(super) struct Budget(usize);

impl Budget {
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.0 += bytes;
        ensure!(
            self.0 <= MAX_BYTES,
            "with its includes, macros and replacements, a shader may come to at most {} MiB",
            MAX_BYTES >> 20
        );
        Ok(())
    }
}

pub(super) fn is_word_part(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Words and numbers, and each other character alone.
pub(super) fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let word = text.find(|c| !is_word_part(c)).unwrap_or(text.len());
        let token;
        (token, text) = text.split_at(word.max(text.chars().next()?.len_utf8()));
        Some(token)
    })
}

#[derive(Default)]
pub(super) struct Comments {
    /// How many block comments are open. In WGSL they nest.
    pub depth: usize,
}

impl Comments {
    /// Cuts the next line into stretches, and says of each whether it is code.
    pub fn split<'a>(&mut self, line: &'a str) -> Vec<(&'a str, bool)> {
        let (mut stretches, mut start, mut at) = (Vec::new(), 0, 0);
        while at < line.len() {
            match (line.as_bytes().get(at..at + 2), self.depth) {
                (Some(b"//"), 0) => {
                    stretches.extend([(&line[start..at], true), (&line[at..], false)]);
                    return stretches;
                }
                (Some(b"/*"), depth) => {
                    stretches.push((&line[start..at], depth == 0));
                    (self.depth, start, at) = (depth + 1, at, at + 2);
                }
                (Some(b"*/"), depth @ 1..) => {
                    stretches.push((&line[start..at + 2], false));
                    (self.depth, start, at) = (depth - 1, at + 2, at + 2);
                }
                _ => at += 1,
            }
        }
        stretches.push((&line[start..], self.depth == 0));
        stretches
    }
}

#[derive(Default)]
pub(super) struct Macros(pub HashMap<String, String>);

impl Macros {
    pub fn expand(&self, code: &str, out: &mut String, budget: &mut Budget) -> Result<()> {
        self.expand_within(code, &mut Vec::new(), out, budget)
    }

    /// As in C, a macro is not expanded within its own text.
    fn expand_within<'a>(
        &'a self,
        code: &'a str,
        open: &mut Vec<&'a str>,
        out: &mut String,
        budget: &mut Budget,
    ) -> Result<()> {
        ensure!(open.len() <= MAX_DEPTH, "macros may name each other at most {MAX_DEPTH} deep");
        for token in tokens(code) {
            match self.0.get(token).filter(|_| !open.contains(&token)) {
                Some(body) => {
                    budget.spend(body.len())?;
                    open.push(token);
                    self.expand_within(body, open, out, budget)?;
                    open.pop();
                }
                None => out.push_str(token),
            }
        }
        Ok(())
    }
}
