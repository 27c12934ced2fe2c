//! Chooses how the rows against some examples are computed. Every way gives the same values.

use super::index::Index;
use super::neighbours::Neighbours;
use super::profiles::Profiles;
use super::rule::{Window, WindowRule};
use crate::{Control, Result};

pub enum RawRows {
    Neighbours(Neighbours),
    /// The index has a rule of its own, for what the profiles leave.
    Profiles(Profiles, Index, WindowRule),
    Index(Index),
}

impl RawRows {
    pub fn new(
        rule: &WindowRule,
        bags: impl ExactSizeIterator<Item = Vec<Window>> + Clone,
        window_count: usize,
        control: &Control,
    ) -> Result<Self> {
        if let Some(neighbours) = Neighbours::new(rule, bags.clone(), window_count, control)? {
            return Ok(Self::Neighbours(neighbours));
        }
        let Some(profiles) = Profiles::new(rule, bags.clone(), control)? else {
            return Index::new(rule, bags, control).map(Self::Index);
        };
        let rest = rule.under(profiles.rest(rule));
        let index = Index::new(&rest, bags, control)?;
        Ok(Self::Profiles(profiles, index, rest))
    }

    /// Adds each query's values, not normalised, to its row.
    pub fn add(
        &self,
        rule: &WindowRule,
        queries: &[Vec<Window>],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        match self {
            Self::Neighbours(neighbours) => neighbours.add(rule, queries, rows, control),
            Self::Profiles(profiles, index, rest) => {
                for (query, row) in queries.iter().zip(rows.iter_mut()) {
                    profiles.add(rule, query, row);
                }
                add_hits(index, rest, queries, rows, control)
            }
            Self::Index(index) => add_hits(index, rule, queries, rows, control),
        }
    }
}

fn add_hits(
    index: &Index,
    rule: &WindowRule,
    queries: &[Vec<Window>],
    rows: &mut [&mut [f64]],
    control: &Control,
) -> Result<()> {
    let numbered = queries.iter().enumerate();
    let owners = Vec::from_iter(numbered.flat_map(|(row, bag)| bag.iter().map(move |_| row)));
    let windows = queries.concat();
    index.for_each_hit(
        rule,
        &windows,
        control,
        #[inline(always)]
        |query, entry, differences| {
            let value = rule.by_mismatches[differences.count_ones() as usize];
            let weight = windows[query].weight * f64::from(entry.weight);
            rows[owners[query]][entry.example as usize] += weight * value;
        },
    )
}
