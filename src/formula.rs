//! The arithmetic in a manifest. As in WGSL, integers divide to integers.

use std::cmp::Ordering;
use std::collections::HashMap;

use toml::Value;

use crate::error::{Error, JobError, Result, ensure};
use crate::spec::{named_enum, unknown};

/// This also bounds how deep a formula nests.
const MAX_LEN: usize = 300;

/// Stands where nothing could be guessed. No formula holds it, so it cannot be run by mistake.
pub(crate) const BLANK: &str = "?";

/// By rising precedence, and within a level with the longer of two alike first.
const OPERATORS: [&[&str]; 5] =
    [&["||"], &["&&"], &["<=", ">=", "==", "!=", "<", ">"], &["+", "-"], &["*", "/", "%"]];

named_enum! {
    enum Function as "function" {
        Min = "min",
        Max = "max",
        DivCeil = "div_ceil",
        NextPow2 = "next_pow2",
        Ceil = "ceil",
        Floor = "floor",
        Sqrt = "sqrt",
        Exp = "exp",
        Log = "log",
        Log2 = "log2",
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    /// An integer may end in `u` or `i`, as in WGSL.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.replace('_', "");
        let whole = digits.trim_end_matches(['u', 'i']).parse().map(Self::Whole);
        whole.ok().or(digits.parse().map(Self::Real).ok())
    }

    fn typed(self) -> Typed {
        (Term::Literal(self), if let Self::Whole(_) = self { Kind::Whole } else { Kind::Real })
    }

    pub fn real(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Real(real) => real,
        }
    }
}

impl From<usize> for Number {
    fn from(count: usize) -> Self {
        Self::Whole(count as i128)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Whole,
    Real,
    Truth,
}

/// What the names in a formula stand for, as it is checked.
pub(crate) trait Names {
    fn kind_of(&mut self, name: &str) -> Result<Kind>;
    fn check_readable(&mut self, buffer: &str) -> Result<()>;

    /// The value of a name that has the same one in every case.
    fn fixed(&self, _name: &str) -> Option<Number> {
        None
    }
}

/// What they stand for in one case.
pub(crate) trait Values {
    fn number(&mut self, name: &str) -> Result<Number, JobError>;
    fn element(&mut self, buffer: &str, index: i128) -> Result<u32, JobError>;
}

/// The numbers of a case, where no buffer can be read.
pub(crate) type NamedNumbers = HashMap<&'static str, Number>;

impl Values for NamedNumbers {
    fn number(&mut self, name: &str) -> Result<Number, JobError> {
        self.get(name)
            .copied()
            .ok_or_else(|| JobError::Failed(format!("`{name}` is not known yet")))
    }

    fn element(&mut self, buffer: &str, _: i128) -> Result<u32, JobError> {
        Err(JobError::Failed(format!("`{buffer}` cannot be read yet")))
    }
}

#[derive(Clone, Debug)]
enum Term {
    Literal(Number),
    Name(String),
    Element(String, Box<Term>),
    Binary(&'static str, Box<[Term; 2]>),
    Call(Function, Vec<Term>),
}

#[derive(Clone, Debug)]
pub(crate) struct Formula {
    pub text: String,
    pub kind: Kind,
    term: Term,
}

impl Formula {
    pub fn whole(value: usize) -> Self {
        Self { text: value.to_string(), kind: Kind::Whole, term: Term::Literal(value.into()) }
    }

    /// From a number or a text in a TOML file.
    pub fn read(value: &Value, names: &mut dyn Names) -> Result<Self> {
        let text = match value {
            Value::String(text) => text.trim().to_owned(),
            Value::Integer(whole) => whole.to_string(),
            Value::Float(real) => format!("{real:?}"),
            Value::Boolean(truth) => u8::from(*truth).to_string(),
            _ => {
                let found = value.type_str();
                return Err(Error::Invalid(format!(
                    "expected a number or a formula, not a TOML {found}"
                )));
            }
        };
        check_filled(&text)?;
        Self::parse(&text, names)
    }

    pub fn read_count(value: &Value, names: &mut dyn Names) -> Result<Self> {
        let formula = Self::read(value, names)?;
        ensure!(formula.kind == Kind::Whole, "`{}` is not an integer", formula.text);
        Ok(formula)
    }

    pub fn read_condition(value: &Value, names: &mut dyn Names) -> Result<Self> {
        let formula = Self::read(value, names)?;
        ensure!(
            formula.kind == Kind::Truth,
            "`{}` is not a condition, such as `n <= 4096`",
            formula.text
        );
        Ok(formula)
    }

    fn parse(text: &str, names: &mut dyn Names) -> Result<Self> {
        ensure!(text.len() <= MAX_LEN, "a formula may have at most {MAX_LEN} characters");
        let mut parser = Parser { rest: text, names };
        let parsed = parser.level(0).and_then(|parsed| match parser.rest.trim() {
            "" => Ok(parsed),
            rest => Err(Error::Invalid(format!("expected an operator before `{rest}`"))),
        });
        let is_lone_name = text.chars().all(is_name_part);
        let (term, kind) = parsed.map_err(|error| match is_lone_name {
            true => error,
            false => Error::Invalid(format!("in `{text}`: {error}")),
        })?;
        Ok(Self { text: text.to_owned(), kind, term })
    }

    /// Arithmetic with no answer puts a case outside what the manifest describes.
    pub fn evaluate(&self, values: &mut dyn Values) -> Result<Number, JobError> {
        self.term.evaluate(values)?.ok_or_else(|| {
            JobError::Unsupported(format!("`{}` divides by zero or overflows here", self.text))
        })
    }

    /// Its value, if that is the same in every case.
    pub fn constant(&self) -> Option<f64> {
        self.evaluate(&mut NamedNumbers::new()).ok().map(Number::real)
    }

    pub fn holds(&self, values: &mut dyn Values) -> Result<bool, JobError> {
        Ok(self.evaluate(values)? != Number::Whole(0))
    }

    /// Those that are written in it, or that its fixed names stand for.
    pub fn integers(&self) -> Vec<usize> {
        let (mut integers, mut terms) = (Vec::new(), vec![&self.term]);
        while let Some(term) = terms.pop() {
            match term {
                Term::Literal(Number::Whole(whole)) => integers.extend(usize::try_from(*whole)),
                Term::Binary(_, operands) => terms.extend(&**operands),
                Term::Call(_, arguments) => terms.extend(arguments),
                _ => {}
            }
        }
        integers
    }

    pub fn count(&self, values: &mut dyn Values) -> Result<usize, JobError> {
        let value = self.evaluate(values)?.real();
        match (0.0..=2_f64.powi(53)).contains(&value) {
            true => Ok(value as usize),
            false => Err(JobError::Unsupported(format!("`{}` comes to {value} here", self.text))),
        }
    }

    pub fn mentions(&self, name: &str) -> bool {
        self.text.split(|c| !is_name_part(c)).any(|word| word == name)
    }
}

impl Term {
    fn evaluate(&self, values: &mut dyn Values) -> Result<Option<Number>, JobError> {
        Ok(match self {
            Self::Literal(number) => Some(*number),
            Self::Name(name) => Some(values.number(name)?),
            Self::Element(buffer, index) => match index.evaluate(values)? {
                Some(Number::Whole(at)) => Some(Number::Whole(values.element(buffer, at)?.into())),
                _ => None,
            },
            Self::Binary(operator, terms) => match (*operator, terms[0].evaluate(values)?) {
                ("&&", left @ Some(Number::Whole(0))) | ("||", left @ Some(Number::Whole(1))) => {
                    left
                }
                (_, left) => left
                    .zip(terms[1].evaluate(values)?)
                    .and_then(|(left, right)| operate(operator, left, right)),
            },
            Self::Call(function, terms) => {
                let given = terms.iter().map(|term| term.evaluate(values));
                given.collect::<Result<Option<Vec<_>>, _>>()?.and_then(|all| call(*function, &all))
            }
        })
    }
}

fn operate(operator: &str, left: Number, right: Number) -> Option<Number> {
    use Number::{Real, Whole};
    let order = left.real().partial_cmp(&right.real())?;
    let truth = |test: fn(Ordering) -> bool| Some(Whole(test(order).into()));
    match (operator, left, right) {
        ("&&" | "||", ..) => Some(right),
        ("<", ..) => truth(Ordering::is_lt),
        ("<=", ..) => truth(Ordering::is_le),
        (">", ..) => truth(Ordering::is_gt),
        (">=", ..) => truth(Ordering::is_ge),
        ("==", ..) => truth(Ordering::is_eq),
        ("!=", ..) => truth(Ordering::is_ne),
        (_, Whole(left), Whole(right)) => match operator {
            "+" => left.checked_add(right),
            "-" => left.checked_sub(right),
            "*" => left.checked_mul(right),
            "/" => left.checked_div(right),
            "%" => left.checked_rem(right),
            _ => left.checked_pow(right.try_into().ok()?),
        }
        .map(Whole),
        _ => {
            let (left, right) = (left.real(), right.real());
            Some(Real(match operator {
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left / right,
                "%" => left % right,
                _ => left.powf(right),
            }))
        }
    }
}

fn call(function: Function, arguments: &[Number]) -> Option<Number> {
    use Number::{Real, Whole};
    let first = arguments[0].real();
    let whole = |real: f64| real.is_finite().then_some(Whole(real as i128));
    match (function, arguments) {
        (Function::Min, [Whole(left), Whole(right)]) => Some(Whole(*left.min(right))),
        (Function::Max, [Whole(left), Whole(right)]) => Some(Whole(*left.max(right))),
        (Function::Min, _) => Some(Real(first.min(arguments[1].real()))),
        (Function::Max, _) => Some(Real(first.max(arguments[1].real()))),
        (Function::DivCeil, _) => whole((first / arguments[1].real()).ceil()),
        (Function::NextPow2, _) => {
            Some(Whole((first.ceil() as u64).checked_next_power_of_two()?.into()))
        }
        (Function::Ceil, _) => whole(first.ceil()),
        (Function::Floor, _) => whole(first.floor()),
        (Function::Sqrt, _) => Some(Real(first.sqrt())),
        (Function::Exp, _) => Some(Real(first.exp())),
        (Function::Log, _) => Some(Real(first.ln())),
        (Function::Log2, _) => Some(Real(first.log2())),
    }
}

pub(crate) fn check_filled(text: &str) -> Result<()> {
    ensure!(text != BLANK, "`init` could not guess this, so replace its \"{BLANK}\"");
    Ok(())
}

/// Refuses a name that could not stand in a formula or a case id. `kind` says what it is to name.
pub(crate) fn check_plain_name(name: &str, kind: &str) -> Result<()> {
    let is_plain = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    ensure!(is_plain, "`{name}` cannot name {kind}: use a letter, then letters, digits and `_`");
    Ok(())
}

pub(crate) fn is_name_part(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.'
}

struct Parser<'a> {
    rest: &'a str,
    names: &'a mut dyn Names,
}

type Typed = (Term, Kind);

impl<'a> Parser<'a> {
    fn take(&mut self, symbol: &str) -> bool {
        self.rest.trim_start().strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        ensure!(self.take(symbol), "a `{symbol}` is missing");
        Ok(())
    }

    fn level(&mut self, level: usize) -> Result<Typed> {
        let Some(operators) = OPERATORS.get(level) else { return self.factor() };
        let mut left = self.level(level + 1)?;
        while let Some(operator) = operators.iter().find(|operator| self.take(operator)) {
            left = binary(operator, left, self.level(level + 1)?)?;
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Typed> {
        if self.take("-") {
            return binary("-", (Term::Literal(Number::Whole(0)), Kind::Whole), self.factor()?);
        }
        let base = self.atom()?;
        if self.take("^") { binary("^", base, self.factor()?) } else { Ok(base) }
    }

    fn word(&mut self) -> &'a str {
        let text = self.rest.trim_start();
        let end_from =
            |at: usize| text[at..].find(|c| !is_name_part(c)).map_or(text.len(), |end| at + end);
        let mut end = end_from(0);
        let is_mantissa =
            text.starts_with(|c: char| c.is_ascii_digit()) && text[..end].ends_with(['e', 'E']);
        if is_mantissa && text[end..].starts_with(['+', '-']) {
            end = end_from(end + 1);
        }
        self.rest = &text[end..];
        &text[..end]
    }

    fn atom(&mut self) -> Result<Typed> {
        if self.take("(") {
            let inner = self.level(0)?;
            return self.expect(")").map(|()| inner);
        }
        let word = self.word();
        ensure!(!word.is_empty(), "expected a name or a number before `{}`", self.rest);
        if word.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
            let malformed = || Error::Invalid(format!("`{word}` is not a number"));
            return Number::parse(word).map(Number::typed).ok_or_else(malformed);
        }
        if self.take("(") {
            return self.call(word);
        }
        if self.take("[") {
            self.names.check_readable(word)?;
            let (index, kind) = self.level(0)?;
            ensure!(kind == Kind::Whole, "an index is an integer");
            return self.expect("]").map(|()| (Term::Element(word.into(), index.into()), kind));
        }
        match self.names.fixed(word) {
            Some(number) => Ok(number.typed()),
            None => Ok((Term::Name(word.into()), self.names.kind_of(word)?)),
        }
    }

    fn call(&mut self, name: &str) -> Result<Typed> {
        use Function::{Ceil, DivCeil, Exp, Log, Log2, Max, Min, Sqrt};
        let known = || unknown("function", name, Function::ALL.iter().map(|one| one.name()));
        let (function, mut arguments) = (name.parse().map_err(|_| known())?, vec![self.level(0)?]);
        while self.take(",") {
            arguments.push(self.level(0)?);
        }
        self.expect(")")?;
        let wanted = if matches!(function, Min | Max | DivCeil) { 2 } else { 1 };
        ensure!(arguments.len() == wanted, "`{name}` takes {wanted}, not {}", arguments.len());
        let is_real = arguments.iter().any(|(_, kind)| *kind == Kind::Real);
        ensure!(
            function != Ceil || is_real,
            "integers divide to integers, so this `ceil` does nothing: use div_ceil(a, b)"
        );
        let gives_real = matches!(function, Sqrt | Exp | Log | Log2)
            || (is_real && matches!(function, Min | Max));
        let terms = arguments.into_iter().map(|(term, _)| term).collect();
        Ok((Term::Call(function, terms), if gives_real { Kind::Real } else { Kind::Whole }))
    }
}

fn binary(operator: &'static str, left: Typed, right: Typed) -> Result<Typed> {
    let (kinds, is_logic) = ([left.1, right.1], matches!(operator, "&&" | "||"));
    ensure!(!is_logic || kinds == [Kind::Truth; 2], "`{operator}` joins two comparisons");
    ensure!(
        is_logic || !kinds.contains(&Kind::Truth),
        "`{operator}` takes two numbers; join comparisons with `&&`"
    );
    let kind = match kinds.contains(&Kind::Real) {
        _ if is_logic || OPERATORS[2].contains(&operator) => Kind::Truth,
        true => Kind::Real,
        false => Kind::Whole,
    };
    Ok((Term::Binary(operator, Box::new([left.0, right.0])), kind))
}

#[cfg(test)]
mod tests {
    use super::Number::{Real, Whole};
    use super::*;

    /// `n` is 10, `p` is 0.25, and element i of any buffer is 100 + i.
    struct Example;

    impl Names for Example {
        fn kind_of(&mut self, name: &str) -> Result<Kind> {
            Ok(if name == "p" { Kind::Real } else { Kind::Whole })
        }

        fn check_readable(&mut self, _: &str) -> Result<()> {
            Ok(())
        }
    }

    impl Values for Example {
        fn number(&mut self, name: &str) -> Result<Number, JobError> {
            Ok(if name == "p" { Real(0.25) } else { Whole(10) })
        }

        fn element(&mut self, _: &str, index: i128) -> Result<u32, JobError> {
            Ok(100 + index as u32)
        }
    }

    #[test]
    fn formulas_come_to_what_wgsl_would_make_of_them() {
        for (text, value) in [
            ("(n + 3) / 4 * 4", Whole(12)),
            ("n - 3 - 2", Whole(5)),
            ("-2^3^2 + 1_000u", Whole(488)),
            ("div_ceil(n, 4) + next_pow2(n) + min(n, 3) + n % 4", Whole(24)),
            ("ceil(n * p) + floor(n * p)", Whole(5)),
            ("1 / p - 2.5e-1", Real(3.75)),
            ("c.row_ptr[n - 1] * 2", Whole(218)),
            ("n >= 10 && p < 0.25", Whole(0)),
            ("n == 10 || 1 / (n - 10) > 0", Whole(1)),
        ] {
            let formula = Formula::parse(text, &mut Example).unwrap();
            assert_eq!(formula.evaluate(&mut Example), Ok(value), "{text}");
        }
    }

    #[test]
    fn arithmetic_with_no_answer_skips_the_case() {
        for text in ["1 / (n - 10)", "n ^ 100", "div_ceil(n, 0)", "n - 11"] {
            let outcome = Formula::parse(text, &mut Example).unwrap().count(&mut Example);
            assert!(matches!(outcome, Err(JobError::Unsupported(_))), "{text}");
        }
    }

    #[test]
    fn a_bad_formula_says_what_is_wrong() {
        for (text, cause) in [
            ("ceil(n / 4)", "use div_ceil"),
            ("0 < p < 1", "join comparisons"),
            ("(n + 1", "`)` is missing"),
            ("n n", "expected an operator"),
            ("n × 2", "expected an operator"),
            ("sqr(n)", "did you mean `sqrt`"),
            ("min(n)", "takes 2"),
            ("", "expected a name"),
            (&"(".repeat(10_000), "at most 300"),
        ] {
            let error = Formula::parse(text, &mut Example).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
