//! The semantic tree kernel (Bloehdorn & Moschitti 2007): SST in which two preterminals with one
//! label give `Δ = λ · σ(word, word)`.

use std::sync::Arc;

use crate::Result;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Product, Recurrence};
use crate::kernel::tree::rule::Rule;
use crate::kernel::words::Lexicon;
use crate::number::Number;

pub struct Semantic {
    lam: f64,
    lexicon: Arc<Lexicon>,
}

impl Rule for Semantic {
    fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self {
            lam: parameters.number("lam")?,
            lexicon: parameters.lexicon("lexicon")?,
        })
    }

    fn properties(&self) -> Properties<'_> {
        Properties {
            key: KeyKind::SimilarProduction(&self.lexicon),
            leaves: Leaves::Ignored,
            skeletons: false,
            memo: false,
            linear_root: None,
            fragments: None,
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        Product::new(self.lam)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tree::tests::{Node, check_every_path, lexicon, similarity};

    const LAM: f64 = 0.7;

    fn plain_delta(a: &Node, b: &Node) -> f64 {
        if a.is_preterminal() && b.is_preterminal() && a.label == b.label {
            return LAM * similarity(&a.children[0].label, &b.children[0].label);
        }
        if a.is_leaf() || a.production() != b.production() {
            return 0.0;
        }
        let pairs = a.children.iter().zip(&b.children);
        LAM * pairs.map(|(a, b)| 1.0 + plain_delta(a, b)).product::<f64>()
    }

    #[test]
    fn is_exact_on_every_path() {
        check_every_path(
            || Semantic {
                lam: LAM,
                lexicon: lexicon(),
            },
            plain_delta,
        );
    }
}
