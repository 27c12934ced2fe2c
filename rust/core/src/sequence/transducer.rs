//! Words to tags: an n-gram model over (word, tag) pairs, composed with a lexicon.
//!
//! A pair's symbol is its word's *unit* (the word, or its class) with the tag, if training saw
//! that often enough, and else its *shape* with the tag. The symbol then emits the word. So every
//! tag sequence has exactly one path, and the best paths are distinct annotations.

use hashbrown::HashMap;

use super::ngrams::{Automaton, ROOT, WittenBell};
use super::paths::{Path, best_paths};
use crate::control::Meter;
use crate::{Control, Result};

/// Rarer pairs stand in for those that training never saw.
const MIN_COUNT: f64 = 2.0;

/// Its word, unit and shape. A word or unit that training never saw has an id beyond the others.
pub type Token = [u32; 3];

/// All that the model knows of its training data.
pub struct PairCounts<'a> {
    /// A token, then its tag.
    pub pairs: &'a [[u32; 4]],
    /// Rows of `order` places in `pairs`. One past the last stands for the ends of a sentence.
    pub grams: &'a [u32],
    pub counts: &'a [f64],
    /// Words, units, shapes and tags.
    pub sizes: [usize; 4],
    /// Whether each unit is a class, and so emits several words.
    pub is_class: &'a [bool],
}

pub struct Transducer {
    /// Its symbols are first those of the units, in order, then every tag for each shape.
    automaton: Automaton,
    unit_starts: Vec<u32>,
    /// Log-probabilities by symbol and word, and by symbol for any other word.
    emissions: HashMap<(u32, u32), f64>,
    unseen_emissions: Vec<f64>,
    tag_count: usize,
    /// Earlier × later tag, and last the ends of a sentence.
    allowed: Vec<bool>,
}

impl Transducer {
    pub fn estimate(data: &PairCounts, allowed: Vec<bool>, control: &Control) -> Result<Self> {
        let [words, units, shapes, tag_count] = data.sizes;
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

    /// Each sentence's `count` most probable tag sequences. `starts` cuts `tokens` into sentences.
    pub fn best_paths(
        &self,
        tokens: &[Token],
        starts: &[usize],
        count: usize,
        control: &Control,
    ) -> Result<Vec<Vec<Path>>> {
        let sentences = Vec::from_iter(starts.windows(2).map(|span| &tokens[span[0]..span[1]]));
        let lists = control.map(sentences.chunks(32), |sentences| {
            let (mut trellis, mut meter) = (Trellis::new(self), control.meter());
            let lists = sentences
                .iter()
                .map(|tokens| trellis.best_paths(tokens, count, &mut meter));
            let lists = lists.collect::<Result<Vec<_>>>();
            control.advance(sentences.len());
            lists
        })?;
        Ok(lists.into_iter().flatten().collect())
    }

    /// The token's symbol for each tag.
    fn symbols(&self, [_, unit, shape]: Token) -> Vec<u32> {
        let first = self.unit_starts[self.unit_starts.len() - 1] + shape * self.tag_count as u32;
        let mut symbols = Vec::from_iter(first..first + self.tag_count as u32);
        if let Some(&[start, end]) = self.unit_starts.get(unit as usize..unit as usize + 2) {
            (start..end)
                .for_each(|symbol| symbols[self.automaton.tags[symbol as usize] as usize] = symbol);
        }
        symbols
    }

    fn allows(&self, state: u32, tag: u32) -> bool {
        self.allowed[self.automaton.last_tag(state) as usize * (self.tag_count + 1) + tag as usize]
    }
}

/// A state that some tags of the tokens so far lead to.
#[derive(Clone, Copy)]
struct Node {
    state: u32,
    symbol: u32,
    score: f64,
}

/// The part of the automaton that one sentence can reach. Reusable.
struct Trellis<'a> {
    model: &'a Transducer,
    /// The start, then a layer per token.
    layers: Vec<Vec<Node>>,
    /// By state, its place in the layer being built.
    places: Vec<u32>,
}

impl<'a> Trellis<'a> {
    fn new(model: &'a Transducer) -> Self {
        let places = vec![0; model.automaton.state_count()];
        Self {
            model,
            layers: Vec::new(),
            places,
        }
    }

    fn best_paths(
        &mut self,
        tokens: &[Token],
        count: usize,
        meter: &mut Meter,
    ) -> Result<Vec<Path>> {
        let (model, automaton) = (self.model, &self.model.automaton);
        let edge = automaton.tags.len() as u32 - 1;
        let start = Node {
            state: automaton.start,
            symbol: edge,
            score: 0.0,
        };
        self.layers = vec![vec![start]];
        for &token in tokens {
            let layer = self.next_layer(token);
            meter.spend(layer.len() * model.tag_count)?;
            self.layers.push(layer);
        }
        let layers = &self.layers;
        let mut paths = best_paths((layers.len(), 0), count, meter, |layer, next, ways| {
            let next = layers.get(layer + 1).map(|nodes| nodes[next]);
            let symbol = next.map_or(edge, |next| next.symbol);
            for (place, node) in layers[layer].iter().enumerate() {
                if model.allows(node.state, automaton.tags[symbol as usize]) {
                    let (state, weight) = automaton.step(node.state, symbol);
                    if next.is_none_or(|next| next.state == state) {
                        ways.push((place, node.score + weight));
                    }
                }
            }
        })?;
        for (path, _) in &mut paths {
            let nodes = layers
                .iter()
                .zip(&*path)
                .skip(1)
                .map(|(nodes, &place)| nodes[place as usize]);
            *path = nodes
                .map(|node| automaton.tags[node.symbol as usize])
                .collect();
        }
        Ok(paths)
    }

    /// Viterbi's step. Most nodes have seen few of the tags, and all that back off to the root on
    /// a tag end in one state. So only the best of those is tried.
    fn next_layer(&mut self, token: Token) -> Vec<Node> {
        let (model, automaton) = (self.model, &self.model.automaton);
        let symbols = model.symbols(token);
        let mut layer = Vec::<Node>::with_capacity(2 * model.tag_count);
        let mut reach = |from: u32, tag: u32, score: f64| {
            let symbol = symbols[tag as usize];
            let (state, weight) = automaton.step(from, symbol);
            let (place, score) = (&mut self.places[state as usize], score + weight);
            match layer
                .get_mut(*place as usize)
                .filter(|node| node.state == state)
            {
                Some(node) => node.score = node.score.max(score),
                None => {
                    *place = layer.len() as u32;
                    layer.push(Node {
                        state,
                        symbol,
                        score,
                    });
                }
            }
        };
        let at_root = |node: &Node| (*node, node.score + automaton.weight_to_root(node.state));
        let mut nodes = Vec::from_iter(self.layers[self.layers.len() - 1].iter().map(at_root));
        nodes.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        let mut open_tags = Vec::from_iter(0..model.tag_count as u32);
        let mut seen_by = vec![usize::MAX; model.tag_count];
        for (rank, &(node, backed_off)) in nodes.iter().enumerate() {
            for tag in automaton.own_tags(node.state) {
                if (tag as usize) < model.tag_count && model.allows(node.state, tag) {
                    seen_by[tag as usize] = rank;
                    reach(node.state, tag, node.score);
                }
            }
            open_tags.retain(|&tag| {
                let takes = model.allows(node.state, tag) && seen_by[tag as usize] != rank;
                if takes {
                    reach(ROOT, tag, backed_off);
                }
                !takes
            });
        }
        for node in &mut layer {
            let seen = model.emissions.get(&(node.symbol, token[0]));
            node.score += seen.unwrap_or(&model.unseen_emissions[node.symbol as usize]);
        }
        layer
    }
}
