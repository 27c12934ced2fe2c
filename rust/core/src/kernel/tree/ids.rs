//! A type for each thing that the engine numbers, so that one number cannot pass for another.

use std::num::NonZeroU32;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
        pub struct $name(pub u32);

        #[allow(dead_code, reason = "not every id needs both")]
        impl $name {
            #[inline(always)]
            pub fn new(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id! {
    /// A distinct label of a corpus.
    Label
}

id! {
    /// A member of one group, and so an entry in that group's Δ vectors.
    Member
}

id! {
    /// A node of a corpus, counted through all its trees.
    NodeId
}

id! {
    /// A tree of a corpus.
    TreeId
}

id! {
    /// A skeleton that the memo holds.
    MemoId
}

impl Label {
    /// A query's label that the corpus does not have.
    pub const UNSEEN: Self = Self(u32::MAX);
}

/// What two nodes must share for their Δ not to be 0, such as a production. A node that can match
/// nothing has `None`. Keys count from 1, so that `Option<Key>` takes four bytes too.
#[derive(Clone, Copy, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Key(NonZeroU32);

impl Key {
    #[inline(always)]
    pub fn new(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    /// A number for each key, and 0 for none, to write into a signature.
    #[inline(always)]
    pub fn code(key: Option<Self>) -> u32 {
        key.map_or(0, |key| key.0.get())
    }
}

/// All that a recurrence may know of a node besides its key and its children's Δ.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Outline(u32);

impl Outline {
    #[inline(always)]
    pub fn new(arity: usize, is_preterminal: bool) -> Self {
        Self((arity as u32) << 1 | u32::from(is_preterminal))
    }

    #[inline(always)]
    pub fn arity(self) -> usize {
        self.0 as usize >> 1
    }

    /// Whether its only child is a leaf.
    #[inline(always)]
    pub fn is_preterminal(self) -> bool {
        self.0 & 1 == 1
    }
}
