//! Turns a fragment's tokens back into a tree with labels.

use super::forest::Token;
use crate::kernel::tree::corpus::{NodeKeys, Vocabulary};
use crate::kernel::tree::ids::Key;
use crate::kernel::tree::properties::{Growth, Properties};
use crate::tree::{Builder, Tree};
use crate::{Control, Result};

/// A subtree whose root has some key. It shows which labels the key stands for.
#[derive(Clone)]
pub struct Sample {
    subtree: Tree,
    pub inner_nodes: i32,
}

/// By key.
pub struct Samples(Vec<Option<Sample>>);

/// A node of the fragment whose children are still being written.
struct OpenNode<'a> {
    /// Of the production, if the fragment must keep it whole.
    child_labels: Vec<&'a str>,
    written: usize,
}

impl Samples {
    pub fn new(
        properties: &Properties,
        vocabulary: &Vocabulary,
        trees: &[Tree],
        control: &Control,
    ) -> Result<Self> {
        let (mut samples, mut keys) = (
            vec![None; vocabulary.key_count(properties)],
            NodeKeys::default(),
        );
        for tree in trees {
            control.check()?;
            keys.assign(properties, tree, vocabulary);
            // By node, how many inner nodes there are from it to the end of the tree.
            let mut inner_from = vec![0; tree.node_count() + 1];
            for (node, key) in keys.keys.iter().enumerate().rev() {
                inner_from[node] = inner_from[node + 1] + i32::from(!tree.is_leaf(node));
                if let Some(key) = key {
                    let inner_nodes = inner_from[node] - inner_from[node + tree.size(node)];
                    samples[key.index()].get_or_insert_with(|| Sample {
                        subtree: tree.subtree(node),
                        inner_nodes,
                    });
                }
            }
        }
        Ok(Self(samples))
    }

    pub fn get(&self, key: Key) -> &Sample {
        self.0[key.index()]
            .as_ref()
            .expect("a node of the corpus has the key")
    }

    /// Where a fragment stops short of the words, its leaves are inner labels, as in `(NP D N)`.
    pub fn spell(&self, tokens: &[Token], growth: Growth) -> Result<Tree> {
        let (mut builder, mut open) = (Builder::default(), Vec::<OpenNode>::new());
        for token in tokens {
            let Token::Open { position, key } = *token else {
                if let Some(mut node) = open.pop() {
                    node.write_leaves_before(usize::MAX, &mut builder)?;
                }
                builder.close();
                continue;
            };
            if let Some(parent) = open.last_mut() {
                parent.write_leaves_before(position as usize, &mut builder)?;
            }
            let sample = &self.get(key).subtree;
            let child_labels = match growth {
                Growth::WholeSubtree => return Ok(sample.clone()),
                Growth::WholeProduction => sample
                    .children(0)
                    .map(|child| sample.label(child))
                    .collect(),
                Growth::AnyChildren { .. } => Vec::new(),
            };
            open.push(OpenNode {
                child_labels,
                written: 0,
            });
            builder.open(sample.label(0))?;
        }
        Ok(builder.finish())
    }
}

impl OpenNode<'_> {
    /// Writes the children that the fragment does not grow into, up to the one that it does.
    fn write_leaves_before(&mut self, position: usize, builder: &mut Builder) -> Result<()> {
        for label in self.child_labels.iter().take(position).skip(self.written) {
            builder.push(label, 1)?;
        }
        self.written = position.saturating_add(1);
        Ok(())
    }
}
