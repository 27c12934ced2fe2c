//! The bracket notation: parsing one tree, and printing it. `docs/formats.md` has the grammar.

use std::fmt::{self, Write};

use super::{Builder, TooLarge, Tree};
use crate::error::{Position, SyntaxError};

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("unbalanced brackets: this '(' is never closed")]
    Unclosed,
    #[error("unbalanced brackets: this ')' closes nothing")]
    Unopened,
    #[error("expected '(' to open a tree")]
    ExpectedTree,
    #[error("empty brackets")]
    EmptyBrackets,
    #[error("expected one tree, but more text follows it")]
    TrailingText,
    #[error("{0}, or its brackets are unbalanced")]
    TooLarge(TooLarge),
}

/// A fault and its byte offset.
pub(super) type Located = (Fault, usize);

impl Position {
    pub const START: Self = Self { line: 1, column: 1 };

    pub(super) fn after(self, text: &str) -> Self {
        match text.rsplit_once('\n') {
            None => Self {
                line: self.line,
                column: self.column + text.chars().count(),
            },
            Some((lines, last)) => Self {
                line: self.line + 1 + lines.bytes().filter(|&byte| byte == b'\n').count(),
                column: 1 + last.chars().count(),
            },
        }
    }

    pub(super) fn locate(self, text: &str, (fault, offset): Located) -> SyntaxError {
        let position = self.after(&text[..offset]);
        SyntaxError {
            reason: fault.to_string(),
            position,
        }
    }
}

const fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

/// The bytes that end a label unless escaped, and the backslash that escapes them.
const SPECIAL: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0;
    while byte < 128 {
        table[byte as usize] = is_space(byte) || matches!(byte, b'(' | b')' | b'\\');
        byte += 1;
    }
    table
};

#[inline]
pub(crate) fn is_special(byte: u8) -> bool {
    SPECIAL[byte as usize]
}

#[inline]
fn skip_while(text: &str, from: usize, skips: impl Fn(u8) -> bool) -> usize {
    let bytes = text.as_bytes()[from..].iter();
    from + bytes.take_while(|&&byte| skips(byte)).count()
}

pub(super) fn skip_spaces(text: &str, from: usize) -> usize {
    skip_while(text, from, is_space)
}

/// The label that starts at `start`, which may be empty, and where it ends.
#[inline]
fn read_label<'a>(text: &'a str, start: usize, unescaped: &'a mut String) -> (&'a str, usize) {
    let bytes = text.as_bytes();
    let mut end = skip_while(text, start, |byte| !is_special(byte));
    if bytes.get(end) != Some(&b'\\') {
        return (&text[start..end], end);
    }
    unescaped.clear();
    unescaped.push_str(&text[start..end]);
    while bytes.get(end) == Some(&b'\\') {
        let escapes = bytes.get(end + 1).is_some_and(|&next| is_special(next));
        let literal = end + usize::from(escapes);
        end = skip_while(text, literal + 1, |byte| !is_special(byte));
        unescaped.push_str(&text[literal..end]);
    }
    (unescaped, end)
}

/// Keeps its buffers from one tree to the next.
#[derive(Default)]
pub struct Parser {
    builder: Builder,
    unescaped: String,
}

impl Parser {
    /// The one tree that `text` holds.
    pub fn parse(&mut self, text: &str) -> Result<Tree, SyntaxError> {
        let tree = self.tree_at(text, skip_spaces(text, 0));
        let alone = tree.and_then(|(tree, end)| {
            let next = skip_spaces(text, end);
            match text.as_bytes().get(next) {
                None => Ok(tree),
                Some(b')') => Err((Fault::Unopened, next)),
                Some(_) => Err((Fault::TrailingText, next)),
            }
        });
        alone.map_err(|fault| Position::START.locate(text, fault))
    }

    /// The tree that opens at byte `start`, and where it ends.
    pub(super) fn tree_at(&mut self, text: &str, start: usize) -> Result<(Tree, usize), Located> {
        let bytes = text.as_bytes();
        match bytes.get(start) {
            Some(b'(') => self.builder.clear(),
            Some(b')') => return Err((Fault::Unopened, start)),
            _ => return Err((Fault::ExpectedTree, start)),
        }
        let too_large = |error| (Fault::TooLarge(error), start);
        let mut at = start;
        loop {
            match bytes.get(at) {
                None => return Err((Fault::Unclosed, start)),
                Some(b'(') => {
                    let label_start = skip_spaces(text, at + 1);
                    if bytes.get(label_start) == Some(&b')') {
                        return Err((Fault::EmptyBrackets, at));
                    }
                    let (label, end) = read_label(text, label_start, &mut self.unescaped);
                    self.builder.open(label).map_err(too_large)?;
                    at = end;
                }
                Some(b')') => {
                    self.builder.close();
                    at += 1;
                    if self.builder.open.is_empty() {
                        return Ok((unwrapped(self.builder.finish()), at));
                    }
                }
                Some(&byte) if is_space(byte) => at = skip_spaces(text, at),
                Some(_) => {
                    let (label, end) = read_label(text, at, &mut self.unescaped);
                    self.builder.push(label, 1).map_err(too_large)?;
                    at = end;
                }
            }
        }
    }
}

/// Drops the unlabelled bracket that treebanks put around a single tree.
fn unwrapped(tree: Tree) -> Tree {
    if tree.label(0).is_empty() && tree.children(0).count() == 1 {
        return tree.subtree(1);
    }
    tree
}

fn write_label(out: &mut impl Write, label: &str) -> fmt::Result {
    for (at, symbol) in label.char_indices() {
        let escape = match label.as_bytes()[at..] {
            // A backslash that could escape nothing stands for itself, as in `1\/2`.
            [b'\\', next, ..] => is_special(next),
            _ => is_special(label.as_bytes()[at]),
        };
        if escape {
            out.write_char('\\')?;
        }
        out.write_char(symbol)?;
    }
    Ok(())
}

impl fmt::Display for Tree {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut open_ends = Vec::new();
        for (node, (label, size)) in self.preorder().enumerate() {
            if node > 0 {
                out.write_char(' ')?;
            }
            // A bare word after an empty label would be read as that label.
            if size > 1 || node == 0 || label.is_empty() || self.label(node - 1).is_empty() {
                out.write_char('(')?;
                open_ends.push(node + size);
            }
            write_label(out, label)?;
            while open_ends.pop_if(|end| *end == node + 1).is_some() {
                out.write_char(')')?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notations_print_in_one_form() {
        for (text, printed) in [
            ("(A(B(x)))", "(A (B x))"),
            ("( (S a\n\tb) )", "(S a b)"),
            ("((a)(b))", "( (a) b)"),
            (r"(A 1\/2 \(\ \\)", r"(A 1\/2 \(\ \\)"),
        ] {
            assert_eq!(Parser::default().parse(text).unwrap().to_string(), printed);
        }
    }
}
