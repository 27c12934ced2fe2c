//! Code as the parser gets it, and the way back to the code as it was written.

use std::cmp::Reverse;
use std::ops::Range;

/// Some bytes of the code, and what takes their place.
pub(super) type Edit = (Range<usize>, Vec<u8>);

struct Replacement {
    old: Range<usize>,
    new: Range<usize>,
}

#[derive(Default)]
pub(super) struct Rewritten {
    pub code: Vec<u8>,
    replacements: Vec<Replacement>,
    /// In the code as it was written.
    line_ends: Vec<usize>,
}

impl Rewritten {
    /// An edit inside another has no effect.
    pub fn new(written: &[u8], mut edits: Vec<Edit>) -> Self {
        edits.sort_by_key(|(old, _)| (old.start, Reverse(old.end)));
        let (mut code, mut replacements) = (Vec::with_capacity(written.len()), Vec::new());
        let mut done = 0;
        for (old, text) in edits {
            if old.start >= done {
                code.extend(&written[done..old.start]);
                let new = code.len()..code.len() + text.len();
                code.extend(text);
                done = old.end;
                replacements.push(Replacement { old, new });
            }
        }
        code.extend(&written[done..]);
        let line_ends = (0..written.len()).filter(|&at| written[at] == b'\n');
        Self {
            code,
            replacements,
            line_ends: line_ends.collect(),
        }
    }

    pub fn text(&self, bytes: &Range<usize>) -> &[u8] {
        self.code.get(bytes.clone()).unwrap_or_default()
    }

    /// Any part of a replacement stands for all that it replaced.
    pub fn as_written(&self, bytes: &Range<usize>) -> Range<usize> {
        let last_before = |limit| {
            let count = (self.replacements).partition_point(|edit| edit.new.start < limit);
            self.replacements[..count].last()
        };
        let start = match last_before(bytes.start + 1) {
            Some(edit) if bytes.start < edit.new.end => edit.old.start,
            Some(edit) => edit.old.end + (bytes.start - edit.new.end),
            None => bytes.start,
        };
        let end = last_before(bytes.end).map_or(bytes.end, |edit| {
            edit.old.end + bytes.end.saturating_sub(edit.new.end)
        });
        start..end.max(start)
    }

    /// The first and the last, as they were written.
    pub fn lines(&self, bytes: &Range<usize>) -> (u32, u32) {
        let line_of = |byte| 1 + self.line_ends.partition_point(|&end| end < byte) as u32;
        let Range { start, end } = self.as_written(bytes);
        (line_of(start), line_of(start.max(end.saturating_sub(1))))
    }
}
