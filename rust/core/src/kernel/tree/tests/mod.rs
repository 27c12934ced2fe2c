//! Checks a rule on every path of the engine, against a plain definition of its Δ.
//! Each rule's file calls [`check_every_path`].

mod cases;
mod manual_example;
mod manual_fragments;
mod other_rules;
mod partial;
mod samples;

use std::sync::Arc;

pub use partial::{DECAYS, plain_partial_delta};
pub use samples::{Node, lexicon, similarity};

use self::cases::{Allowed, CASES, Operation};
use self::samples::sample_trees;
use super::batch::TreeBatch;
use super::plan::Tuning;
use super::rule::{Rule, child_pairs};
use super::trace::TAKEN;
use crate::Control;
use crate::kernel::fragments::{Sign, Wanted};
use crate::kernel::{Batch, Coefficients, fill_matrix};

/// The first of the sample's trees are the corpus. The last are the queries. The two overlap.
const TREES: usize = 44;
const CORPUS: std::ops::Range<usize> = 0..36;
const QUERIES: std::ops::Range<usize> = 28..TREES;
const OUTPUTS: usize = 3;

/// `plain_delta` is called with every pair of nodes, leaves too, and must return 0 for those that
/// do not match. The kernel value of two trees is the sum.
pub fn check_every_path<R: Rule>(rule: impl Fn() -> R, plain_delta: impl Fn(&Node, &Node) -> f64) {
    let probe = rule();
    for seed in 0..3 {
        let nodes = sample_trees(seed, TREES);
        let allowed = Allowed {
            properties: probe.properties(),
            child_pairs: child_pairs(&probe),
            has_direct_self_kernel: probe.direct_self_kernel(&nodes[0].to_tree()).is_some(),
        };
        let raw = plain_matrix(&nodes, &plain_delta);
        for normalize in [false, true] {
            let sample = Sample {
                rule: &rule,
                nodes: &nodes,
                raw: &raw,
                normalize,
            };
            for case in CASES {
                for &operation in case.operations {
                    let name = format!(
                        "{}, {operation:?}, seed {seed}, normalize {normalize}",
                        case.name
                    );
                    sample.check(operation, case.tuning, &name);
                    let taken = TAKEN.take();
                    for &path in case.takes {
                        // A normalised self-kernel is 1 without any computing.
                        let is_free = normalize && matches!(operation, Operation::SelfKernels);
                        let ran = taken.contains(&path);
                        assert!(
                            is_free || ran == allowed.includes(path),
                            "{name}: did {path:?} run? {ran}"
                        );
                    }
                    for path in case.avoids {
                        assert!(!taken.contains(path), "{name}: {path:?} ran");
                    }
                }
            }
            if allowed.properties.fragments.is_some() {
                sample.check_fragments();
            }
        }
    }
}

fn plain_matrix(trees: &[Node], plain_delta: impl Fn(&Node, &Node) -> f64) -> Vec<Vec<f64>> {
    let trees = Vec::from_iter(trees.iter().map(Node::preorder));
    let kernel = |ours: &[&Node], theirs: &[&Node]| {
        let sums = ours
            .iter()
            .map(|a| theirs.iter().map(|b| plain_delta(a, b)).sum::<f64>());
        sums.sum()
    };
    trees
        .iter()
        .map(|ours| trees.iter().map(|theirs| kernel(ours, theirs)).collect())
        .collect()
}

struct Sample<'a, R> {
    rule: &'a dyn Fn() -> R,
    nodes: &'a [Node],
    /// The plain kernel's values, not normalised.
    raw: &'a [Vec<f64>],
    normalize: bool,
}

impl<R: Rule> Sample<'_, R> {
    fn check(&self, operation: Operation, tuning: Tuning, name: &str) {
        let control = &Control::unobserved(1);
        let [all, corpus, queries] =
            [0..TREES, CORPUS, QUERIES].map(|range| self.batch(range, tuning));
        TAKEN.take();
        let check_pair = |a: usize, b: usize, actual: f64| {
            let trees = || format!("{} and {}", all.trees[a], all.trees[b]);
            assert_close(actual, self.value(a, b), || format!("{name}: {}", trees()));
        };
        match operation {
            Operation::SelfKernels => {
                (0..TREES).for_each(|a| check_pair(a, a, all.pair(a, a, control).unwrap()))
            }
            Operation::Pairs => {
                for a in QUERIES {
                    CORPUS.for_each(|b| check_pair(a, b, all.pair(a, b, control).unwrap()));
                }
            }
            Operation::Rows => {
                // Not from 0, as a solver asks for them.
                let range = 1..CORPUS.end;
                let columns = corpus.columns(range.clone(), control).unwrap();
                let mut matrix = vec![f64::NAN; QUERIES.len() * range.len()];
                fill_matrix(&*columns, &*queries, &mut matrix, control).unwrap();
                for (a, row) in QUERIES.zip(matrix.chunks(range.len())) {
                    range
                        .clone()
                        .zip(row)
                        .for_each(|(b, &actual)| check_pair(a, b, actual));
                }
            }
            Operation::RowSums => {
                let (range, which) = (1..CORPUS.end, Vec::from_iter(0..QUERIES.len()));
                let factors = Vec::from_iter(QUERIES.map(|query| coefficient(query, 0)));
                let columns = corpus.columns(range.clone(), control).unwrap();
                let sums = columns
                    .sum_rows(&*queries, &which, &factors, control)
                    .unwrap();
                assert_eq!(sums.len(), range.len());
                for (b, actual) in range.zip(sums) {
                    let terms = QUERIES.map(|a| coefficient(a, 0) * self.value(a, b));
                    assert_close(actual, terms.sum(), || format!("{name}: {}", all.trees[b]));
                }
            }
            Operation::Scores => {
                let by_tree = CORPUS.map(|tree| {
                    (0..OUTPUTS).map(move |output| (output, coefficient(tree, output)))
                });
                let scorer = corpus
                    .fold(Coefficients::new(OUTPUTS, by_tree), control)
                    .unwrap();
                let mut matrix = vec![f64::NAN; QUERIES.len() * OUTPUTS];
                fill_matrix(&*scorer, &*queries, &mut matrix, control).unwrap();
                for (query, scores) in QUERIES.zip(matrix.chunks(OUTPUTS)) {
                    for (output, &actual) in scores.iter().enumerate() {
                        assert_close(actual, self.score(query, output), || {
                            format!("{name}: {}", all.trees[query])
                        });
                    }
                }
            }
        }
    }

    /// A query's score is the sum over its nodes, and also the sum over all its fragments.
    fn check_fragments(&self) {
        let control = &Control::unobserved(1);
        let fragments = self
            .batch(CORPUS, Tuning::DEFAULT)
            .fragments(control)
            .unwrap()
            .unwrap();
        let coefficients = Vec::from_iter(CORPUS.map(|tree| coefficient(tree, 0)));
        let all = Wanted {
            count: usize::MAX,
            sign: Sign::Either,
            max_steps: usize::MAX,
        };
        // Larger trees have too many fragments to list.
        let mut queries = Vec::from_iter(QUERIES);
        queries.sort_by_key(|&query| self.nodes[query].preorder().len());
        for &query in &queries[..QUERIES.len() / 2] {
            let batch = self.batch(query..query + 1, Tuning::DEFAULT);
            let by_node = fragments
                .node_scores(&*batch, &coefficients, control)
                .unwrap();
            let found = fragments
                .heaviest(Some(&*batch), &coefficients, all, control)
                .unwrap();
            let by_fragment = found.fragments.iter().map(|(_, weight)| weight);
            let (score, tree) = (self.score(query, 0), &batch.trees[0]);
            assert_close(by_node.iter().sum(), score, || {
                format!("the nodes of {tree}")
            });
            assert_close(by_fragment.sum(), score, || {
                format!("the fragments of {tree}")
            });
        }
    }

    fn batch(&self, range: std::ops::Range<usize>, tuning: Tuning) -> Arc<TreeBatch<R>> {
        let trees = self.nodes[range.clone()]
            .iter()
            .map(Node::to_tree)
            .collect();
        let control = &Control::unobserved(1);
        Arc::new(
            TreeBatch::new(
                (self.rule)(),
                tuning,
                self.normalize,
                trees,
                range.collect(),
                control,
            )
            .unwrap(),
        )
    }

    fn value(&self, a: usize, b: usize) -> f64 {
        let norms = (self.raw[a][a] * self.raw[b][b]).sqrt();
        match self.normalize {
            true if norms == 0.0 => 0.0,
            true => self.raw[a][b] / norms,
            false => self.raw[a][b],
        }
    }

    fn score(&self, query: usize, output: usize) -> f64 {
        CORPUS
            .map(|tree| coefficient(tree, output) * self.value(query, tree))
            .sum()
    }
}

/// Of both signs, and sometimes 0.
fn coefficient(tree: usize, output: usize) -> f64 {
    ((tree * 5 + output * 3) % 7) as f64 / 2.0 - 1.0
}

#[track_caller]
fn assert_close(actual: f64, expected: f64, what: impl Fn() -> String) {
    let is_close = (actual - expected).abs() <= 1e-11 * expected.abs().max(1.0);
    assert!(
        is_close,
        "{}: the engine gives {actual}, the definition {expected}",
        what()
    );
}
