//! Templates, and the values that they find around a token.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::UNKNOWN;
use super::sentences::Sentences;
use super::views::View;

pub(super) const UNSET: u32 = UNKNOWN - 1;

/// One value that a template reads. `row` counts tokens from the current one: −1 is the previous.
#[derive(Clone, Copy)]
pub enum Atom {
    Cell { view: usize, row: isize },
    Tag { row: isize },
}

pub struct Templates {
    pub views: Vec<View>,
    /// Each a conjunction. Those without tags come first.
    pub conjunctions: Vec<Vec<Atom>>,
}

/// One sentence's value ids, by token and then by view.
#[derive(Default)]
pub struct Values {
    ids: Vec<u32>,
    pub(super) length: usize,
    buffers: [String; 2],
}

impl Templates {
    /// `slots_of` may give a place to keep a cell's ids, by view. They hold [`UNSET`] at first.
    pub(super) fn read<'a>(
        &self,
        sentences: &Sentences,
        tokens: Range<usize>,
        values: &mut Values,
        mut id_of: impl FnMut(&str) -> u32,
        slots_of: impl Fn(&str) -> Option<&'a [AtomicU32]>,
    ) {
        values.length = tokens.len();
        values.ids.clear();
        for token in tokens {
            let (mut column, mut cell, mut slots) = (usize::MAX, "", None);
            for (number, view) in self.views.iter().enumerate() {
                if view.column != column {
                    (column, cell) = (view.column, sentences.cell(token, view.column));
                    slots = slots_of(cell);
                }
                let slot = slots.map(|slots| &slots[number]);
                let mut id = slot.map_or(UNSET, |slot| slot.load(Relaxed));
                if id == UNSET {
                    id = id_of(view.apply(cell, &mut values.buffers));
                    slot.inspect(|slot| slot.store(id, Relaxed));
                }
                values.ids.push(id);
            }
        }
    }

    /// Writes the ids by view, then by token, with `reach` places beyond each end of the sentence.
    pub(super) fn pad(&self, values: &Values, reach: usize, padded: &mut Vec<u32>) {
        padded.clear();
        for view in 0..self.views.len() {
            let rows = -(reach as isize)..(values.length + reach) as isize;
            padded.extend(rows.map(|row| self.value(Atom::Cell { view, row }, values, 0, |_| 0)));
        }
    }

    #[inline(always)]
    pub(super) fn value(
        &self,
        atom: Atom,
        values: &Values,
        token: usize,
        tag_at: impl Fn(usize) -> u32,
    ) -> u32 {
        let (Atom::Cell { row, .. } | Atom::Tag { row }) = atom;
        let at = token as isize + row;
        // Beyond either end of the sentence, each distance from that end is a value of its own.
        match atom {
            _ if at < 0 => UNKNOWN - at.unsigned_abs() as u32,
            _ if at as usize >= values.length => {
                UNKNOWN - 1 - (at as usize - values.length) as u32 - (1 << 16)
            }
            Atom::Cell { view, .. } => values.ids[at as usize * self.views.len() + view],
            Atom::Tag { .. } => tag_at(at as usize),
        }
    }

    pub(super) fn write_key(
        &self,
        template: usize,
        values: &Values,
        token: usize,
        tag_at: impl Fn(usize) -> u32,
        key: &mut Vec<u32>,
    ) {
        key.clear();
        key.push(template as u32);
        let atoms = self.conjunctions[template].iter();
        key.extend(atoms.map(|&atom| self.value(atom, values, token, &tag_at)));
    }
}
