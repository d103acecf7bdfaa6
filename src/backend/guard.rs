//! Catches writes outside a kernel's output.

/// Bytes after each output that no kernel may write.
pub(super) const GUARD_BYTES: usize = 256;
pub(super) const GUARD_BYTE: u8 = 0xa5;

/// Says where an output's guard was overwritten, if it was.
pub(super) fn overrun(name: &str, guard: &[u8]) -> Option<String> {
    let offset = guard.iter().position(|byte| *byte != GUARD_BYTE)? / 4 * 4;
    Some(format!("wrote past the end of `{name}`: the guard word {offset} bytes after it changed"))
}

/// Says where an input differs from what was uploaded, if it does.
pub(super) fn tampering(name: &str, uploaded: &[u8], now: &[u8]) -> Option<String> {
    let differs = |(before, after): (&u8, &u8)| before != after;
    let offset = (uploaded != now).then(|| uploaded.iter().zip(now).position(differs))??;
    Some(format!("changed its input `{name}`, first at byte {}", offset / 4 * 4))
}
