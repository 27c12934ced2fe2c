//! Words to tags: an n-gram model over (word, tag) pairs, composed with a lexicon.
//!
//! A pair's symbol is its word's *unit* (the word, or its class) with the tag, if training saw
//! that often enough, and else its *shape* with the tag. The symbol then emits the word. So every
//! tag sequence has exactly one path, and the best paths are distinct annotations.

use hashbrown::HashMap;

use super::ngrams::{Automaton, WittenBell};
use crate::{Control, Result};

/// A pair seen less often gets its shape's symbol. That teaches the model about unseen words.
const MIN_COUNT: f64 = 2.0;

/// A word or unit that training never saw has an id beyond the others.
#[derive(Clone, Copy)]
pub struct Token {
    pub word: u32,
    pub unit: u32,
    pub shape: u32,
}

/// How many ids of each kind training saw.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub words: usize,
    pub units: usize,
    pub shapes: usize,
    pub tags: usize,
}

/// All that the model knows of its training data.
pub struct PairCounts<'a> {
    /// The distinct `[word, unit, shape, tag]`.
    pub pairs: &'a [[u32; 4]],
    /// Rows of `order` indices into `pairs`. One past the last stands for the ends of a sentence.
    pub grams: &'a [u32],
    pub counts: &'a [f64],
    pub sizes: Sizes,
    /// Whether each unit is a class, and so emits several words.
    pub is_class: &'a [bool],
}

pub struct Transducer {
    /// Its symbols are first those of the units, in order, then every tag for each shape.
    pub(super) automaton: Automaton,
    unit_starts: Vec<u32>,
    /// Log-probabilities by symbol and word, and by symbol for any other word.
    pub(super) emissions: HashMap<(u32, u32), f64>,
    pub(super) unseen_emissions: Vec<f64>,
    pub(super) tag_count: usize,
    /// Earlier × later tag, and last the ends of a sentence.
    allowed: Vec<bool>,
}

impl Transducer {
    pub fn estimate(data: &PairCounts, allowed: Vec<bool>, control: &Control) -> Result<Self> {
        let Sizes {
            words,
            units,
            shapes,
            tags: tag_count,
        } = data.sizes;
        let order = data.grams.len() / data.counts.len();
        let mut pair_counts = vec![0.0; data.pairs.len() + 1];
        for (gram, count) in data.grams.chunks(order).zip(data.counts) {
            pair_counts[gram[order - 1] as usize] += count;
        }
        let mut unit_counts = HashMap::new();
        for (&[_, unit, _, tag], count) in data.pairs.iter().zip(&pair_counts) {
            *unit_counts.entry((unit, tag)).or_insert(0.0) += count;
        }
        unit_counts.retain(|_, count| *count >= MIN_COUNT);
        let mut frequent = Vec::from_iter(unit_counts.into_keys());
        frequent.sort_unstable();
        let first_of = |unit| frequent.partition_point(|&(other, _)| other < unit) as u32;
        let mut tags = Vec::from_iter(frequent.iter().map(|&(_, tag)| tag));
        tags.extend((0..shapes).flat_map(|_| 0..tag_count as u32));
        tags.push(tag_count as u32);
        let symbol_of = |&[_, unit, shape, tag]: &[u32; 4]| {
            let rare = frequent.len() + shape as usize * tag_count + tag as usize;
            frequent.binary_search(&(unit, tag)).unwrap_or(rare) as u32
        };
        let symbols = Vec::from_iter(
            data.pairs
                .iter()
                .map(symbol_of)
                .chain([tags.len() as u32 - 1]),
        );
        let grams = Vec::from_iter(data.grams.iter().map(|&pair| symbols[pair as usize]));

        let is_open = |symbol: usize| {
            frequent
                .get(symbol)
                .is_none_or(|&(unit, _)| data.is_class[unit as usize])
        };
        let mut emissions = HashMap::new();
        for ((pair, &symbol), count) in data.pairs.iter().zip(&symbols).zip(&pair_counts) {
            if is_open(symbol as usize) {
                *emissions.entry((symbol, pair[0])).or_insert(0.0) += count;
            }
        }
        let mut emitted = vec![WittenBell::default(); tags.len()];
        emissions
            .iter()
            .for_each(|(&(symbol, _), &count)| emitted[symbol as usize].add(count));
        let emission = |symbol: usize, count: f64| match is_open(symbol) {
            true => emitted[symbol].smooth(count, -(words as f64 + 1.0).ln()),
            false => 0.0,
        };
        emissions
            .iter_mut()
            .for_each(|(&(symbol, _), value)| *value = emission(symbol as usize, *value));
        Ok(Self {
            unit_starts: (0..=units as u32).map(first_of).collect(),
            unseen_emissions: (0..tags.len())
                .map(|symbol| emission(symbol, 0.0))
                .collect(),
            automaton: Automaton::estimate(
                tags,
                grams.chunks(order).zip(data.counts.iter().copied()),
                control,
            )?,
            emissions,
            tag_count,
            allowed,
        })
    }

    /// The token's symbol for each tag.
    pub(super) fn symbols(&self, Token { unit, shape, .. }: Token) -> Vec<u32> {
        let first = self.unit_starts[self.unit_starts.len() - 1] + shape * self.tag_count as u32;
        let mut symbols = Vec::from_iter(first..first + self.tag_count as u32);
        if let Some(&[start, end]) = self.unit_starts.get(unit as usize..unit as usize + 2) {
            (start..end)
                .for_each(|symbol| symbols[self.automaton.tags[symbol as usize] as usize] = symbol);
        }
        symbols
    }

    pub(super) fn allows(&self, state: u32, tag: u32) -> bool {
        self.allowed[self.automaton.last_tag(state) as usize * (self.tag_count + 1) + tag as usize]
    }
}
