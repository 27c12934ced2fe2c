//! A tree-sitter grammar, with the role that each kind of node plays for us.

use std::ops::Range;

use crate::Result;

/// A node of the parser's tree. The methods are tree-sitter's.
pub trait Parsed: Clone {
    fn kind_id(&self) -> Result<usize>;
    fn byte_range(&self) -> Result<Range<usize>>;
    fn is_extra(&self) -> Result<bool>;
    fn parent(&self) -> Result<Option<Self>>;
    fn children(&self) -> Result<Vec<Self>>;
    fn named_children(&self) -> Result<Vec<Self>>;
    fn child_by_field_name(&self, field: &str) -> Result<Option<Self>>;
    fn children_by_field_name(&self, field: &str) -> Result<Vec<Self>>;
}

/// What the normalisation must know of a language. Each text is a list of words.
pub struct Language {
    /// Kinds of node that say nothing of what a program does.
    pub ignored: String,
    pub functions: String,
    /// Kinds of node that give a name to a type or a macro.
    pub definitions: String,
    pub calls: String,
    /// Names from the standard library that stand where variables do.
    pub constants: String,
    /// Each is a kind of node, "=" and the kind that a formatter may turn it into.
    pub synonyms: String,
    /// Whether the grammar may take a variable for a type.
    pub confuses_types: bool,
    /// Whether "{name}" in a plain string names a variable.
    pub formats_strings: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Ignored,
    Token,
    Inner,
    Statement,
    Call,
    Function,
    Definition,
    Slice,
    Name,
    TypeName,
    String,
    MacroBody,
}

pub(super) struct Kind {
    pub name: String,
    /// The name, or its synonym.
    pub label: String,
    pub role: Role,
}

pub struct Grammar {
    pub(super) language: Language,
    kinds: Vec<Kind>,
    error: Kind,
}

impl Grammar {
    /// `kinds` has, by id, each kind's name and whether the grammar calls it named.
    pub fn new(language: Language, kinds: Vec<(String, bool)>) -> Self {
        let kind = |(name, is_named): (String, bool)| {
            let mut synonyms = language.synonyms.split(' ');
            let synonym = synonyms.find_map(|pair| pair.strip_prefix(&name)?.strip_prefix('='));
            Kind {
                label: synonym.unwrap_or(&name).to_owned(),
                role: role_of(&name, is_named, &language),
                name,
            }
        };
        Self {
            error: kind(("ERROR".into(), true)),
            kinds: kinds.into_iter().map(kind).collect(),
            language,
        }
    }

    pub(super) fn kind_of(&self, node: &impl Parsed) -> Result<&Kind> {
        Ok(self.kinds.get(node.kind_id()?).unwrap_or(&self.error))
    }

    pub(super) fn is_among(&self, node: &impl Parsed, kinds: &str) -> Result<bool> {
        Ok(lists(kinds, &self.kind_of(node)?.name))
    }
}

pub(super) fn lists(words: &str, word: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed == word)
}

fn role_of(kind: &str, is_named: bool, language: &Language) -> Role {
    if !is_named {
        let is_punctuation = matches!(kind, "" | "\"\"\"" | "#endif")
            || (kind.len() == 1 && "(){}],;:.\"'`\n\0".contains(kind));
        return if is_punctuation {
            Role::Ignored
        } else {
            Role::Token
        };
    }
    if kind.contains("comment") || lists(&language.ignored, kind) {
        return Role::Ignored;
    }
    let is_compound = ["scoped", "qualified", "nested"]
        .iter()
        .any(|start| kind.starts_with(start));
    match kind {
        "type_identifier" => Role::TypeName,
        _ if kind.contains("identifier") && !is_compound => Role::Name,
        _ if lists(&language.calls, kind) => Role::Call,
        _ if lists(&language.functions, kind) => Role::Function,
        _ if lists(&language.definitions, kind) => Role::Definition,
        "expression_statement" => Role::Statement,
        "slice" | "slice_expression" | "range_expression" | "format_specifier" => Role::Slice,
        "label_name" | "metavariable" => Role::Name,
        "string_content"
        | "string_fragment"
        | "string_literal_content"
        | "char_literal"
        | "interpreted_string_literal_content" => Role::String,
        "preproc_arg" => Role::MacroBody,
        _ => Role::Inner,
    }
}
