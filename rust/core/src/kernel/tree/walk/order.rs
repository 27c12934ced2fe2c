//! The order in which the walk visits a query's nodes: children before their parent, the largest
//! child first, and the others left to right.

use crate::kernel::tree::properties::Leaves;
use crate::tree::Tree;

#[derive(Clone, Copy, Default)]
pub struct Visit {
    /// Both by their index in the tree.
    pub node: u32,
    pub parent: u32,
    /// Among its siblings.
    pub position: u32,
    /// Whether it is visited before all its siblings.
    pub is_first: bool,
    /// Whether any of its children is visited.
    pub has_visited_children: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Shape {
    pub arity: u32,
    /// In the subtree, the node itself included.
    pub inner_nodes: u32,
}

/// Keeps its buffers from one tree to the next.
#[derive(Default)]
pub struct Order {
    pub visits: Vec<Visit>,
    /// By node.
    pub shapes: Vec<Shape>,
    pending: Vec<Visit>,
}

impl Order {
    /// Lists the visits from the root down, and then reverses them. Ignored leaves are left out.
    pub fn arrange(&mut self, tree: &Tree, leaves: Leaves) {
        let min_size = if leaves == Leaves::Ignored { 2 } else { 1 };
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
                if size >= min_size {
                    if size > largest_size {
                        (largest, largest_size) = (self.pending.len(), size);
                    }
                    self.pending.push(Visit {
                        node: child as u32,
                        parent: visit.node,
                        position: arity,
                        ..Visit::default()
                    });
                }
                arity += 1;
            }
            visit.has_visited_children = largest_size > 0;
            if visit.has_visited_children {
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
