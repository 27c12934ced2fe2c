//! How much of one text the other has, and what else tells them apart.

use std::hash::Hash;

use hashbrown::HashSet;

use super::focus::is_among;
use super::text::Linked;

/// In the order of `docs/pairs.md`. Saved models hold these, so none may change.
pub(super) fn of(text: &Linked, other: &Linked, is_english: bool) -> [f64; 11] {
    let sentence = text.sentence;
    let words = || text.words().filter(|&word| !is_punctuation(text, word));
    let content = || text.words().filter(|&word| text.is_content[word]);
    let subjects = content().filter(|&word| sentence.relations[word].starts_with("nsubj"));
    let is_linked = |word: usize| text.is_linked(word);
    let is_number = |word: usize| text.is_a(word, "NUM") || text.is_a(word, "CD");
    let negates = |word: usize| {
        sentence.relations[word] == "neg"
            || sentence.features[word].contains("=Neg")
            || (is_english && is_among(&text.lemmas[word], "no not nobody nothing none never"))
    };
    let unlinked = content().filter(|&word| !is_linked(word)).count();
    [
        share(words().map(is_linked)),
        share(content().map(is_linked)),
        share_among(text.lemmas.windows(2), other.lemmas.windows(2)),
        share_among(dependencies(text), dependencies(other)),
        share_among(letter_triples(text), letter_triples(other)),
        (words().count() as f64).ln_1p() / 4.0,
        1.0 / (1.0 + unlinked as f64),
        f64::from(text.words().any(negates)),
        f64::from(words().any(|word| sentence.heads[word].is_none() && is_linked(word))),
        share(subjects.map(is_linked)),
        f64::from(words().any(|word| is_number(word) && !is_linked(word))),
    ]
}

fn is_punctuation(text: &Linked, word: usize) -> bool {
    !text.forms[word].chars().any(char::is_alphanumeric)
}

/// Of the flags that are set; 0 if there are none.
fn share(flags: impl Iterator<Item = bool>) -> f64 {
    let (set, all) = flags.fold((0, 0), |(set, all), flag| (set + u32::from(flag), all + 1));
    f64::from(set) / f64::from(all.max(1))
}

fn share_among<T: Eq + Hash>(
    ours: impl Iterator<Item = T>,
    theirs: impl Iterator<Item = T>,
) -> f64 {
    let theirs: HashSet<T> = theirs.collect();
    share(ours.map(|item| theirs.contains(&item)))
}

/// Each word's lemma with that of its head.
fn dependencies<'a>(text: &'a Linked) -> impl Iterator<Item = (&'a str, &'a str)> {
    let words = text.words().filter(|&word| !is_punctuation(text, word));
    words.filter_map(|word| {
        let head = text.sentence.heads[word]?;
        Some((text.lemmas[word].as_str(), text.lemmas[head].as_str()))
    })
}

/// Those of the content words, with a space on either side of each.
fn letter_triples<'a>(text: &'a Linked) -> impl Iterator<Item = [char; 3]> + 'a {
    let content = text.words().filter(|&word| text.is_content[word]);
    content.flat_map(|word| {
        let letters = text.forms[word].chars().chain([' ']);
        let triples = letters.scan([' '; 3], |last, letter| {
            *last = [last[1], last[2], letter];
            Some(*last)
        });
        triples.skip(1)
    })
}
