//! The parser's tree, copied into one list. There, a parent or a sibling is one step away.

use std::cell::RefCell;
use std::iter::successors;
use std::num::NonZeroU16;
use std::ops::Range;

use tree_sitter::Parser;

use super::grammar::{Grammar, Kind, Role, lists};
use crate::{Error, Result};

thread_local! {
    /// It keeps its buffers from file to file.
    static PARSER: RefCell<Parser> = RefCell::new(Parser::new());
}

struct Entry<'a> {
    kind: &'a Kind,
    /// What it is to its parent, such as the body.
    field: Option<NonZeroU16>,
    bytes: Range<usize>,
    parent: Option<usize>,
    /// The entry after its last descendant.
    end: usize,
}

/// In preorder.
pub(super) struct Parsed<'a> {
    entries: Vec<Entry<'a>>,
    code: &'a [u8],
    grammar: &'a Grammar,
    pub has_errors: bool,
}

impl<'a> Parsed<'a> {
    pub fn new(code: &'a [u8], grammar: &'a Grammar) -> Result<Self> {
        let tree = PARSER.with_borrow_mut(|parser| {
            parser.set_language(&grammar.rules).ok()?;
            parser.parse(code, None)
        });
        let tree = tree.ok_or_else(|| Error::invalid("its grammar cannot be used"))?;
        let mut entries = Vec::with_capacity(tree.root_node().descendant_count());
        let (mut cursor, mut parent) = (tree.walk(), None);
        loop {
            let node = cursor.node();
            let kind = grammar.kind(node.kind_id());
            entries.push(Entry {
                kind,
                field: kind.is_named.then(|| cursor.field_id()).flatten(),
                bytes: node.byte_range(),
                parent,
                end: entries.len() + 1,
            });
            if cursor.goto_first_child() {
                parent = Some(entries.len() - 1);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = parent else {
                    let has_errors = tree.root_node().has_error();
                    return Ok(Self {
                        entries,
                        code,
                        grammar,
                        has_errors,
                    });
                };
                cursor.goto_parent();
                entries[finished].end = entries.len();
                parent = entries[finished].parent;
            }
        }
    }

    pub fn root(&self) -> Part<'_> {
        Part {
            parsed: self,
            number: 0,
        }
    }
}

/// A node of the parser's tree.
#[derive(Clone, Copy)]
pub(super) struct Part<'a> {
    parsed: &'a Parsed<'a>,
    pub number: usize,
}

impl<'a> Part<'a> {
    fn entry(self) -> &'a Entry<'a> {
        &self.parsed.entries[self.number]
    }

    fn at(self, number: usize) -> Self {
        Self { number, ..self }
    }

    pub fn kind(self) -> &'a Kind {
        self.entry().kind
    }

    pub fn is_among(self, kinds: &str) -> bool {
        lists(kinds, &self.kind().name)
    }

    pub fn bytes(self) -> Range<usize> {
        self.entry().bytes.clone()
    }

    pub fn text(self) -> &'a [u8] {
        self.parsed.code.get(self.bytes()).unwrap_or_default()
    }

    pub fn parent(self) -> Option<Self> {
        Some(self.at(self.entry().parent?))
    }

    /// Itself, and all below it.
    pub fn subtree(self) -> impl ExactSizeIterator<Item = Self> {
        (self.number..self.entry().end).map(move |number| self.at(number))
    }

    pub fn children_and_comments(self) -> impl Iterator<Item = Self> {
        let inside = move |number| (number < self.entry().end).then(|| self.at(number));
        successors(inside(self.number + 1), move |child| {
            inside(child.entry().end)
        })
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        (self.children_and_comments()).filter(|child| child.kind().role != Role::Comment)
    }

    pub fn named_children(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| child.kind().is_named)
    }

    /// Its named children that have this field.
    pub fn fields(self, name: &str) -> impl Iterator<Item = Self> {
        let rules = &self.parsed.grammar.rules;
        self.children().filter(move |child| {
            let field = child.entry().field;
            field.and_then(|id| rules.field_name_for_id(id.get())) == Some(name)
        })
    }

    pub fn field(self, name: &str) -> Option<Self> {
        self.fields(name).next()
    }
}
