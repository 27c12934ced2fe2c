//! From brackets straight to a flat tree, several times faster than the parser.
//!
//! Masks of 64 bytes tell where the labels begin. A node's depth is the number of brackets that are
//! open there, and its parent is the last node one level up. So no branch depends on the shape.
//! Whatever is unusual or wrong is left to the parser.

use std::borrow::Cow;

use super::flat::{FlatTree, Node, label_hash};
use crate::simd;
use crate::text::composed;
use crate::tree::MAX_NODES;

const BLOCK: usize = 64;

/// A bit for each byte of a block.
#[derive(Clone, Copy)]
struct Masks {
    opens: u64,
    closes: u64,
    labels: u64,
}

/// Gathers the top bit of what `flag` makes of each byte.
#[inline(always)]
fn mask_of(block: &[u8; BLOCK], flag: impl Fn(u8) -> u8) -> u64 {
    let mut flags = [[0; 32]; 2];
    for at in 0..BLOCK {
        flags[at / 32][at % 32] = flag(block[at]);
    }
    u64::from(simd::top_bits(flags[0])) | u64::from(simd::top_bits(flags[1])) << 32
}

#[inline(always)]
fn all_ones(is_set: bool) -> u8 {
    u8::from(is_set).wrapping_neg()
}

#[derive(Default)]
pub struct Scanner {
    /// The text, and then two blocks of spaces.
    bytes: Vec<u8>,
    masks: Vec<Masks>,
    /// By depth, the parent of a node there.
    parents: Vec<u32>,
}

impl Scanner {
    /// As [`FlatTree::copy`]. False if the text is one for the parser.
    #[inline(always)]
    pub fn scan(&mut self, text: &str, tree: &mut FlatTree) -> bool {
        // A node takes two bytes at least.
        let fits = text.len() <= 2 * MAX_NODES;
        if !(fits && text.trim_ascii_start().starts_with('(') && self.classify(text)) {
            return false;
        }
        if self.parents.len() < self.bytes.len() {
            self.parents.resize(self.bytes.len(), 0);
        }
        let (bytes, masks, parents) = (&self.bytes[..], &self.masks[..], &mut self.parents[..]);
        // Taken out, so that its length can stay in a register.
        let mut nodes = std::mem::take(&mut tree.nodes);
        nodes.clear();
        nodes.push(Node::default());
        let (mut level, mut last_open, mut last_label) = (0, 0, 0);
        for (block, pair) in masks.windows(2).enumerate() {
            let Masks {
                opens,
                closes,
                labels,
            } = pair[0];
            // Moved onto the labels that they open.
            let opened = opens << 1 | last_open;
            let mut starts = labels & !(labels << 1 | last_label);
            if opened & !starts != 0 {
                return false;
            }
            while starts != 0 {
                let (at, before) = (starts.trailing_zeros(), !starts & (starts - 1));
                starts &= starts - 1;
                let depth = level + (opened & before).count_ones() as i32
                    - (closes & before).count_ones() as i32;
                if depth <= 0 && nodes.len() > 1 {
                    return false;
                }
                let start = block * BLOCK + at as usize;
                let ahead = labels >> at | pair[1].labels << 1 << (63 - at);
                let mut length = ahead.trailing_ones() as usize;
                if length == BLOCK {
                    length = label_end(masks, block + 1) - start;
                }
                let label = label_hash(&bytes[start..], length);
                parents[depth as usize + 1] = nodes.len() as u32;
                nodes.push(Node::new(label, parents[depth as usize]));
            }
            level += opened.count_ones() as i32 - closes.count_ones() as i32;
            (last_open, last_label) = (opens >> 63, labels >> 63);
        }
        tree.nodes = nodes;
        level == 0
    }

    /// False if the labels are not spelled as they are hashed.
    #[inline(always)]
    fn classify(&mut self, text: &str) -> bool {
        self.bytes.clear();
        self.bytes.extend_from_slice(text.as_bytes());
        self.bytes.extend_from_slice(&[b' '; 2 * BLOCK]);
        self.masks.clear();
        let (mut not_ascii, mut doubled, mut last_backslash) = (0, 0, 0);
        for block in self.bytes.as_chunks().0 {
            let backslashes = mask_of(block, |byte| all_ones(byte == b'\\'));
            let escaped = backslashes << 1 | last_backslash;
            let opens = mask_of(block, |byte| all_ones(byte == b'(')) & !escaped;
            let closes = mask_of(block, |byte| all_ones(byte == b')')) & !escaped;
            let is_space = |byte: u8| (byte == b' ') | (byte.wrapping_sub(b'\t') < 5);
            let spaces = mask_of(block, |byte| all_ones(is_space(byte))) & !escaped;
            self.masks.push(Masks {
                opens,
                closes,
                labels: !(opens | closes | spaces),
            });
            not_ascii |= mask_of(block, |byte| byte);
            (doubled, last_backslash) = (doubled | escaped & backslashes, backslashes >> 63);
        }
        doubled == 0
            && !text.ends_with('\\')
            && (not_ascii == 0 || matches!(composed(text), Cow::Borrowed(_)))
    }
}

/// Where the label ends that reaches into this block.
fn label_end(masks: &[Masks], mut block: usize) -> usize {
    while masks[block].labels == u64::MAX {
        block += 1;
    }
    block * BLOCK + masks[block].labels.trailing_ones() as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tree::Parser;

    #[test]
    fn what_it_takes_it_reads_as_the_parser_does() {
        let long = "x".repeat(61);
        let pieces = [
            "(A ",
            "(B",
            "(é ",
            ")",
            ")",
            ") ",
            "b ",
            "\t",
            "\u{b}",
            "(",
            "\\",
            "\\(",
            "\\ ",
            "\0",
            "e\u{301}",
            &long,
            &long[..16],
        ];
        let outline =
            |tree: &FlatTree| Vec::from_iter(tree.nodes.iter().map(|n| (n.label, n.parent)));
        let (mut random, mut scanner) = (fastrand::Rng::with_seed(0), Scanner::default());
        let (mut scanned, mut parsed, mut taken) = (FlatTree::default(), FlatTree::default(), 0);
        for _ in 0..30_000 {
            let middle = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]);
            let text = format!("({})", String::from_iter(middle));
            if scanner.scan(&text, &mut scanned) {
                parsed.copy(&Parser::default().parse(&text).expect(&text));
                assert_eq!(outline(&scanned), outline(&parsed), "{text}");
                taken += 1;
            }
        }
        assert!(taken > 2000, "{taken}");
    }
}
