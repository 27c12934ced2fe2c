//! A table's fragments and weights, as a model file holds them.

use crate::kernel::tree::properties::Growth;
use crate::lists::Lists;
use crate::tree::{Builder, Tree};
use crate::{Error, Result};

/// A fragment as a smaller one, with one more fragment attached under its root, on the left.
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct Join {
    pub prefix: u32,
    /// Of the child in its production, from the right. It is 0 where any will do.
    pub position: u32,
    pub child: u32,
}

/// Fragments are numbered from 0: first the roots, and then the joins, each after its two parts.
pub struct Listing {
    /// The smallest fragments: labels, productions or whole subtrees.
    pub roots: Vec<Tree>,
    pub joins: Vec<Join>,
    pub outputs: usize,
    /// By fragment, each output with its weight, unless that is 0.
    pub(super) weights: Lists<(u32, f64)>,
}

/// What is left to write of a fragment.
enum Step<'a> {
    Fragment(usize),
    Leaf(&'a str),
    Close,
}

impl Listing {
    /// `lengths` tells how many of the weights each fragment has.
    pub fn new(
        roots: Vec<Tree>,
        joins: Vec<Join>,
        outputs: usize,
        lengths: &[u32],
        weights: &[(u32, f64)],
    ) -> Result<Self> {
        let total: u64 = lengths.iter().copied().map(u64::from).sum();
        let follows_parts =
            |(at, join): (usize, &Join)| (join.prefix.max(join.child) as usize) < at;
        let is_sound =
            |&(output, weight): &(u32, f64)| (output as usize) < outputs && weight.is_finite();
        if lengths.len() != roots.len() + joins.len()
            || total != weights.len() as u64
            || !(roots.len()..).zip(&joins).all(follows_parts)
            || !weights.iter().all(is_sound)
        {
            return Err(Error::invalid("its table of fragments is malformed"));
        }
        let (mut lists, mut rest) = (Lists::default(), weights.iter().copied());
        for &length in lengths {
            lists.push(rest.by_ref().take(length as usize));
        }
        Ok(Self {
            roots,
            joins,
            outputs,
            weights: lists,
        })
    }

    pub fn count(&self) -> usize {
        self.weights.len()
    }

    pub fn weights_of(&self, fragment: usize) -> &[(u32, f64)] {
        &self.weights[fragment]
    }

    /// Where a fragment stops short of the words, its leaves are inner labels, as in `(NP D N)`.
    pub(super) fn spell(&self, fragment: usize, growth: Growth) -> Result<Tree> {
        let (mut builder, mut steps) = (Builder::default(), vec![Step::Fragment(fragment)]);
        while let Some(step) = steps.pop() {
            match step {
                Step::Close => builder.close(),
                Step::Leaf(label) => builder.push(label, 1)?,
                Step::Fragment(mut fragment) => {
                    let mut joins = Vec::new(); // From left to right.
                    while let Some(index) = fragment.checked_sub(self.roots.len()) {
                        joins.push(self.joins[index]);
                        fragment = self.joins[index].prefix as usize;
                    }
                    let root = &self.roots[fragment];
                    if growth == Growth::WholeSubtree {
                        return Ok(root.clone());
                    }
                    builder.open(root.label(0))?;
                    steps.push(Step::Close);
                    let mut joins = joins.into_iter().rev().peekable();
                    let children = Vec::from_iter(root.children(0));
                    for (position, &child) in children.iter().rev().enumerate() {
                        steps.push(
                            match joins.next_if(|join| join.position as usize == position) {
                                Some(join) => Step::Fragment(join.child as usize),
                                None => Step::Leaf(root.label(child)),
                            },
                        );
                    }
                    steps.extend(joins.map(|join| Step::Fragment(join.child as usize)));
                }
            }
        }
        Ok(builder.finish())
    }
}

/// The smallest fragment that begins at a tree's node.
pub(super) fn root_at(tree: &Tree, node: usize, growth: Growth) -> Result<Tree> {
    let mut builder = Builder::default();
    builder.open(tree.label(node))?;
    match growth {
        Growth::WholeSubtree => return Ok(tree.subtree(node)),
        Growth::WholeProduction => {
            let mut children = tree.children(node);
            children.try_for_each(|child| builder.push(tree.label(child), 1))?;
        }
        Growth::AnyChildren { .. } => {}
    }
    builder.close();
    Ok(builder.finish())
}
