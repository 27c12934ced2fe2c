//! A tree-sitter grammar, with the role that each kind of node plays for us.

use crate::{Error, Result};

/// What the normalisation must know of a language. `languages.py` explains each field.
pub struct Language {
    pub ignored: String,
    pub modifiers: String,
    pub imports: String,
    pub loaders: String,
    pub functions: String,
    pub definitions: String,
    pub calls: String,
    pub names: String,
    pub type_holders: String,
    pub constants: String,
    pub synonyms: String,
    pub confuses_types: bool,
    pub formats_strings: bool,
    pub has_conditionals: bool,
    pub has_macros: bool,
    pub joins_bracketed_lines: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Comment,
    Ignored,
    Import,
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
    /// Keywords and punctuation are not.
    pub is_named: bool,
}

pub struct Grammar {
    pub(super) rules: tree_sitter::Language,
    pub(super) language: Language,
    kinds: Vec<Kind>,
    error: Kind,
}

impl Grammar {
    pub fn new(rules: tree_sitter::Language, language: Language) -> Result<Self> {
        // Only the version may be read from a grammar that was made for another tree-sitter.
        (tree_sitter::Parser::new().set_language(&rules))
            .map_err(|error| Error::invalid(error.to_string()))?;
        let kind = |name: &str, is_named| {
            let mut synonyms = language.synonyms.split(' ').filter(|_| is_named);
            let synonym = synonyms.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='));
            Kind {
                name: name.to_owned(),
                label: synonym.unwrap_or(name).to_owned(),
                role: role_of(name, is_named, &language),
                is_named,
            }
        };
        let kinds = (0..=u16::MAX).take(rules.node_kind_count()).map(|id| {
            let name = rules.node_kind_for_id(id).unwrap_or_default();
            kind(name, rules.node_kind_is_named(id))
        });
        Ok(Self {
            error: kind("ERROR", true),
            kinds: kinds.collect(),
            rules,
            language,
        })
    }

    pub(super) fn kind(&self, id: u16) -> &Kind {
        self.kinds.get(usize::from(id)).unwrap_or(&self.error)
    }
}

pub(super) fn lists(words: &str, word: impl AsRef<[u8]>) -> bool {
    let mut listed = words.as_bytes().split(|&byte| byte == b' ');
    !word.as_ref().is_empty() && listed.any(|listed| listed == word.as_ref())
}

fn role_of(kind: &str, is_named: bool, language: &Language) -> Role {
    if !is_named {
        let is_punctuation = matches!(kind, "" | "\"\"\"" | "#endif")
            || (kind.len() == 1 && "(){}],;:.\"'`\n\0".contains(kind));
        return if is_punctuation || lists(&language.modifiers, kind) {
            Role::Ignored
        } else {
            Role::Token
        };
    }
    let is_no_name = ["scoped", "qualified", "nested", "operator", "stable"]
        .iter()
        .any(|start| kind.starts_with(start));
    match kind {
        _ if kind.contains("comment") => Role::Comment,
        _ if lists(&language.ignored, kind) => Role::Ignored,
        _ if lists(&language.imports, kind) => Role::Import,
        "type_identifier" => Role::TypeName,
        _ if kind.contains("identifier") && !is_no_name => Role::Name,
        _ if lists(&language.names, kind) => Role::Name,
        _ if lists(&language.calls, kind) => Role::Call,
        _ if lists(&language.functions, kind) => Role::Function,
        _ if lists(&language.definitions, kind) => Role::Definition,
        "expression_statement" => Role::Statement,
        "slice" | "slice_expression" | "range_expression" | "format_specifier" => Role::Slice,
        "string_content"
        | "string_fragment"
        | "string_literal_content"
        | "char_literal"
        | "interpreted_string_literal_content" => Role::String,
        "preproc_arg" => Role::MacroBody,
        _ => Role::Inner,
    }
}
