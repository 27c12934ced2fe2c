//! The example files of SVM-light, LETOR and SVM-light-TK.

use std::borrow::Cow;

use super::lines::{Fault, Line, read_each};
use super::vectors::parse_vector;
use crate::Control;
use crate::text::conventions::{beginning, digit_value, is_space, number, quoted, trimmed};
use crate::tree::{Parser, Tree};

pub enum Label<'a> {
    Whole(i64),
    /// The digits of an integer that a float would round.
    Large(&'a str),
    Real(f64),
    Name(&'a str),
}

/// The labels and the query id that open a line.
pub struct Head<'a> {
    pub labels: Vec<Label<'a>>,
    /// An integer's digits.
    pub qid: Option<&'a str>,
}

/// By rising index.
pub type Vector = Vec<(u32, f64)>;

/// What follows a head. An empty place in the forest is `None`.
pub struct Body {
    pub trees: Vec<Option<Tree>>,
    pub vectors: Vec<Vector>,
}

/// The first line sets whether labels are numbers, and whether there are query ids.
#[derive(Clone, Copy, Default)]
pub struct Reader {
    are_numbers: Option<bool>,
    has_qid: Option<bool>,
    has_sets: bool,
}

pub type Examples<'a> = (Vec<Head<'a>>, Vec<Body>);

impl Reader {
    /// Until then, each head has one label.
    pub fn has_sets(&self) -> bool {
        self.has_sets
    }

    /// Without `has_trees`, each body is one vector. Lines with a fault among them have no say in
    /// what later ones must be like.
    pub fn read<'a>(
        &mut self,
        lines: &[Line<'a>],
        has_trees: bool,
        control: &Control,
    ) -> crate::Result<Result<Examples<'a>, Fault>> {
        let parts = Vec::from_iter(lines.iter().map(|&line| {
            let text = if has_trees {
                line.text
            } else {
                before_comment(line.text)
            };
            let (labels, qid, rest) = split_head(text);
            (Line { text, ..line }, labels, qid, text.len() - rest.len())
        }));
        let mut trial = *self;
        trial.has_sets |= parts.iter().any(|(_, labels, ..)| labels.contains(','));
        let heads = parts.iter().map(|&(line, labels, qid, _)| {
            trial
                .head(labels, qid)
                .map_err(|message| line.fault(message))
        });
        let heads = match heads.collect() {
            Ok(heads) => heads,
            Err(fault) => return Ok(Err(fault)),
        };
        let bodies = read_each(
            &parts,
            control,
            |&(line, _, _, start), parser| match has_trees {
                true => forest(line, start, parser),
                false => Ok(Body {
                    trees: Vec::new(),
                    vectors: vec![vector(line, &line.text[start..])?],
                }),
            },
        )?;
        if bodies.is_ok() {
            *self = trial;
        }
        Ok(bodies.map(|bodies| (heads, bodies)))
    }

    fn head<'a>(&mut self, labels: &'a str, qid: Option<&'a str>) -> Result<Head<'a>, String> {
        if *self.has_qid.get_or_insert(qid.is_some()) != qid.is_some() {
            return Err("some lines have a qid and others have none".into());
        }
        if let Some(qid) = qid.filter(|qid| !is_integer(qid)) {
            return Err(format!("a qid must be an integer, not {}", quoted(qid)));
        }
        if labels.is_empty() && !self.has_sets {
            return Err("the label is missing".into());
        }
        let texts = labels.split(|character| character == ',' || is_space(character));
        let labels = texts
            .filter(|text| !text.is_empty())
            .map(|text| self.label(text));
        Ok(Head {
            labels: labels.collect::<Result<_, _>>()?,
            qid,
        })
    }

    fn label<'a>(&mut self, text: &'a str) -> Result<Label<'a>, String> {
        const EXACT: f64 = (1u64 << 53) as f64;
        let value = number(text).ok();
        if !*self.are_numbers.get_or_insert(value.is_some()) {
            return Ok(Label::Name(text));
        }
        match value.filter(|value| value.is_finite()) {
            Some(value) if value.abs() < EXACT && value.fract() == 0.0 => {
                Ok(Label::Whole(value as i64))
            }
            Some(_) if is_integer(text) => Ok(Label::Large(text)),
            Some(value) => Ok(Label::Real(value)),
            None => Err(format!(
                "the label must be a finite number, not {}",
                quoted(beginning(text, 40))
            )),
        }
    }
}

fn is_integer(text: &str) -> bool {
    let digits = text.strip_prefix(['-', '+']).unwrap_or(text);
    (1..=100).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit())
}

fn before_comment(text: &str) -> &str {
    text.split_once('#').map_or(text, |(before, _)| before)
}

/// The labels with their commas, the query id, and the rest.
fn split_head(text: &str) -> (&str, Option<&str>, &str) {
    let text = text.trim_start_matches(is_space);
    let mut rest = after_label(text);
    while rest.len() < text.len()
        && let Some(next) = rest.trim_start_matches(is_space).strip_prefix(',')
    {
        rest = after_label(next.trim_start_matches(is_space));
    }
    let (labels, rest) = (
        &text[..text.len() - rest.len()],
        rest.trim_start_matches(is_space),
    );
    match rest.strip_prefix("qid:") {
        Some(rest) => {
            let (qid, rest) = rest.split_at(rest.find(is_space).unwrap_or(rest.len()));
            (labels, Some(qid), rest)
        }
        None => (labels, None, rest),
    }
}

/// A line of multilabel data may have no label, and so begin with a feature.
fn after_label(text: &str) -> &str {
    let after_index = text.trim_start_matches(|character| digit_value(character).is_some());
    let is_feature = after_index.len() < text.len() && after_index.starts_with(':');
    match is_feature || text.starts_with("qid:") || text.starts_with('(') {
        true => text,
        false => text.trim_start_matches(|next| !is_space(next) && next != '|' && next != ','),
    }
}

fn vector(line: Line, text: &str) -> Result<Vector, Fault> {
    let mut entries = Vec::new();
    parse_vector(text, &mut entries).map_err(|message| line.fault(message))?;
    Ok(entries)
}

fn forest(line: Line, start: usize, parser: &mut Parser) -> Result<Body, Fault> {
    let (mut trees, mut rest) = (Vec::new(), line.text[start..].trim_start_matches(is_space));
    if rest.starts_with("|BT|") || rest.starts_with("|ET|") {
        let mut at = line.text.len() - rest.len();
        let unclosed = || line.fault_at(at, "|BT| has no |ET|");
        let (forest, after) = rest.split_once("|ET|").ok_or_else(unclosed)?;
        for text in forest.split("|BT|").skip(1) {
            at += "|BT|".len();
            trees.push(match trimmed(text) {
                "" => None,
                _ => Some(line.tree(at, &escaped(text), parser)?),
            });
            at += text.len();
        }
        rest = after;
    }
    let rest = before_comment(rest);
    let texts = match rest.split_once("|EV|") {
        Some((_, after)) if !trimmed(after).is_empty() => {
            let shown = quoted(beginning(trimmed(after), 40));
            return Err(line.fault(format!("expected nothing after |EV|, not {shown}")));
        }
        // To the tool, `|ET| |EV|` holds one vector, which is empty, and `|ET|` alone holds none.
        Some((texts, _)) => Some(texts),
        None => Some(rest).filter(|rest| !trimmed(rest).is_empty()),
    };
    let texts = texts.into_iter().flat_map(|texts| texts.split("|BV|"));
    let vectors = texts
        .map(|text| vector(line, text))
        .collect::<Result<_, _>>()?;
    Ok(Body { trees, vectors })
}

/// Real files write a leaf that is a bracket as `(()` or `())`, which can mean nothing else.
fn escaped(tree: &str) -> Cow<'_, str> {
    if !tree.contains("()") {
        return tree.into();
    }
    let (mut escaped, mut copied) = (String::new(), 0);
    for (at, three) in tree.as_bytes().windows(3).enumerate() {
        let is_free = copied == 0 || at > copied + 1;
        if matches!(three, b"(()" | b"())") && is_free && !tree[..at].ends_with('\\') {
            escaped.extend([&tree[copied..=at], "\\"]);
            copied = at + 1;
        }
    }
    (escaped + &tree[copied..]).into()
}
