//! Features of code that no small fragment of its tree shows.
//!
//! - An expression's production, with the number of loops around it.
//! - Where a variable is used two or three times in a row: assigned, then compared.
//! - Where two variables that stand side by side were each used before.

use super::features::{Kind, mixed};
use super::nodes::Nodes;

const MAX_LOOP_DEPTH: u64 = 4;
const MAX_POSITION: u64 = 3;
/// In preorder, of two variables that stand side by side.
const MAX_DISTANCE: usize = 3;

#[derive(Clone, Copy, Default)]
struct Place {
    /// The root is its own.
    parent: usize,
    /// Among the parent's children.
    position: u64,
    loops_above: u64,
}

impl Nodes {
    /// Each occurrence of a feature, and the node that it belongs to.
    pub(super) fn contexts(&self, labels: &[u64]) -> Vec<(u64, usize)> {
        let are_loops = self.by_label(is_loop);
        let (mut places, mut productions) = (vec![Place::default(); labels.len()], labels.to_vec());
        for (parent, node) in self.nodes.iter().enumerate() {
            let loops_above = places[parent].loops_above + u64::from(are_loops[parent]);
            let (mut child, mut position) = (parent + 1, 0);
            while child < parent + node.size as usize {
                places[child] = Place {
                    parent,
                    position,
                    loops_above,
                };
                productions[parent] =
                    productions[parent].wrapping_add(mixed(labels[child], position));
                (child, position) = (child + self.nodes[child].size as usize, position + 1);
            }
        }

        let variable = |node: usize| self.nodes[node].variable;
        let in_order = Vec::from_iter((0..labels.len()).filter(|&node| variable(node) > 0));
        let mut uses = in_order.clone();
        uses.sort_by_key(|&node| variable(node));
        let surroundings = |node: usize| {
            let Place {
                parent, position, ..
            } = places[node];
            let above = mixed(labels[places[parent].parent], labels[parent]);
            mixed(above, position.min(MAX_POSITION))
        };
        // By node, the surroundings of its variable's previous use.
        let (mut features, mut previous) = (Vec::new(), vec![0; labels.len()]);
        for uses in uses.chunk_by(|&a, &b| variable(a) == variable(b)) {
            let mut earlier_two = None;
            for pair in uses.windows(2) {
                let (node, here) = (pair[1], surroundings(pair[1]));
                previous[node] = surroundings(pair[0]);
                let two = mixed(previous[node], here);
                features.push((Kind::TwoUses.feature(two), node));
                if let Some(earlier) = earlier_two.replace(two) {
                    features.push((Kind::ThreeUses.feature(mixed(earlier, here)), node));
                }
            }
        }
        for pair in in_order.windows(2) {
            if pair[1] - pair[0] <= MAX_DISTANCE {
                let both = mixed(previous[pair[0]], previous[pair[1]]);
                let hash = mixed(both, surroundings(pair[1]));
                features.push((Kind::TwoVariables.feature(hash), pair[1]));
            }
        }

        let are_statements = self.by_label(is_statement);
        let nested = (0..labels.len())
            .filter(|&node| self.nodes[node].size > 1 && !are_statements[node])
            .map(|node| {
                let depth = places[node].loops_above.min(MAX_LOOP_DEPTH);
                (Kind::Nesting.feature(mixed(productions[node], depth)), node)
            });
        features.extend(nested);
        features
    }
}

fn is_loop(label: &str) -> bool {
    let keywords = [
        "for_",
        "foreach_",
        "enhanced_for_",
        "while_",
        "do_",
        "loop_",
    ];
    let kinds = ["statement", "expression", "in_st", "range"];
    let rest = keywords
        .iter()
        .find_map(|keyword| label.strip_prefix(keyword));
    rest.is_some_and(|rest| kinds.iter().any(|kind| rest.starts_with(kind)))
}

fn is_statement(label: &str) -> bool {
    let mut words = label.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.next().is_some_and(|kind| kind.contains("statement"))
}
