//! Removing Penn Treebank annotation.

use super::{Builder, Tree};

const TRACE: &str = "-NONE-";

/// `NP-SBJ-1` and `NP=2` become `NP`. Labels such as `-LRB-` are whole categories.
fn category(label: &str) -> &str {
    match label.find(['-', '=']) {
        Some(cut) if cut > 0 => &label[..cut],
        _ => label,
    }
}

impl Tree {
    /// Cuts function tags and indices off inner nodes, and removes traces along with the nodes
    /// that hold nothing else. The root always stays.
    pub fn stripped(&self, tags: bool, traces: bool) -> Self {
        let count = self.node_count();
        let mut kept_sizes = vec![0; count];
        for node in (0..count).rev() {
            let is_trace = traces && self.label(node) == TRACE;
            let below: usize = self.children(node).map(|child| kept_sizes[child]).sum();
            if !is_trace && (below > 0 || self.is_leaf(node)) {
                kept_sizes[node] = 1 + below;
            }
        }

        let mut builder = Builder::default();
        let mut node = 0;
        while node < count {
            if kept_sizes[node] > 0 || node == 0 {
                let label = match self.label(node) {
                    label if tags && !self.is_leaf(node) => category(label),
                    label => label,
                };
                let pushed = builder.push(label, kept_sizes[node].max(1));
                pushed.expect("a stripped tree is no larger");
            }
            node += if kept_sizes[node] > 0 {
                1
            } else {
                self.size(node)
            };
        }
        builder.finish()
    }
}
