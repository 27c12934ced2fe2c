//! Cutting a constituency tree around marked spans of its leaves.

use std::ops::Range;

use super::{Builder, Tree};
use crate::{Error, Result};

pub struct Mark {
    pub name: String,
    pub leaves: Range<usize>,
}

/// Which leaves stay, besides the marked ones.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    All,
    /// Those between the marks.
    Enclosed,
    /// None.
    Minimal,
}

impl Tree {
    /// By node, the leaves under it, which count from 0.
    pub fn spans(&self) -> Vec<Range<usize>> {
        let mut leaves_before = vec![0];
        for node in 0..self.node_count() {
            leaves_before.push(leaves_before[node] + usize::from(self.is_leaf(node)));
        }
        let span = |node| leaves_before[node]..leaves_before[node + self.size(node)];
        (0..self.node_count()).map(span).collect()
    }

    /// The kept leaves under the lowest node that covers them. The largest nodes inside a mark get
    /// its name before their labels, or above them if they are leaves.
    pub fn focused(&self, marks: &[Mark], keep: Keep) -> Result<Self> {
        let spans = self.spans();
        if let Some(Mark { name, leaves }) =
            marks.iter().find(|mark| mark.leaves.end > spans[0].end)
        {
            return Err(Error::invalid(format!(
                "the mark '{name}' at ({}, {}) is no span of words among {}",
                leaves.start, leaves.end, spans[0].end
            )));
        }
        let first = marks.iter().map(|mark| mark.leaves.start).min();
        let last = marks.iter().map(|mark| mark.leaves.end).max();
        let enclosed = first.unwrap_or(0)..last.unwrap_or(0);
        let is_kept = |span: &Range<usize>| match keep {
            Keep::All => true,
            Keep::Enclosed => overlap(span, &enclosed),
            Keep::Minimal => marks.iter().any(|mark| overlap(span, &mark.leaves)),
        };
        let mut top = 0;
        while keep != Keep::All
            && !marks
                .iter()
                .any(|mark| is_inside(&spans[top], &mark.leaves))
            && let Some(child) = self
                .children(top)
                .find(|&child| is_inside(&enclosed, &spans[child]))
        {
            top = child;
        }

        let (mut builder, mut label) = (Builder::default(), String::new());
        let (mut open, mut node) = (Vec::<usize>::new(), top);
        while node < top + self.size(top) {
            if is_kept(&spans[node]) {
                let parent = open.last().map(|&parent| &spans[parent]);
                let begins = |mark: &&Mark| {
                    is_inside(&spans[node], &mark.leaves)
                        && !parent.is_some_and(|parent| is_inside(parent, &mark.leaves))
                };
                label.clear();
                marks
                    .iter()
                    .filter(begins)
                    .for_each(|mark| label.extend([&mark.name, "-"]));
                if self.is_leaf(node) && label.pop().is_some() {
                    builder.open(&label)?;
                    builder.push(self.label(node), 1)?;
                } else {
                    label.push_str(self.label(node));
                    builder.open(&label)?;
                }
                open.push(node);
                node += 1;
            } else {
                node += self.size(node);
            }
            while open
                .pop_if(|above| *above + self.size(*above) <= node)
                .is_some()
            {
                builder.close();
            }
        }
        Ok(builder.finish())
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

fn is_inside(inner: &Range<usize>, outer: &Range<usize>) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
