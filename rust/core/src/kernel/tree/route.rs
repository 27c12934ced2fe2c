//! The order in which the walk visits a query's nodes: children before their parent, the largest
//! child first and the others left to right.

use super::Rule;
use crate::tree::Tree;

#[derive(Clone, Copy, Default)]
pub struct Visit {
    pub node: u32,
    pub parent: u32,
    pub slot: u32,
    /// Visited before all its siblings.
    pub is_first: bool,
    /// Whether any of its children is visited.
    pub is_parent: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub arity: u32,
    /// In the subtree, the node itself included.
    pub inner_nodes: u32,
}

/// Reusable.
#[derive(Default)]
pub struct Route {
    pub visits: Vec<Visit>,
    /// By node.
    pub shapes: Vec<Shape>,
    pending: Vec<Visit>,
}

impl Route {
    /// Leaves out the leaves where the rule ignores them.
    pub fn plan(&mut self, rule: &Rule, tree: &Tree) {
        let smallest_visited = if rule.counts_leaves() { 1 } else { 2 };
        self.visits.clear();
        self.visits.reserve(tree.node_count());
        self.shapes.clear();
        self.shapes.resize(tree.node_count(), Shape::default());
        self.pending.push(Visit::default());
        while let Some(mut visit) = self.pending.pop() {
            let start = self.pending.len();
            let (mut largest, mut largest_size, mut arity) = (start, 0, 0);
            for child in tree.children(visit.node as usize) {
                let size = tree.size(child);
                if size >= smallest_visited {
                    if size > largest_size {
                        (largest, largest_size) = (self.pending.len(), size);
                    }
                    self.pending.push(Visit {
                        node: child as u32,
                        parent: visit.node,
                        slot: arity,
                        ..Visit::default()
                    });
                }
                arity += 1;
            }
            visit.is_parent = largest_size > 0;
            if visit.is_parent {
                self.pending[largest].is_first = true;
                (start..largest)
                    .rev()
                    .for_each(|i| self.pending.swap(i, i + 1));
            }
            let inner_nodes = u32::from(arity > 0);
            self.shapes[visit.node as usize] = Shape { arity, inner_nodes };
            self.visits.push(visit);
        }
        self.visits.reverse();
        for visit in &self.visits[..self.visits.len() - 1] {
            let below = self.shapes[visit.node as usize].inner_nodes;
            self.shapes[visit.parent as usize].inner_nodes += below;
        }
    }
}
