//! The command that runs a case again, spelt for the shell of the machine that ran it.

use std::path::Path;

use crate::record::{Context, Record, Results};
use crate::spec::{Limits, Value};

/// How to write a path that was given relative to the folder that the run started in.
#[derive(Clone, Copy)]
pub(super) enum Paths {
    /// For a report that is read on other machines, beside another copy of the same files.
    AsGiven,
    /// For a command that may be pasted in any folder.
    Absolute,
    /// For the terminal: absolute only if the run's folder is here and is not the current one.
    FromHere,
}

impl Paths {
    pub fn spell(self, context: &Context, path: &str) -> String {
        let is_elsewhere = |folder: &Path| {
            folder.is_dir() && std::env::current_dir().is_ok_and(|current| current != folder)
        };
        let base = context.directory.as_deref().filter(|folder| match self {
            Self::AsGiven => false,
            Self::Absolute => true,
            Self::FromHere => is_elsewhere(Path::new(folder)),
        });
        base.map_or(path.into(), |base| Shell::of(context).joined(base, path))
    }

    /// Respells the files of a case's input: `file:path=PATH`, `x=file:PATH` and `y=file:PATH`.
    fn spell_input(self, context: &Context, input: &str) -> String {
        const SEPARATORS: [char; 3] = [',', '+', '@'];
        let respell = |piece: &str| {
            let setting = piece.trim_end_matches(SEPARATORS);
            let mut keys = ["file:path=", "x=file:", "y=file:"].into_iter();
            let (key, path) = keys.find_map(|key| Some((key, setting.strip_prefix(key)?)))?;
            let path = self.spell(context, &<String as Value>::parse(path).ok()?);
            Some(format!("{key}{}{}", path.spell(), &piece[setting.len()..]))
        };
        let pieces = input.split_inclusive(SEPARATORS);
        pieces.map(|piece| respell(piece).unwrap_or_else(|| piece.into())).collect()
    }
}

/// The command that runs `record`'s kernel on `input`, on `record`'s adapter.
pub(super) fn replay_command(
    results: &Results,
    record: &Record,
    input: &str,
    paths: Paths,
) -> String {
    let context = results.context_of(record);
    let (shell, seed) = (Shell::of(context), context.seed.to_string());
    let mut flags = ["--backend", record.own_adapter(), "--seed", &seed].map(String::from).to_vec();
    if record.limits != Limits::Native {
        flags.extend(["--limits".into(), record.limits.to_string()]);
    }
    if record.is_strict {
        flags.push("--strict".into());
    }
    flags.extend(context.conditions.flags());
    let was_allowed = context.command.iter().any(|word| word == "--allow-commands");
    if record.op.is_declared()
        && (was_allowed || record.tolerance.is_some_and(|it| it.given.is_some()))
    {
        flags.push("--allow-commands".into());
    }
    for [flag, value] in context.kernel_flags.as_chunks().0 {
        if flag == "--browser" {
            flags.extend([flag.clone(), value.clone()]);
        } else if context.own_kernels.contains(&record.kernel_key()) {
            flags.extend([flag.clone(), paths.spell(context, value)]);
        }
    }
    let id = format!("{}/{}", record.kernel_key(), paths.spell_input(context, input));
    let flags: Vec<String> = flags.iter().map(|flag| shell.word(flag)).collect();
    format!("kernel-assay replay {} {}", shell.quoted(&id), flags.join(" "))
}

/// It is that of the run, and not of the machine that renders it, since the paths are the run's.
#[derive(Clone, Copy, PartialEq)]
enum Shell {
    Unix,
    /// PowerShell, and cmd.exe wherever one spelling serves both.
    Windows,
}

impl Shell {
    fn of(context: &Context) -> Self {
        if context.host.os.to_lowercase().contains("windows") { Self::Windows } else { Self::Unix }
    }

    fn joined(self, base: &str, path: &str) -> String {
        let (separator, has_root) = match self {
            Self::Unix => ('/', path.starts_with('/')),
            Self::Windows => ('\\', path.starts_with(['/', '\\']) || path.get(1..2) == Some(":")),
        };
        if has_root {
            return path.into();
        }
        format!("{}{separator}{path}", base.trim_end_matches(separator))
    }

    /// Quoted only if it must be.
    fn word(self, word: &str) -> String {
        let is_plain = |c: char| {
            c.is_ascii_alphanumeric() || "-_./:".contains(c) || (c, self) == ('\\', Self::Windows)
        };
        if !word.is_empty() && word.chars().all(is_plain) { word.into() } else { self.quoted(word) }
    }

    fn quoted(self, word: &str) -> String {
        match self {
            Self::Unix => format!("'{}'", word.replace('\'', r"'\''")),
            // PowerShell acts on these inside double quotes. It takes curly quotes for straight ones.
            Self::Windows if word.contains(['$', '`', '"', '“', '”', '„']) => {
                let is_quote = |c: char| "'‘’‚‛".contains(c);
                let doubled =
                    word.chars().flat_map(|c| std::iter::repeat_n(c, 1 + usize::from(is_quote(c))));
                format!("'{}'", String::from_iter(doubled))
            }
            // A backslash before the closing quote would escape it, unless it is doubled.
            Self::Windows => format!("\"{word}{}\"", &word[word.trim_end_matches('\\').len()..]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Shell::{Unix, Windows};

    #[test]
    fn each_shell_gets_quotes_that_keep_a_word_whole() {
        for (word, on_unix, on_windows) in [
            ("a/k.toml", "a/k.toml", "a/k.toml"),
            (r"a\k.toml", r"'a\k.toml'", r"a\k.toml"),
            ("it's,n=2^3", r"'it'\''s,n=2^3'", r#""it's,n=2^3""#),
            (r"my shaders\", r"'my shaders\'", r#""my shaders\\""#),
            ("$it's", r"'$it'\''s'", "'$it''s'"),
        ] {
            assert_eq!([Unix.word(word), Windows.word(word)], [on_unix, on_windows]);
        }
    }
}
