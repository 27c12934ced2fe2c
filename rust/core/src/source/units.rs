//! From the syntax of files to what is compared: files together, or each function alone.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::nodes::{Node, Nodes, OWN_NAME};
use super::syntax::{Meaning, Syntax, is_member};
use crate::{Error, Result};

pub struct Unit {
    pub nodes: Nodes,
    /// The names that are hidden in it, in order, separated by spaces.
    pub own_names: String,
}

impl Unit {
    /// Each file comes with the number of lines before it. What one of them defines is the
    /// author's own in all. Several get one root above them.
    pub fn of_files(files: &[(&Syntax, u32)]) -> Result<Self> {
        let names = files.iter().flat_map(|(syntax, _)| &syntax.defined);
        let defined = HashSet::from_iter(names.map(String::as_str));
        let (mut parts, mut own_names) = (Vec::new(), Vec::new());
        for &(syntax, shift) in files {
            let hidden = syntax.hidden_names(&defined);
            parts.push((syntax.to_nodes(&hidden), shift));
            own_names.extend(hidden);
        }
        let nodes = match parts.len() {
            0 => return Err(Error::invalid("it holds no source file that can be read")),
            1 => parts.remove(0).0,
            _ => Nodes::joined(parts),
        };
        Ok(Self::new(nodes, &own_names))
    }

    /// The outermost named functions, each with its name.
    pub fn of_functions(syntax: &Syntax) -> Vec<(String, Self)> {
        let hidden = syntax.hidden_names(&syntax.defined.iter().map(String::as_str).collect());
        let (whole, mut functions) = (syntax.to_nodes(&hidden), Vec::new());
        for (root, node) in syntax.nodes.iter().enumerate() {
            if let Meaning::Function(name) = &node.meaning
                && node.scope == Some(root)
            {
                let nodes = whole.subtree(root);
                let own_names = &hidden[root..root + nodes.node_count()];
                functions.push((name.clone(), Self::new(nodes, own_names)));
            }
        }
        functions
    }

    fn new(nodes: Nodes, hidden: &[Option<&str>]) -> Self {
        let names = BTreeSet::from_iter(hidden.iter().flatten().copied());
        let own_names = Vec::from_iter(names).join(" ");
        Self { nodes, own_names }
    }
}

impl Syntax {
    /// By node, its name if that is the author's own. Only the names from libraries stay, since a
    /// copier cannot change those.
    fn hidden_names(&self, defined: &HashSet<&str>) -> Vec<Option<&str>> {
        let (mut in_reach, mut fields) = (HashSet::new(), HashSet::new());
        for node in &self.nodes {
            if let Meaning::Variable = node.meaning {
                in_reach.insert((node.scope, self.source.text(&node.bytes)));
                fields.extend(
                    is_member(&self.source, &node.bytes).then(|| self.source.text(&node.bytes)),
                );
            }
        }
        let hidden = self.nodes.iter().map(|node| {
            let Meaning::Reference { is_doubtful } = node.meaning else {
                return None;
            };
            // They differ for an import's alias.
            let (label, name) = (node.label.as_str(), self.source.text(&node.bytes));
            let is_variable = || {
                (fields.contains(name) && is_member(&self.source, &node.bytes))
                    || in_reach.contains(&(None, name))
                    || in_reach.contains(&(node.scope, name))
            };
            (defined.contains(label) || (is_doubtful && is_variable())).then_some(label)
        });
        hidden.collect()
    }

    fn to_nodes(&self, hidden: &[Option<&str>]) -> Nodes {
        let (mut labels, mut nodes) = (Vec::new(), Vec::with_capacity(self.nodes.len()));
        let (mut label_ids, mut variables) =
            (HashMap::with_capacity(64), HashMap::with_capacity(16));
        for (number, (node, hidden)) in (0..).zip(self.nodes.iter().zip(hidden)) {
            let label = hidden.map_or(node.label.as_str(), |_| OWN_NAME);
            // A name in another function is another variable.
            let variable = (node.scope, self.source.text(&node.bytes));
            let (first_line, last_line) = self.source.lines(&node.bytes);
            nodes.push(Node {
                label: *label_ids.entry(label).or_insert_with(|| {
                    labels.push(label.to_owned());
                    labels.len() as u32 - 1
                }),
                size: 1,
                first_line,
                last_line,
                variable: match node.meaning {
                    Meaning::Variable => *variables.entry(variable).or_insert(number),
                    _ => 0,
                },
            });
        }
        for node in (1..nodes.len()).rev() {
            nodes[self.nodes[node].parent].size += nodes[node].size;
        }
        Nodes { labels, nodes }
    }
}
