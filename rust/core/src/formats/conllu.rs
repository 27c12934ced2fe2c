//! The sentences of CoNLL-U, and of CoNLL-U Plus, whose `global.columns` names their columns.

use std::borrow::Cow;
use std::ops::Range;

use hashbrown::HashMap;

use super::lines::{Fault, Line};
use crate::text::conventions::{are_digits, digit_value, is_in_name, quoted, trimmed};
use crate::tree::{BadHeads, Dependencies};

const COLUMNS: [&str; 10] = [
    "ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC",
];
const HEAD: usize = 6;
const MISC: usize = 9;

/// The cells of CoNLL-U's ten columns.
pub type Row<'a> = [Cow<'a, str>; 10];
/// Names with their values, in the order in which they first came.
pub type Notes = Vec<(String, String)>;

pub struct Sentence<'a> {
    /// A missing lemma is the word, and a missing XPOS is the UPOS.
    pub words: Vec<Row<'a>>,
    pub heads: Vec<Option<usize>>,
    pub misc: Vec<Notes>,
    pub metadata: Notes,
    pub marks: Vec<(String, Range<usize>)>,
    /// Multiword ranges and empty nodes.
    pub other_rows: Vec<Row<'a>>,
}

/// `columns` are those that the file declares, if any. Comments alone give `None`.
pub fn sentence<'a>(
    lines: &[Line<'a>],
    columns: Option<&[String]>,
) -> Result<Option<Sentence<'a>>, Fault> {
    let (mut comments, mut other_rows) = (Vec::new(), Vec::new());
    let (mut words, mut word_lines) = (Vec::new(), Vec::new());
    for line in lines {
        if let Some(comment) = line.text.strip_prefix('#') {
            let (name, value) = comment.split_once('=').unwrap_or((comment, ""));
            comments.push((trimmed(name), trimmed(value)));
            continue;
        }
        let id = (words.len() + 1).to_string();
        let mut row = row(line, columns, &id)?;
        if row[0] == id {
            for (cell, otherwise) in [(2, 1), (4, 3)] {
                if row[cell] == "_" {
                    row[cell] = row[otherwise].clone();
                }
            }
            words.push(row);
            word_lines.push(line);
        } else if (row[0].split_once(['-', '.']))
            .is_some_and(|(a, b)| are_digits(a) && are_digits(b))
        {
            other_rows.push(row);
        } else {
            let shown = quoted(&row[0]);
            return Err(line.fault(format!(
                "expected word {id}, not {shown}; is a blank line missing?"
            )));
        }
    }
    if words.is_empty() {
        return Ok(None);
    }
    let heads = words
        .iter()
        .zip(&word_lines)
        .map(|(row, line)| head(&row[HEAD], words.len()).map_err(|message| line.fault(message)));
    let heads = heads.collect::<Result<Vec<_>, _>>()?;
    if let Err(error @ BadHeads::Cycle(word)) = Dependencies::new(heads.clone()) {
        return Err(word_lines[word].fault(error.to_string()));
    }
    comments.retain(|&(name, _)| name != "global.columns");
    let misc = Vec::from_iter(words.iter().map(|row| notes(&row[MISC])));
    Ok(Some(Sentence {
        marks: marks(&misc),
        metadata: merged(comments, "\n"),
        words,
        heads,
        misc,
        other_rows,
    }))
}

/// Any column that CoNLL-U lacks becomes a note in MISC.
fn row<'a>(line: &Line<'a>, columns: Option<&[String]>, id: &str) -> Result<Row<'a>, Fault> {
    let cells = Vec::from_iter(line.text.trim_end_matches(['\t', ' ']).split('\t'));
    let (expected, found) = (columns.map_or(COLUMNS.len(), <[_]>::len), cells.len());
    if found != expected {
        return Err(line.fault(format!(
            "expected {expected} columns separated by tabs, not {found}"
        )));
    }
    let Some(columns) = columns else {
        return Ok(std::array::from_fn(|column| cells[column].into()));
    };
    let mut row: Row = std::array::from_fn(|column| {
        if column == 0 {
            id.to_owned().into()
        } else {
            "_".into()
        }
    });
    let mut notes = Vec::new();
    for (name, cell) in columns.iter().zip(cells) {
        match COLUMNS.iter().position(|standard| standard == name) {
            Some(column) => row[column] = cell.into(),
            None => notes.extend(
                cell.split('|')
                    .filter(|&part| part != "_")
                    .map(|part| format!("{name}={part}")),
            ),
        }
    }
    if row[MISC] != "_" {
        notes.insert(0, row[MISC].to_string());
    }
    let misc = notes.join("|");
    row[MISC] = if misc.is_empty() {
        "_".into()
    } else {
        misc.into()
    };
    Ok(row)
}

fn head(cell: &str, count: usize) -> Result<Option<usize>, String> {
    let value = cell.chars().try_fold(0, |value, digit| {
        Some(10 * value + digit_value(digit)? as usize).filter(|&value| value <= count)
    });
    match value {
        Some(value) if !cell.is_empty() => Ok(value.checked_sub(1)),
        _ => Err(format!(
            "the head must be from 0 to {count}, not {}",
            quoted(cell)
        )),
    }
}

fn notes(cell: &str) -> Notes {
    if cell == "_" {
        return Notes::new();
    }
    merged(
        cell.split('|')
            .map(|note| note.split_once('=').unwrap_or((note, ""))),
        ",",
    )
}

/// The values of a name that recurs are joined.
fn merged<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>, separator: &str) -> Notes {
    let (mut notes, mut places) = (Notes::new(), HashMap::new());
    for (name, value) in pairs {
        let place = *places.entry(name).or_insert(notes.len());
        match notes.get_mut(place) {
            Some((_, earlier)) => earlier.extend([separator, value]),
            None => notes.push((name.to_owned(), value.to_owned())),
        }
    }
    notes
}

/// A name that is not on one run of words, such as a type of entity, is no mark. Nor are the
/// brackets in which some treebanks note coreference.
fn marks(misc: &[Notes]) -> Vec<(String, Range<usize>)> {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(is_in_name);
    let (mut names, mut runs) = (Vec::new(), HashMap::new());
    for (word, notes) in misc.iter().enumerate() {
        let entities = notes
            .iter()
            .filter(|(key, value)| key == "Entity" && value.split(',').all(is_name));
        for name in entities.flat_map(|(_, value)| value.split(',')) {
            let run = runs.entry(name).or_insert_with(|| {
                names.push(name);
                Some(word..word)
            });
            *run = run
                .take()
                .filter(|run| run.end >= word)
                .map(|run| run.start..word + 1);
        }
    }
    let marks = names
        .into_iter()
        .filter_map(|name| Some((name.to_owned(), runs[name].clone()?)));
    marks.collect()
}
