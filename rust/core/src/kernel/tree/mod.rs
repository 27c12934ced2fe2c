//! Tree kernels: `K(T1, T2) = Σ Δ(n1, n2)` over all pairs of nodes.
//!
//! Δ is 0 unless the two nodes have the same *key* (`keys`). So the nodes on one side are put in
//! groups by key (`groups`), and each node of the query gets one vector of Δ over its group, by the
//! recurrences in `subset` and `partial`. `corpus` holds many trees, with equal subtrees stored
//! once. `sweep` runs a query against its `index`; `walk` is the slower way that needs no index
//! and little memory, which `pair` uses for two trees.

mod batch;
mod columns;
mod corpus;
mod crown;
mod fragments;
mod groups;
mod index;
mod keys;
mod links;
mod memo;
mod pair;
mod partial;
mod paths;
mod rare;
mod readout;
mod recurrence;
mod route;
mod small;
mod smoothing;
mod subset;
mod sweep;
mod totals;
mod walk;

use std::sync::Arc;

pub use batch::TreeBatch;
pub use fragments::{Found, Fragments, Sign};

use super::words::Lexicon;

/// Which Δ to use. `docs/kernels.md` has the definitions.
#[derive(Clone)]
pub enum Rule {
    Subtree { lam: f64 },
    Subset { lam: f64, leaves: bool },
    Semantic { lam: f64, lexicon: Arc<Lexicon> },
    Shallow { lam: f64, null_label: String },
    Partial(PartialRule),
}

#[derive(Clone)]
pub struct PartialRule {
    pub lam: f64,
    pub mu: f64,
    pub leaf_weight: f64,
    pub max_length: Option<usize>,
    /// Makes it the smoothed kernel.
    pub lexicon: Option<Arc<Lexicon>>,
}

impl Rule {
    fn lexicon(&self) -> Option<&Lexicon> {
        match self {
            Self::Semantic { lexicon, .. } => Some(lexicon),
            Self::Partial(rule) => rule.lexicon.as_deref(),
            _ => None,
        }
    }

    /// Whether leaves have keys of their own.
    fn counts_leaves(&self) -> bool {
        matches!(self, Self::Subset { leaves: true, .. } | Self::Partial(_))
    }
}
