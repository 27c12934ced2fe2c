//! One kernel's definition, and its windows as machine words.

/// Python has checked it.
pub struct Definition {
    pub length: usize,
    /// Symbols count from 0. A window with any other counts for nothing.
    pub alphabet: usize,
    /// h, up to its last value that is not 0.
    pub by_mismatches: Vec<f64>,
    /// w, by a window's distance from the middle one. Past the end it is 1.
    pub by_distance: Vec<f64>,
    /// Then the alphabet is A, C, G, T, and each window stands for its reverse complement too.
    pub both_strands: bool,
    pub normalize: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Window {
    /// A field of bits per symbol, with the first symbol highest.
    pub word: u64,
    pub weight: f64,
}

pub struct WindowRule {
    definition: Definition,
    /// In a field.
    pub(super) bits: usize,
    /// Each field's top bit, and its other bits.
    pub(super) tops: u64,
    pub(super) lows: u64,
}

impl std::ops::Deref for WindowRule {
    type Target = Definition;

    #[inline(always)]
    fn deref(&self) -> &Definition {
        &self.definition
    }
}

impl WindowRule {
    pub fn new(definition: Definition) -> Self {
        let bits = definition.alphabet.next_power_of_two().ilog2() as usize;
        let ones: u64 = (0..definition.length).map(|at| 1 << (at * bits)).sum();
        let tops = ones << (bits - 1);
        Self {
            definition,
            bits,
            tops,
            lows: tops - ones,
        }
    }

    /// For the same words, under another h. It weighs and normalises nothing.
    pub(super) fn under(&self, by_mismatches: Vec<f64>) -> Self {
        Self::new(Definition {
            by_mismatches,
            by_distance: Vec::new(),
            normalize: false,
            ..self.definition
        })
    }

    /// The most mismatches of two windows that count.
    #[inline(always)]
    pub(super) fn radius(&self) -> usize {
        self.by_mismatches.len() - 1
    }

    pub(super) fn window_count(&self, symbols: &[u8]) -> usize {
        (symbols.len() + 1).saturating_sub(self.length)
    }

    #[inline(always)]
    pub(super) fn weight(&self, start: usize, window_count: usize) -> f64 {
        let distance = start.abs_diff(window_count / 2);
        self.by_distance.get(distance).copied().unwrap_or(1.0)
    }

    /// The windows that count, each with its start.
    #[inline(always)]
    pub(super) fn windows(&self, symbols: &[u8]) -> impl Iterator<Item = (usize, Window)> + Clone {
        let (count, mask) = (self.window_count(symbols), self.tops | self.lows);
        let (mut word, mut run) = (0, 0);
        symbols.iter().enumerate().filter_map(move |(at, &symbol)| {
            // An unknown symbol spoils the fields before it, but those have left with it.
            word = (word << self.bits | u64::from(symbol)) & mask;
            run = if usize::from(symbol) < self.alphabet {
                run + 1
            } else {
                0
            };
            (run >= self.length).then(|| {
                let start = at + 1 - self.length;
                let weight = self.weight(start, count);
                (start, Window { word, weight })
            })
        })
    }

    /// The window, and its reverse complement if that counts.
    #[inline(always)]
    pub(super) fn strands(&self, window: Window) -> impl Iterator<Item = Window> + Clone + use<> {
        let other = self.both_strands.then(|| {
            let word = self.reverse_complement(window.word);
            Window { word, ..window }
        });
        std::iter::once(window).chain(other)
    }

    #[inline(always)]
    pub(super) fn reverse_complement(&self, word: u64) -> u64 {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let reversed = (!word).reverse_bits();
        ((reversed & EVEN) << 1 | reversed >> 1 & EVEN) >> (64 - 2 * self.length)
    }

    /// The top bit of each field in which the words differ.
    #[inline(always)]
    pub(super) fn differences(&self, a: u64, b: u64) -> u64 {
        // Adding ones to a field's lower bits carries into its top unless they are all 0.
        let bits = a ^ b;
        (((bits & self.lows) + self.lows) | bits) & self.tops
    }

    /// How far the field of a window's symbol is shifted.
    #[inline(always)]
    pub(super) fn shift(&self, position: usize) -> usize {
        (self.length - 1 - position) * self.bits
    }

    #[inline(always)]
    pub(super) fn symbol(&self, word: u64, position: usize) -> usize {
        (word >> self.shift(position)) as usize & ((1 << self.bits) - 1)
    }

    /// The word with this symbol at that position.
    #[inline(always)]
    pub(super) fn replaced(&self, word: u64, position: usize, symbol: usize) -> u64 {
        word ^ ((self.symbol(word, position) ^ symbol) as u64) << self.shift(position)
    }

    /// The kernel value of two short lists of windows, pair by pair.
    pub(super) fn product(&self, first: &[Window], second: &[Window]) -> f64 {
        let mut sum = 0.0;
        for b in second.iter().flat_map(|&window| self.strands(window)) {
            for a in first {
                let mismatches = self.differences(a.word, b.word).count_ones() as usize;
                if let Some(value) = self.by_mismatches.get(mismatches) {
                    sum += a.weight * b.weight * value;
                }
            }
        }
        sum
    }

    /// A sequence's distinct words. Its repeats would else meet those of another many times over.
    pub(super) fn bag(&self, symbols: &[u8]) -> Vec<Window> {
        let mut bag = Vec::from_iter(self.windows(symbols).map(|(_, window)| window));
        bag.sort_unstable_by_key(|window| window.word);
        bag.dedup_by(|later, kept| {
            let are_equal = later.word == kept.word;
            kept.weight += f64::from(are_equal) * later.weight;
            are_equal
        });
        bag
    }
}
