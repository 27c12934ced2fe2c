//! Rules that the library does not have. They combine keys, leaves and recurrences in other ways
//! that a new rule may, so that the engine cannot come to rely on what today's rules share.

use std::sync::Arc;

use super::{Node, check_every_path, lexicon, similarity};
use crate::Result;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Pair, PairByPair, Product, Recurrence};
use crate::kernel::tree::rule::Rule;
use crate::kernel::words::Lexicon;
use crate::number::Number;

const LAM: f64 = 0.7;

fn by_label(leaves: Leaves, linear_root: Option<f64>) -> Properties<'static> {
    Properties {
        key: KeyKind::Label,
        leaves,
        skeletons: true,
        memo: true,
        linear_root,
        fragments: None,
    }
}

fn can_match(a: &Node, b: &Node, leaves: Leaves) -> bool {
    leaves == Leaves::Counted || !(a.is_leaf() || b.is_leaf())
}

/// Compares all children with all, from right to left, and its Δ depends on both arities.
struct AllPairs {
    leaves: Leaves,
    lexicon: Option<Arc<Lexicon>>,
}

fn arity_bonus(arity: usize, other_arity: usize) -> f64 {
    1.0 / ((1 + arity) * (1 + other_arity)) as f64
}

impl Rule for AllPairs {
    fn new(_: &Parameters) -> Result<Self> {
        unreachable!("it has no Python class")
    }

    fn properties(&self) -> Properties<'_> {
        let exact = by_label(self.leaves, Some(LAM));
        self.lexicon.as_deref().map_or(exact, |lexicon| Properties {
            key: KeyKind::SimilarLabel(lexicon),
            skeletons: false,
            memo: false,
            linear_root: None,
            ..exact
        })
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        PairByPair::new(|pair: &Pair<N>| {
            let mut sum = N::from(arity_bonus(pair.arity, pair.other_arity));
            for j in (0..pair.other_arity).rev() {
                for i in (0..pair.arity).rev() {
                    sum = sum + pair.child_delta(i, j);
                }
            }
            N::from(LAM) * sum
        })
    }
}

fn all_pairs_delta(a: &Node, b: &Node, leaves: Leaves, sigma: fn(&str, &str) -> f64) -> f64 {
    let factor = sigma(&a.label, &b.label);
    if factor == 0.0 || !can_match(a, b, leaves) {
        return 0.0;
    }
    let pairs = a
        .children
        .iter()
        .flat_map(|a| b.children.iter().map(move |b| (a, b)));
    let sum: f64 = pairs
        .map(|(a, b)| all_pairs_delta(a, b, leaves, sigma))
        .sum();
    factor * LAM * (arity_bonus(a.children.len(), b.children.len()) + sum)
}

#[test]
fn a_plain_formula_is_exact_on_every_path() {
    for leaves in [Leaves::Ignored, Leaves::Counted] {
        check_every_path(
            || AllPairs {
                leaves,
                lexicon: None,
            },
            |a, b| all_pairs_delta(a, b, leaves, |a, b| f64::from(a == b)),
        );
        check_every_path(
            || AllPairs {
                leaves,
                lexicon: Some(lexicon()),
            },
            |a, b| all_pairs_delta(a, b, leaves, similarity),
        );
    }
}

/// SST's product on nodes that share only their label, and so may differ in arity.
struct ProductByLabel(Leaves);

impl Rule for ProductByLabel {
    fn new(_: &Parameters) -> Result<Self> {
        unreachable!("it has no Python class")
    }

    fn properties(&self) -> Properties<'_> {
        by_label(self.0, None)
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        Product::new(LAM)
    }
}

fn product_delta(a: &Node, b: &Node, leaves: Leaves) -> f64 {
    if a.label != b.label || !can_match(a, b, leaves) {
        return 0.0;
    }
    let pairs = a.children.iter().zip(&b.children);
    LAM * pairs
        .map(|(a, b)| 1.0 + product_delta(a, b, leaves))
        .product::<f64>()
}

#[test]
fn the_product_is_exact_under_another_key() {
    for leaves in [Leaves::Ignored, Leaves::Counted] {
        check_every_path(
            || ProductByLabel(leaves),
            |a, b| product_delta(a, b, leaves),
        );
    }
}

/// A product whose preterminals have a decay of their own, under keys that do not set them apart.
struct WordsWeighMore {
    by_production: bool,
    leaves: Leaves,
}

const WORD_LAM: f64 = 0.9;

impl Rule for WordsWeighMore {
    fn new(_: &Parameters) -> Result<Self> {
        unreachable!("it has no Python class")
    }

    fn properties(&self) -> Properties<'_> {
        match self.by_production {
            true => Properties {
                key: KeyKind::Production,
                ..by_label(self.leaves, Some(LAM))
            },
            false => by_label(self.leaves, None),
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        PairByPair::new(|pair: &Pair<N>| {
            let mut delta = N::from(if pair.is_preterminal() { WORD_LAM } else { LAM });
            for j in 0..pair.arity.min(pair.other_arity) {
                delta = delta * (N::from(1.0) + pair.child_delta(j, j));
            }
            delta
        })
    }
}

impl WordsWeighMore {
    fn plain_delta(&self, a: &Node, b: &Node) -> f64 {
        let differ = a.label != b.label || self.by_production && a.production() != b.production();
        if differ || !can_match(a, b, self.leaves) {
            return 0.0;
        }
        let is_preterminal = a.is_preterminal() && b.is_preterminal();
        let pairs = a.children.iter().zip(&b.children);
        let product: f64 = pairs.map(|(a, b)| 1.0 + self.plain_delta(a, b)).product();
        product * if is_preterminal { WORD_LAM } else { LAM }
    }
}

#[test]
fn a_formula_knows_preterminals_on_every_path() {
    for by_production in [false, true] {
        for leaves in [Leaves::Ignored, Leaves::Counted] {
            let rule = || WordsWeighMore {
                by_production,
                leaves,
            };
            check_every_path(rule, |a, b| rule().plain_delta(a, b));
        }
    }
}

#[test]
fn combinations_that_would_be_wrong_are_refused() {
    let lexicon = lexicon();
    let similar = Properties {
        key: KeyKind::SimilarLabel(&lexicon),
        ..by_label(Leaves::Counted, None)
    };
    assert!(similar.check().is_err());
    assert!(by_label(Leaves::CountedAlone, None).check().is_err());
}
