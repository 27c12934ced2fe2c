//! SST's self-kernel for sentence-sized trees, where it would otherwise cost a third of a row.
//!
//! Most productions occur once in such a tree. So every node is paired with itself in one pass,
//! and the few other pairs are found by a hash of their productions.

use crate::tree::Tree;

/// Also bounds the recursion below, and keeps the sum within `f64` for any moderate λ.
const MAX_NODES: usize = 96;

pub fn subset_self_kernel(lam: f64, tree: &Tree) -> Option<f64> {
    let count = tree.node_count();
    if count > MAX_NODES || !(1e-100..=100.0).contains(&lam) {
        return None;
    }
    let (mut labels, mut own) = ([0; MAX_NODES], [0.0; MAX_NODES]);
    let (mut productions, mut inner_nodes, mut inner_count) = ([0; MAX_NODES], [0; MAX_NODES], 0);
    let mut total = 0.0;
    for (node, (label, size)) in tree.preorder_bytes().enumerate().rev() {
        labels[node] = glance(label);
        if size == 1 {
            continue;
        }
        let (mut production, mut delta) = (labels[node], lam);
        for child in tree.children(node) {
            production = production.wrapping_mul(0x9E37_79B1) ^ labels[child];
            delta *= 1.0 + own[child];
        }
        own[node] = delta;
        total += delta;
        if productions[..inner_count].contains(&production) {
            let earlier = productions[..inner_count].iter().zip(inner_nodes.iter());
            for (_, &other) in earlier.filter(|(hash, _)| **hash == production) {
                total += 2.0 * cross(lam, tree, node, usize::from(other));
            }
        }
        (productions[inner_count], inner_nodes[inner_count]) = (production, node as u8);
        inner_count += 1;
    }
    Some(total)
}

/// A weak hash, which is enough: [`cross`] compares the labels themselves.
#[inline(always)]
fn glance(label: &[u8]) -> u32 {
    let byte = |at: usize| label.get(at).copied().unwrap_or(0);
    let length = label.len();
    u32::from_le_bytes([
        byte(0),
        byte(length / 2),
        byte(length.wrapping_sub(1)),
        length as u8,
    ])
}

/// Δ of two nodes, by its definition.
fn cross(lam: f64, tree: &Tree, first: usize, second: usize) -> f64 {
    let production = |node| {
        std::iter::once(node)
            .chain(tree.children(node))
            .map(|n| tree.label(n))
    };
    if tree.is_leaf(first) || !production(first).eq(production(second)) {
        return 0.0;
    }
    let pairs = tree.children(first).zip(tree.children(second));
    pairs.fold(lam, |delta, (a, b)| delta * (1.0 + cross(lam, tree, a, b)))
}
