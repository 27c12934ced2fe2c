//! Word vectors in the text formats of GloVe and word2vec, and in word2vec's binary one.

use std::ops::Range;

use super::lines::{Fault, Line};
use crate::text::conventions::number;
use crate::{Error, Result};

const SPACES: [char; 6] = [' ', '\t', '\n', '\r', '\x0b', '\x0c'];

/// Reads a word and its numbers from each line.
#[derive(Default)]
pub struct TextReader {
    /// The number of vectors in word2vec's header.
    pub promised: Option<usize>,
    width: Option<usize>,
}

impl TextReader {
    pub fn read(&mut self, lines: &[Line]) -> std::result::Result<Vec<(String, Vec<f64>)>, Fault> {
        let mut vectors = Vec::with_capacity(lines.len());
        for line in lines {
            let fields = line.text.trim_matches(SPACES).split([' ', '\t']);
            let mut fields = Vec::from_iter(fields.filter(|field| !field.is_empty()));
            if let (None, &[count, width]) = (self.width, fields.as_slice())
                && let (Some(count), Some(width)) = (count_in(count), count_in(width))
            {
                (self.promised, self.width) = (Some(count), Some(width));
                continue;
            }
            let known = self.width.filter(|&width| width > 0);
            let is_bare = match known {
                Some(width) => fields.len() == width,
                None => fields.first().is_some_and(|first| is_decimal(first)),
            };
            if is_bare && line.text.starts_with(SPACES) {
                fields.insert(0, &line.text[..1]); // The word is white space itself.
            }
            let width = known.unwrap_or(fields.len().saturating_sub(1));
            self.width = Some(width);
            vectors.push(word_and_vector(&fields, width).map_err(|cause| {
                let count = if width > 0 {
                    width.to_string()
                } else {
                    "its".into()
                };
                line.fault(format!("expected a word and {count} numbers, but {cause}"))
            })?);
        }
        Ok(vectors)
    }
}

fn word_and_vector(
    fields: &[&str],
    width: usize,
) -> std::result::Result<(String, Vec<f64>), String> {
    let (name, values) = fields.split_at(fields.len().saturating_sub(width));
    // Some of GloVe's words hold spaces, but none ends in a number.
    if width == 0 || name.is_empty() || matches!(name, [_, .., last] if is_decimal(last)) {
        return Err(format!("it has {}", fields.len().saturating_sub(1)));
    }
    let vector = values.iter().map(|value| number(value));
    Ok((
        name.join(" "),
        vector.collect::<std::result::Result<_, _>>()?,
    ))
}

fn count_in(field: &str) -> Option<usize> {
    let are_digits = field.bytes().all(|byte| byte.is_ascii_digit());
    are_digits.then(|| field.parse().unwrap_or(usize::MAX))
}

fn is_decimal(field: &str) -> bool {
    let unsigned = field.strip_prefix('-').unwrap_or(field);
    let fraction = unsigned
        .trim_start_matches(|digit: char| digit.is_ascii_digit())
        .strip_prefix('.');
    fraction.is_some_and(|rest| {
        !rest.is_empty() && rest.bytes().all(|byte| b"0123456789e-".contains(&byte))
    })
}

/// The bytes of each word in what follows a binary file's header. After each come a space and
/// `width` floats.
pub fn binary_words(data: &[u8], count: usize, width: usize) -> Result<Vec<Range<usize>>> {
    let (mut words, mut at) = (Vec::new(), 0);
    let vector_bytes = width.saturating_mul(4);
    while words.len() < count {
        let start = at + usize::from(data.get(at) == Some(&b'\n'));
        // The spaces that a whole vector could follow.
        let is_end = |&end: &usize| data[end] == b' ';
        let room = data.len().saturating_sub(vector_bytes);
        let Some(first) = (start + 1..room).find(is_end) else {
            return Err(Error::invalid(format!("ends after {}", words.len())));
        };
        // The format does not say at which space a phrase ends. A short vector may look like
        // words, and the next one is then as likely as itself.
        let later = (first + 1..room)
            .take_while(|&end| data[end] >= b' ')
            .filter(is_end);
        let mut later = later.peekable();
        let cost = |&end: &usize| {
            oddness(&data[end + 1..][..vector_bytes]).saturating_add(2 * (end - first))
        };
        let end = match later.peek() {
            Some(_) => std::iter::once(first)
                .chain(later)
                .min_by_key(cost)
                .unwrap_or(first),
            None => first,
        };
        words.push(start..end);
        at = end + 1 + vector_bytes;
    }
    match data[at..].iter().all(|byte| b"\r\n".contains(byte)) {
        true => Ok(words),
        false => Err(Error::invalid(format!(
            "{} bytes follow those",
            data.len() - at
        ))),
    }
}

/// Floats that are read from the wrong byte on have exponents from all over their range.
fn oddness(vector: &[u8]) -> usize {
    let exponents = vector
        .as_chunks()
        .0
        .iter()
        .map(|&bytes| match f32::from_le_bytes(bytes) {
            0.0 => 0,
            value if value.is_finite() => {
                let biased = f64::from(value.abs()).to_bits() >> 52;
                biased.abs_diff(1022) as usize
            }
            _ => usize::MAX,
        });
    exponents.fold(0, usize::saturating_add)
}
