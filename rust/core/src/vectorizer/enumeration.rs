//! Lists the small fragments of one tree, in time proportional to its size.

use super::piece::{Join, Piece};
use crate::tree::Tree;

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
        self.add_paths(tree, depth);
        self.add_words(tree, depth);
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

    /// Paths of up to `depth` nodes, and each two neighbouring children.
    fn add_paths(&mut self, tree: &Tree, depth: usize) {
        self.latest.clear();
        self.latest.push(0);
        for node in 1..tree.node_count() {
            let (parent, next) = (self.parents[node], node + tree.size(node));
            let edge = self.join(Join::CHILD, parent, node as u32);
            self.latest.push(edge);
            if depth > 1 {
                self.count(edge, parent);
            }
            if self.parents.get(next) == Some(&parent) {
                self.add(Join::NEIGHBOUR, edge, next as u32, parent);
            }
        }
        for edges in 2..depth {
            // Children first, while their parents still hold the shorter paths.
            for node in (1..tree.node_count()).rev() {
                if let Some(top) = self.ancestor(node as u32, edges) {
                    let above = self.latest[self.parents[node] as usize];
                    self.latest[node] = self.add(Join::CHILD, above, node as u32, top);
                }
            }
        }
    }

    /// Each leaf with the leaf before it, and with `depth` ancestors above its parent.
    fn add_words(&mut self, tree: &Tree, depth: usize) {
        let mut previous = None;
        for leaf in (0..tree.node_count() as u32).filter(|&node| tree.is_leaf(node as usize)) {
            if let Some(previous) = previous.replace(leaf) {
                // The node after a leaf is a child of the lowest node above both leaves.
                let top = self.parents[previous as usize + 1];
                self.add(Join::NEXT_WORD, previous, leaf, top);
            }
            for edges in 2..=depth + 1 {
                if let Some(top) = self.ancestor(leaf, edges) {
                    self.add(Join::DESCENDANT, top, leaf, top);
                }
            }
        }
    }

    fn ancestor(&self, node: u32, edges: usize) -> Option<u32> {
        (0..edges).try_fold(node, |node, _| {
            (node > 0).then(|| self.parents[node as usize])
        })
    }

    /// Each subtree that reaches this depth, cut there.
    fn add_cuts(&mut self, tree: &Tree, depth: u32) {
        // Parents first, while their children still hold the shallower cuts.
        for node in 0..tree.node_count() {
            if self.heights[node] < depth {
                continue;
            }
            let mut cut = self.productions[node];
            for (position, child) in tree.children(node).enumerate() {
                if !tree.is_leaf(child) {
                    cut = self.join(Join::expansion(position), cut, self.latest[child]);
                }
            }
            self.count(cut, node as u32);
            self.latest[node] = cut;
        }
    }
}
