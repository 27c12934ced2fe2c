//! Telling which name a call or a definition is about, in any of the grammars.

use super::grammar::{Role, lists};
use super::parsed::Part;

const TYPE_ARGUMENTS: &str = "type_arguments type_argument_list template_argument_list";
const ANONYMOUS: &str =
    "arrow_function function_expression generator_function func_literal anonymous_function";
/// The kinds of node that name the function which they hold, as `const f = () => 1` does.
const BINDINGS: &str = "variable_declarator assignment_expression pair field_definition \
    public_field_definition var_spec";
/// What may stand between such a binding and its function.
const WRAPPERS: &str =
    "expression_list parenthesized_expression as_expression satisfies_expression";
/// What names a function that has no name of its author's.
const KEYWORDS: &str = "get set init add remove constructor this operator";
/// Some grammars do not call these a function's body.
const BODIES: &str = "function_body block arrow_expression_clause try_statement";
/// Ruby's ways to define methods by a call.
const ACCESSORS: &str = "attr_reader attr_writer attr_accessor";

impl Part<'_> {
    /// In `f(x)` that is `f`, and in `a.b.f<T>(x)` too. Also whether it stands alone.
    pub(super) fn callee(self) -> Option<(Self, bool)> {
        let first = self.named_children().next()?;
        if let Some(callee) = self.field("name") {
            return Some((callee, false));
        }
        if self.is_among("infix_expression") {
            return Some((self.named_children().nth(1)?, false));
        }
        let callee = self.field("method").or_else(|| first.last_name())?;
        Some((callee, callee.number == first.number))
    }

    /// `typedef struct {} A, *B` has two. A function that is given no name has none.
    pub(super) fn defined_names(self) -> Vec<Self> {
        let mut named = Vec::from_iter(self.fields("name"));
        if self.kind().role == Role::Call {
            let callee = self.field("method");
            let defines = callee.is_some_and(|callee| lists(ACCESSORS, callee.text()));
            let arguments = self.field("arguments").filter(|_| defines);
            return Vec::from_iter(arguments.into_iter().flat_map(Self::named_children));
        }
        if named.is_empty() && self.is_among(ANONYMOUS) {
            return Vec::from_iter(self.bound_name());
        }
        if self.is_among("operator_declaration") {
            let mut from_keyword = (self.children()).skip_while(|part| !part.is_among("operator"));
            return Vec::from_iter(from_keyword.nth(1));
        }
        if self.is_among("record_declaration") {
            // Each component has a method of its name.
            let components = self.field("parameters").into_iter();
            named.extend(components.flat_map(Self::named_children));
        }
        if named.is_empty() {
            named.extend(self.fields("declarator"));
        }
        if named.is_empty() && self.kind().role == Role::Function {
            named.extend(self.children().find(|child| child.is_among(KEYWORDS)));
        }
        if named.is_empty() {
            let is_name = |child: &Self| child.is_among("type_identifier identifier");
            named.extend(self.children().find(is_name));
        }
        named.into_iter().map(Self::declared).collect()
    }

    pub(super) fn has_body(self) -> bool {
        self.field("body").is_some() || self.children().any(|child| child.is_among(BODIES))
    }

    fn bound_name(self) -> Option<Self> {
        let mut holder = self.parent()?;
        while holder.is_among(WRAPPERS) {
            holder = holder.parent()?;
        }
        if holder.is_among("export_statement") {
            return holder.children().find(|child| child.is_among("default"));
        }
        let is_target = |child: &Self| !matches!(child.kind().role, Role::Ignored);
        let target = holder.is_among(BINDINGS).then_some(holder)?;
        target.named_children().find(is_target)?.last_name()
    }

    /// In C, `int *f(x)` nests its name in declarators.
    fn declared(mut self) -> Self {
        loop {
            // The declarator of `operator int()` has no name.
            let declarator = self.field("declarator");
            let mut inner = (self.field("name"))
                .or(declarator.filter(|_| !self.is_among("operator_cast")))
                .or_else(|| {
                    self.field("type")
                        .filter(|_| self.is_among("operator_cast"))
                });
            if inner.is_none() && self.kind().name.ends_with("declarator") {
                inner = self.named_children().last();
            }
            match inner {
                Some(inner) => self = inner,
                None => return self,
            }
        }
    }

    pub(super) fn last_name(mut self) -> Option<Self> {
        while self.kind().role != Role::Name && self.named_children().next().is_some() {
            if self.children().last()?.is_among("] )") {
                return None;
            }
            let parts = self.named_children();
            self = parts.filter(|part| !part.is_among(TYPE_ARGUMENTS)).last()?;
        }
        Some(self)
    }
}
