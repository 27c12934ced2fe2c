//! A rule is the definition of one tree kernel. `docs/adding-a-kernel.md` shows how to write one.

use super::parameters::Parameters;
use super::properties::{ChildPairs, Properties};
use super::recurrence::Recurrence;
use crate::Result;
use crate::number::Number;
use crate::tree::Tree;

pub trait Rule: Sized + Send + Sync + 'static {
    fn new(parameters: &Parameters) -> Result<Self>;

    /// Which nodes can match, and which shortcuts the engine may take.
    fn properties(&self) -> Properties<'_>;

    /// How the Δ of two nodes with one key follows from the Δ of their children.
    /// `N` is `f64`, or a float with a wider exponent where that would overflow.
    fn recurrence<N: Number>(&self) -> impl Recurrence<N>;

    /// `K(tree, tree)` for a small tree, if the rule knows a quicker way than the walk.
    fn direct_self_kernel(&self, _tree: &Tree) -> Option<f64> {
        None
    }
}

pub fn child_pairs(rule: &impl Rule) -> ChildPairs {
    rule.recurrence::<f64>().child_pairs()
}
