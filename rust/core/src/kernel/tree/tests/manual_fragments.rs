//! The worked example of fragment weights in `docs/adding-a-kernel.md`.

use std::sync::Arc;

use super::{Node, check_every_path};
use crate::kernel::Batch;
use crate::kernel::fragments::{Sign, Wanted};
use crate::kernel::tree::batch::TreeBatch;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::plan::Tuning;
use crate::kernel::tree::properties::{FragmentWeights, Growth, KeyKind, Leaves, Properties};
use crate::kernel::tree::recurrence::{Pair, PairByPair, Recurrence};
use crate::kernel::tree::rule::Rule;
use crate::number::Number;
use crate::tree::Parser;
use crate::{Control, Result};

const MU: f64 = 0.25;
const END: f64 = 0.16;
const GAP: f64 = 0.5;

fn weights() -> FragmentWeights {
    FragmentWeights {
        growth: Growth::AnyChildren { max_children: 2 },
        per_node: MU.sqrt(),
        per_end: END.sqrt(),
        per_gap: GAP,
        per_leaf: 1.0,
    }
}

struct TwoChildren;

fn formula<N: Number>(arities: (usize, usize), child_delta: impl Fn(usize, usize) -> N) -> N {
    let cells = |i, j| (i..arities.0).flat_map(move |i| (j..arities.1).map(move |j| (i, j)));
    let mut sum = N::from(END);
    for (i, j) in cells(0, 0) {
        sum = sum + child_delta(i, j);
        for (k, l) in cells(i + 1, j + 1) {
            let gaps = (k - i - 1) + (l - j - 1);
            sum = sum + N::from(GAP).power(gaps) * child_delta(i, j) * child_delta(k, l);
        }
    }
    N::from(MU) * sum
}

impl Rule for TwoChildren {
    fn new(_: &Parameters) -> Result<Self> {
        Ok(Self)
    }

    fn properties(&self) -> Properties<'_> {
        Properties {
            key: KeyKind::Label,
            leaves: Leaves::Counted,
            skeletons: true,
            memo: true,
            linear_root: None,
            fragments: Some(weights()),
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        PairByPair::new(|pair: &Pair<N>| {
            formula((pair.arity, pair.other_arity), |i, j| {
                pair.child_delta(i, j)
            })
        })
    }
}

fn plain_delta(a: &Node, b: &Node) -> f64 {
    let child_delta = |i: usize, j: usize| plain_delta(&a.children[i], &b.children[j]);
    match a.label == b.label {
        true => formula((a.children.len(), b.children.len()), child_delta),
        false => 0.0,
    }
}

#[test]
fn the_weights_fit_the_formula() {
    check_every_path(|| TwoChildren, plain_delta);
}

#[test]
fn the_manual_lists_the_fragments_that_the_engine_finds() -> Result<()> {
    let control = &Control::unobserved(1);
    let batch = |brackets| {
        let trees = vec![Parser::default().parse(brackets)?];
        TreeBatch::new(TwoChildren, Tuning::DEFAULT, false, trees, vec![0], control)
    };
    let fragments = Arc::new(batch("(NP D A N)")?).fragments(control)?.unwrap();
    let all = Wanted {
        count: usize::MAX,
        sign: Sign::Either,
        max_steps: usize::MAX,
    };
    let found = fragments.heaviest(Some(&batch("(NP D N)")?), &[1.0], all, control)?;

    let manual = include_str!("../../../../../../docs/adding-a-kernel.md");
    let rows = Vec::from_iter(manual.lines().filter(|line| line.starts_with("| `(")));
    assert_eq!(rows.len(), found.fragments.len());
    for (fragment, product) in found.fragments {
        let (first, last) = (format!("| `{fragment}` |"), format!("| {product:.4} |"));
        let is_its_row = |row: &&str| row.starts_with(&first) && row.ends_with(&last);
        assert!(rows.iter().any(is_its_row), "no row {first} … {last}");
    }
    Ok(())
}
