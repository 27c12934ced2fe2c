//! Tags read as concepts: the runs of tokens that one name covers.

use std::ops::Range;

/// What a tag says of its token.
#[derive(Clone, Copy)]
pub struct Role<Name> {
    pub name: Name,
    /// It may continue the concept of the token before, as `I-` and `E-` do.
    pub continues: bool,
    /// The next token may continue its concept, as after `B-` and `I-`.
    pub leaves_open: bool,
}

/// The concepts of one sentence. A token outside every concept has no role.
pub fn concepts<Name: PartialEq>(
    roles: impl Iterator<Item = Option<Role<Name>>>,
) -> Vec<(Name, Range<usize>)> {
    let mut found: Vec<(Name, Range<usize>)> = Vec::new();
    let mut is_open = false;
    for (at, role) in roles.enumerate() {
        let Some(role) = role else {
            is_open = false;
            continue;
        };
        match found.last_mut() {
            Some((name, span)) if is_open && role.continues && *name == role.name => span.end += 1,
            _ => found.push((role.name, at..at + 1)),
        }
        is_open = role.leaves_open;
    }
    found
}
