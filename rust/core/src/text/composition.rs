//! Unicode can spell `é` as one character, or as `e` and an accent. The core compares only the
//! composed form, NFC.

use std::borrow::Cow;
use std::iter::once;
use std::ops::Range;

use unicode_normalization::char::{canonical_combining_class, decompose_canonical};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

#[inline]
pub fn composed(text: &str) -> Cow<'_, str> {
    match text.is_ascii() || is_nfc_quick(text.chars()) == IsNormalized::Yes {
        true => Cow::Borrowed(text),
        false => Cow::Owned(text.nfc().collect()),
    }
}

/// For names that hold bytes which are no UTF-8, to keep them apart from every text.
#[inline]
pub fn composed_bytes(name: &[u8]) -> Cow<'_, [u8]> {
    if name.is_ascii() {
        return Cow::Borrowed(name);
    }
    let mut whole = Vec::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        whole.extend(composed(chunk.valid()).as_bytes());
        whole.extend(chunk.invalid());
    }
    Cow::Owned(whole)
}

/// For each character of the composed text, the characters of `text` that it came from.
pub(crate) fn origins(text: &str) -> Vec<Range<usize>> {
    let characters = Vec::from_iter(text.chars());
    let (mut origins, mut start) = (Vec::with_capacity(characters.len()), 0);
    for cluster in characters.chunk_by(|_, &next| !begins_cluster(next)) {
        let (count, end) = (cluster.iter().copied().nfc().count(), start + cluster.len());
        // The first takes the accents that it has absorbed.
        let absorbed = cluster.len().saturating_sub(count);
        origins.push(start..start + 1 + absorbed);
        let later = (1..count).map(|at| (start + absorbed + at).min(end - 1));
        origins.extend(later.map(|at| at..at + 1));
        start = end;
    }
    origins
}

/// Whether it neither joins, nor changes places with, what comes before it.
fn begins_cluster(character: char) -> bool {
    let mut first = None;
    decompose_canonical(character, |part| first = first.or(Some(part)));
    first.is_some_and(|first| {
        canonical_combining_class(first) == 0 && is_nfc_quick(once(first)) == IsNormalized::Yes
    })
}
