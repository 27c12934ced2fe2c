//! Trees as three flat arrays, for model files and pickles.

use super::{Builder, Tree};
use crate::{Error, Result};

/// Tree after tree in preorder. A root's size says where the next tree begins.
#[derive(Default)]
pub struct Packed {
    pub sizes: Vec<u32>,
    pub label_lengths: Vec<u32>,
    pub text: Vec<u8>,
}

impl Packed {
    pub fn push(&mut self, tree: &Tree) {
        for (label, size) in tree.preorder() {
            self.sizes.push(size as u32);
            self.label_lengths.push(label.len() as u32);
            self.text.extend_from_slice(label.as_bytes());
        }
    }

    /// Trusts nothing: the arrays may come from a damaged file.
    pub fn unpack(&self) -> Result<Vec<Tree>> {
        let damaged = || Error::invalid("the stored trees are damaged");
        let mut text = std::str::from_utf8(&self.text).map_err(|_| damaged())?;
        let mut builder = Builder::default();
        let mut open_ends: Vec<usize> = Vec::new();
        let mut trees = Vec::new();
        for (node, (&size, &length)) in self.sizes.iter().zip(&self.label_lengths).enumerate() {
            let end = node + size as usize;
            if size == 0 || open_ends.last().is_some_and(|&parent_end| end > parent_end) {
                return Err(damaged());
            }
            let (label, rest) = text.split_at_checked(length as usize).ok_or_else(damaged)?;
            text = rest;
            builder.push(label, size as usize)?;
            open_ends.push(end);
            while open_ends.pop_if(|end| *end == node + 1).is_some() {}
            if open_ends.is_empty() {
                trees.push(builder.finish());
            }
        }
        let all_used = text.is_empty() && self.sizes.len() == self.label_lengths.len();
        if !all_used || !open_ends.is_empty() {
            return Err(damaged());
        }
        Ok(trees)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_nested_sizes_and_whole_characters_unpack() {
        let unpack = |sizes: &[u32], label_lengths: &[u32]| {
            let packed = Packed {
                sizes: sizes.to_vec(),
                label_lengths: label_lengths.to_vec(),
                text: "abé".into(),
            };
            let trees = packed.unpack().ok()?;
            Some(trees.iter().map(Tree::to_string).collect::<String>())
        };
        assert_eq!(unpack(&[2, 1, 1], &[1, 1, 2]).unwrap(), "(a b)(é)");
        assert_eq!(unpack(&[2, 2, 1], &[1, 1, 2]), None);
        assert_eq!(unpack(&[4, 1, 1], &[1, 1, 2]), None);
        assert_eq!(unpack(&[3, 0, 1], &[1, 1, 2]), None);
        assert_eq!(unpack(&[3, 1, 1], &[1, 2, 1]), None);
        assert_eq!(unpack(&[3, 1, 1], &[1, 1]), None);
    }
}
