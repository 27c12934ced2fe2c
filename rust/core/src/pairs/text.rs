//! One text of a pair, with what links it to the other.

use std::iter::once;
use std::ops::Range;

use hashbrown::HashSet;

use super::bag;
use crate::tree::{Cut, Dependencies, Marks, Style, Tree, Word};
use crate::{Error, Result};

/// Universal tags, and the beginnings of Penn's, for a parse that lacks the former.
const CONTENT_TAGS: [&str; 12] = [
    "NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "X", "NN", "VB", "JJ", "RB", "CD",
];
/// In place of a linked content word, so that what is learned holds for any word.
const SHARED: &str = "*";

pub struct Sentence<'a> {
    pub words: Vec<&'a str>,
    pub lemmas: Vec<&'a str>,
    pub tags: Vec<&'a str>,
    pub universal_tags: Vec<&'a str>,
    pub features: Vec<&'a str>,
    pub relations: Vec<&'a str>,
    pub entities: Vec<&'a str>,
    pub heads: Vec<Option<usize>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Unlinked,
    /// Its lemma or form is in the other text.
    Linked,
    /// The question word, or an unlinked word of the type that it asks for.
    Focus,
}

pub struct Linked<'a> {
    pub(super) sentence: &'a Sentence<'a>,
    /// These two are in lower case.
    pub(super) forms: Vec<String>,
    pub(super) lemmas: Vec<String>,
    pub roles: Vec<Role>,
    pub is_content: Vec<bool>,
    dependencies: Dependencies,
}

impl<'a> Linked<'a> {
    pub(super) fn new(sentence: &'a Sentence) -> Result<Self> {
        let columns = [
            &sentence.words,
            &sentence.lemmas,
            &sentence.tags,
            &sentence.universal_tags,
            &sentence.features,
            &sentence.relations,
            &sentence.entities,
        ];
        let count = sentence.heads.len();
        if columns.iter().any(|column| column.len() != count) {
            return Err(Error::invalid("a sentence's columns differ in length"));
        }
        let lower = |column: &[&str]| Vec::from_iter(column.iter().map(|cell| cell.to_lowercase()));
        let mut text = Self {
            sentence,
            forms: lower(&sentence.words),
            lemmas: lower(&sentence.lemmas),
            roles: vec![Role::Unlinked; count],
            is_content: Vec::new(),
            dependencies: Dependencies::new(sentence.heads.clone())?,
        };
        for word in text.words() {
            // A parse without lemmas has this in their place, which would link every word.
            if text.lemmas[word] == "_" {
                text.lemmas[word] = text.forms[word].clone();
            }
            let is_content = CONTENT_TAGS.iter().any(|tag| text.is_a(word, tag));
            text.is_content.push(is_content);
        }
        Ok(text)
    }

    pub(super) fn link_to(&mut self, other: &Linked) {
        let known: HashSet<&String> = other.forms.iter().chain(&other.lemmas).collect();
        for word in self.words() {
            if known.contains(&self.forms[word]) || known.contains(&self.lemmas[word]) {
                self.roles[word] = Role::Linked;
            }
        }
    }

    pub(super) fn words(&self) -> Range<usize> {
        0..self.roles.len()
    }

    /// Whether the word's part of speech begins so.
    pub(super) fn is_a(&self, word: usize, tag: &str) -> bool {
        match self.sentence.universal_tags[word] {
            "_" => self.sentence.tags[word].starts_with(tag),
            universal => universal == tag,
        }
    }

    pub(super) fn is_linked(&self, word: usize) -> bool {
        self.roles[word] == Role::Linked
    }

    pub(super) fn is_unlinked_content(&self, word: usize) -> bool {
        self.is_content[word] && !self.is_linked(word)
    }

    /// The `grct` tree with `-REL` or `-FOCUS` on tags and relations, and the word of each node.
    pub fn tree(&self) -> Result<(Tree, Vec<Option<usize>>)> {
        let suffix = |word: usize| match self.roles[word] {
            Role::Linked if self.is_content[word] => "-REL",
            Role::Focus => "-FOCUS",
            _ => "",
        };
        let marked = |column: &[&str]| {
            Vec::from_iter(
                self.words()
                    .map(|word| [column[word], suffix(word)].concat()),
            )
        };
        let (tags, relations) = (
            marked(&self.sentence.tags),
            marked(&self.sentence.relations),
        );
        let words = Vec::from_iter(self.words().map(|word| Word {
            lemma: match suffix(word) {
                "-REL" => SHARED,
                _ => &self.lemmas[word],
            },
            tag: &tags[word],
            relation: &relations[word],
        }));
        self.dependencies
            .tree(&words, &Marks::new(), Style::Grct, Cut::All)
    }

    /// The lemmas that the other text lacks.
    pub fn unlinked_words(&self) -> String {
        let unlinked = self.words().filter(|&word| !self.is_linked(word));
        bag(unlinked.map(|word| self.lemmas[word].clone()))
    }

    /// Its runs of one and two words, in which links and the entities asked for show.
    pub fn patterns(&self) -> String {
        let symbols = self.words().map(|word| match self.roles[word] {
            Role::Linked if self.is_content[word] => SHARED.into(),
            Role::Linked => [&self.lemmas[word], SHARED].concat(),
            Role::Focus if !self.sentence.entities[word].is_empty() => "FOCUS".into(),
            _ => self.lemmas[word].clone(),
        });
        let framed = Vec::from_iter(once("START".into()).chain(symbols).chain(["END".into()]));
        let singles = framed[1..framed.len() - 1].iter().cloned();
        bag(singles.chain(framed.windows(2).map(|run| run.join(" "))))
    }
}
