//! Inline marks, as in `The <e1>fire</e1> came from <e2>fuel</e2>`.

use std::ops::Range;

use hashbrown::HashMap;

use super::composition::composed;
use super::conventions::{are_digits, is_in_name};
use crate::{Error, Result};

/// HTML's tags are no marks. A block's also part the words on either side.
const INLINE: &str = "a b i q s u abbr big cite code del dfn em font ins kbd samp small span \
    strike strong sub sup tt";
const BLOCK: &str = "p article blockquote body center dd dl dt div h1 h2 h3 h4 h5 h6 html li ol \
    ul pre table tbody thead td th tr";
/// But these pairs are the usual names of a relation's two marks, where there is no `<e1>` or such.
const USUAL_MARKS: [[&str; 2]; 3] = [["a", "b"], ["s", "o"], ["sub", "obj"]];

/// A name with its span of characters.
pub type Mark<'a> = (&'a str, (usize, usize));

struct Tag<'a> {
    name: &'a str,
    closes: bool,
    bytes: Range<usize>,
}

/// The text in NFC, and its marks. A lone tag, such as `<br>`, stays text.
pub fn without_tags(text: &str) -> Result<(String, Vec<Mark<'_>>)> {
    let tags = Vec::from_iter(
        text.match_indices('<')
            .filter_map(|(at, _)| tag_at(text, at)),
    );
    let mut sides: HashMap<&str, Vec<bool>> = HashMap::new();
    for tag in &tags {
        sides.entry(tag.name).or_default().push(tag.closes);
    }
    let is_paired = |name: &str| sides[name] == [false, true];
    // A tag of this form is surely meant as a mark, so one without its partner is an error.
    let is_entity = |name: &str| name.strip_prefix(['e', 'E']).is_some_and(are_digits);
    if let Some(Tag { name, .. }) = tags
        .iter()
        .find(|tag| is_entity(tag.name) && !is_paired(tag.name))
    {
        return Err(Error::invalid(format!(
            "a mark needs one <{name}> and then one </{name}>"
        )));
    }
    let has_entities = sides.keys().any(|name| is_entity(name));
    let is_found = |usual: &&str| {
        sides
            .keys()
            .any(|name| is_paired(name) && name.to_lowercase() == *usual)
    };
    let usual = USUAL_MARKS
        .iter()
        .filter(|pair| !has_entities && pair.iter().all(is_found));
    let usual = Vec::from_iter(usual.flatten().copied());
    let is_listed = |list: &str, name: &str| list.split(' ').any(|listed| listed == name);
    // By name, the gap that a tag of HTML leaves.
    let html: HashMap<&str, &str> =
        HashMap::from_iter(sides.iter().filter_map(|(&name, sides)| {
            let lower = name.to_lowercase();
            let gap = is_listed(BLOCK, &lower)
                .then_some(" ")
                .or(is_listed(INLINE, &lower).then_some(""))?;
            let is_balanced = 2 * sides.iter().filter(|&&closes| closes).count() == sides.len();
            (is_balanced && !usual.contains(&lower.as_str())).then_some((name, gap))
        }));

    let (mut plain, mut length, mut copied) = (String::new(), 0, 0);
    let (mut names, mut bounds) = (Vec::new(), HashMap::new());
    for tag in tags
        .iter()
        .filter(|tag| is_paired(tag.name) || html.contains_key(tag.name))
    {
        let (piece, gap) = (
            composed(&text[copied..tag.bytes.start]),
            html.get(tag.name).copied(),
        );
        plain.extend([&piece, gap.unwrap_or("")]);
        (length, copied) = (
            length + piece.chars().count() + gap.map_or(0, str::len),
            tag.bytes.end,
        );
        bounds.insert((tag.name, tag.closes), length);
        names.extend((gap.is_none() && !tag.closes).then_some(tag.name));
    }
    plain.push_str(&composed(&text[copied..]));
    let marks = names
        .into_iter()
        .map(|name| (name, (bounds[&(name, false)], bounds[&(name, true)])));
    Ok((plain, marks.collect()))
}

fn tag_at(text: &str, start: usize) -> Option<Tag<'_>> {
    let closes = text[start + 1..].starts_with('/');
    let name_start = start + 1 + usize::from(closes);
    let rest = &text[name_start..];
    let (name, after) = rest.split_at(rest.find(|character| !is_in_name(character))?);
    let is_tag =
        name.starts_with(|first: char| first.is_ascii_alphabetic()) && after.starts_with('>');
    let bytes = start..name_start + name.len() + 1;
    is_tag.then_some(Tag {
        name,
        closes,
        bytes,
    })
}
