//! Two features of code that no small fragment of its tree shows. Each is a 64-bit hash.
//!
//! - Where a variable is used, paired with where it is used next: assigned, then compared.
//! - An expression's production, paired with the number of loops around it.

use super::nodes::Nodes;

const MAX_LOOP_DEPTH: u64 = 4;
const MAX_POSITION: u64 = 3;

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
    pub fn contexts(&self) -> (Vec<u64>, Vec<usize>) {
        let (labels, are_loops) = (self.label_hashes(), self.by_label(is_loop));
        let (mut places, mut productions) = (vec![Place::default(); labels.len()], labels.clone());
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
        let mut uses = Vec::from_iter((0..labels.len()).filter(|&node| variable(node) > 0));
        uses.sort_by_key(|&node| variable(node));
        let surroundings = |node: usize| {
            let Place {
                parent, position, ..
            } = places[node];
            let above = mixed(labels[places[parent].parent], labels[parent]);
            mixed(above, position.min(MAX_POSITION))
        };
        let flows = (uses
            .windows(2)
            .filter(|pair| variable(pair[0]) == variable(pair[1])))
        .map(|pair| (mixed(surroundings(pair[0]), surroundings(pair[1])), pair[1]));

        let are_statements = self.by_label(is_statement);
        let nested = (0..labels.len())
            .filter(|&node| self.nodes[node].size > 1 && !are_statements[node])
            .map(|node| {
                let depth = places[node].loops_above.min(MAX_LOOP_DEPTH);
                (mixed(productions[node], depth), node)
            });
        flows.chain(nested).unzip()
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

fn mixed(first: u64, second: u64) -> u64 {
    let mixed = (first.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ second).wrapping_add(1);
    let mixed = (mixed ^ mixed >> 31).wrapping_mul(0xD6E8_FEB8_6659_FD93);
    mixed ^ mixed >> 29
}
