//! The words, literals and marks of C, C++ and C#, and which of them make up a directive.

use std::ops::Range;

use super::literals::{is_in_word, is_space, line_length, quoted_length};

#[derive(Clone, Copy, Default)]
pub(super) struct Lexeme<'a> {
    pub text: &'a [u8],
    pub start: usize,
}

impl Lexeme<'_> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(self) -> bool {
        let first = self.text.first();
        first.is_some_and(|&byte| is_in_word(byte) && !byte.is_ascii_digit())
    }
}

/// A directive, or the code between two.
pub(super) struct Stretch<'a> {
    /// A directive's begin with "#". Comments are not among them.
    pub lexemes: Vec<Lexeme<'a>>,
    /// Of a directive, up to its line's end.
    pub directive: Option<Range<usize>>,
}

impl<'a> Stretch<'a> {
    /// Such as "define". Code has an empty one.
    pub fn command(&self) -> &'a [u8] {
        let word = self.lexemes.get(1).filter(|_| self.directive.is_some());
        word.map_or(b"", |word| word.text)
    }
}

/// Code and directives take turns, beginning with code.
pub(super) fn stretches(code: &[u8]) -> Vec<Stretch<'_>> {
    let (mut stretches, mut lexemes) = (Vec::new(), Vec::new());
    let (mut at, mut begins_line, mut directive_start) = (0, true, None);
    while at <= code.len() {
        let rest = &code[at..];
        let mut finish = |directive| {
            let lexemes = std::mem::take(&mut lexemes);
            stretches.push(Stretch { lexemes, directive });
        };
        at += match *rest {
            [] | [b'\n', ..] => {
                if directive_start.is_some() || rest.is_empty() {
                    finish(directive_start.take().map(|start| start..at));
                }
                begins_line = true;
                1
            }
            [b'\\', b'\n', ..] => 2,
            [b'/', b'/', ..] => line_length(rest),
            [b'/', b'*', ..] => 2 + length_through(&rest[2..], b"*/"),
            [byte, ..] if is_space(byte) => 1,
            [byte, ..] => {
                if std::mem::take(&mut begins_line) && byte == b'#' {
                    finish(None);
                    directive_start = Some(at);
                }
                let text = &rest[..lexeme_length(rest)];
                lexemes.push(Lexeme { text, start: at });
                text.len()
            }
        };
    }
    stretches
}

fn lexeme_length(text: &[u8]) -> usize {
    let run = |is_part: fn(u8) -> bool| text.iter().take_while(|&&byte| is_part(byte)).count();
    match *text {
        [b'R', b'"', ref rest @ ..] => {
            let delimiter = rest.iter().take(16).take_while(|&&byte| byte != b'(');
            let end = Vec::from_iter(b")".iter().chain(delimiter).chain(b"\"").copied());
            2 + length_through(rest, &end)
        }
        [b'@', b'"', ref rest @ ..] => 2 + length_through(rest, b"\""),
        [b'"' | b'\'', ..] => quoted_length(text, text.starts_with(b"\"\"\"")),
        [b':', b':', ..] => 2,
        [b'0'..=b'9', ..] => run(|byte| is_in_word(byte) || byte == b'\'' || byte == b'.'),
        _ => run(is_in_word).max(1),
    }
}

/// Up to and with the first `end`, or else all.
fn length_through(text: &[u8], end: &[u8]) -> usize {
    let found = text.windows(end.len()).position(|window| window == end);
    found.map_or(text.len(), |at| at + end.len())
}
