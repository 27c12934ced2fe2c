//! A step on two examples at once.
//!
//! Where two equal examples have different classes, each one's own step undoes the other's, and
//! both creep towards their bounds: about C steps each. A *trade* moves them together. One example
//! shifts an amount from one class to another, and the other example shifts it back, so the
//! weights change only by as much as the two examples differ.

use super::Slack;
use super::block::Block;

/// One of the two examples.
pub struct Trader<'a, S> {
    pub block: Block,
    /// By class.
    pub beta: &'a [f64],
    /// Its score for a class.
    pub score: S,
}

impl<S: Fn(usize) -> f64> Trader<'_, S> {
    fn gradient(&self, class: usize) -> f64 {
        f64::from(class == self.block.class) - (self.score)(class)
    }

    fn room_to_rise(&self, class: usize) -> f64 {
        bounds(self.block, class).1 - self.beta[class]
    }

    fn room_to_fall(&self, class: usize) -> f64 {
        self.beta[class] - bounds(self.block, class).0
    }
}

/// The first example's side of a trade.
#[derive(Clone, Copy)]
pub struct Trade {
    pub from: usize,
    pub to: usize,
    pub amount: f64,
    /// Of the dual objective.
    pub gain: f64,
}

impl Trade {
    /// Between the two classes along which the dual rises fastest, if it rises at all. `distance`
    /// is the examples' squared distance.
    pub fn best<S: Fn(usize) -> f64>(
        first: Trader<S>,
        second: Trader<S>,
        distance: f64,
    ) -> Option<Self> {
        let slope = |class| first.gradient(class) - second.gradient(class);
        let by_slope = |a: &usize, b: &usize| slope(*a).total_cmp(&slope(*b));
        let inflow = |class| first.room_to_rise(class).min(second.room_to_fall(class));
        let outflow = |class| first.room_to_fall(class).min(second.room_to_rise(class));
        let classes = 0..first.beta.len();
        let to = classes
            .clone()
            .filter(|&class| inflow(class) > 0.0)
            .max_by(by_slope)?;
        let from = classes
            .filter(|&class| outflow(class) > 0.0)
            .min_by(by_slope)?;
        let (slope, curvature) = (slope(to) - slope(from), 2.0 * distance.max(0.0));
        let amount = (slope / curvature).min(inflow(to)).min(outflow(from));
        let gain = amount * (slope - 0.5 * curvature * amount);
        // Between equal examples, a slope that is only rounding would move them for nothing.
        (slope > 1e-9).then_some(Self {
            from,
            to,
            amount,
            gain,
        })
    }

    /// The second example's side.
    pub fn reversed(self) -> Self {
        Self {
            from: self.to,
            to: self.from,
            ..self
        }
    }

    pub fn apply(self, block: Block, beta: &mut [f64]) {
        for (class, change) in [(self.from, -self.amount), (self.to, self.amount)] {
            let ((lowest, highest), value) = (bounds(block, class), beta[class] + change);
            // Land exactly on a bound, or rounding would leave the coefficient free.
            let is_at = |bound: &f64| (value - bound).abs() <= 1e-14 * block.cost;
            beta[class] = [lowest, highest].into_iter().find(is_at).unwrap_or(value);
        }
    }
}

fn bounds(block: Block, class: usize) -> (f64, f64) {
    match (class == block.class, block.slack) {
        (true, Slack::PerClass) => (0.0, f64::INFINITY),
        (true, Slack::Max) => (0.0, block.cost),
        (false, _) => (-block.cost, 0.0),
    }
}
