//! The smoothed partial tree kernel, SPTK (Croce et al. 2011): PTK in which the similarity σ of two
//! labels takes the place of the test whether they are equal.

use std::sync::Arc;

use crate::Result;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Decays, Recurrence, Subsequences};
use crate::kernel::tree::rule::Rule;
use crate::kernel::words::Lexicon;
use crate::number::Number;

pub struct Smoothed {
    decays: Decays,
    lexicon: Arc<Lexicon>,
}

impl Rule for Smoothed {
    fn new(parameters: &Parameters) -> Result<Self> {
        Ok(Self {
            decays: Decays::new(parameters)?,
            lexicon: parameters.lexicon("lexicon")?,
        })
    }

    fn properties(&self) -> Properties<'_> {
        Properties {
            key: KeyKind::SimilarLabel(&self.lexicon),
            leaves: Leaves::Counted,
            skeletons: false,
            memo: false,
            linear_root: None,
            fragments: None,
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        Subsequences::new(self.decays, None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tree::tests::{
        DECAYS, Node, check_every_path, lexicon, plain_partial_delta, similarity,
    };

    #[test]
    fn is_exact_on_every_path() {
        check_every_path(
            || Smoothed {
                decays: DECAYS,
                lexicon: lexicon(),
            },
            |a: &Node, b: &Node| plain_partial_delta(a, b, None, similarity),
        );
    }
}
