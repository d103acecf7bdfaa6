//! Keeps a message short, however much of the user's input it quotes.

/// The longest word or quotation that is shown whole. Paths are seldom longer.
const LONGEST_QUOTE: usize = 160;
/// A line may have several, or list the names that were expected.
const LONGEST_LINE: usize = 800;
const MOST_LINES: usize = 40;

/// With the middle left out of each quotation in backticks, word and line that is too long.
pub(crate) fn abridged(message: &str) -> String {
    let parts: Vec<&str> = message.split('`').collect();
    let quoted = parts.iter().enumerate().map(|(at, part)| {
        let is_quotation = at % 2 == 1 && at + 1 < parts.len();
        match part.split_once(['\r', '\n']) {
            _ if !is_quotation => (*part).to_owned(),
            Some((first, _)) => within(LONGEST_QUOTE, &format!("{first}...")),
            None => within(LONGEST_QUOTE, part),
        }
    });
    let message = Vec::from_iter(quoted).join("`");
    let line = |line: &str| {
        let words = line.split_inclusive([' ', '`']).map(|word| within(LONGEST_QUOTE + 1, word));
        within(LONGEST_LINE, &String::from_iter(words))
    };
    let mut lines: Vec<String> = message.split('\n').map(line).collect();
    if lines.len() > MOST_LINES {
        lines.splice(MOST_LINES / 2..=lines.len() - MOST_LINES / 2, ["...".into()]);
    }
    lines.join("\n")
}

/// A cause tends to follow what it is about, so the end is kept too.
fn within(most: usize, text: &str) -> String {
    let len = text.chars().count();
    if len <= most {
        return text.into();
    }
    let (start, end) = (text.chars().take(most / 3), text.chars().skip(len - most / 5));
    start.chain("...".chars()).chain(end).collect()
}

#[test]
fn only_what_is_too_long_is_cut_and_only_once() {
    let short = "k.toml:3: unknown key `thread`; did you mean `threads`?\n  it's ` odd";
    assert_eq!(abridged(short), short);
    assert_eq!(abridged("no `a\r\nb\nc` here"), "no `a...` here");
    let (word, words) = ("é_".repeat(9000), "1 ".repeat(9000));
    for (message, most) in [
        (format!("weights={word}: the cause"), 110),
        (format!("in `{words}`: the cause"), 110),
        (format!("in {words}: the cause"), 440),
        (format!("in {}: the cause", "1\n".repeat(9000)), 110),
    ] {
        let cut = abridged(&message);
        assert!(cut.chars().count() <= most && cut.ends_with(": the cause"), "{cut}");
        assert_eq!(abridged(&cut), cut);
    }
}
