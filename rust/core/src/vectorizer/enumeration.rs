//! Lists the small fragments of one tree, in time proportional to its size.

use super::piece::{Join, Piece};
use crate::tree::Tree;

/// A wider node gives no fragments with one child expanded. Each would repeat all its children,
/// and almost none would be seen twice.
const MAX_ARITY_TO_EXPAND: usize = 16;

#[derive(Clone, Copy)]
pub struct Occurrence {
    pub piece: u32,
    /// The node at the fragment's top.
    pub root: u32,
}

/// Keeps its buffers from one tree to the next.
#[derive(Default)]
pub struct Enumeration {
    /// Piece i is the label of node i. Some later ones are only steps towards a fragment.
    pub pieces: Vec<Piece>,
    pub occurrences: Vec<Occurrence>,
    parents: Vec<u32>,
    heights: Vec<u32>,
    /// By node: its production, or a leaf's label.
    productions: Vec<u32>,
    /// By node: the path or the cut of the last depth.
    latest: Vec<u32>,
}

impl Enumeration {
    pub fn list(&mut self, tree: &Tree, depth: usize) {
        let nodes = 0..tree.node_count() as u32;
        self.pieces.clear();
        self.pieces.extend(nodes.clone().map(Piece::label));
        self.occurrences.clear();
        nodes.for_each(|node| self.count(node, node));
        self.add_productions(tree);
        self.add_neighbours(tree, depth);
        self.add_paths(tree, depth);
        self.latest.clone_from(&self.productions);
        (2..=depth as u32).for_each(|cut| self.add_cuts(tree, cut));
    }

    #[inline(always)]
    fn join(&mut self, join: Join, left: u32, right: u32) -> u32 {
        self.pieces.push(Piece { join, left, right });
        self.pieces.len() as u32 - 1
    }

    #[inline(always)]
    fn count(&mut self, piece: u32, root: u32) {
        self.occurrences.push(Occurrence { piece, root });
    }

    #[inline(always)]
    fn add(&mut self, join: Join, left: u32, right: u32, root: u32) -> u32 {
        let piece = self.join(join, left, right);
        self.count(piece, root);
        piece
    }

    /// Also notes each node's parent and height.
    fn add_productions(&mut self, tree: &Tree) {
        for by_node in [&mut self.parents, &mut self.heights, &mut self.productions] {
            by_node.clear();
            by_node.resize(tree.node_count(), 0);
        }
        for node in (0..tree.node_count()).rev() {
            let mut production = node as u32;
            for child in tree.children(node) {
                production = self.join(Join::PRODUCTION, production, child as u32);
                self.parents[child] = node as u32;
                self.heights[node] = self.heights[node].max(self.heights[child] + 1);
            }
            self.productions[node] = production;
            if !tree.is_leaf(node) {
                self.count(production, node as u32);
            }
        }
    }

    /// Each child under its parent and beside its right neighbour, bare and expanded. Leaves each
    /// node's path of one edge in `latest`.
    fn add_neighbours(&mut self, tree: &Tree, depth: usize) {
        self.latest.clear();
        self.latest.push(0);
        for node in 1..tree.node_count() {
            let (parent, own) = (self.parents[node], self.productions[node]);
            let bare = self.add(Join::CHILD, parent, node as u32, parent);
            self.latest.push(bare);
            let expanded = match depth > 1 && !tree.is_leaf(node) {
                true => self.add(Join::CHILD, parent, own, parent),
                false => bare,
            };
            let next = node + tree.size(node);
            if self.parents.get(next) == Some(&parent) {
                self.add(Join::NEIGHBOUR, bare, next as u32, parent);
                if depth > 1 && !(tree.is_leaf(node) && tree.is_leaf(next)) {
                    self.add(Join::NEIGHBOUR, expanded, self.productions[next], parent);
                }
            }
        }
    }

    /// Paths of two edges or more, and for a leaf also their two ends alone.
    fn add_paths(&mut self, tree: &Tree, depth: usize) {
        for edges in 2..=depth {
            // Children first, while their parents still hold the shorter paths.
            for node in (1..tree.node_count()).rev() {
                let up = |node: u32, _| (node > 0).then(|| self.parents[node as usize]);
                let Some(top) = (0..edges).try_fold(node as u32, up) else {
                    continue;
                };
                let above = self.latest[self.parents[node] as usize];
                self.latest[node] = self.add(Join::CHILD, above, node as u32, top);
                if tree.is_leaf(node) {
                    self.add(Join::DESCENDANT, top, node as u32, top);
                }
            }
        }
    }

    /// Each subtree that reaches this depth, cut there. At depth 2, also one child expanded alone.
    fn add_cuts(&mut self, tree: &Tree, depth: u32) {
        // Parents first, while their children still hold the shallower cuts.
        for node in 0..tree.node_count() {
            if self.heights[node] < depth {
                continue;
            }
            let (production, root) = (self.productions[node], node as u32);
            let children = tree.children(node).enumerate();
            let inner = children.filter(|&(_, child)| !tree.is_leaf(child));
            let expands_alone = depth == 2
                && inner.clone().nth(1).is_some()
                && tree.children(node).nth(MAX_ARITY_TO_EXPAND).is_none();
            let mut cut = production;
            for (position, child) in inner {
                let (join, below) = (Join::expansion(position), self.latest[child]);
                let is_first = cut == production;
                cut = self.join(join, cut, below);
                if expands_alone && is_first {
                    self.count(cut, root);
                } else if expands_alone {
                    self.add(join, production, below, root);
                }
            }
            self.count(cut, root);
            self.latest[node] = cut;
        }
    }
}
