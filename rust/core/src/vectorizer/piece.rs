//! A fragment as two smaller fragments, and the way in which they are joined.

/// The most levels that a fragment may reach below its root.
pub const MAX_DEPTH: usize = 32;

/// Stands for a label or a piece that a table does not hold.
pub const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Join(pub u32);

impl Join {
    /// No join: `left` is the number of a label.
    pub const LABEL: Self = Self(0);
    /// `S > VP` and `NP` give the path `S > VP > NP`.
    pub const CHILD: Self = Self(1);
    /// `VP` and `cat` give `VP >> cat`.
    pub const DESCENDANT: Self = Self(2);
    /// `VP > V` and `NP` give `(VP … V NP …)`.
    pub const NEIGHBOUR: Self = Self(3);
    /// `(VP V)` and `NP` give `(VP V NP)`.
    pub const PRODUCTION: Self = Self(4);
    /// `a` and `cat` give `a ~ cat`.
    pub const NEXT_WORD: Self = Self(5);
    /// These numbers are in model files. Those below this one are left for more joins.
    const FIRST_EXPANSION: u32 = 16;

    /// At position 1, `(VP V NP)` and `(NP D N)` give `(VP V (NP D N))`.
    pub fn expansion(position: usize) -> Self {
        Self(Self::FIRST_EXPANSION + position as u32)
    }

    pub fn expanded_position(self) -> Option<usize> {
        Some(self.0.checked_sub(Self::FIRST_EXPANSION)? as usize)
    }
}

/// `left` and `right` are the numbers of earlier pieces of the same list.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Piece {
    pub join: Join,
    pub left: u32,
    pub right: u32,
}

impl Piece {
    pub fn label(number: u32) -> Self {
        Self {
            left: number,
            ..Self::default()
        }
    }

    /// The same piece in another list, given that list's numbers for our labels and pieces.
    #[inline(always)]
    pub fn renumbered(self, labels: &[u32], pieces: &[u32]) -> Self {
        match self.join {
            Join::LABEL => Self::label(labels[self.left as usize]),
            join => Self {
                join,
                left: pieces[self.left as usize],
                right: pieces[self.right as usize],
            },
        }
    }
}
