//! KeLP's example files: labels, then named views.

use super::lines::{Fault, Line, read_each};
use crate::Control;
use crate::text::conventions::{beginning, fields, is_space, number, quoted, trimmed};
use crate::tree::{Parser, Tree};

pub enum View<'a> {
    Tree(Tree),
    Sparse(Vec<(&'a str, f64)>),
    Dense(Vec<f64>),
    Text(&'a str),
}

pub struct Example<'a> {
    pub labels: Vec<&'a str>,
    pub views: Vec<(String, View<'a>)>,
}

pub fn read<'a>(
    lines: &[Line<'a>],
    needs_labels: bool,
    control: &Control,
) -> crate::Result<Result<Vec<Example<'a>>, Fault>> {
    read_each(lines, control, |&line, parser| {
        let mut starts = line.text.match_indices("|B").map(|(at, _)| at);
        let first = starts.find(|&at| opening(&line.text[at..]).is_some());
        let first =
            first.ok_or_else(|| line.fault("expected a view, such as |BT:name| ... |ET|"))?;
        let head = line.text[..first].trim_end_matches(is_space);
        let views = views(line, head.len(), parser)?;
        // In `a, b` the comma is no part of a label.
        let labels = fields(head).map(|label| label.trim_matches(','));
        let labels = Vec::from_iter(labels.filter(|label| !label.is_empty()));
        match needs_labels && labels.is_empty() {
            true => Err(line.fault("the label is missing")),
            false => Ok(Example { labels, views }),
        }
    })
}

/// Of a text that begins like `|BT:name|`: the kind, the name, and the rest.
fn opening(text: &str) -> Option<(&str, &str, &str)> {
    let (inside, rest) = text.strip_prefix("|B")?.split_once('|')?;
    let (kind, name) = inside.split_once(':').unwrap_or((inside, ""));
    let is_kind = !kind.is_empty() && kind.bytes().all(|byte| byte.is_ascii_uppercase());
    is_kind.then_some((kind, name, rest))
}

fn views<'a>(
    line: Line<'a>,
    start: usize,
    parser: &mut Parser,
) -> Result<Vec<(String, View<'a>)>, Fault> {
    let whole = line.text.trim_end_matches(is_space);
    let (mut views, mut rest) = (Vec::new(), &whole[start..]);
    let mut names = hashbrown::HashSet::new();
    while !rest.is_empty() {
        let (at, next) = (whole.len() - rest.len(), trimmed(rest));
        let Some((kind @ ("T" | "V" | "DV" | "S"), name, body)) = opening(next) else {
            let shown = quoted(beginning(next, 20));
            return Err(line.fault_at(
                at,
                format!("expected |BT:, |BV:, |BDV: or |BS:, not {shown}"),
            ));
        };
        let name = if name.is_empty() {
            views.len().to_string()
        } else {
            name.to_owned()
        };
        let Some((text, after)) = body.split_once(&format!("|E{kind}|")) else {
            let shown = &next[..next.len() - body.len()];
            return Err(line.fault_at(at, format!("{shown} has no |E{kind}|")));
        };
        if !names.insert(name.clone()) {
            return Err(line.fault_at(at, format!("the view {} occurs twice", quoted(&name))));
        }
        let in_view = |message| line.fault(format!("in the view {}: {message}", quoted(&name)));
        let view = match kind {
            "T" => View::Tree(line.tree(whole.len() - body.len(), text, parser)?),
            "V" => View::Sparse(sparse(text).map_err(in_view)?),
            "DV" => View::Dense(dense(text).map_err(in_view)?),
            _ => View::Text(trimmed(text)),
        };
        views.push((name, view));
        rest = after;
    }
    Ok(views)
}

fn sparse(text: &str) -> Result<Vec<(&str, f64)>, String> {
    let pairs = text.split([' ', '\t']).filter(|pair| !pair.is_empty());
    let entries = pairs.map(|pair| match pair.rsplit_once(':') {
        Some((key, value)) => Ok((key, finite(value)?)),
        None => Err(format!(
            "expected key:value, not {}",
            quoted(beginning(pair, 40))
        )),
    });
    entries.collect()
}

fn dense(text: &str) -> Result<Vec<f64>, String> {
    text.split(',').flat_map(fields).map(finite).collect()
}

fn finite(text: &str) -> Result<f64, String> {
    let value = Some(number(text)?).filter(|value| value.is_finite());
    value.ok_or_else(|| format!("{} is NaN or infinite", quoted(text)))
}
