//! An n-gram model over symbols that each have a tag, as an automaton with back-off arcs.
//!
//! `P(symbol | history) = P(tag | history) · P(symbol | tag, history)`, each with interpolated
//! Witten-Bell smoothing. So a history favours the tags that followed it, whatever their words.
//! As in Kneser-Ney smoothing, a shorter history counts the longer ones that saw a symbol.
//!
//! A state is a history. It backs off to the history without its oldest symbol, from the last
//! symbol alone to that symbol's tag, and from there to the root. So every state but the root
//! knows its last tag.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::lists::Lists;
use crate::{Control, Result};

pub const ROOT: u32 = 0;

/// What each kind of event seen in a context reserves for the wider one. Witten and Bell have 1.
const NOVELTY: f64 = 2.0;

#[derive(Clone, Copy)]
struct State {
    shorter: u32,
    tag: u32,
    /// The share of the tags' probability that follows the shorter history.
    back_off: f64,
}

/// A tag that followed a history. Like all weights here, these are logarithms.
struct SeenTag {
    tag: u32,
    weight: f64,
    /// The share of its symbols' probability that follows the shorter history.
    back_off: f64,
}

/// A symbol that followed a history, with its weight given its tag.
struct SeenSymbol {
    symbol: u32,
    next: u32,
    weight: f64,
}

pub struct Automaton {
    /// By symbol. The last symbol stands for both ends of a sentence, and has the highest tag.
    pub tags: Vec<u32>,
    pub start: u32,
    states: Vec<State>,
    /// Both by state, and sorted. The root has every tag and symbol.
    seen_tags: Lists<SeenTag>,
    seen_symbols: Lists<SeenSymbol>,
}

/// The events seen in one context.
#[derive(Clone, Copy, Default)]
pub struct WittenBell {
    total: f64,
    kinds: f64,
}

impl WittenBell {
    /// Takes in the whole count of one kind of event.
    pub fn add(&mut self, count: f64) {
        self.total += count;
        self.kinds += NOVELTY * f64::from(count > 0.0);
    }

    /// The log-probability of an event with this count, given that in a wider context.
    pub fn smooth(self, count: f64, wider: f64) -> f64 {
        match self.kinds > 0.0 {
            true => ((count + self.kinds * wider.exp()) / (self.total + self.kinds)).ln(),
            false => wider,
        }
    }
}

impl Automaton {
    /// Each gram is a history, oldest first, then its symbol. They are of one length, filled up at
    /// the start of a sentence.
    pub fn estimate<'a>(
        tags: Vec<u32>,
        grams: impl Iterator<Item = (&'a [u32], f64)>,
        control: &Control,
    ) -> Result<Self> {
        let mut meter = control.meter();
        let edge = tags.len() as u32 - 1;
        let state = |shorter, tag| State {
            shorter,
            tag,
            back_off: 0.0,
        };
        let mut states = vec![state(ROOT, 0)];
        states.extend((0..=tags[edge as usize]).map(|tag| state(ROOT, tag)));
        // By a state and the symbol before its history.
        let mut longer = HashMap::new();
        let mut counts: HashMap<_, _> = (0..=edge).map(|symbol| ((ROOT, symbol), 0.0)).collect();
        for (gram, count) in grams {
            meter.spend(gram.len())?;
            let (&symbol, history) = gram.split_last().expect("the order is at least 1");
            let mut at = history.last().map_or(ROOT, |&last| 1 + tags[last as usize]);
            for &earlier in history.iter().rev() {
                at = *longer.entry((at, earlier)).or_insert_with(|| {
                    states.push(state(at, states[at as usize].tag));
                    states.len() as u32 - 1
                });
                if earlier == edge {
                    break;
                }
            }
            let mut amount = count;
            loop {
                let seen = counts.entry((at, symbol)).or_insert(0.0);
                let is_new = *seen == 0.0;
                *seen += amount;
                if at == ROOT || !is_new {
                    break;
                }
                (at, amount) = (states[at as usize].shorter, 1.0);
            }
        }
        let entries = counts
            .iter()
            .map(|(&(at, symbol), &count)| (at as usize, (symbol, count)));
        let mut counts = Lists::bucket(states.len(), entries);
        control.check()?;

        let mut oldest = vec![None; states.len()];
        longer
            .iter()
            .for_each(|(&(_, symbol), &at)| oldest[at as usize] = Some(symbol));
        let extend = |at: u32, symbol: u32| *longer.get(&(at, symbol)).unwrap_or(&at);
        let mut model = Self {
            start: extend(1 + tags[edge as usize], edge),
            tags,
            states,
            seen_tags: Lists::default(),
            seen_symbols: Lists::default(),
        };
        // Shorter histories come first, so each is ready when a longer one needs it.
        for (at, oldest) in oldest.into_iter().enumerate() {
            let counts = counts.get_mut(at);
            meter.spend(counts.len())?;
            counts.sort_unstable_by_key(|&(symbol, _)| symbol);
            model.smooth_next_state(counts, |next, symbol| match oldest {
                _ if at == ROOT as usize => extend(next, symbol),
                Some(oldest) => extend(next, oldest),
                None => next,
            });
        }
        Ok(model)
    }

    /// `lengthen` turns where the shorter history goes on a symbol into where this one does.
    fn smooth_next_state(&mut self, counts: &[(u32, f64)], lengthen: impl Fn(u32, u32) -> u32) {
        let at = self.seen_tags.len();
        let shorter = (at != ROOT as usize).then_some(self.states[at].shorter);
        let mut by_tag = BTreeMap::<u32, (WittenBell, f64)>::new();
        for &(symbol, count) in counts {
            let (symbols, members) = by_tag.entry(self.tags[symbol as usize]).or_default();
            symbols.add(count);
            *members += 1.0;
        }
        let mut all = WittenBell::default();
        by_tag
            .values()
            .for_each(|(symbols, _)| all.add(symbols.total));
        self.states[at].back_off = all.smooth(0.0, 0.0);

        let tags = Vec::from_iter(by_tag.iter().map(|(&tag, (symbols, _))| {
            let uniform = -(by_tag.len() as f64).ln();
            let wider = shorter.map_or(uniform, |state| self.tag_step(state, tag).1);
            SeenTag {
                tag,
                weight: all.smooth(symbols.total, wider),
                back_off: symbols.smooth(0.0, 0.0),
            }
        }));
        let symbols = Vec::from_iter(counts.iter().map(|&(symbol, count)| {
            let tag = self.tags[symbol as usize];
            let (symbols, members) = by_tag[&tag];
            let uniform = (1 + tag, -members.ln());
            let (next, wider) = shorter.map_or(uniform, |state| self.symbol_step(state, symbol));
            SeenSymbol {
                symbol,
                next: lengthen(next, symbol),
                weight: symbols.smooth(count, wider),
            }
        }));
        self.seen_tags.push(tags);
        self.seen_symbols.push(symbols);
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    pub fn last_tag(&self, state: u32) -> u32 {
        self.states[state as usize].tag
    }

    /// The tags that `state` does not leave to the root. Every history that saw a tag is longer
    /// than its last tag alone, which saw it too.
    pub fn own_tags(&self, state: u32) -> impl Iterator<Item = u32> {
        self.seen_tags[1 + self.last_tag(state) as usize]
            .iter()
            .map(|seen| seen.tag)
    }

    /// What a step from `state` on any other tag weighs, beyond that step from the root.
    pub fn weight_to_root(&self, state: u32) -> f64 {
        let states =
            std::iter::successors(Some(state), |&at| Some(self.states[at as usize].shorter));
        states
            .take_while(|&at| at != ROOT)
            .map(|at| self.states[at as usize].back_off)
            .sum()
    }

    /// The next state and the log-probability, after backing off as far as it takes.
    pub fn step(&self, state: u32, symbol: u32) -> (u32, f64) {
        let (at, of_tag) = self.tag_step(state, self.tags[symbol as usize]);
        let (next, of_symbol) = self.symbol_step(at, symbol);
        (next, of_tag + of_symbol)
    }

    /// The longest history that saw the tag, and the tag's weight.
    fn tag_step(&self, mut at: u32, tag: u32) -> (u32, f64) {
        let mut share = 0.0;
        loop {
            if let Some(seen) = find(&self.seen_tags, at, tag, |seen| seen.tag) {
                return (at, share + seen.weight);
            }
            let state = self.states[at as usize];
            (at, share) = (state.shorter, share + state.back_off);
        }
    }

    /// From a history that saw the symbol's tag.
    fn symbol_step(&self, mut at: u32, symbol: u32) -> (u32, f64) {
        let mut share = 0.0;
        loop {
            if let Some(seen) = find(&self.seen_symbols, at, symbol, |seen| seen.symbol) {
                return (seen.next, share + seen.weight);
            }
            let seen = find(&self.seen_tags, at, self.tags[symbol as usize], |seen| {
                seen.tag
            });
            share += seen.map_or(0.0, |seen| seen.back_off);
            at = self.states[at as usize].shorter;
        }
    }
}

#[inline]
fn find<T>(lists: &Lists<T>, state: u32, key: u32, key_of: impl Fn(&T) -> u32) -> Option<&T> {
    let all = &lists[state as usize];
    match state {
        ROOT => all.get(key as usize),
        _ => all
            .binary_search_by_key(&key, key_of)
            .ok()
            .map(|index| &all[index]),
    }
}
