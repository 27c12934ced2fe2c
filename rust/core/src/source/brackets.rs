//! Python's lines inside brackets, joined. Its grammar takes a short indent there for a block's end.

use super::literals::{line_length, quoted_length};
use super::rewritten::Edit;

/// Blanks the line breaks and comments between brackets that match.
pub(super) fn joined_lines(code: &[u8]) -> Vec<Edit> {
    let (mut edits, mut breaks) = (Vec::new(), Vec::new());
    // Each open bracket's partner, and the number of breaks before it.
    let mut open: Vec<(u8, usize)> = Vec::new();
    let mut at = 0;
    while let Some(&byte) = code.get(at) {
        let rest = &code[at..];
        let length = match byte {
            b'#' => line_length(rest),
            b'\\' => 2,
            b'"' | b'\'' => quoted_length(rest, rest.starts_with(&[byte; 3])),
            _ => 1,
        };
        match byte {
            b'(' => open.push((b')', breaks.len())),
            b'[' => open.push((b']', breaks.len())),
            b'{' => open.push((b'}', breaks.len())),
            b')' | b']' | b'}' => match open.pop() {
                Some((partner, before)) if partner == byte => edits.extend(breaks.drain(before..)),
                _ => open.clear(),
            },
            b'#' | b'\n' if !open.is_empty() => breaks.push((at..at + length, b" ".to_vec())),
            _ => {}
        }
        at += length;
    }
    edits
}
