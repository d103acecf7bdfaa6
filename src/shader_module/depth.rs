//! Limits on how deep a user's shader goes. naga and the drivers recurse over a shader, and a stack
//! that overflows ends the process. docs/manifests.md states these limits.

use naga::{Block, Module, Span, Statement, TypeInner};

use super::Rejection;

const MOST_OPERATORS: usize = 5000;
/// Of blocks, of calls, and of types.
const MOST_LEVELS: usize = 500;
/// Drivers inline every call, so a short shader can grow past any memory.
const MOST_INLINED: usize = 1_000_000;

/// Runs naga on a stack that holds what the limits allow, whichever thread asks.
pub(crate) fn on_a_deep_stack<R: Send>(
    source: &str,
    work: impl FnOnce() -> R + Send,
) -> Result<R, String> {
    // Declarations that name one another are followed by recursion too, and only their number bounds it.
    let bytes = (64 << 20) + 64 * source.len();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(bytes).spawn_scoped(scope, work);
        let thread = thread.map_err(|error| format!("the compiler could not start: {error}"))?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// The text between a pair of brackets or braces.
#[derive(Default)]
struct Level {
    /// Since the last separator.
    operators: usize,
    /// The depth of the deepest brackets since the last separator, and before it.
    inner: usize,
    earlier: usize,
    /// Each `<` that may have opened a list of type arguments, whose commas end no expression.
    open_angles: usize,
    /// In the `if` statement that is being read.
    elses: usize,
}

/// Refuses what naga could not safely parse. Its parser limits brackets and braces, but reads
/// `a + b + c` and `else if` in loops, and recurses over the result afterwards.
pub(super) fn check_text(source: &str) -> Result<(), Rejection> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let (mut elses, mut follows_else) = (0, false);
    for (offset, token) in tokens(source) {
        match token {
            "(" | "[" | "{" => outer.push(std::mem::take(&mut level)),
            ")" | "]" | "}" => {
                let closed = std::mem::replace(&mut level, outer.pop().unwrap_or_default());
                elses -= closed.elses;
                level.inner = level.inner.max(closed.earlier.max(closed.operators + closed.inner));
                level.operators += usize::from(token == "]");
            }
            "else" => (level.elses, elses) = (level.elses + 1, elses + 1),
            "if" if !follows_else => elses -= std::mem::take(&mut level.elses),
            "<" => level.open_angles += 1,
            ">" | ">>" => level.open_angles = level.open_angles.saturating_sub(token.len()),
            _ => {}
        }
        follows_else = token == "else";
        level.operators += usize::from(token.starts_with(|c| "+-*/%&|^!~<>=.".contains(c)));
        if matches!(token, ";" | "}") {
            level = Level { elses: level.elses, ..Level::default() };
        } else if token == "," && level.open_angles == 0 {
            level.earlier = level.earlier.max(level.operators + level.inner);
            (level.operators, level.inner) = (0, 0);
        }
        if level.operators + level.inner > MOST_OPERATORS {
            let cause = format!(
                "this expression chains more than {MOST_OPERATORS} operators, which is the limit; split it with `let`"
            );
            return Err(Rejection { offset, cause });
        }
        if elses > MOST_LEVELS {
            return Err(Rejection { offset, cause: too_deep("`else if` branches") });
        }
    }
    Ok(())
}

/// naga gives no place when its parser meets too many brackets, so this blames the deepest.
pub(super) fn too_many_brackets(source: &str) -> Rejection {
    let depths = tokens(source).scan(0_usize, |depth, (offset, token)| {
        *depth = match token {
            "(" | "[" | "<" => *depth + 1,
            ")" | "]" | ">" => depth.saturating_sub(1),
            ";" | "{" | "}" => 0,
            _ => *depth,
        };
        Some((*depth, offset))
    });
    let cause = "brackets nest too deeply here: the limit is about 200".into();
    Rejection { offset: depths.max().map_or(0, |(_, offset)| offset), cause }
}

/// Words, numbers and punctuation, with their offsets. Comments are left out.
fn tokens(source: &str) -> impl Iterator<Item = (usize, &str)> {
    const PAIRS: [&str; 11] = ["/*", "*/", "//", "&&", "||", "<<", ">>", "<=", ">=", "==", "!="];
    let ends_line = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    let (mut next, mut open_comments) = (0, 0_usize);
    std::iter::from_fn(move || {
        loop {
            let (offset, rest) = (next, &source[next..]);
            let first = rest.chars().next()?;
            let in_word =
                |c: char| c.is_alphanumeric() || c == '_' || (c == '.' && first.is_ascii_digit());
            let is_pair = |pair: &&&str| {
                rest.starts_with(**pair) && (open_comments == 0 || pair.contains('*'))
            };
            let len = match PAIRS.iter().find(is_pair) {
                Some(&"//") => rest.find(ends_line).unwrap_or(rest.len()),
                Some(&"*/") if open_comments == 0 => 1,
                Some(pair) => pair.len(),
                None => rest.find(|c| !in_word(c)).unwrap_or(rest.len()).max(first.len_utf8()),
            };
            next += len;
            match &rest[..len] {
                "/*" => open_comments += 1,
                "*/" => open_comments -= 1,
                token if open_comments > 0 || token.starts_with("//") || first.is_whitespace() => {}
                token => return Some((offset, token)),
            }
        }
    })
}

fn too_deep(what: &str) -> String {
    format!("{what} go more than {MOST_LEVELS} deep here, which is the limit")
}

fn refuse(span: Span, cause: String) -> Result<(), Rejection> {
    Err(Rejection { offset: span.to_range().unwrap_or_default().start, cause })
}

/// A function, with all that it calls.
#[derive(Clone, Copy, Default)]
struct Extent {
    levels: usize,
    operations: usize,
}

/// Refuses what a driver could not safely compile. In naga's arenas, whatever an item uses comes
/// before it, so one pass measures them all.
pub(super) fn check_module(module: &Module) -> Result<(), Rejection> {
    let mut depths: Vec<usize> = Vec::new();
    for (handle, ty) in module.types.iter() {
        let inner = match &ty.inner {
            TypeInner::Array { base, .. } => Some(depths[base.index()]),
            TypeInner::Struct { members, .. } => members.iter().map(|m| depths[m.ty.index()]).max(),
            _ => None,
        };
        depths.push(inner.map_or(0, |inner| inner + 1));
        if depths[handle.index()] > MOST_LEVELS {
            return refuse(module.types.get_span(handle), too_deep("types"));
        }
    }
    let (mut extents, entries) = (Vec::new(), module.entry_points.iter());
    let functions = module.functions.iter().map(|(_, function)| function);
    for function in functions.chain(entries.map(|entry| &entry.function)) {
        let mut extent = Extent { levels: 0, operations: function.expressions.len() };
        measure(&function.body, 0, &extents, &mut extent)?;
        extents.push(extent);
    }
    Ok(())
}

fn measure(
    block: &Block,
    level: usize,
    callees: &[Extent],
    extent: &mut Extent,
) -> Result<(), Rejection> {
    for (statement, span) in block.span_iter() {
        let callee = match statement {
            Statement::Call { function, .. } => callees[function.index()],
            _ => Extent::default(),
        };
        extent.levels = extent.levels.max(level + 1 + callee.levels);
        extent.operations += 1 + callee.operations;
        if extent.levels > MOST_LEVELS {
            return refuse(*span, too_deep("calls and blocks"));
        }
        if extent.operations > MOST_INLINED {
            let cause = format!(
                "with its calls inlined, this function has more than {MOST_INLINED} operations, which is the limit"
            );
            return refuse(*span, cause);
        }
        for inner in blocks_in(statement) {
            measure(inner, level + 1, callees, extent)?;
        }
    }
    Ok(())
}

/// The blocks directly inside a statement.
pub(crate) fn blocks_in(statement: &Statement) -> Vec<&Block> {
    match statement {
        Statement::Block(block) => vec![block],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter().map(|case| &case.body).collect(),
        _ => Vec::new(),
    }
}
