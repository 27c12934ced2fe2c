//! The largest part that two programs share, however much else they hold.
//!
//! A window is a run of nodes in preorder. Going through one program, a window that the other also
//! holds gains up to 1, by how few programs hold it, and any other window loses a little. The
//! stretch with the greatest sum is the part, and of the two directions the smaller counts.

use hashbrown::{HashMap, HashSet};

use super::features::mixed;
use super::nodes::Nodes;
use crate::lists::Lists;
use crate::{Control, Error, Result};

const WINDOW: usize = 10;
const LOSS: f64 = 0.2;
/// A window gains nothing so soon after its equal, as in a table of zeros.
const REPEAT_DISTANCE: usize = 256;
/// Windows with more holders suggest no pairs, of which they would give too many.
const MAX_HOLDERS: usize = 256;
/// Among fewer programs, what all hold may still be rare in the world.
const LEAST_COUNT: f64 = 8.0;
/// What fewer than this share hold is all about equally telling.
const RARE_SHARE: f64 = 0.02;

#[derive(Clone, Copy)]
struct Place {
    window: u32,
    is_repeat: bool,
}

/// The windows of some programs, and then those of their starter code.
#[derive(Default)]
pub struct Windows {
    ids: HashMap<u64, u32>,
    /// By window, where it was last seen among all the places.
    latest: Vec<usize>,
    places: Lists<Place>,
}

impl Windows {
    pub fn add(&mut self, program: &Nodes) {
        let (labels, start) = (program.label_hashes(), self.places.items().len());
        let windows = (start..).zip(labels.windows(WINDOW));
        self.places.push(windows.map(|(at, labels)| {
            let hash = labels.iter().fold(0, |hash, &label| mixed(hash, label));
            let window = *self.ids.entry(hash).or_insert_with(|| {
                self.latest.push(at);
                self.latest.len() as u32 - 1
            });
            let before = std::mem::replace(&mut self.latest[window as usize], at);
            let is_repeat = (start..at).contains(&before) && at - before <= REPEAT_DISTANCE;
            Place { window, is_repeat }
        }));
    }
}

pub struct Parts {
    count: usize,
    places: Lists<Place>,
    /// By window, the programs that hold it, in order.
    holders: Lists<u32>,
    gains: Vec<f64>,
}

impl Parts {
    /// `votes` say how much each program counts as a holder. Those without one are starter code.
    pub fn new(windows: Windows, votes: &[f64]) -> Result<Self> {
        let Windows { places, latest, .. } = windows;
        if votes.len() > places.len() {
            return Err(Error::invalid("expected at most a vote for each program"));
        }
        let mut distinct = Lists::default();
        for program in 0..places.len() {
            let mut windows = Vec::from_iter(places[program].iter().map(|place| place.window));
            windows.sort_unstable();
            windows.dedup();
            distinct.push(windows);
        }
        let entries = (0..places.len()).flat_map(|program| {
            (distinct[program].iter()).map(move |&window| (window as usize, program as u32))
        });
        let holders = Lists::bucket(latest.len(), entries);
        let count = votes.len() as f64;
        let rarity = |held: f64| {
            (count.max(LEAST_COUNT) / ((1.0 - RARE_SHARE) * held + RARE_SHARE * count)).ln()
        };
        let gain = |window: usize| {
            let held = holders[window].iter().map(|&at| votes.get(at as usize));
            let held: Option<f64> = held.sum();
            held.map_or(0.0, |held| {
                (rarity(held) / rarity(2.0)).clamp(0.0, 1.0).powi(2)
            })
        };
        Ok(Self {
            count: votes.len(),
            gains: (0..holders.len()).map(gain).collect(),
            places,
            holders,
        })
    }

    /// The size of each pair's largest shared part.
    pub fn largest(&self, pairs: &[(usize, usize)], control: &Control) -> Result<Vec<f64>> {
        if pairs.iter().any(|&(a, b)| a.max(b) >= self.count) {
            return Err(Error::invalid("there is no program of that number"));
        }
        let both_ways = (pairs.iter().zip(0..)).flat_map(|(&(a, b), at)| [(a, b, at), (b, a, at)]);
        let mut both_ways: Vec<(usize, usize, usize)> = both_ways.collect();
        both_ways.sort_unstable();
        let tasks = Vec::from_iter(both_ways.chunk_by(|a, b| a.0 == b.0));
        let found = control.map(tasks.into_iter(), |task| {
            let held = HashSet::from_iter(self.places[task[0].0].iter().map(|place| place.window));
            let stretch = |&(_, program, _): &_| self.best_stretch(program, &held);
            Ok(Vec::from_iter(task.iter().map(stretch)))
        })?;
        let mut sizes = vec![f64::INFINITY; pairs.len()];
        for (&(_, _, at), size) in both_ways.iter().zip(found.into_iter().flatten()) {
            sizes[at] = size.min(sizes[at]);
        }
        Ok(sizes)
    }

    fn gain(&self, place: &Place) -> f64 {
        if place.is_repeat {
            0.0
        } else {
            self.gains[place.window as usize]
        }
    }

    fn best_stretch(&self, program: usize, held: &HashSet<u32>) -> f64 {
        let (mut sum, mut best) = (0.0_f64, 0.0_f64);
        for place in &self.places[program] {
            sum = match held.contains(&place.window) {
                true => sum + self.gain(place),
                false => (sum - LOSS).max(0.0),
            };
            best = best.max(sum);
        }
        best
    }

    /// The pairs `(earlier, later)` whose part has at least this size, with `later` from `first` on.
    pub fn pairs(
        &self,
        least: f64,
        first: usize,
        control: &Control,
    ) -> Result<Vec<(usize, usize)>> {
        const PROGRAMS_PER_TASK: usize = 64;
        let laters = Vec::from_iter(first..self.count);
        let found = control.map(laters.chunks(PROGRAMS_PER_TASK), |laters| {
            // No stretch gains more than all the shared windows together.
            let (mut sums, mut pairs) = (vec![0.0; self.count], Vec::new());
            for &later in laters {
                for place in &self.places[later] {
                    let (holders, gain) = (&self.holders[place.window as usize], self.gain(place));
                    if gain > 0.0 && holders.len() <= MAX_HOLDERS {
                        let earlier = holders.iter().take_while(|&&at| (at as usize) < later);
                        earlier.for_each(|&at| sums[at as usize] += gain);
                    }
                }
                let earlier = (0..later).filter(|&at| std::mem::take(&mut sums[at]) >= least);
                pairs.extend(earlier.map(|earlier| (earlier, later)));
            }
            Ok(pairs)
        })?;
        let pairs = found.concat();
        let sized = pairs.iter().zip(self.largest(&pairs, control)?);
        let large = sized.filter(|&(_, size)| size >= least);
        Ok(large.map(|(&pair, _)| pair).collect())
    }
}
