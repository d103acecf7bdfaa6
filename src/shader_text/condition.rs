//! The condition of an `#if`: integers, with C's operators.

use super::macros::{Budget, Macros, is_word_part, tokens};
use crate::error::{Error, Result, ensure};

const MAX_LEN: usize = 4000;
const MAX_DEPTH: usize = 100;

/// Each with its precedence, and the longer of two alike first.
const OPERATORS: [(&str, u8); 18] = [
    ("||", 1),
    ("&&", 2),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("==", 6),
    ("!=", 6),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

pub(super) fn holds(condition: &str, macros: &Macros, budget: &mut Budget) -> Result<bool> {
    let mut expanded = String::new();
    macros.expand(&settle_defined(condition, macros)?, &mut expanded, budget)?;
    ensure!(expanded.len() <= MAX_LEN, "a condition may come to at most {MAX_LEN} characters");
    let mut parser = Parser { rest: &expanded };
    let value = parser.binary(0, 0)?;
    ensure!(parser.rest.trim().is_empty(), "expected an operator before `{}`", parser.rest.trim());
    let value = value.ok_or_else(|| Error::Invalid("this divides by zero or overflows".into()))?;
    Ok(value != 0)
}

/// With 1 or 0 for each `defined NAME` and `defined(NAME)`.
fn settle_defined(condition: &str, macros: &Macros) -> Result<String> {
    let (mut settled, mut all) = (String::new(), tokens(condition));
    while let Some(token) = all.next() {
        if token != "defined" {
            settled += token;
            continue;
        }
        let mut next = || all.find(|token| !token.trim().is_empty()).unwrap_or("");
        let (name, is_closed) = match next() {
            "(" => (next(), next() == ")"),
            name => (name, true),
        };
        ensure!(is_closed && name.starts_with(is_word_part), "expected `defined(NAME)`");
        settled += if macros.0.contains_key(name) { " 1 " } else { " 0 " };
    }
    Ok(settled)
}

/// Its values are `None` where the arithmetic has no answer, which `&&` and `||` may pass over.
struct Parser<'a> {
    rest: &'a str,
}

impl Parser<'_> {
    fn take(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    /// Takes in the operators whose precedence is above `floor`.
    fn binary(&mut self, floor: u8, depth: usize) -> Result<Option<i64>> {
        let mut left = self.unary(depth)?;
        loop {
            let next = OPERATORS.iter().find(|(it, _)| self.rest.trim_start().starts_with(it));
            let Some(&(operator, precedence)) = next.filter(|(_, it)| *it > floor) else {
                return Ok(left);
            };
            self.take(operator);
            let right = self.binary(precedence, depth)?;
            left = left.and_then(|left| operate(operator, left, right));
        }
    }

    fn unary(&mut self, depth: usize) -> Result<Option<i64>> {
        ensure!(depth <= MAX_DEPTH, "a condition may nest at most {MAX_DEPTH} deep");
        if self.take("!") {
            return Ok(self.unary(depth + 1)?.map(|value| (value == 0).into()));
        }
        if self.take("-") {
            return Ok(self.unary(depth + 1)?.and_then(i64::checked_neg));
        }
        if self.take("(") {
            let value = self.binary(0, depth + 1)?;
            ensure!(self.take(")"), "a `(` is not closed");
            return Ok(value);
        }
        let word = tokens(self.rest.trim_start()).next().unwrap_or("");
        ensure!(word.starts_with(is_word_part), "expected a number or a name in the condition");
        self.take(word);
        if !word.starts_with(|c: char| c.is_ascii_digit()) {
            return Ok(Some((word == "true").into()));
        }
        let digits = word.trim_end_matches(['u', 'i', 'U']);
        let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |hex| (hex, 16));
        let value = i64::from_str_radix(digits, radix);
        value.map(Some).map_err(|_| Error::Invalid(format!("`{word}` is not an integer")))
    }
}

fn operate(operator: &str, left: i64, right: Option<i64>) -> Option<i64> {
    Some(match operator {
        "||" => (left != 0 || right? != 0).into(),
        "&&" => (left != 0 && right? != 0).into(),
        "|" => left | right?,
        "^" => left ^ right?,
        "&" => left & right?,
        "==" => (left == right?).into(),
        "!=" => (left != right?).into(),
        "<=" => (left <= right?).into(),
        ">=" => (left >= right?).into(),
        "<" => (left < right?).into(),
        ">" => (left > right?).into(),
        "<<" => left.checked_shl(right?.try_into().ok()?)?,
        ">>" => left.checked_shr(right?.try_into().ok()?)?,
        "+" => left.checked_add(right?)?,
        "-" => left.checked_sub(right?)?,
        "*" => left.checked_mul(right?)?,
        "/" => left.checked_div(right?)?,
        _ => left.checked_rem(right?)?,
    })
}
