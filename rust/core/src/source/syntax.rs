//! One file's syntax, without what a copier changes first: comments, layout and names.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::grammar::{Grammar, Kind, Parsed, Role, lists};
use super::literals::{is_space, literal, macro_body, without_formatted_names};
use crate::Result;

/// The label in place of a variable or a field.
const VARIABLE: &str = "VAR";

pub(super) enum Meaning {
    Plain,
    Variable,
    /// A name that is called, or is a type. It may be a variable after all.
    Reference {
        is_doubtful: bool,
    },
    /// With its name.
    Function(String),
}

pub(super) struct Node {
    pub label: String,
    /// The root is its own.
    pub parent: usize,
    /// The outermost named function that it is in.
    pub scope: Option<usize>,
    pub bytes: Range<usize>,
    pub meaning: Meaning,
}

/// The kept nodes, in preorder.
pub struct Syntax {
    pub(super) code: Vec<u8>,
    pub(super) nodes: Vec<Node>,
    /// The names of the functions and types that it defines.
    pub(super) defined: HashSet<String>,
}

impl Syntax {
    /// Tokens such as operators join their parent's label. A node that only wraps another goes.
    pub fn read<P: Parsed>(root: P, code: &[u8], grammar: &Grammar) -> Result<Self> {
        let mut syntax = Self {
            code: code.to_vec(),
            nodes: Vec::new(),
            defined: HashSet::new(),
        };
        // By a called name's first byte, whether it stands alone, as a variable could.
        let mut called = HashMap::new();
        let mut pending = vec![(grammar.kind_of(&root)?, root, None)];
        while let Some((kind, node, parent)) = pending.pop() {
            let (number, bytes) = (syntax.nodes.len(), node.byte_range()?);
            let is_alone = called.get(&bytes.start).copied();
            let (label, meaning) = match syntax.leaf(kind.role, &bytes, is_alone, grammar) {
                Some(leaf) => leaf,
                None => match node.children()? {
                    children if children.is_empty() && parent.is_some() => (
                        or_else(literal(syntax.text(&bytes)), &kind.label),
                        Meaning::Plain,
                    ),
                    children => {
                        let mut inner = Inner::new(kind, children, grammar)?;
                        let mut meaning = Meaning::Plain;
                        match kind.role {
                            Role::Call => {
                                if let Some((callee, is_alone)) = grammar.callee_of(&node)? {
                                    called.insert(callee.byte_range()?.start, is_alone);
                                }
                            }
                            Role::Slice => {
                                inner.label = format!("{}:{}", kind.label, syntax.shape(&node)?);
                            }
                            Role::Function | Role::Definition => {
                                meaning = syntax.define(&node, kind.role, grammar)?;
                            }
                            _ if inner.only_wraps() && parent.is_some() => {
                                pending.extend(inner.children_under(parent));
                                continue;
                            }
                            _ => {}
                        }
                        pending.extend(inner.children_under(Some(number)));
                        (inner.label, meaning)
                    }
                },
            };
            let outer = parent.and_then(|parent| syntax.nodes[parent].scope);
            syntax.nodes.push(Node {
                label,
                parent: parent.unwrap_or(0),
                scope: outer.or(matches!(meaning, Meaning::Function(_)).then_some(number)),
                bytes,
                meaning,
            });
        }
        Ok(syntax)
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// By node, its characters in `text`. That is the code as it was given: the parser saw none of
    /// its zeros, its BOM, or the CR of a CRLF.
    pub fn spans_in(&self, text: &str) -> Vec<(usize, usize)> {
        let mut bounds = vec![0];
        for (count, (at, character)) in text.char_indices().enumerate() {
            let is_unseen = character == '\0'
                || (character == '\u{feff}' && at == 0)
                || text[at..].starts_with("\r\n");
            bounds.push(bounds[count] + if is_unseen { 0 } else { character.len_utf8() });
        }
        let span = |node: &Node| {
            let start = bounds.partition_point(|&bound| bound <= node.bytes.start) - 1;
            (
                start,
                start.max(bounds.partition_point(|&bound| bound < node.bytes.end)),
            )
        };
        self.nodes.iter().map(span).collect()
    }

    pub(super) fn text(&self, bytes: &Range<usize>) -> &[u8] {
        self.code.get(bytes.clone()).unwrap_or_default()
    }

    /// Whether it follows `self.` or `this.`.
    pub(super) fn is_member(&self, bytes: &Range<usize>) -> bool {
        let before = self.text(&(0..bytes.start));
        before.ends_with(b"self.") || before.ends_with(b"this.")
    }

    /// For the roles whose children do not matter. `is_alone` is known of a name that is called.
    fn leaf(
        &self,
        role: Role,
        bytes: &Range<usize>,
        is_alone: Option<bool>,
        grammar: &Grammar,
    ) -> Option<(String, Meaning)> {
        let (text, language) = (self.text(bytes), &grammar.language);
        let name = || String::from_utf8_lossy(text);
        let quoted = |text| (format!("\"{}\"", literal(text)), Meaning::Plain);
        Some(match role {
            Role::Name if is_alone.is_none() => match lists(&language.constants, &name()) {
                true => (name().into(), Meaning::Plain),
                false => (VARIABLE.into(), Meaning::Variable),
            },
            Role::Name | Role::TypeName => {
                let is_doubtful =
                    is_alone.unwrap_or(language.confuses_types) || self.is_member(bytes);
                (name().into(), Meaning::Reference { is_doubtful })
            }
            Role::MacroBody => (or_else(macro_body(text), VARIABLE), Meaning::Plain),
            Role::String if language.formats_strings => quoted(&without_formatted_names(text)),
            Role::String => quoted(text),
            _ => return None,
        })
    }

    /// Its own text, with "_" for each part. That tells `a[1:]` from `a[:1]`.
    fn shape(&self, node: &impl Parsed) -> Result<String> {
        let (mut shape, mut rest) = (Vec::new(), node.byte_range()?);
        for child in node.named_children()? {
            let part = child.byte_range()?;
            shape.extend(self.text(&(rest.start..part.start)));
            shape.extend((!child.is_extra()?).then_some(b'_'));
            rest.start = part.end;
        }
        shape.extend(self.text(&rest));
        shape.retain(|&byte| !is_space(byte));
        Ok(literal(&shape))
    }

    fn define(&mut self, node: &impl Parsed, role: Role, grammar: &Grammar) -> Result<Meaning> {
        let mut first = None;
        for name in grammar.names_defined_by(node)? {
            let name = String::from_utf8_lossy(self.text(&name.byte_range()?)).into_owned();
            first.get_or_insert_with(|| name.clone());
            self.defined.insert(name);
        }
        let is_function = role == Role::Function && node.child_by_field_name("body")?.is_some();
        Ok(first
            .filter(|_| is_function)
            .map_or(Meaning::Plain, Meaning::Function))
    }
}

/// A node's label with its tokens, and the children that stay.
struct Inner<'a, P> {
    label: String,
    has_tokens: bool,
    children: Vec<(&'a Kind, P)>,
}

impl<'a, P: Parsed> Inner<'a, P> {
    fn new(kind: &Kind, children: Vec<P>, grammar: &'a Grammar) -> Result<Self> {
        let mut inner = Self {
            label: kind.label.clone(),
            has_tokens: false,
            children: Vec::new(),
        };
        for child in children {
            let child_kind = grammar.kind_of(&child)?;
            match child_kind.role {
                Role::Ignored => {}
                Role::Statement if is_idle(&child, grammar)? => {}
                Role::Token => {
                    inner.has_tokens = true;
                    // The "if" of an "if_statement" adds nothing.
                    let token = child_kind.label.as_str();
                    if !token.chars().all(char::is_alphabetic) || !kind.label.contains(token) {
                        inner.label.extend([":", token]);
                    }
                }
                _ => inner.children.push((child_kind, child)),
            }
        }
        Ok(inner)
    }

    fn only_wraps(&self) -> bool {
        self.children.len() == 1 && !self.has_tokens
    }

    /// The first comes last, as a stack needs it.
    fn children_under(
        &mut self,
        parent: Option<usize>,
    ) -> impl Iterator<Item = (&'a Kind, P, Option<usize>)> {
        let children = self.children.drain(..).rev();
        children.map(move |(kind, child)| (kind, child, parent))
    }
}

/// A lone semicolon, or a docstring.
fn is_idle(statement: &impl Parsed, grammar: &Grammar) -> Result<bool> {
    match statement.named_children()?.as_slice() {
        [] => Ok(true),
        [only] => grammar.is_among(only, "string"),
        _ => Ok(false),
    }
}

fn or_else(label: String, otherwise: &str) -> String {
    if label.is_empty() {
        otherwise.into()
    } else {
        label
    }
}
