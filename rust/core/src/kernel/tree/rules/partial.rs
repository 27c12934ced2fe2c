//! The partial tree kernel, PTK (Moschitti 2006). Equal labels give
//! `Δ = μ · (λ² + Σ λ^gaps · Π Δ)`, summed over all pairs of equally long subsequences of children.

use crate::Result;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{FragmentWeights, Growth, KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Decays, Recurrence, Subsequences};
use crate::kernel::tree::rule::Rule;
use crate::number::Number;

pub struct Partial {
    decays: Decays,
    max_length: Option<usize>,
}

impl Rule for Partial {
    fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self {
            decays: Decays::new(parameters)?,
            max_length: parameters.optional_count("max_length")?,
        })
    }

    fn properties(&self) -> Properties<'_> {
        let Decays {
            lam,
            mu,
            leaf_weight,
        } = self.decays;
        let max_children = self.max_length.unwrap_or(usize::MAX);
        Properties {
            key: KeyKind::Label,
            leaves: Leaves::Counted,
            skeletons: true,
            memo: true,
            linear_root: Some(mu),
            fragments: Some(FragmentWeights {
                growth: Growth::AnyChildren { max_children },
                per_node: mu.sqrt(),
                per_gap: lam,
                per_end: lam,
                per_leaf: leaf_weight.sqrt(),
            }),
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        Subsequences::new(self.decays, self.max_length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tree::tests::{DECAYS, Node, check_every_path, plain_partial_delta};

    #[test]
    fn is_exact_on_every_path() {
        let equality = |a: &str, b: &str| f64::from(a == b);
        for max_length in [None, Some(1), Some(2)] {
            check_every_path(
                || Partial {
                    decays: DECAYS,
                    max_length,
                },
                |a: &Node, b: &Node| plain_partial_delta(a, b, max_length, equality),
            );
        }
    }
}
