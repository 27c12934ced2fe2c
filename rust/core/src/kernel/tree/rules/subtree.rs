//! The subtree kernel, ST (Vishwanathan & Smola 2002): equal subtrees give `Δ = λ^(inner nodes)`.

use crate::Result;
use crate::control::Meter;
use crate::kernel::tree::ids::Outline;
use crate::kernel::tree::parameters::Parameters;
use crate::kernel::tree::properties::{
    ChildPairs, FragmentWeights, Growth, KeyKind, Leaves, Properties,
};
use crate::kernel::tree::recurrence::{Child, QueryNode, Recurrence, Target};
use crate::kernel::tree::rule::Rule;
use crate::number::Number;

pub struct Subtree {
    lam: f64,
}

impl Rule for Subtree {
    fn new(parameters: &Parameters) -> Result<Self> {
        let lam = parameters.number("lam")?;
        Ok(Self { lam })
    }

    fn properties(&self) -> Properties<'_> {
        let fragments = FragmentWeights::per_node(Growth::WholeSubtree, self.lam.sqrt());
        Properties {
            key: KeyKind::Subtree,
            leaves: Leaves::Ignored,
            // A group has one member already, so cutting would shorten nothing.
            skeletons: false,
            memo: true,
            linear_root: None,
            fragments: Some(fragments),
        }
    }

    fn recurrence<N: Number>(&self) -> impl Recurrence<N> {
        DecayBySize(N::from(self.lam))
    }
}

/// The key has compared the children already, so Δ needs none of theirs.
#[derive(Clone)]
struct DecayBySize<N>(N);

impl<N: Number> Recurrence<N> for DecayBySize<N> {
    fn child_pairs(&self) -> ChildPairs {
        ChildPairs::None
    }

    fn pair(
        &mut self,
        node: QueryNode,
        _other: Outline,
        _child_delta: impl Fn(usize, usize) -> N,
        _: &mut Meter,
    ) -> Result<N> {
        Ok(self.0.power(node.inner_nodes))
    }

    #[inline(always)]
    fn open(&mut self, target: Target, node: QueryNode, values: &mut Vec<N>) {
        let members = target.groups.all(node.key).len();
        values.resize(members, self.0.power(node.inner_nodes));
    }

    #[inline(always)]
    fn absorb(&mut self, _: Target, _: QueryNode, _: Child<N>, _: &mut [N]) -> usize {
        0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::tree::tests::{Node, check_every_path};

    #[test]
    fn is_exact_on_every_path() {
        check_every_path(
            || Subtree { lam: 0.7 },
            |a: &Node, b: &Node| match a == b && !a.is_leaf() {
                true => 0.7_f64.powi(inner_nodes(a)),
                false => 0.0,
            },
        );
    }

    fn inner_nodes(node: &Node) -> i32 {
        i32::from(!node.is_leaf()) + node.children.iter().map(inner_nodes).sum::<i32>()
    }
}
