//! Scores under the kernel `(x·z + 1)^degree` on binary features.
//!
//! Degree 2 looks pairs of features up in a table. Other degrees count shared features.

use super::pair_table::{self, PairTable};
use crate::kernel::Coefficients;
use crate::lists::Lists;
use crate::number::Number;
use crate::tagging::features::UNKNOWN;
use crate::{Control, Result};

pub struct Support {
    /// By example and template.
    pub features: Vec<u32>,
    pub width: usize,
    pub coefficients: Coefficients,
    pub intercept: Vec<f64>,
}

pub struct PolynomialScorer {
    /// The scores of a token without features.
    pub(super) constant: Vec<f64>,
    form: Form,
}

enum Form {
    Table(PairTable),
    Counted {
        degree: usize,
        examples_by_feature: Lists<u32>,
        coefficients: Coefficients,
    },
}

#[derive(Default)]
pub(super) struct Scratch {
    table: pair_table::Scratch,
    counts: Vec<u32>,
}

impl PolynomialScorer {
    /// The support's features must be below `feature_count`.
    pub fn new(
        support: Support,
        degree: usize,
        feature_count: usize,
        control: &Control,
    ) -> Result<Self> {
        let Support {
            features,
            width,
            coefficients,
            intercept,
        } = support;
        let mut constant = intercept;
        coefficients.add_scores(0, &vec![1.0; features.len() / width], &mut constant);
        let form = if degree == 2 {
            Form::Table(PairTable::new(&features, width, &coefficients, control)?)
        } else {
            let entries = features
                .iter()
                .enumerate()
                .map(|(at, &id)| (id as usize, (at / width) as u32));
            Form::Counted {
                degree,
                examples_by_feature: Lists::bucket(feature_count, entries),
                coefficients,
            }
        };
        Ok(Self { constant, form })
    }

    /// Adds what `features[from..]` contribute beyond `features[..from]`. They are by template.
    pub(super) fn add_scores(
        &self,
        features: &[u32],
        from: usize,
        scores: &mut [f64],
        scratch: &mut Scratch,
    ) {
        match &self.form {
            Form::Table(table) => table.add_scores(features, from, scores, &mut scratch.table),
            Form::Counted {
                degree,
                examples_by_feature,
                coefficients,
            } => {
                let counts = &mut scratch.counts;
                counts.clear();
                counts.resize(coefficients.by_example.len(), 0);
                // The low half counts the shared features before `from`, the high half the rest.
                for (template, &id) in features
                    .iter()
                    .enumerate()
                    .filter(|&(_, &id)| id != UNKNOWN)
                {
                    let unit = if template < from { 1 } else { 1 << 16 };
                    examples_by_feature[id as usize]
                        .iter()
                        .for_each(|&x| counts[x as usize] += unit);
                }
                let kernel = |shared: u32| f64::from(shared + 1).power(*degree);
                for (example, &count) in counts
                    .iter()
                    .enumerate()
                    .filter(|&(_, &count)| count >> 16 > 0)
                {
                    let gain = kernel((count & 0xFFFF) + (count >> 16)) - kernel(count & 0xFFFF);
                    coefficients.add_scores(example, &[gain], scores);
                }
            }
        }
    }
}
