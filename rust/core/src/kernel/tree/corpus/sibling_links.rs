//! The links for subsequences: a member's children at any position, and its pairs of children.
//!
//! Members with one production, such as all the NP → D N, lie side by side. Where they are many,
//! their links are kept as *runs*. A run needs few indices, and suits vector instructions.

use hashbrown::HashMap;

use super::groups::{Address, Groups};
use crate::kernel::tree::ids::{Key, Member};

/// The widest node whose pairs of siblings can be listed.
pub const MAX_PAIRED_ARITY: usize = 16;

/// A parent and one of its children, each as a member of its own group.
#[derive(Clone, Copy, Default)]
pub struct Edge {
    pub parent: Member,
    pub child: Member,
}

/// Names one [`Edges`].
#[derive(Clone, Copy, Eq, Hash, PartialEq)]
pub struct EdgeList(u32);

/// All the edges from one key to another.
#[derive(Default)]
pub struct Edges {
    pub single: Vec<Edge>,
    /// The first parent of each run, and its length.
    pub runs: Vec<(Member, u32)>,
    /// Of one run after another.
    pub children: Vec<Member>,
}

impl Edges {
    pub fn count(&self) -> usize {
        self.single.len() + self.children.len()
    }
}

/// Two edges of one parent, each as an index into its own list.
#[derive(Clone, Copy)]
pub struct EdgePair {
    pub earlier: u32,
    pub later: u32,
    /// How many children lie between the two.
    pub gap: u8,
}

/// Where an edge of one list has an edge of another to its right, under the same parent.
#[derive(Default)]
pub struct Siblings {
    /// Of [`Edges::single`].
    pub single: Vec<EdgePair>,
    /// Of [`Edges::children`]: the first pair of each run, and its length.
    pub runs: Vec<(EdgePair, u32)>,
}

#[derive(Default)]
pub struct SiblingLinks {
    /// By the keys of parent and child.
    lists: HashMap<(Key, Key), EdgeList>,
    edges: Vec<Edges>,
    /// By the earlier and the later list.
    siblings: HashMap<(EdgeList, EdgeList), Siblings>,
}

impl SiblingLinks {
    pub fn new(groups: &Groups, min_run: usize) -> Self {
        let mut links = Self::default();
        let keys_of = |member: usize| groups.children(member).iter().map(|child| child.key);
        for key in groups.keys() {
            let (first, linked) = (groups.all(key).start, Vec::from_iter(groups.linked(key)));
            for alike in linked.chunk_by(|&a, &b| keys_of(a).eq(keys_of(b))) {
                let members = alike
                    .iter()
                    .map(|&member| (Member::new(member - first), groups.children(member)));
                links.add(key, &Vec::from_iter(members), alike.len() >= min_run);
            }
        }
        for edges in &mut links.edges {
            edges.single.shrink_to_fit();
            edges.children.shrink_to_fit();
        }
        links
            .siblings
            .values_mut()
            .for_each(|links| links.single.shrink_to_fit());
        links
    }

    /// Links some members with one production, each given with its children.
    fn add(&mut self, key: Key, members: &[(Member, &[Address])], as_run: bool) {
        let (length, mut earlier_edges) = (members.len() as u32, Vec::new());
        for (position, child) in members[0].1.iter().enumerate() {
            let Some(child_key) = child.key else { continue };
            let list = *self.lists.entry((key, child_key)).or_insert_with(|| {
                self.edges.push(Edges::default());
                EdgeList(self.edges.len() as u32 - 1)
            });
            let edges = &mut self.edges[list.0 as usize];
            let new = members.iter().map(|&(parent, children)| Edge {
                parent,
                child: children[position].member,
            });
            let later = if as_run {
                edges.children.len()
            } else {
                edges.single.len()
            } as u32;
            if as_run {
                edges.runs.push((members[0].0, length));
                edges.children.extend(new.map(|edge| edge.child));
            } else {
                edges.single.extend(new);
            }
            for &(earlier_position, earlier_list, earlier) in &earlier_edges {
                let gap = (position - earlier_position - 1) as u8;
                let pair = |at: u32| EdgePair {
                    earlier: earlier + at,
                    later: later + at,
                    gap,
                };
                let siblings = self.siblings.entry((earlier_list, list)).or_default();
                match as_run {
                    true => siblings.runs.push((pair(0), length)),
                    false => siblings.single.extend((0..length).map(pair)),
                }
            }
            earlier_edges.push((position, list, later));
        }
    }

    #[inline(always)]
    pub fn edges(&self, parent: Key, child: Key) -> Option<(EdgeList, &Edges)> {
        let &list = self.lists.get(&(parent, child))?;
        Some((list, &self.edges[list.0 as usize]))
    }

    #[inline(always)]
    pub fn siblings(&self, earlier: EdgeList, later: EdgeList) -> Option<&Siblings> {
        self.siblings.get(&(earlier, later))
    }
}
