//! A normalised syntax tree as an index keeps it, with each node's lines.

use std::collections::BTreeSet;
use std::iter::successors;

use crate::tree::{Builder, MAX_NODES, Tree};
use crate::{Error, Result};

/// The label in place of a function or type that the author named.
pub(super) const OWN_NAME: &str = "OWN";

/// The label of the root above several files.
const FOLDER: &str = "folder";

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub label: u32,
    pub size: u32,
    pub first_line: u32,
    pub last_line: u32,
    /// The uses of one variable share a number above 0.
    pub variable: u32,
}

const FIELDS: usize = 5;

/// In preorder. There is a root, sizes nest, and every node's label is among the labels.
pub struct Nodes {
    pub(super) labels: Vec<String>,
    pub(super) nodes: Vec<Node>,
}

impl Nodes {
    /// Several files under one root, each with the number of lines before it.
    pub(super) fn joined(parts: Vec<(Self, u32)>) -> Self {
        let mut labels = vec![FOLDER.to_owned()];
        let mut nodes = vec![Node {
            label: 0,
            size: 1,
            first_line: 1,
            last_line: 1,
            variable: 0,
        }];
        for (part, shift) in parts {
            let count = nodes.len() as u32;
            nodes.extend(part.nodes.iter().map(|node| Node {
                label: node.label + labels.len() as u32,
                size: node.size,
                first_line: node.first_line.saturating_add(shift),
                last_line: node.last_line.saturating_add(shift),
                variable: node.variable + if node.variable > 0 { count } else { 0 },
            }));
            labels.extend(part.labels);
        }
        nodes[0].size = nodes.len() as u32;
        nodes[0].last_line = nodes.iter().map(|node| node.last_line).fold(1, u32::max);
        Self { labels, nodes }
    }

    /// None unless several files were joined.
    pub(super) fn file_roots(&self) -> Vec<usize> {
        let is_joined = self.labels[self.nodes[0].label as usize] == FOLDER;
        let inside = |node: usize| (is_joined && node < self.nodes.len()).then_some(node);
        successors(inside(1), |&root| {
            inside(root + self.nodes[root].size as usize)
        })
        .collect()
    }

    pub(super) fn subtree(&self, root: usize) -> Self {
        let mut nodes = self.nodes[root..][..self.nodes[root].size as usize].to_vec();
        let used = Vec::from_iter(BTreeSet::from_iter(nodes.iter().map(|node| node.label)));
        for node in &mut nodes {
            node.label = used.partition_point(|&label| label < node.label) as u32;
        }
        let labels = used
            .iter()
            .map(|&label| self.labels[label as usize].clone());
        Self {
            labels: labels.collect(),
            nodes,
        }
    }

    /// As if the author had defined these names too.
    pub fn hiding(&self, names: &BTreeSet<String>) -> Self {
        let shown = |label: &String| match names.contains(label) {
            true => OWN_NAME.to_owned(),
            false => label.clone(),
        };
        Self {
            labels: self.labels.iter().map(shown).collect(),
            nodes: self.nodes.clone(),
        }
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The first and the last.
    pub fn lines(&self) -> (u32, u32) {
        (self.nodes[0].first_line, self.nodes[0].last_line)
    }

    /// By node, what `property` gives for its label.
    pub(super) fn by_label<T: Copy>(&self, property: impl Fn(&str) -> T) -> Vec<T> {
        let values = Vec::from_iter(self.labels.iter().map(|label| property(label)));
        self.nodes
            .iter()
            .map(|node| values[node.label as usize])
            .collect()
    }

    /// By node. They are the same in all trees.
    pub(super) fn label_hashes(&self) -> Vec<u64> {
        self.by_label(|label| {
            let backwards = Vec::from_iter(label.bytes().rev().chain([b'!']));
            let [high, low] = [label.as_bytes(), &backwards].map(crc32fast::hash);
            u64::from(high) << 32 | u64::from(low)
        })
    }

    pub fn tree(&self) -> Result<Tree> {
        if self.nodes.len() > MAX_NODES {
            return Err(Error::invalid("it passes the limit of 200,000 nodes"));
        }
        let mut builder = Builder::default();
        for node in &self.nodes {
            builder.push(&self.labels[node.label as usize], node.size as usize)?;
        }
        Ok(builder.finish())
    }

    /// The labels with zeros between them, and one field of all the nodes after another.
    pub fn packed(&self) -> (Vec<u8>, Vec<u8>) {
        let fields = |n: &Node| [n.label, n.size, n.first_line, n.last_line, n.variable];
        let count = self.nodes.len();
        let mut table = vec![[0; 4]; FIELDS * count];
        for (number, node) in self.nodes.iter().enumerate() {
            for (field, value) in fields(node).into_iter().enumerate() {
                table[field * count + number] = value.to_le_bytes();
            }
        }
        (self.labels.join("\0").into_bytes(), table.into_flattened())
    }

    /// Trusts nothing: the bytes may come from a damaged file.
    pub fn unpack(labels: &[u8], table: &[u8]) -> Result<Self> {
        let malformed = || Error::invalid("its code is malformed");
        let (numbers, rest) = table.as_chunks::<4>();
        let count = numbers.len() / FIELDS;
        let labels = std::str::from_utf8(labels)
            .map_err(|_| malformed())?
            .split('\0');
        if !(rest.is_empty() && numbers.len() == FIELDS * count && (1..=MAX_NODES).contains(&count))
            || labels.clone().nth(count).is_some()
            || numbers.iter().any(|&bytes| i32::from_le_bytes(bytes) < 0)
        {
            return Err(malformed());
        }
        let labels = Vec::from_iter(labels.map(str::to_owned));
        let (mut nodes, mut open_ends) = (Vec::with_capacity(count), vec![count]);
        for at in 0..count {
            let field = |field| u32::from_le_bytes(numbers[field * count + at]);
            let [label, size, first_line, last_line, variable] = std::array::from_fn(field);
            while open_ends.pop_if(|end| *end == at).is_some() {}
            let end = at + size as usize;
            let fits = open_ends
                .last()
                .is_some_and(|&parent_end| end <= parent_end);
            if size == 0 || !fits || (at == 0 && end < count) || label as usize >= labels.len() {
                return Err(malformed());
            }
            open_ends.push(end);
            nodes.push(Node {
                label,
                size,
                first_line,
                last_line,
                variable,
            });
        }
        Ok(Self { labels, nodes })
    }
}
