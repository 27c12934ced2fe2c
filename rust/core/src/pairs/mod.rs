//! Links between the two texts of a pair, after Severyn & Moschitti (2012).

mod focus;
mod overlaps;
mod text;

pub use text::{Linked, Role, Sentence};

use crate::Result;

/// Past so many unlinked words of a text, no more are crossed with those of the other.
const MAX_CROSSED_WORDS: usize = 12;

pub struct Pair<'a> {
    pub first: Linked<'a>,
    pub second: Linked<'a>,
    is_english: bool,
}

impl<'a> Pair<'a> {
    pub fn new(first: &'a Sentence, second: &'a Sentence, is_english: bool) -> Result<Self> {
        let (mut first, mut second) = (Linked::new(first)?, Linked::new(second)?);
        first.link_to(&second);
        second.link_to(&first);
        if is_english {
            focus::mark(&mut first, &mut second);
        }
        Ok(Self {
            first,
            second,
            is_english,
        })
    }

    /// Numbers from 0 to about 1: those of each text, and then whether the focus is found or missed.
    pub fn overlaps(&self) -> Vec<f64> {
        let has_focus = |text: &Linked| text.roles.contains(&Role::Focus);
        let (is_asked, is_found) = (has_focus(&self.first), has_focus(&self.second));
        let mut all = Vec::from(overlaps::of(&self.first, &self.second, self.is_english));
        all.extend(overlaps::of(&self.second, &self.first, self.is_english));
        all.extend([is_found, is_asked && !is_found].map(f64::from));
        all
    }

    /// Each unlinked content word of the first text with each of the second, such as `big → small`.
    pub fn crossed_words(&self) -> String {
        let [firsts, seconds] = [&self.first, &self.second].map(|text| {
            let words = text.words().filter(|&word| text.is_unlinked_content(word));
            Vec::from_iter(words.take(MAX_CROSSED_WORDS).map(|word| &text.lemmas[word]))
        });
        let crossed = firsts.iter().flat_map(|first| {
            seconds
                .iter()
                .map(move |second| format!("{first} → {second}"))
        });
        bag(crossed)
    }
}

/// Each distinct member after a tab. So every bag has the empty member, and none is empty.
fn bag(members: impl Iterator<Item = String>) -> String {
    let mut members = Vec::from_iter(members.chain([String::new()]));
    members.sort_unstable();
    members.dedup();
    members.join("\t")
}
