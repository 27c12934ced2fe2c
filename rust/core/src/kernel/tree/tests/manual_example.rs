//! The aligned tree kernel. Equal labels give `Δ = λ · Π_j (1 + Δ(child j, child j))`, over the
//! positions that both nodes have.

use crate::Result;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Pair, PairByPair, Recurrence};
use crate::kernel::tree::rule::Rule;
use crate::number::Number;

pub struct Aligned {
    lam: f64,
}

impl Rule for Aligned {
    fn new(parameters: &Parameters) -> Result<Self> {
        let lam = parameters.number("lam")?;
        Ok(Self { lam })
    }

    fn properties(&self) -> Properties<'_> {
        Properties {
            key: KeyKind::Label,
            leaves: Leaves::Counted,
            skeletons: true,
            memo: true,
            linear_root: None,
            fragments: None,
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        PairByPair::new(|pair: &Pair<N>| {
            let mut delta = N::from(self.lam);
            for j in 0..pair.arity.min(pair.other_arity) {
                delta = delta * (N::from(1.0) + pair.child_delta(j, j));
            }
            delta
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tree::tests::{Node, check_every_path};

    const LAM: f64 = 0.7;

    fn plain_delta(a: &Node, b: &Node) -> f64 {
        if a.label != b.label {
            return 0.0;
        }
        let pairs = a.children.iter().zip(&b.children);
        LAM * pairs.map(|(a, b)| 1.0 + plain_delta(a, b)).product::<f64>()
    }

    #[test]
    fn is_exact_on_every_path() {
        check_every_path(|| Aligned { lam: LAM }, plain_delta);
    }
}
