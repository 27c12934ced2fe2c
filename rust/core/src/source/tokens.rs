//! A tree for text that has no grammar. Under the root, each token begins a chain of those that
//! follow it. So the tree's fragments are the text's n-grams, whatever its layout.

use std::ops::Range;

use super::literals::literal;
use super::rewritten::Rewritten;
use super::syntax::{Meaning, Node, Syntax, VARIABLE};
use crate::tree::MAX_NODES;
use crate::{Error, Result};

const CHAIN_LENGTH: usize = 3;

/// The classes of bytes that a lexer gives. Any other is plain text.
const COMMENT: u8 = b' ';
const NAME: u8 = b'n';
const DEFINITION: u8 = b'd';

impl Syntax {
    /// `classes` has one for each byte of the code.
    pub fn of_tokens(code: &[u8], classes: &[u8]) -> Result<Self> {
        let text = std::str::from_utf8(code).ok();
        let text = text.filter(|_| classes.len() == code.len());
        let text = text.ok_or_else(|| Error::invalid("expected a class for each byte of UTF-8"))?;
        let tokens = tokens(text, classes);
        let node = |label, parent, bytes, meaning| Node {
            label,
            parent,
            scope: None,
            bytes,
            meaning,
        };
        let mut nodes = vec![node("tokens".into(), 0, 0..code.len(), Meaning::Plain)];
        // A tree past the limit is refused, however much more it would hold.
        for first in 0..tokens.len().min(MAX_NODES) {
            let last = (first + CHAIN_LENGTH).min(tokens.len()) - 1;
            for (at, bytes) in (first..).zip(&tokens[first..=last]) {
                let is_called = tokens.get(at + 1).map(|next| code[next.start]) == Some(b'(');
                let label = literal(&code[bytes.clone()]);
                let (label, meaning) = match classes[bytes.start] {
                    // Only at a chain's end does a variable have its context above it.
                    NAME | DEFINITION if !is_called && at == last => {
                        (VARIABLE.into(), Meaning::Variable)
                    }
                    NAME | DEFINITION if !is_called => (VARIABLE.into(), Meaning::Plain),
                    NAME | DEFINITION => (label, Meaning::Reference { is_doubtful: true }),
                    _ => (label, Meaning::Plain),
                };
                let parent = if at == first { 0 } else { nodes.len() - 1 };
                nodes.push(node(label, parent, bytes.clone(), meaning));
            }
        }
        let definitions = (tokens.iter()).filter(|bytes| classes[bytes.start] == DEFINITION);
        Ok(Self {
            defined: definitions
                .map(|bytes| literal(&code[bytes.clone()]))
                .collect(),
            source: Rewritten::new(code, Vec::new()),
            nodes,
            ..Self::default()
        })
    }
}

/// A name is one token, as is a run of letters and digits. Any other character is one by itself.
fn tokens(text: &str, classes: &[u8]) -> Vec<Range<usize>> {
    let (mut tokens, mut was_in_word) = (Vec::<Range<usize>>::new(), false);
    for (at, character) in text.char_indices() {
        let (class, end) = (classes[at], at + character.len_utf8());
        if class == COMMENT || character.is_whitespace() {
            continue;
        }
        // Chinese and Japanese have no spaces between their words.
        let is_letter =
            character.is_alphanumeric() && !('\u{3040}'..='\u{9fff}').contains(&character);
        let is_in_word = is_letter || character == '_' || matches!(class, NAME | DEFINITION);
        match tokens.last_mut() {
            Some(last)
                if was_in_word && is_in_word && last.end == at && classes[at - 1] == class =>
            {
                last.end = end;
            }
            _ => tokens.push(at..end),
        }
        was_in_word = is_in_word;
    }
    tokens
}
