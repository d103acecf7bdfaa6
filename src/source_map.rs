//! From a span of a shader's text to a place in the file that it came from.

use std::sync::Arc;

/// An excerpt shows at most this many characters on either side of where its carets start.
const WIDEST_EXCERPT: usize = 120;

/// A stretch of one line of a shader.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Place {
    /// The shader module's label, unless a `// #line` comment names a file.
    pub file: Arc<str>,
    /// From 1.
    pub line: u32,
    /// In characters, from 1.
    pub column: u32,
    /// The line, without its indent. A very long one is cut.
    pub text: String,
    /// The characters of `text` that are meant.
    marked: [usize; 2],
}

impl Place {
    /// `file:line`, and the line with carets under it.
    pub fn excerpt(&self) -> String {
        let (Self { file, line, text, .. }, [start, end]) = (self, self.marked);
        let carets = format!("{:start$}{}", "", "^".repeat((end - start).max(1)));
        format!("{file}:{line}\n    {text}\n    {carets}")
    }
}

#[derive(Debug)]
pub(crate) struct SourceMap {
    text: Arc<str>,
    /// Where each line starts, with its file and its number there.
    lines: Vec<(usize, Arc<str>, u32)>,
}

impl SourceMap {
    pub fn new(label: &str, text: &Arc<str>) -> Self {
        let (mut lines, mut start, mut next) = (Vec::new(), 0, (Arc::<str>::from(label), 1_u32));
        for line in text.split('\n') {
            let following =
                line_directive(line).unwrap_or((next.0.clone(), next.1.saturating_add(1)));
            let (file, number) = std::mem::replace(&mut next, following);
            lines.push((start, file, number));
            start += line.len() + 1;
        }
        Self { text: text.clone(), lines }
    }

    pub fn place(&self, span: naga::Span) -> Place {
        let span = span.to_range().unwrap_or_default();
        let index = self.lines.partition_point(|(start, ..)| *start <= span.start) - 1;
        let (start, file, line) = self.lines[index].clone();
        let (before, after) = (&self.text[start..span.start], &self.text[span.start..]);
        let column = before.chars().count() as u32 + 1;
        let mut text: Vec<char> = before.trim_start().chars().rev().take(WIDEST_EXCERPT).collect();
        text.reverse();
        let first = text.len();
        text.extend(after.chars().take(WIDEST_EXCERPT).take_while(|c| !matches!(c, '\r' | '\n')));
        let last = text.len().min(first + self.text[span].chars().take(WIDEST_EXCERPT).count());
        // A tab would move the carets, and other control characters would reach a terminal.
        let text = text.into_iter().map(|c| if c.is_control() { ' ' } else { c }).collect();
        Place { file, line, column, text, marked: [first, last] }
    }
}

fn line_directive(line: &str) -> Option<(Arc<str>, u32)> {
    let (number, file) = line.strip_prefix("// #line ")?.trim_end().split_once(' ')?;
    Some((file.strip_prefix('"')?.strip_suffix('"')?.into(), number.parse().ok()?))
}

#[test]
fn a_place_is_in_the_file_that_the_last_directive_names() {
    let text = "first;\r\n// #line 7 \"my dir/é.wgsl\"\r\n\r\n\tlet é =\ty[i] +\r\n 1;";
    let source = SourceMap::new("label", &text.into());
    let place_of = |start: &str, len: usize| {
        let start = text.find(start).unwrap();
        source.place((start..start + len).into())
    };
    assert_eq!(place_of("first", 5).excerpt(), "label:1\n    first;\n    ^^^^^");
    let place = place_of("y[i]", 10);
    assert_eq!(place.excerpt(), "my dir/é.wgsl:8\n    let é = y[i] +\n            ^^^^^^");
    assert_eq!(place.column, 10);
}
