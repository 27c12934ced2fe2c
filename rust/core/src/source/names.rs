//! Telling which name a call or a definition is about, in any of the grammars.

use super::grammar::{Grammar, Parsed};
use crate::Result;

const TYPE_ARGUMENTS: &str = "type_arguments type_argument_list template_argument_list";
const ANONYMOUS: &str = "arrow_function function_expression generator_function func_literal";
/// The kinds of node that name the function which they hold, as `const f = () => 1` does.
const BINDINGS: &str = "variable_declarator assignment_expression pair field_definition \
    public_field_definition var_spec";

impl Grammar {
    /// In `f(x)` that is `f`, and in `a.b.f<T>(x)` too. Also whether it stands alone.
    pub(super) fn callee_of<P: Parsed>(&self, call: &P) -> Result<Option<(P, bool)>> {
        if let Some(callee) = call.child_by_field_name("name")? {
            return Ok(Some((callee, false)));
        }
        let Some(first) = call.named_children()?.into_iter().next() else {
            return Ok(None);
        };
        let is_alone = first.named_children()?.is_empty();
        Ok(self.last_name(first)?.map(|callee| (callee, is_alone)))
    }

    /// `typedef struct {} A, *B` has two. A function that is given no name has none.
    pub(super) fn names_defined_by<P: Parsed>(&self, node: &P) -> Result<Vec<P>> {
        if self.is_among(node, ANONYMOUS)? && node.child_by_field_name("name")?.is_none() {
            return Ok(Vec::from_iter(self.name_bound_to(node)?));
        }
        if self.is_among(node, "operator_declaration")? {
            return node.children_by_field_name("operator");
        }
        let mut named = node.children_by_field_name("name")?;
        if named.is_empty() {
            named = node.children_by_field_name("declarator")?;
        }
        if named.is_empty() {
            for child in node.named_children()? {
                if self.is_among(&child, "type_identifier")? {
                    named.push(child);
                    break;
                }
            }
        }
        named.into_iter().map(|name| self.declared(name)).collect()
    }

    fn name_bound_to<P: Parsed>(&self, function: &P) -> Result<Option<P>> {
        let mut holder = function.parent()?;
        if let Some(list) = &holder
            && self.is_among(list, "expression_list")?
        {
            holder = list.parent()?;
        }
        if let Some(holder) = holder
            && self.is_among(&holder, BINDINGS)?
            && let Some(target) = holder.named_children()?.into_iter().next()
        {
            return self.last_name(target);
        }
        Ok(None)
    }

    /// In C, `int *f(x)` nests its name in declarators.
    fn declared<P: Parsed>(&self, mut node: P) -> Result<P> {
        loop {
            let mut inner = node.child_by_field_name("name")?;
            if inner.is_none() {
                inner = node.child_by_field_name("declarator")?;
            }
            if inner.is_none() && self.kind_of(&node)?.name.ends_with("declarator") {
                inner = node.named_children()?.pop();
            }
            match inner {
                Some(inner) => node = inner,
                None => return Ok(node),
            }
        }
    }

    fn last_name<P: Parsed>(&self, mut node: P) -> Result<Option<P>> {
        loop {
            let mut parts = node.named_children()?;
            if parts.is_empty() {
                return Ok(Some(node));
            }
            if let Some(last) = node.children()?.last()
                && self.is_among(last, "] )")?
            {
                return Ok(None);
            }
            node = loop {
                match parts.pop() {
                    Some(part) if self.is_among(&part, TYPE_ARGUMENTS)? => {}
                    Some(part) => break part,
                    None => return Ok(None),
                }
            };
        }
    }
}
