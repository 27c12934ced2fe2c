//! One file's syntax, without what a copier changes first: comments, layout and names.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use super::brackets::mended_brackets;
use super::grammar::{Grammar, Language, Role, lists};
use super::imports::Imports;
use super::literals::{is_space, literal, macro_body, name_length, without_formatted_names};
use super::parsed::{Parsed, Part};
use super::preprocessor::preprocessed;
use super::rewritten::Rewritten;
use crate::Result;

/// The label in place of a variable or a field.
pub(super) const VARIABLE: &str = "VAR";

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
#[derive(Default)]
pub struct Syntax {
    pub(super) source: Rewritten,
    pub(super) nodes: Vec<Node>,
    /// The names of the functions, types and macros that it defines.
    pub(super) defined: HashSet<String>,
    /// Whether the parser met code that the grammar does not allow.
    pub has_errors: bool,
}

impl Syntax {
    pub fn read(code: &[u8], grammar: &Grammar) -> Result<Self> {
        let language = &grammar.language;
        let (edits, macros) = match language.has_conditionals {
            true => preprocessed(code, language.has_macros),
            false => Default::default(),
        };
        let mut syntax = Self::of(Rewritten::new(code, edits), grammar)?;
        if syntax.has_errors && language.joins_bracketed_lines {
            syntax = Self::of(Rewritten::new(code, mended_brackets(code)), grammar)?;
        }
        syntax.defined.extend(macros.into_iter().map(lossy));
        Ok(syntax)
    }

    fn of(source: Rewritten, grammar: &Grammar) -> Result<Self> {
        let parsed = Parsed::new(&source.code, grammar)?;
        let mut walk = Walk {
            source: &source,
            language: &grammar.language,
            imports: Imports::of(parsed.root(), &grammar.language),
            called: HashMap::new(),
            defined: HashSet::new(),
            pending: vec![(parsed.root(), None)],
        };
        let (nodes, has_errors) = (walk.nodes(parsed.root().subtree().len()), parsed.has_errors);
        let defined = std::mem::take(&mut walk.defined);
        drop(walk);
        Ok(Self {
            defined,
            source,
            nodes,
            has_errors,
        })
    }

    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// What the parser was given.
    pub fn parsed_code(&self) -> &[u8] {
        &self.source.code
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
            let bytes = self.source.as_written(&node.bytes);
            let start = bounds.partition_point(|&bound| bound <= bytes.start) - 1;
            let stop = bounds.partition_point(|&bound| bound < bytes.end);
            (start, start.max(stop))
        };
        self.nodes.iter().map(span).collect()
    }
}

/// Whether it follows `self.`, `this.` or `this->`.
pub(super) fn is_member(source: &Rewritten, bytes: &Range<usize>) -> bool {
    let before = source.text(&(0..bytes.start)).trim_ascii_end();
    let holder = before.strip_suffix(b".").or(before.strip_suffix(b"->"));
    let holder = holder.unwrap_or_default().trim_ascii_end();
    holder.ends_with(b"self") || holder.ends_with(b"this")
}

struct Walk<'a> {
    source: &'a Rewritten,
    language: &'a Language,
    imports: Imports<'a>,
    /// By a called name's number, whether it stands alone, as a variable could.
    called: HashMap<usize, bool>,
    defined: HashSet<String>,
    /// Each with its parent among the kept nodes. The next comes last.
    pending: Vec<(Part<'a>, Option<usize>)>,
}

impl<'a> Walk<'a> {
    fn nodes(&mut self, count: usize) -> Vec<Node> {
        // About half of the parser's nodes stay.
        let mut nodes: Vec<Node> = Vec::with_capacity(count / 2);
        while let Some((part, parent)) = self.pending.pop() {
            let number = nodes.len();
            let leaf = parent.and_then(|_| self.leaf(part));
            if let Some((label, meaning)) = leaf.or_else(|| self.inner(part, parent, number)) {
                let outer = parent.and_then(|parent| nodes[parent].scope);
                nodes.push(Node {
                    label,
                    parent: parent.unwrap_or(0),
                    scope: outer.or(matches!(meaning, Meaning::Function(_)).then_some(number)),
                    bytes: part.bytes(),
                    meaning,
                });
            }
        }
        nodes
    }

    /// For what has no children, or none that matter.
    fn leaf(&mut self, part: Part<'a>) -> Option<(String, Meaning)> {
        let (kind, text) = (part.kind(), part.text());
        let label = match kind.role {
            Role::Name | Role::TypeName => return Some(self.name(part)),
            Role::MacroBody => or_else(macro_body(text), VARIABLE),
            Role::String if self.language.formats_strings => {
                // Kotlin's grammar cuts "$name and more" after the sign.
                let before = self.source.text(&(0..part.bytes().start));
                let name = usize::from(before.ends_with(b"$")) * name_length(text);
                format!("\"{}\"", literal(&without_formatted_names(&text[name..])))
            }
            Role::String => format!("\"{}\"", literal(text)),
            _ if part.subtree().nth(1).is_none() => or_else(literal(text), &kind.label),
            // Kotlin's has only its quotes as children.
            _ if kind.name == "character_literal" => literal(text),
            _ if kind.name == "attribute" && self.imports.dotted_modules.contains(text) => {
                return Some((VARIABLE.into(), Meaning::Variable));
            }
            _ => return None,
        };
        Some((label, Meaning::Plain))
    }

    fn name(&mut self, part: Part<'a>) -> (String, Meaning) {
        let (mut text, language) = (part.text(), self.language);
        let is_alone = self.called.get(&part.number).copied();
        let is_type = part.kind().role == Role::TypeName
            || (part.parent()).is_some_and(|parent| parent.is_among(&language.type_holders));
        if is_alone.is_none() && !is_type {
            return match lists(&language.constants, text) {
                true => (lossy(text), Meaning::Plain),
                false => (VARIABLE.into(), Meaning::Variable),
            };
        }
        match self.imports.aliases.get(text) {
            _ if is_alone == Some(false) && !is_type => {}
            Some(&Some(name)) => text = name,
            Some(None) => _ = self.defined.insert(lossy(text)),
            None => {}
        }
        let is_doubtful =
            is_alone.unwrap_or(language.confuses_types) || is_member(self.source, &part.bytes());
        (lossy(text), Meaning::Reference { is_doubtful })
    }

    /// Tokens such as operators join the label. A node that only wraps another goes.
    fn inner(
        &mut self,
        part: Part<'a>,
        parent: Option<usize>,
        number: usize,
    ) -> Option<(String, Meaning)> {
        let (kind, first_child) = (part.kind(), self.pending.len());
        let (mut label, mut has_tokens) = (String::with_capacity(kind.label.len() + 4), false);
        label.push_str(&kind.label);
        for child in part.children() {
            if child.kind().role == Role::Token {
                has_tokens = true;
                // The "if" of an "if_statement" adds nothing.
                let token = child.kind().label.as_str();
                if !token.chars().all(char::is_alphabetic) || !kind.label.contains(token) {
                    label.extend([":", token]);
                }
            } else if !self.is_idle(child, part) {
                self.pending.push((child, Some(number)));
            }
        }
        self.pending[first_child..].reverse();
        let mut meaning = Meaning::Plain;
        match (kind.role, &mut self.pending[first_child..]) {
            (Role::Slice, _) => label = format!("{}:{}", kind.label, self.shape(part)),
            (Role::Call | Role::Function | Role::Definition, _) => meaning = self.note_names(part),
            (_, [only]) if !has_tokens && parent.is_some() => {
                only.1 = parent;
                return None;
            }
            _ => {}
        }
        Some((label, meaning))
    }

    /// Whether it says nothing of what the program does, as a docstring or a lone semicolon.
    fn is_idle(&self, part: Part, parent: Part) -> bool {
        match part.kind().role {
            Role::Ignored | Role::Import => true,
            _ if parent.number == 0 && self.imports.loading.contains(&part.number) => true,
            Role::Statement => {
                let mut parts = part.named_children();
                let is_idle =
                    |only: Part| only.kind().role == Role::Import || only.is_among("string");
                parts.next().is_none_or(is_idle) && parts.next().is_none()
            }
            _ if parent.kind().name == "file_scoped_namespace_declaration" => {
                parent.field("name").map(|name| name.number) == Some(part.number)
            }
            // Ruby's `private` is a name on a line by itself.
            Role::Name => {
                parent.kind().name == "body_statement"
                    && lists(&self.language.modifiers, part.text())
            }
            _ => match part.kind().name.as_str() {
                "namespace_definition" | "package_clause" => !part.has_body(),
                "text_interpolation" => !part.children().any(|child| child.is_among("text")),
                "file_scoped_namespace_declaration" => part.named_children().nth(1).is_none(),
                _ => false,
            },
        }
    }

    /// Its own text, with "_" for each part. That tells `a[1:]` from `a[:1]`.
    fn shape(&self, part: Part) -> String {
        let (mut shape, mut rest) = (Vec::new(), part.bytes());
        for child in (part.children_and_comments()).filter(|child| child.kind().is_named) {
            shape.extend(self.source.text(&(rest.start..child.bytes().start)));
            let is_layout = matches!(child.kind().role, Role::Comment | Role::Ignored);
            shape.extend((!is_layout).then_some(b'_'));
            rest.start = child.bytes().end;
        }
        shape.extend(self.source.text(&rest));
        shape.retain(|&byte| !is_space(byte));
        literal(&shape)
    }

    /// Which name it calls, and which it defines.
    fn note_names(&mut self, part: Part) -> Meaning {
        let (role, names) = (part.kind().role, part.defined_names());
        if role == Role::Call {
            let callee = part.callee();
            (self.called).extend(callee.map(|(name, is_alone)| (name.number, is_alone)));
        }
        for name in names.iter().filter(|name| name.kind().is_named) {
            // Ruby's `:size` and `size=` both define `size`.
            let name = lossy(name.text());
            self.defined.insert(name.trim_matches([':', '=']).into());
        }
        match names.first() {
            Some(name) if role == Role::Function && part.has_body() => {
                Meaning::Function(lossy(name.text()).replace('\n', " "))
            }
            _ => Meaning::Plain,
        }
    }
}

pub(super) fn lossy(text: &[u8]) -> String {
    String::from_utf8_lossy(text).into_owned()
}

fn or_else(label: String, otherwise: &str) -> String {
    if label.is_empty() {
        otherwise.into()
    } else {
        label
    }
}
