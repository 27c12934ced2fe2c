//! PTK by its definition, for the rules that share it.

use super::Node;
use crate::kernel::tree::recurrence::Decays;

pub const DECAYS: Decays = Decays {
    lam: 0.6,
    mu: 0.8,
    leaf_weight: 2.5,
};

/// Lists every pair of equally long subsequences of children. `sigma` compares two labels.
pub fn plain_partial_delta(
    a: &Node,
    b: &Node,
    max_length: Option<usize>,
    sigma: fn(&str, &str) -> f64,
) -> f64 {
    let Decays {
        lam,
        mu,
        leaf_weight,
    } = DECAYS;
    let similarity = sigma(&a.label, &b.label);
    if similarity == 0.0 {
        return 0.0;
    }
    let leaves = i32::from(a.is_leaf()) + i32::from(b.is_leaf());
    let mut sum = lam * lam * leaf_weight.sqrt().powi(leaves);
    for ours in subsequences(a.children.len()) {
        for theirs in subsequences(b.children.len()) {
            if ours.len() == theirs.len() && ours.len() <= max_length.unwrap_or(usize::MAX) {
                let pairs = ours.iter().zip(&theirs);
                let deltas = pairs.map(|(&i, &j)| {
                    plain_partial_delta(&a.children[i], &b.children[j], max_length, sigma)
                });
                sum += lam.powi(gaps(&ours) + gaps(&theirs)) * deltas.product::<f64>();
            }
        }
    }
    mu * similarity * sum
}

/// Those of `0..count` that are not empty.
fn subsequences(count: usize) -> impl Iterator<Item = Vec<usize>> {
    (1..1_usize << count).map(move |bits| (0..count).filter(|i| bits >> i & 1 == 1).collect())
}

fn gaps(subsequence: &[usize]) -> i32 {
    (subsequence[subsequence.len() - 1] + 1 - subsequence[0] - subsequence.len()) as i32
}
