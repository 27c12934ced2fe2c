//! A piece as a name that no other has, or as a tree to draw.

use std::borrow::Cow;

use super::piece::{Join, Piece};
use crate::Result;
use crate::interner::Interner;
use crate::tree::{Builder, Tree};

/// Stands for any nodes, or for none.
const GAP: &str = "…";

pub struct Speller<'a> {
    pub labels: &'a Interner<u8>,
    pub pieces: &'a [Piece],
}

/// A piece taken apart, down to the label at its top.
struct Parts<'a> {
    label: Cow<'a, str>,
    /// The last join, with an expansion counted as a production.
    join: Join,
    /// The steps of a path, or else the children.
    below: Vec<u32>,
}

impl Speller<'_> {
    pub fn name(&self, id: u32) -> String {
        let Parts { label, join, below } = self.parts(id);
        let label = escaped(&label);
        let names = Vec::from_iter(below.into_iter().map(|part| self.name(part)));
        match join {
            Join::LABEL => label,
            Join::CHILD => format!("{label} > {}", names.join(" > ")),
            Join::DESCENDANT => format!("{label} >> {}", names.join(" ")),
            Join::NEXT_WORD => format!("{label} ~ {}", names.join(" ")),
            Join::NEIGHBOUR => format!("({label} {GAP} {} {GAP})", names.join(" ")),
            _ => format!("({label} {})", names.join(" ")),
        }
    }

    pub fn tree(&self, id: u32) -> Result<Tree> {
        let mut builder = Builder::default();
        self.build(id, &[], &mut builder)?;
        Ok(builder.finish())
    }

    /// Adds the piece, and under it the further steps of a path.
    fn build(&self, id: u32, path: &[u32], builder: &mut Builder) -> Result<()> {
        let Parts { label, join, below } = self.parts(id);
        let path = if join == Join::CHILD { &below } else { path };
        if join == Join::NEXT_WORD {
            builder.open(GAP)?;
            builder.push(&label, 1)?;
        } else {
            builder.open(&label)?;
        }
        let has_gaps = join == Join::NEIGHBOUR || !path.is_empty();
        if has_gaps {
            builder.push(GAP, 1)?;
        }
        if let [next, rest @ ..] = path {
            self.build(*next, rest, builder)?;
        } else if join == Join::DESCENDANT {
            builder.open(GAP)?;
            self.build(below[0], &[], builder)?;
            builder.close();
        } else {
            for &child in &below {
                self.build(child, &[], builder)?;
            }
        }
        if has_gaps {
            builder.push(GAP, 1)?;
        }
        builder.close();
        Ok(())
    }

    fn parts(&self, id: u32) -> Parts<'_> {
        let (mut top, mut joins) = (self.pieces[id as usize], Vec::new());
        while top.join != Join::LABEL {
            joins.push(top);
            top = self.pieces[top.left as usize];
        }
        let (mut join, mut below) = (Join::LABEL, Vec::new());
        for piece in joins.into_iter().rev() {
            let position = piece.join.expanded_position();
            if let Some(child) = position.and_then(|position| below.get_mut(position)) {
                *child = piece.right;
            } else {
                below.push(piece.right);
                join = piece.join;
            }
        }
        Parts {
            label: String::from_utf8_lossy(self.labels.slice(top.left as usize)),
            join,
            below,
        }
    }
}

/// With a backslash before whatever a name uses to set its labels apart.
fn escaped(label: &str) -> String {
    let mut text = String::with_capacity(label.len());
    for symbol in label.chars() {
        if matches!(symbol, ' ' | '(' | ')' | '\\') || label == GAP {
            text.push('\\');
        }
        text.push(symbol);
    }
    text
}
