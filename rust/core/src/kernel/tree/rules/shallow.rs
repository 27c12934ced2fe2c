//! The shallow semantic tree kernel (Moschitti et al. 2007): SST without the fragments that reach
//! no word. Equal preterminals give λ, and other equal productions `λ · (Π (1 + Δ) − 1)`.

use crate::Result;
use crate::kernel::tree::ids::Label;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{CustomKey, KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Product, Recurrence};
use crate::kernel::tree::rule::Rule;
use crate::number::Number;
use crate::tree::Tree;

pub struct Shallow {
    lam: f64,
    /// The leaf of an argument that is not there.
    null_label: String,
}

impl Rule for Shallow {
    fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self {
            lam: parameters.number("lam")?,
            null_label: parameters.text("null_label")?,
        })
    }

    fn properties(&self) -> Properties<'_> {
        Properties {
            key: KeyKind::Custom(self),
            leaves: Leaves::Ignored,
            skeletons: true,
            memo: true,
            linear_root: None,
            fragments: None,
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        Product::reaching_words(self.lam)
    }
}

/// The production, and whether the node is a preterminal. One over the null label matches nothing.
impl CustomKey for Shallow {
    fn extend_key(&self, tree: &Tree, labels: &[Label], node: usize, key: &mut Vec<u32>) -> bool {
        let is_preterminal = tree.size(node) == 2;
        key.extend(tree.children(node).map(|child| labels[child].0));
        key.push(u32::from(is_preterminal));
        !is_preterminal || tree.label(node + 1) != self.null_label
    }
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
        if a.is_preterminal() || b.is_preterminal() {
            return LAM * f64::from(a == b && a.children[0].label != "x");
        }
        let pairs = a.children.iter().zip(&b.children);
        LAM * (pairs.map(|(a, b)| 1.0 + plain_delta(a, b)).product::<f64>() - 1.0)
    }

    #[test]
    fn is_exact_on_every_path() {
        check_every_path(
            || Shallow {
                lam: LAM,
                null_label: "x".into(),
            },
            plain_delta,
        );
    }
}
