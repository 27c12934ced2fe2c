//! Dependency parses as trees, in the three styles of Croce, Moschitti & Basili (2011).

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::{Builder, Tree};
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// Inner nodes are grammatical relations.
    Grct,
    /// Inner nodes are words, with their tags and relations as leaves.
    Lct,
    /// There are only words.
    Loct,
}

/// Which words stay.
#[derive(Clone, Copy, PartialEq)]
pub enum Cut {
    All,
    /// The shortest path between the marks' heads.
    Path,
    /// Those from the first mark to the last, and those that connect them.
    Enclosed,
}

#[derive(Debug, thiserror::Error)]
pub enum BadHeads {
    #[error("the head of word {} is no word", .0 + 1)]
    Outside(usize),
    #[error("the heads form a cycle: word {} never reaches a root", .0 + 1)]
    Cycle(usize),
}

impl From<BadHeads> for Error {
    fn from(error: BadHeads) -> Self {
        Self::Invalid(error.to_string())
    }
}

/// Words count from 0, and each reaches a root.
pub struct Dependencies {
    heads: Vec<Option<usize>>,
    depths: Vec<usize>,
}

pub struct Word<'a> {
    pub lemma: &'a str,
    pub tag: &'a str,
    pub relation: &'a str,
}

/// By name, the spans of words that a mark covers.
pub type Marks = BTreeMap<String, Vec<Range<usize>>>;

/// What is still to be written of a word.
enum Step {
    Begin(usize),
    /// Its tag with its lemma below, among its dependents.
    Middle(usize),
    End(usize),
}

impl Dependencies {
    pub fn new(heads: Vec<Option<usize>>) -> std::result::Result<Self, BadHeads> {
        if let Some(word) = heads.iter().position(|&head| head >= Some(heads.len())) {
            return Err(BadHeads::Outside(word));
        }
        let (mut depths, mut path) = (vec![None; heads.len()], Vec::new());
        for start in 0..heads.len() {
            let mut next = Some(start);
            while let Some(word) = next.filter(|&word| depths[word].is_none()) {
                if path.len() == heads.len() {
                    return Err(BadHeads::Cycle(start));
                }
                path.push(word);
                next = heads[word];
            }
            while let Some(word) = path.pop() {
                let above: Option<usize> = heads[word].and_then(|head| depths[head]);
                depths[word] = Some(above.map_or(0, |depth| depth + 1));
            }
        }
        let depths = depths.into_iter().flatten().collect();
        Ok(Self { heads, depths })
    }

    /// The word of these spans that is nearest to the root; of several, the last.
    pub fn head_of(&self, spans: &[Range<usize>]) -> Result<usize> {
        let are_inside = spans.iter().all(|span| span.end <= self.heads.len());
        let words = are_inside.then(|| spans.iter().cloned().flatten());
        let head = words.and_then(|words| words.rev().min_by_key(|&word| self.depths[word]));
        head.ok_or_else(|| Error::invalid("a mark is no span of words"))
    }

    /// The tree, and the word that each of its nodes is from. Several roots get one more above
    /// them, which is from none. The head of each span has its mark's name in place of its tag.
    pub fn tree(
        &self,
        words: &[Word],
        marks: &Marks,
        style: Style,
        cut: Cut,
    ) -> Result<(Tree, Vec<Option<usize>>)> {
        if words.is_empty() || words.len() != self.heads.len() {
            return Err(Error::invalid("expected a word for each head"));
        }
        let mut names: BTreeMap<usize, Vec<&str>> = BTreeMap::new();
        for (name, spans) in marks {
            for span in spans.chunks(1) {
                names.entry(self.head_of(span)?).or_default().push(name);
            }
        }
        let is_kept = match cut {
            Cut::All => vec![true; words.len()],
            _ if marks.is_empty() => return Err(Error::invalid("a cut needs marks")),
            Cut::Path => self.connected(names.keys().copied()),
            Cut::Enclosed => {
                let spans = || marks.values().flatten();
                let bounds = || spans().flat_map(|span| [span.start, span.end]);
                self.connected(bounds().min().unwrap_or(0)..bounds().max().unwrap_or(0))
            }
        };
        let (mut roots, mut dependents) = (Vec::new(), vec![Vec::new(); words.len()]);
        for word in (0..words.len()).filter(|&word| is_kept[word]) {
            match self.heads[word].filter(|&head| is_kept[head]) {
                Some(head) => dependents[head].push(word),
                None => roots.push(word),
            }
        }

        let lemma = |word: usize| {
            let initial = words[word].tag.chars().take(1).flat_map(char::to_lowercase);
            format!(
                "LEX##{}::{}",
                words[word].lemma.to_lowercase(),
                String::from_iter(initial)
            )
        };
        let tag = |word: usize| match names.get(&word) {
            Some(names) => ["MARK##", &names.join("+")].concat(),
            None => ["POS##", words[word].tag].concat(),
        };
        let relation = |word: usize| ["SYNT##", words[word].relation].concat();

        let (mut builder, mut origins) = (Builder::default(), Vec::new());
        if roots.len() > 1 {
            builder.open("ROOT")?;
            origins.push(None);
        }
        let mut steps = Vec::from_iter(roots.iter().rev().copied().map(Step::Begin));
        while let Some(step) = steps.pop() {
            let (Step::Begin(word) | Step::Middle(word) | Step::End(word)) = step;
            match step {
                Step::Begin(_) => {
                    builder.open(&if style == Style::Grct {
                        relation(word)
                    } else {
                        lemma(word)
                    })?;
                    let below = &dependents[word];
                    let (left, right) =
                        below.split_at(below.partition_point(|&other| other < word));
                    steps.push(Step::End(word));
                    steps.extend(right.iter().rev().copied().map(Step::Begin));
                    steps.extend((style == Style::Grct).then_some(Step::Middle(word)));
                    steps.extend(left.iter().rev().copied().map(Step::Begin));
                }
                Step::Middle(_) => {
                    builder.push(&tag(word), 2)?;
                    builder.push(&lemma(word), 1)?;
                }
                Step::End(_) => {
                    if style == Style::Lct || (style == Style::Loct && names.contains_key(&word)) {
                        builder.push(&tag(word), 1)?;
                    }
                    if style == Style::Lct {
                        builder.push(&relation(word), 1)?;
                    }
                    builder.close();
                }
            }
            origins.resize(builder.nodes.len(), Some(word));
        }
        if roots.len() > 1 {
            builder.close();
        }
        Ok((builder.finish(), origins))
    }

    /// By word, whether it is one of these or connects them. The deepest climbs, until all have met
    /// or are roots.
    fn connected(&self, words: impl Iterator<Item = usize>) -> Vec<bool> {
        let mut is_kept = vec![false; self.heads.len()];
        let mut climbing = BTreeSet::from_iter(words.map(|word| (self.depths[word], word)));
        while let Some((depth, word)) = climbing.pop_last() {
            is_kept[word] = true;
            if let Some(head) = self.heads[word].filter(|_| !climbing.is_empty()) {
                climbing.insert((depth - 1, head));
            }
        }
        is_kept
    }
}
