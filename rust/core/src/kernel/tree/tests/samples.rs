//! Plain trees, and seeded samples of them, for tests to define kernels on.

use std::sync::Arc;

use crate::kernel::words::{Lexicon, WordTable};
use crate::tree::{Builder, Tree};

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub label: String,
    pub children: Vec<Node>,
}

impl Node {
    fn new(label: &str, children: Vec<Self>) -> Self {
        Self {
            label: label.into(),
            children,
        }
    }

    pub fn is_leaf(&self) -> bool {
        self.children.is_empty()
    }

    pub fn is_preterminal(&self) -> bool {
        matches!(&self.children[..], [only] if only.is_leaf())
    }

    /// Its label, followed by its children's.
    pub fn production(&self) -> Vec<&str> {
        let nodes = std::iter::once(self).chain(&self.children);
        nodes.map(|node| node.label.as_str()).collect()
    }

    /// Itself and all below it.
    pub fn preorder(&self) -> Vec<&Self> {
        let below = self.children.iter().flat_map(Self::preorder);
        std::iter::once(self).chain(below).collect()
    }

    pub fn to_tree(&self) -> Tree {
        let mut builder = Builder::default();
        for node in self.preorder() {
            builder.push(&node.label, node.preorder().len()).unwrap();
        }
        builder.finish()
    }
}

/// Trees that share many subtrees, most of them under a `ROOT`. A few labels are rare. Any label
/// may stand on a leaf or on an inner node, since the engine must not assume otherwise.
pub fn sample_trees(seed: u64, count: usize) -> Vec<Node> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut earlier = Vec::new();
    let trees = (0..count).map(|_| {
        let tree = random_node(&mut random, 3, &mut earlier);
        match random.usize(..10) {
            0..6 => Node::new(
                "ROOT",
                vec![Node::new(
                    "A",
                    vec![tree, random_node(&mut random, 1, &mut earlier)],
                )],
            ),
            6 => Node::new("ROOT", vec![Node::new("A", Vec::new()), tree]),
            _ => tree,
        }
    });
    trees.collect()
}

fn random_node(random: &mut fastrand::Rng, depth: usize, earlier: &mut Vec<Node>) -> Node {
    let fitting = earlier
        .iter()
        .filter(|node| node.preorder().len() <= 1 << depth);
    if depth > 0
        && random.usize(..3) == 0
        && let Some(node) = random.choice(Vec::from_iter(fitting))
    {
        return node.clone();
    }
    let arity = if depth == 0 {
        0
    } else {
        [0, 1, 1, 1, 1, 2, 2, 3, 4][random.usize(..9)]
    };
    let label = match (random.usize(..20), arity) {
        (0..2, _) => format!("rare{}", random.usize(..12)),
        (2..5, 0) | (5.., 1..) => ["A", "A", "B"][random.usize(..3)].into(),
        _ => WORDS[random.usize(..WORDS.len())].into(),
    };
    let children = (0..arity).map(|_| random_node(random, depth - 1, earlier));
    let node = Node {
        label,
        children: children.collect(),
    };
    earlier.push(node.clone());
    node
}

const WORDS: [&str; 3] = ["x", "y", "z"];
const SIMILARITIES: [[f64; 3]; 3] = [[1.0, 0.5, 0.25], [0.5, 1.0, 0.0], [0.25, 0.0, 1.0]];

pub fn similarity(a: &str, b: &str) -> f64 {
    let index = |label| WORDS.iter().position(|&word| word == label);
    index(a)
        .zip(index(b))
        .map_or(f64::from(a == b), |(a, b)| SIMILARITIES[a][b])
}

/// [`similarity`], as the engine takes it.
pub fn lexicon() -> Arc<Lexicon> {
    let table = WordTable {
        values: SIMILARITIES.concat(),
        width: WORDS.len(),
        is_matrix: true,
    };
    let words = (0..)
        .zip(WORDS)
        .map(|(row, word)| (word.into(), row, String::new()));
    Arc::new(Lexicon::new(Arc::new(table), words))
}
