//! The names that a file's imports bring in. An alias is as free to choose as a variable.

use hashbrown::{HashMap, HashSet};

use super::grammar::{Language, Role, lists};
use super::parsed::Part;

#[derive(Default)]
pub(super) struct Imports<'a> {
    /// By alias, the name in its library. None if the library gives it no name.
    pub aliases: HashMap<&'a [u8], Option<&'a [u8]>>,
    /// Such as `os.path`, which an alias would shorten to one name.
    pub dotted_modules: HashSet<&'a [u8]>,
    /// The statements that import by a call, such as `const fs = require("fs")`.
    pub loading: HashSet<usize>,
}

impl<'a> Imports<'a> {
    pub fn of(root: Part<'a>, language: &Language) -> Self {
        let mut imports = Self::default();
        let loading = Vec::from_iter(root.children().filter(|&part| loads(part, language)));
        imports.loading = loading.iter().map(|part| part.number).collect();
        let statements = root
            .subtree()
            .filter(|part| part.kind().role == Role::Import);
        for part in statements.chain(loading).flat_map(Part::subtree) {
            imports.learn(part);
        }
        imports
    }

    fn learn(&mut self, part: Part<'a>) {
        if part.is_among("dotted_name") && part.named_children().nth(1).is_some() {
            self.dotted_modules.insert(part.text());
        }
        if part.is_among("import_clause") {
            let defaults = part.children().filter(|child| child.is_among("identifier"));
            self.aliases
                .extend(defaults.map(|name| (name.text(), None)));
        }
        let children = Vec::from_iter(part.children());
        for window in children.windows(3) {
            let (alias, target) = match window[1].kind().name.as_str() {
                "as" | "=>" | ":" => (window[2], window[0]),
                "=" => (window[0], window[2]),
                _ => continue,
            };
            let is_name = |name: &Part| matches!(name.kind().role, Role::Name | Role::TypeName);
            let name = target.last_name().filter(is_name).map(Part::text);
            (self.aliases).insert(alias.text(), name.filter(|&name| name != b"default"));
        }
    }
}

fn loads(statement: Part, language: &Language) -> bool {
    let mut part = Some(statement).filter(|_| !language.loaders.is_empty());
    while let Some(outer) = part {
        let mut inner = outer.named_children();
        part = match outer.kind().name.as_str() {
            _ if outer.kind().role == Role::Call => {
                return inner
                    .next()
                    .is_some_and(|callee| lists(&language.loaders, callee.text()));
            }
            "lexical_declaration" | "variable_declaration" | "expression_statement" => {
                inner.next().filter(|_| inner.next().is_none())
            }
            "variable_declarator" => outer.field("value"),
            "member_expression" => outer.field("object"),
            _ => None,
        };
    }
    false
}
