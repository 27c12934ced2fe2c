//! Finds the pairs of windows that are close enough to count, without trying all pairs.
//!
//! If two windows differ in at most 3 symbols, one of their halves differs in at most 1. So windows
//! are put into buckets by each half, and a query looks only into the buckets near its own halves.
//! For DNA's usual kernel that leaves one pair in fifty.

use super::planes::Planes;
use super::rule::{Window, WindowRule};
use crate::lists::Lists;
use crate::{Control, Result, simd};

const LANES: usize = 32;
const MAX_KEY_BITS: usize = 16;
/// Smaller buckets would cost more to visit than to scan.
const MIN_BUCKET: usize = 24;
/// So many visits are sorted by bucket, which then comes from memory once for all of them.
const VISITS_PER_ROUND: usize = 1 << 17;

/// A window of some example.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    pub word: u64,
    /// Weights are whole numbers.
    pub weight: u32,
    pub example: u32,
}

/// A run of fields, and how many of them may differ.
struct Part {
    shift: usize,
    key_bits: usize,
    radius: u32,
    /// What a key is XORed with to give those near it.
    changes: Vec<usize>,
}

impl Part {
    fn new(rule: &WindowRule, skipped: usize, fields: usize, radius: usize) -> Self {
        let (key_bits, radius) = (fields * rule.bits, radius as u32);
        let is_near = |&key: &usize| rule.differences(key as u64, 0).count_ones() <= radius;
        Self {
            shift: skipped * rule.bits,
            key_bits,
            radius,
            changes: (0..1 << key_bits).filter(is_near).collect(),
        }
    }

    #[inline(always)]
    fn key(&self, word: u64) -> usize {
        (word >> self.shift) as usize & ((1 << self.key_bits) - 1)
    }

    /// The share of all entries that a query meets.
    fn share(&self) -> f64 {
        self.changes.len() as f64 / f64::from(1 << self.key_bits)
    }

    /// Any pair within the rule's radius is within that of one of these.
    fn choose(rule: &WindowRule, entries: usize) -> Vec<Self> {
        let fitting = (entries / MIN_BUCKET).max(1).ilog(rule.alphabet) as usize;
        let most = fitting.min(MAX_KEY_BITS / rule.bits);
        let Some(rest) = rule.radius().checked_sub(1) else {
            return vec![Self::new(rule, 0, rule.length.min(most), 0)];
        };
        let fields = [rule.length.div_ceil(2), rule.length / 2].map(|half| half.min(most));
        let halves = vec![
            Self::new(rule, 0, fields[0], rest.div_ceil(2)),
            Self::new(rule, fields[0], fields[1], rest / 2),
        ];
        match halves.iter().map(Self::share).sum::<f64>() < 0.5 {
            true => halves,
            false => vec![Self::new(rule, 0, 0, 0)],
        }
    }
}

struct Buckets {
    part: Part,
    entries: Lists<Entry>,
    /// Each entry's lowest 32 bits, for a quick first test. Padded to a whole last chunk.
    prints: Vec<u32>,
}

pub struct Index(Layout);

enum Layout {
    Buckets(Vec<Buckets>),
    Planes(Planes, Vec<Entry>),
}

impl Index {
    /// Of both strands of each example's windows.
    pub fn new(
        rule: &WindowRule,
        bags: impl Iterator<Item = Vec<Window>>,
        control: &Control,
    ) -> Result<Self> {
        let (mut all, mut meter) = (Vec::new(), control.meter());
        for (example, bag) in (0..).zip(bags) {
            meter.spend(bag.len())?;
            let windows = bag.into_iter().flat_map(|window| rule.strands(window));
            all.extend(windows.map(|Window { word, weight }| Entry {
                word,
                weight: weight as u32,
                example,
            }));
        }
        // A query's costs, in about nanoseconds.
        let (parts, count) = (Part::choose(rule, all.len()), all.len() as f64);
        let cost = |part: &Part| 8.0 * part.changes.len() as f64 + 0.4 * part.share() * count;
        if Planes::cost(rule, count).is_some_and(|planes| planes < parts.iter().map(cost).sum()) {
            let planes = Planes::new(rule, all.iter().map(|entry| entry.word));
            return Ok(Self(Layout::Planes(planes, all)));
        }
        let sort = |part: Part| {
            control.check()?;
            let keyed = all.iter().map(|&entry| (part.key(entry.word), entry));
            let entries = Lists::bucket(1 << part.key_bits, keyed);
            let prints = entries.items().iter().map(|entry| entry.word as u32);
            Ok(Buckets {
                prints: prints.chain([0; LANES]).collect(),
                part,
                entries,
            })
        };
        let buckets = parts.into_iter().map(sort).collect::<Result<_>>()?;
        Ok(Self(Layout::Buckets(buckets)))
    }

    pub fn entries(&self) -> &[Entry] {
        match &self.0 {
            Layout::Buckets(by_part) => by_part[0].entries.items(),
            Layout::Planes(_, entries) => entries,
        }
    }

    /// Calls `visit(number of the query, entry, their differences)` once for each pair that counts.
    #[inline(always)]
    pub fn for_each_hit(
        &self,
        rule: &WindowRule,
        queries: &[Window],
        control: &Control,
        mut visit: impl FnMut(usize, &Entry, u64),
    ) -> Result<()> {
        let by_part = match &self.0 {
            Layout::Buckets(by_part) => by_part,
            Layout::Planes(planes, entries) => {
                return planes.for_each_hit(
                    rule,
                    queries,
                    control,
                    #[inline(always)]
                    |query, at| {
                        let entry = &entries[at];
                        visit(
                            query,
                            entry,
                            rule.differences(queries[query].word, entry.word),
                        );
                    },
                );
            }
        };
        let mut meter = control.meter();
        for (number, buckets) in by_part.iter().enumerate() {
            let Buckets { part, entries, .. } = buckets;
            // The second part leaves out the pairs that the first has found.
            let first = &by_part[0].part;
            let first_fields = ((1 << first.key_bits) - 1) * u64::from(number > 0);
            let least_in_first = (first.radius + 1) * u32::from(number > 0);
            let per_round = VISITS_PER_ROUND.div_ceil(part.changes.len());
            for (start, round) in (0..).step_by(per_round).zip(queries.chunks(per_round)) {
                let visits = (start..).zip(round).flat_map(|(query, window): (u32, _)| {
                    let key = part.key(window.word);
                    part.changes.iter().map(move |change| (key ^ change, query))
                });
                let visitors = Lists::bucket(entries.len(), visits);
                for key in (0..entries.len()).filter(|&key| !visitors[key].is_empty()) {
                    let (bucket, span) = (&entries[key], entries.span(key..key + 1));
                    let prints =
                        &buckets.prints[span.start..][..bucket.len().next_multiple_of(LANES)];
                    for &query in &visitors[key] {
                        meter.spend(bucket.len())?;
                        let word = queries[query as usize].word;
                        scan(
                            rule,
                            word as u32,
                            prints,
                            #[inline(always)]
                            |at| {
                                if let Some(entry) = bucket.get(at) {
                                    let differences = rule.differences(word, entry.word);
                                    if differences.count_ones() as usize <= rule.radius()
                                        && (differences & first_fields).count_ones()
                                            >= least_in_first
                                    {
                                        visit(query as usize, entry, differences);
                                    }
                                }
                            },
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// For each query, `Σ weight · factor(example) · h(m)` over all entries.
    pub fn affinities(
        &self,
        rule: &WindowRule,
        queries: &[Window],
        factors: &[f64],
        control: &Control,
    ) -> Result<Vec<f64>> {
        let mut sums = vec![0.0; queries.len()];
        self.for_each_hit(rule, queries, control, |query, entry, differences| {
            let weight = f64::from(entry.weight) * factors[entry.example as usize];
            sums[query] += weight * rule.by_mismatches[differences.count_ones() as usize];
        })?;
        Ok(sums)
    }
}

/// Calls `found` with the place of each print that is within the radius of this one.
#[inline(always)]
fn scan(rule: &WindowRule, print: u32, prints: &[u32], mut found: impl FnMut(usize)) {
    let (lows, tops, radius) = (rule.lows as u32, rule.tops as u32, rule.radius());
    simd::dispatch(
        #[inline(always)]
        move || {
            for (start, chunk) in (0..).step_by(LANES).zip(prints.as_chunks::<LANES>().0) {
                let (mut differences, mut flags) = ([0; LANES], [0; LANES]);
                // By index: `zip` may be inlined too late for the arrays to stay in registers.
                for lane in 0..LANES {
                    let bits = print ^ chunk[lane];
                    differences[lane] = ((bits & lows).wrapping_add(lows) | bits) & tops;
                }
                // Each turn forgives one difference, which is quicker than counting them.
                for _ in 0..radius {
                    for difference in &mut differences {
                        *difference &= difference.wrapping_sub(1);
                    }
                }
                for lane in 0..LANES {
                    flags[lane] = if differences[lane] == 0 { u8::MAX } else { 0 };
                }
                for lane in simd::set_bits(simd::top_bits(flags)) {
                    found(start + lane);
                }
            }
        },
    );
}
