//! Trees built bottom-up, a node at a time.

use std::sync::Arc;

use super::{Builder, MAX_NODES, TooLarge, Tree};
use crate::text::composed;

/// Copying the children of every new node would make building a deep tree quadratic, so larger
/// trees than this point to their children, and are laid out flat when used.
const MAX_COPIED_NODES: usize = 512;

#[derive(Clone)]
pub enum Composite {
    Flat(Tree),
    Joined(Arc<Join>),
}

pub struct Join {
    label: String,
    children: Vec<Composite>,
    node_count: usize,
    text_length: usize,
}

impl Composite {
    pub fn new(label: &str, children: Vec<Self>) -> Result<Self, TooLarge> {
        let node_count = 1 + children.iter().map(Self::node_count).sum::<usize>();
        if node_count > MAX_NODES {
            return Err(TooLarge::Nodes);
        }
        let label = composed(label);
        let text_length = label.len() + children.iter().map(Self::text_length).sum::<usize>();
        if u32::try_from(text_length).is_err() {
            return Err(TooLarge::Text);
        }
        let joined = Self::Joined(Arc::new(Join {
            label: label.into_owned(),
            children,
            node_count,
            text_length,
        }));
        if node_count > MAX_COPIED_NODES {
            return Ok(joined);
        }
        Ok(Self::Flat(joined.flatten()))
    }

    pub fn node_count(&self) -> usize {
        match self {
            Self::Flat(tree) => tree.node_count(),
            Self::Joined(join) => join.node_count,
        }
    }

    fn text_length(&self) -> usize {
        match self {
            Self::Flat(tree) => {
                let nodes = &tree.storage.nodes[tree.root..][..tree.node_count()];
                (nodes[nodes.len() - 1].label_end - nodes[0].label_start) as usize
            }
            Self::Joined(join) => join.text_length,
        }
    }

    pub fn label(&self) -> &str {
        match self {
            Self::Flat(tree) => tree.label(0),
            Self::Joined(join) => &join.label,
        }
    }

    pub fn children(&self) -> Vec<Self> {
        match self {
            Self::Flat(tree) => {
                let subtrees = tree.children(0).map(|child| tree.subtree(child));
                subtrees.map(Self::Flat).collect()
            }
            Self::Joined(join) => join.children.clone(),
        }
    }

    pub fn flatten(&self) -> Tree {
        if let Self::Flat(tree) = self {
            return tree.clone();
        }
        let mut builder = Builder::default();
        let mut push = |(label, size)| builder.push(label, size).expect("checked in new");
        let mut pending = vec![self];
        while let Some(part) = pending.pop() {
            match part {
                Self::Flat(tree) => tree.preorder().for_each(&mut push),
                Self::Joined(join) => {
                    push((&join.label, join.node_count));
                    pending.extend(join.children.iter().rev());
                }
            }
        }
        builder.finish()
    }
}

impl Drop for Join {
    /// Iterative, since the default would overflow the stack on a deep tree.
    fn drop(&mut self) {
        while let Some(child) = self.children.pop() {
            if let Composite::Joined(shared) = child
                && let Some(mut join) = Arc::into_inner(shared)
            {
                self.children.append(&mut join.children);
            }
        }
    }
}
