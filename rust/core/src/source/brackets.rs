//! Python's brackets, as its grammar needs them.
//!
//! It takes a short indent inside brackets for a block's end. And it loses all code after a bracket
//! or a string that never closes, such as one in a notebook's scratch cell.

use super::literals::{line_length, quoted_length};
use super::rewritten::Edit;

struct Opening {
    at: usize,
    partner: u8,
    breaks_before: usize,
}

/// Blanks the line breaks and comments between brackets that match, and what opens but never closes.
pub(super) fn mended_brackets(code: &[u8]) -> Vec<Edit> {
    let blank = |at: usize, length: usize| (at..at + length, b" ".to_vec());
    let (mut edits, mut breaks, mut open) = (Vec::new(), Vec::new(), Vec::<Opening>::new());
    let mut at = 0;
    while let Some(&byte) = code.get(at) {
        let rest = &code[at..];
        let length = match byte {
            b'#' => line_length(rest),
            b'\\' => 2,
            b'"' | b'\'' => {
                let is_long = rest.starts_with(&[byte; 3]);
                let (quotes, length) = (if is_long { 3 } else { 1 }, quoted_length(rest, is_long));
                if rest[quotes..length].ends_with(&rest[..quotes]) {
                    length
                } else {
                    edits.push(blank(at, quotes));
                    quotes
                }
            }
            _ => 1,
        };
        if let Some(kind) = b"([{".iter().position(|&opening| opening == byte) {
            open.push(Opening {
                at,
                partner: b")]}"[kind],
                breaks_before: breaks.len(),
            });
        } else if b")]}".contains(&byte) {
            match open.pop_if(|last| last.partner == byte) {
                Some(last) => edits.extend(breaks.drain(last.breaks_before..)),
                None => edits.extend(open.drain(..).map(|unclosed| blank(unclosed.at, 1))),
            }
        } else if b"#\n".contains(&byte) && !open.is_empty() {
            breaks.push(blank(at, length));
        }
        at += length;
    }
    edits.extend(open.iter().map(|unclosed| blank(unclosed.at, 1)));
    edits
}
