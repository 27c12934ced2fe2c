//! Lets the solver take long steps on data that lie far from the origin.
//!
//! Such examples are nearly parallel, so a step on one moves all scores alike, and must be tiny.
//! We therefore hold back most of what a step adds along the examples' mean direction. That *lag*
//! is released little by little, once per pass, when the steps of all examples have largely
//! cancelled. This is the proximal method of multipliers, so the optimum is the same.

/// Below this ratio of squared lengths, along the mean direction and across it, nothing is held.
const MIN_IMBALANCE: f64 = 4.0;
/// What is left along the mean direction, as a share of the squared length across it.
const SHARE_LEFT: f64 = 0.1;

pub struct Damping {
    /// By example, the part of its length along the mean direction that is held back.
    pub held: Vec<f64>,
    /// By class. An example's score is short by `held · lag`.
    pub lags: Vec<f64>,
    /// The share of the lags that a pass releases.
    rate: f64,
}

impl Damping {
    /// From each example's kernel values with itself and with the mean of all. None if the
    /// examples are spread well enough.
    pub fn new(squares: &[f64], with_mean: &[f64], class_count: usize) -> Option<Self> {
        let mean_square = with_mean.iter().sum::<f64>() / with_mean.len() as f64;
        let along = with_mean
            .iter()
            .map(|product| product * product)
            .sum::<f64>()
            / mean_square;
        let across = squares.iter().sum::<f64>() - along;
        let rate = SHARE_LEFT * across / along;
        let factor = ((1.0 - rate) / mean_square).sqrt();
        // Equal examples leave only rounding across.
        (along > MIN_IMBALANCE * across && rate > 1e-12).then(|| Self {
            held: with_mean.iter().map(|product| factor * product).collect(),
            lags: vec![0.0; class_count],
            rate,
        })
    }

    /// Ends a pass. Tells `add` each class and its amount, and returns the largest change of a score.
    pub fn release(&mut self, mut add: impl FnMut(usize, &[f64], f64)) -> f64 {
        let mut largest: f64 = 0.0;
        for (class, lag) in self.lags.iter_mut().enumerate() {
            let amount = self.rate * *lag;
            add(class, &self.held, amount);
            *lag -= amount;
            largest = largest.max(amount.abs());
        }
        largest
            * self
                .held
                .iter()
                .fold(0.0, |most, held| held.abs().max(most))
    }
}
