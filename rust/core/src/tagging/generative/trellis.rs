//! Decoding with the generative model: Viterbi over the states that a sentence can reach.

use super::ngrams::ROOT;
use super::transducer::{Token, Transducer};
use crate::control::Meter;
use crate::tagging::decode::{Bonuses, End, Path, best_paths};
use crate::{Control, Result};

impl Transducer {
    /// Each sentence's `count` most probable tag sequences. `starts` cuts `tokens` into sentences.
    /// `bonuses` add to the log-probability.
    pub fn best_paths(
        &self,
        tokens: &[Token],
        starts: &[usize],
        bonuses: Bonuses,
        count: usize,
        control: &Control,
    ) -> Result<Vec<Vec<Path>>> {
        let sentences = Vec::from_iter(starts.windows(2).map(|span| span[0]..span[1]));
        let lists = control.map(sentences.chunks(32), |sentences| {
            let (mut trellis, mut meter) = (Trellis::new(self, bonuses), control.meter());
            let lists = sentences.iter().map(|span| {
                trellis.best_paths(&tokens[span.clone()], span.start, count, &mut meter)
            });
            let lists = lists.collect::<Result<Vec<_>>>();
            control.advance(sentences.len());
            lists
        })?;
        Ok(lists.into_iter().flatten().collect())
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
    bonuses: Bonuses<'a>,
    /// The start, then a layer per token.
    layers: Vec<Vec<Node>>,
    /// By state, its index in the layer being built. Entries left from earlier layers are ignored.
    node_of_state: Vec<u32>,
}

impl<'a> Trellis<'a> {
    fn new(model: &'a Transducer, bonuses: Bonuses<'a>) -> Self {
        let node_of_state = vec![0; model.automaton.state_count()];
        Self {
            model,
            bonuses,
            layers: Vec::new(),
            node_of_state,
        }
    }

    fn best_paths(
        &mut self,
        tokens: &[Token],
        first: usize,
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
        for (at, &token) in (first..).zip(tokens) {
            let layer = self.next_layer(token, self.bonuses.at(at));
            meter.spend(layer.len() * model.tag_count)?;
            self.layers.push(layer);
        }
        let layers = &self.layers;
        let mut paths = best_paths(
            End {
                layer: layers.len(),
                node: 0,
            },
            count,
            meter,
            |layer, next, found| {
                let next = layers.get(layer + 1).map(|nodes| nodes[next]);
                let symbol = next.map_or(edge, |next| next.symbol);
                for (index, node) in layers[layer].iter().enumerate() {
                    if model.allows(node.state, automaton.tags[symbol as usize]) {
                        let (state, weight) = automaton.step(node.state, symbol);
                        if next.is_none_or(|next| next.state == state) {
                            found.push((index, node.score + weight));
                        }
                    }
                }
            },
        )?;
        for Path { nodes: path, .. } in &mut paths {
            let nodes = layers
                .iter()
                .zip(&*path)
                .skip(1)
                .map(|(nodes, &index)| nodes[index as usize]);
            *path = nodes
                .map(|node| automaton.tags[node.symbol as usize])
                .collect();
        }
        Ok(paths)
    }

    /// Viterbi's step. In training, most histories were followed by only a few of the tags. On any
    /// other tag they back off to the root, so they all reach the same next state, and only the
    /// best of them needs to be tried.
    fn next_layer(&mut self, token: Token, bonuses: &[f64]) -> Vec<Node> {
        let (model, automaton) = (self.model, &self.model.automaton);
        let symbols = model.symbols(token);
        let mut layer = Vec::<Node>::with_capacity(2 * model.tag_count);
        let mut reach = |from: u32, tag: u32, score: f64| {
            let symbol = symbols[tag as usize];
            let (state, weight) = automaton.step(from, symbol);
            let (index, score) = (&mut self.node_of_state[state as usize], score + weight);
            match layer
                .get_mut(*index as usize)
                .filter(|node| node.state == state)
            {
                Some(node) => node.score = node.score.max(score),
                None => {
                    *index = layer.len() as u32;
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
            let seen = model.emissions.get(&(node.symbol, token.word));
            node.score += seen.unwrap_or(&model.unseen_emissions[node.symbol as usize]);
            let tag = automaton.tags[node.symbol as usize];
            node.score += bonuses.get(tag as usize).unwrap_or(&0.0);
        }
        layer
    }
}
