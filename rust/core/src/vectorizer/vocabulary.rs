//! The fragments that were counted, ready to turn any tree into a vector.

use super::enumeration::Enumeration;
use super::piece::{Join, MAX_DEPTH, Piece, UNKNOWN};
use super::spelling::Speller;
use super::table::{Found, Table};
use super::weighting::{Columns, Matrix, Weighting};
use crate::interner::Interner;
use crate::text::composed_bytes;
use crate::tree::{MAX_NODES, Parser, Tree};
use crate::{Control, Error, Result};

const TREES_PER_TASK: usize = 256;

/// Gives the tree with some number. It may have to parse it, which threads can then share.
pub type TreeSource<'a> = &'a (dyn Fn(usize, &mut Parser) -> Result<Tree> + Sync);

/// What counting found, as flat arrays for a model file.
#[derive(Default)]
pub struct Counts {
    pub label_text: Vec<u8>,
    pub label_lengths: Vec<u32>,
    /// Each piece's join, left part and right part.
    pub pieces: Vec<u32>,
    /// By piece, the number of trees that hold it; 0 for one that is only a part of others.
    pub frequencies: Vec<u32>,
    pub tree_count: u64,
}

impl Counts {
    pub(super) fn push_label(&mut self, label: &[u8]) -> Piece {
        self.label_text.extend(label);
        self.label_lengths.push(label.len() as u32);
        Piece::label(self.label_lengths.len() as u32 - 1)
    }

    pub(super) fn push(&mut self, piece: Piece, frequency: u32) {
        self.pieces.extend([piece.join.0, piece.left, piece.right]);
        self.frequencies.push(frequency);
    }

    fn checked_labels(&self) -> Option<Interner<u8>> {
        let (mut labels, mut rest) = (Interner::default(), str::from_utf8(&self.label_text).ok()?);
        for &length in &self.label_lengths {
            let label;
            (label, rest) = rest.split_at_checked(length as usize)?;
            labels.intern(label.as_bytes());
        }
        (labels.len() == self.label_lengths.len()).then_some(labels)
    }

    /// None unless each is made of earlier ones, and is small enough to spell.
    fn checked_pieces(&self) -> Option<Vec<Piece>> {
        let (triples, _) = self.pieces.as_chunks();
        let (mut pieces, mut sizes_and_heights) = (Vec::new(), Vec::<(u32, u32)>::new());
        for &[join, left, right] in triples {
            let (join, part) = (Join(join), |id: u32| sizes_and_heights.get(id as usize));
            let (size, height) = match join {
                Join::LABEL => self.label_lengths.get(left as usize).map(|_| (1, 0))?,
                _ => {
                    let (left, right) = (part(left)?, part(right)?);
                    // An expansion takes the place of a child's label.
                    let replaced = u32::from(join.expanded_position().is_some());
                    let height = (left.1 + u32::from(join == Join::CHILD)).max(right.1 + 1);
                    (left.0 + right.0 - replaced, height)
                }
            };
            let adds_nothing = join != Join::LABEL && size == part(left)?.0;
            if adds_nothing || size as usize > MAX_NODES || height as usize > MAX_DEPTH {
                return None;
            }
            pieces.push(Piece { join, left, right });
            sizes_and_heights.push((size, height));
        }
        let is_possible = |&frequency: &u32| u64::from(frequency) <= self.tree_count;
        (pieces.len() == self.frequencies.len() && self.frequencies.iter().all(is_possible))
            .then_some(pieces)
    }
}

pub struct Vocabulary {
    depth: usize,
    labels: Interner<u8>,
    table: Table,
    columns: Columns,
}

/// Reusable buffers.
#[derive(Default)]
struct Scratch {
    listed: Enumeration,
    labels: Vec<u32>,
    found: Found,
}

impl Vocabulary {
    /// The counts may come from a file.
    pub fn new(counts: &Counts, depth: usize, weighting: Weighting) -> Result<Self> {
        let malformed = || Error::invalid("its fragments are malformed");
        let stored = counts.checked_labels().ok_or_else(malformed)?;
        let pieces = counts.checked_pieces().ok_or_else(malformed)?;
        // A file may hold two spellings of a label. They become one, and so do their fragments.
        let mut labels = Interner::with_capacity(stored.len());
        let spellings = (0..stored.len()).map(|label| composed_bytes(stored.slice(label)));
        let label_ids = Vec::from_iter(spellings.map(|label| labels.intern(&label)));
        let (mut table, mut found) = (Table::default(), Found::default());
        table.insert(&pieces, &label_ids, &mut found)?;
        if table.pieces().len() != pieces.len() && labels.len() == stored.len() {
            return Err(malformed());
        }
        let mut columns = Columns::new(&counts.frequencies, counts.tree_count, weighting);
        columns.renumber(&found.ids);
        Ok(Self {
            columns,
            depth,
            labels,
            table,
        })
    }

    pub fn width(&self) -> usize {
        self.columns.pieces.len()
    }

    pub fn transform(&self, count: usize, source: TreeSource, control: &Control) -> Result<Matrix> {
        let parts = control.map((0..count).step_by(TREES_PER_TASK), |start| {
            let (mut matrix, mut buffer) = (Matrix::default(), Vec::new());
            let (mut parser, mut scratch) = (Parser::default(), Scratch::default());
            let mut meter = control.meter();
            for number in start..count.min(start + TREES_PER_TASK) {
                let found = self.pieces_in(&source(number, &mut parser)?, &mut scratch);
                let pieces = found.map(|(piece, _)| piece);
                self.columns.push_row(pieces, &mut buffer, &mut matrix);
                meter.spend(scratch.listed.pieces.len())?;
            }
            Ok(matrix)
        })?;
        Ok(Matrix::stacked(parts))
    }

    /// The column of each occurrence of a known fragment, and the node at its top.
    pub fn occurrences(&self, tree: &Tree) -> (Vec<u32>, Vec<u32>) {
        let mut scratch = Scratch::default();
        let pieces = self.pieces_in(tree, &mut scratch);
        let columns = pieces.map(|(piece, root)| (self.columns.of(piece), root));
        columns.filter(|&(column, _)| column != UNKNOWN).unzip()
    }

    pub fn name(&self, column: usize) -> String {
        self.speller().name(self.columns.pieces[column])
    }

    pub fn tree(&self, column: usize) -> Result<Tree> {
        self.speller().tree(self.columns.pieces[column])
    }

    fn speller(&self) -> Speller<'_> {
        Speller {
            labels: &self.labels,
            pieces: self.table.pieces(),
        }
    }

    /// Each occurrence's piece, which may be UNKNOWN, and its root.
    fn pieces_in<'a>(
        &self,
        tree: &Tree,
        scratch: &'a mut Scratch,
    ) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        let Scratch {
            listed,
            labels,
            found,
        } = scratch;
        listed.list(tree, self.depth);
        labels.clear();
        let names = tree.preorder_bytes().map(|(label, _)| label);
        labels.extend(names.map(|name| self.labels.get(name).unwrap_or(UNKNOWN)));
        self.table.find(&listed.pieces, labels, found);
        let occurrences = listed.occurrences.iter();
        occurrences.map(|listed| (found.ids[listed.piece as usize], listed.root))
    }
}
