//! All that is prepared of a block of trees before the first query.

use std::ops::Range;

use super::memo::Memo;
use super::readout::Readout;
use super::roots::{LinearRoot, frequent_roots};
use super::sparse_weights::SparseWeights;
use crate::kernel::Coefficients;
use crate::kernel::tree::batch::TreeBatch;
use crate::kernel::tree::corpus::Corpus;
use crate::kernel::tree::plan::Purpose;
use crate::kernel::tree::recurrence::Recurrence;
use crate::kernel::tree::rule::Rule;
use crate::kernel::tree::trace::{self, Path};
use crate::{Control, Result};

pub struct Index {
    pub(super) corpus: Corpus,
    pub(super) readout: Readout,
    pub(super) memo: Memo,
    pub(super) linear_roots: Vec<LinearRoot>,
    pub(super) largest_group: usize,
    pub scales: Vec<f64>,
}

impl Index {
    /// It gives scores if there are `coefficients`, else rows. The scales must fit `f64`.
    pub fn new(
        batch: &TreeBatch<impl Rule>,
        range: Range<usize>,
        coefficients: Option<&Coefficients>,
        control: &Control,
    ) -> Result<Self> {
        let (properties, recurrence) = (&batch.rule.properties(), &mut batch.rule.recurrence());
        let trees = &batch.trees[range.clone()];
        let purpose = coefficients.map_or(Purpose::Rows, |_| Purpose::Scores);
        let plan = batch
            .tuning
            .index(properties, recurrence.child_pairs(), trees, purpose);

        let corpus = Corpus::new(properties, plan.corpus, trees);
        let scales = Vec::from_iter(
            batch.scales[range.clone()]
                .iter()
                .map(|scale| scale.to_f64()),
        );
        let readout = match coefficients {
            Some(coefficients) if !batch.tuning.folds_densely(coefficients.outputs) => {
                trace::note(Path::SparseWeights);
                Readout::SparseScores(SparseWeights::new(
                    &corpus,
                    coefficients,
                    range.start,
                    &scales,
                ))
            }
            Some(coefficients) => Readout::scores(&corpus, coefficients, range.start, &scales),
            None => Readout::Row { trees: trees.len() },
        };
        let memo = Memo::new(
            properties, recurrence, &corpus, &readout, plan.memo, control,
        )?;
        let mut linear_roots = Vec::new();
        if let Some(factor) = properties.linear_root {
            for keys in frequent_roots(&corpus, plan.min_linear_root_count) {
                linear_roots.push(LinearRoot::new(
                    keys, factor, recurrence, &corpus, &readout, control,
                )?);
            }
        }
        let group_sizes = corpus.groups.keys().map(|key| corpus.groups.all(key).len());
        let largest_group = group_sizes.max().unwrap_or(0);
        Ok(Self {
            corpus,
            readout,
            memo,
            linear_roots,
            largest_group,
            scales,
        })
    }
}
