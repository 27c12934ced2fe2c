//! FASTA files of DNA or proteins.

use super::lines::{Fault, Line};
use crate::text::conventions::{fields, quoted, trimmed};

/// A header and its sequence.
pub type Record = (String, String);

pub struct Reader {
    has_labels: bool,
    unfinished: Option<Record>,
}

impl Reader {
    /// With `has_labels`, no header may be empty.
    pub fn new(has_labels: bool) -> Self {
        Self {
            has_labels,
            unfinished: None,
        }
    }

    /// The records that are now known to be whole. No lines at all are the end of the file.
    pub fn read(&mut self, lines: &[Line]) -> Result<Vec<Record>, Fault> {
        let mut records = Vec::from_iter(self.unfinished.take_if(|_| lines.is_empty()));
        for line in lines {
            let text = trimmed(line.text);
            if let Some(header) = text.strip_prefix('>').map(trimmed) {
                if self.has_labels && header.is_empty() {
                    return Err(line.fault("the header is empty, but must be a label"));
                }
                records.extend(self.unfinished.replace((header.to_owned(), String::new())));
            } else if let Some((_, sequence)) = &mut self.unfinished {
                append(text, sequence).map_err(|message| line.fault(message))?;
            } else {
                let kind = if text.starts_with('@') {
                    "FASTQ: convert it to FASTA"
                } else {
                    "no header"
                };
                return Err(line.fault(format!(
                    "expected a header that begins with '>', but this is {kind}"
                )));
            }
        }
        Ok(records)
    }
}

fn append(text: &str, sequence: &mut String) -> Result<(), String> {
    // Without a branch, so that it runs on vectors.
    if text
        .bytes()
        .fold(true, |is_plain, byte| is_plain & byte.is_ascii_alphabetic())
    {
        sequence.push_str(text);
        return Ok(());
    }
    for letter in fields(text).flat_map(str::chars) {
        if !letter.is_ascii_alphabetic() && !"*.-".contains(letter) {
            let hint = if text.contains('>') {
                "; is a line break missing before a header?"
            } else {
                ""
            };
            return Err(format!(
                "{} is no letter of a sequence{hint}",
                quoted(&letter.to_string())
            ));
        }
        sequence.push(letter);
    }
    Ok(())
}
