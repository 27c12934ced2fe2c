//! The table of cases: for each path of the engine, thresholds that lead a few small trees onto it.

use crate::kernel::tree::plan::{Tuning, path_weights};
use crate::kernel::tree::properties::{ChildPairs, Properties};
use crate::kernel::tree::trace::Path;

#[derive(Clone, Copy, Debug)]
pub enum Operation {
    /// Of every query with every tree, one pair at a time.
    Pairs,
    SelfKernels,
    Rows,
    RowSums,
    Scores,
}

/// What a rule allows.
pub struct Allowed<'a> {
    pub properties: Properties<'a>,
    pub child_pairs: ChildPairs,
    pub has_direct_self_kernel: bool,
}

pub struct Case {
    pub name: &'static str,
    pub tuning: Tuning,
    pub operations: &'static [Operation],
    /// Each of these must run if the rule allows it, and must not otherwise.
    pub takes: &'static [Path],
    pub avoids: &'static [Path],
}

/// One block, swept without any shortcut.
const PLAIN: Tuning = Tuning {
    max_direct_nodes: 0,
    always_rare_count: 0,
    max_rare_count: 0,
    max_linked_arity: 0,
    max_similarities: 0,
    memo_size_for_rows: 0,
    memo_size_for_scores: 0,
    trees_per_linear_root: 1,
    max_paths_per_node: 0,
    ..Tuning::DEFAULT
};

const CUT: Tuning = Tuning {
    always_rare_count: 6,
    max_rare_count: 6,
    ..PLAIN
};

/// All shortcuts at once, with thresholds that leave some nodes on either side.
const SHORTCUTS: Tuning = Tuning {
    always_rare_count: 3,
    max_rare_count: 3,
    max_linked_arity: 2,
    min_run: 3,
    rows_per_sum: 2,
    max_similarities: 6,
    min_memo_count: 2,
    max_memo_arity: 2,
    max_paths_per_node: 0,
    trees_per_linear_root: 1000,
    ..Tuning::DEFAULT
};

const ROWS_AND_SCORES: &[Operation] = &[Operation::Rows, Operation::RowSums, Operation::Scores];

#[rustfmt::skip]
pub const CASES: &[Case] = {
    use Operation::*;
    use Path::*;
    &[
        Case { name: "pairs", tuning: PLAIN,
            operations: &[Pairs, SelfKernels], takes: &[Walk], avoids: &[Direct, Sweep] },
        Case { name: "direct self-kernels", tuning: Tuning::DEFAULT,
            operations: &[SelfKernels], takes: &[Direct], avoids: &[Sweep] },
        Case { name: "pairs in wide floats", tuning: Tuning { min_f64_value: f64::INFINITY, ..PLAIN },
            operations: &[Pairs, SelfKernels], takes: &[WideFloats], avoids: &[Direct, Sweep] },
        Case { name: "plain sweep", tuning: PLAIN,
            operations: ROWS_AND_SCORES, takes: &[Sweep],
            avoids: &[Walk, Exceptions, Memo, LinearRoot, Blocks] },
        Case { name: "links", tuning: Tuning { max_linked_arity: 16, ..PLAIN },
            operations: ROWS_AND_SCORES, takes: &[Sweep, Links], avoids: &[Walk] },
        Case { name: "cut keys", tuning: CUT,
            operations: ROWS_AND_SCORES, takes: &[Sweep, Exceptions], avoids: &[Walk, Memo] },
        Case { name: "every key cut", tuning: Tuning { always_rare_count: 9999, max_rare_count: 9999, ..PLAIN },
            operations: ROWS_AND_SCORES, takes: &[Sweep, Exceptions], avoids: &[Walk] },
        Case { name: "memo", tuning: Tuning { memo_size_for_rows: 99, memo_size_for_scores: 99, ..PLAIN },
            operations: ROWS_AND_SCORES, takes: &[Sweep, Memo], avoids: &[Walk, Exceptions] },
        Case { name: "linear root", tuning: Tuning { trees_per_linear_root: 1000, ..PLAIN },
            operations: ROWS_AND_SCORES, takes: &[Sweep, LinearRoot], avoids: &[Walk] },
        Case { name: "all shortcuts", tuning: SHORTCUTS,
            operations: ROWS_AND_SCORES, takes: &[Links, Exceptions, Memo, LinearRoot], avoids: &[Walk] },
        Case { name: "blocks", tuning: Tuning { nodes_per_block: 120, ..SHORTCUTS },
            operations: ROWS_AND_SCORES, takes: &[Sweep, Blocks], avoids: &[Walk] },
        Case { name: "sweeps out of memory", tuning: Tuning { max_sweep_numbers: 0, ..CUT },
            operations: ROWS_AND_SCORES, takes: &[Walk, WideFloats], avoids: &[] },
        Case { name: "scales beyond f64", tuning: Tuning { max_f64_scale: 1.0, ..SHORTCUTS },
            operations: ROWS_AND_SCORES, takes: &[Walk, WideFloats], avoids: &[] },
        Case { name: "runs", tuning: Tuning { max_linked_arity: 16, min_run: 2, ..PLAIN },
            operations: ROWS_AND_SCORES, takes: &[Links, Runs], avoids: &[] },
        Case { name: "folded", tuning: PLAIN,
            operations: &[Scores], takes: &[Folded], avoids: &[ByRows, WrittenOut] },
        Case { name: "sparse weights", tuning: Tuning { max_dense_outputs: 1, ..SHORTCUTS },
            operations: &[Scores], takes: &[SparseWeights, Memo, LinearRoot], avoids: &[ByRows] },
        Case { name: "sums of rows", tuning: SHORTCUTS,
            operations: &[RowSums], takes: &[RowSum, Memo, LinearRoot], avoids: &[Walk] },
        Case { name: "by rows", tuning: Tuning { max_folded_coefficients: 1, ..SHORTCUTS },
            operations: &[Scores], takes: &[ByRows], avoids: &[Folded] },
        Case { name: "written out", tuning: Tuning::DEFAULT,
            operations: &[Scores], takes: &[WrittenOut], avoids: &[] },
    ]
};

impl Allowed<'_> {
    pub fn includes(&self, path: Path) -> bool {
        match path {
            Path::Direct => self.has_direct_self_kernel,
            Path::Links => matches!(
                self.child_pairs,
                ChildPairs::SamePosition | ChildPairs::Subsequences { .. }
            ),
            Path::Runs => matches!(self.child_pairs, ChildPairs::Subsequences { .. }),
            Path::Exceptions => self.properties.skeletons,
            Path::Memo => self.properties.memo,
            Path::LinearRoot => self.properties.linear_root.is_some(),
            Path::WrittenOut => path_weights(&self.properties).is_some(),
            Path::Walk
            | Path::WideFloats
            | Path::Sweep
            | Path::Blocks
            | Path::Folded
            | Path::SparseWeights
            | Path::RowSum
            | Path::ByRows => true,
        }
    }
}
