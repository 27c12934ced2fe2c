//! The subset tree kernel, SST (Collins & Duffy 2002): equal productions give
//! `Δ = λ · Π_j (1 + Δ(child j, child j))`.

use crate::Result;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{FragmentWeights, Growth, KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Product, Recurrence};
use crate::kernel::tree::rule::Rule;
use crate::number::Number;
use crate::tree::Tree;

pub struct Subset {
    lam: f64,
    /// Whether each pair of equal leaves adds λ too.
    counts_leaves: bool,
}

impl Rule for Subset {
    fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self {
            lam: parameters.number("lam")?,
            counts_leaves: parameters.flag("leaves")?,
        })
    }

    fn properties(&self) -> Properties<'_> {
        let fragments = FragmentWeights::per_node(Growth::WholeProduction, self.lam.sqrt());
        Properties {
            key: KeyKind::Production,
            leaves: match self.counts_leaves {
                true => Leaves::CountedAlone,
                false => Leaves::Ignored,
            },
            skeletons: true,
            memo: true,
            linear_root: Some(self.lam),
            fragments: Some(fragments),
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        Product::new(self.lam)
    }

    fn direct_self_kernel(&self, tree: &Tree) -> Option<f64> {
        let fits_f64 = tree.node_count() <= MAX_NODES && (1e-100..=100.0).contains(&self.lam);
        (fits_f64 && !self.counts_leaves).then(|| self_kernel(self.lam, tree))
    }
}

/// The size of the arrays in [`self_kernel`]. It also bounds the recursion in [`delta`].
const MAX_NODES: usize = 96;

/// By the walk, a sentence's self-kernel would cost a third of its whole row. But most productions
/// occur once in a sentence. So this pairs every node with itself in one pass, and finds the few
/// other pairs by a hash of their productions.
fn self_kernel(lam: f64, tree: &Tree) -> f64 {
    let (mut label_hashes, mut self_deltas) = ([0; MAX_NODES], [0.0; MAX_NODES]);
    let (mut productions, mut inner_nodes, mut inner_count) = ([0; MAX_NODES], [0; MAX_NODES], 0);
    let mut total = 0.0;
    for (node, (label, size)) in tree.preorder_bytes().enumerate().rev() {
        label_hashes[node] = weak_hash(label);
        if size == 1 {
            continue;
        }
        let (mut production, mut self_delta) = (label_hashes[node], lam);
        for child in tree.children(node) {
            production = production.wrapping_mul(0x9E37_79B1) ^ label_hashes[child];
            self_delta *= 1.0 + self_deltas[child];
        }
        self_deltas[node] = self_delta;
        total += self_delta;
        if productions[..inner_count].contains(&production) {
            let earlier = productions[..inner_count].iter().zip(inner_nodes.iter());
            for (_, &other) in earlier.filter(|(hash, _)| **hash == production) {
                total += 2.0 * delta(lam, tree, node, usize::from(other));
            }
        }
        (productions[inner_count], inner_nodes[inner_count]) = (production, node as u8);
        inner_count += 1;
    }
    total
}

/// A collision costs only time, since [`delta`] compares the labels themselves.
#[inline(always)]
fn weak_hash(label: &[u8]) -> u32 {
    let byte = |at: usize| label.get(at).copied().unwrap_or(0);
    let length = label.len();
    u32::from_le_bytes([
        byte(0),
        byte(length / 2),
        byte(length.wrapping_sub(1)),
        length as u8,
    ])
}

/// Δ of two nodes of one tree, by its definition.
fn delta(lam: f64, tree: &Tree, first: usize, second: usize) -> f64 {
    let production = |node| {
        let nodes = std::iter::once(node).chain(tree.children(node));
        nodes.map(|node| tree.label(node))
    };
    if tree.is_leaf(first) || !production(first).eq(production(second)) {
        return 0.0;
    }
    let pairs = tree.children(first).zip(tree.children(second));
    pairs.fold(lam, |product, (a, b)| {
        product * (1.0 + delta(lam, tree, a, b))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tree::tests::{Node, check_every_path};

    const LAM: f64 = 0.7;

    fn plain_delta(a: &Node, b: &Node) -> f64 {
        if a.is_leaf() || a.production() != b.production() {
            return 0.0;
        }
        let pairs = a.children.iter().zip(&b.children);
        LAM * pairs.map(|(a, b)| 1.0 + plain_delta(a, b)).product::<f64>()
    }

    #[test]
    fn is_exact_on_every_path() {
        for counts_leaves in [false, true] {
            check_every_path(
                || Subset {
                    lam: LAM,
                    counts_leaves,
                },
                |a: &Node, b: &Node| match counts_leaves && a.is_leaf() && a == b {
                    true => LAM,
                    false => plain_delta(a, b),
                },
            );
        }
    }
}
