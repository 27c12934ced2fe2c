//! A head start for the linear kernel: the same blocks, over explicit weight vectors (Keerthi et
//! al. 2008).

use super::block::Scratch;
use super::damping::Damping;
use super::trade::{Trade, Trader};
use super::{JointProblem, JointSolution, MIN_SELF_KERNEL};
use crate::solver::Features;
use crate::solver::Stopping;
use crate::{Control, Error, Result, simd};

/// Twins are looked for once in this many passes, among the examples that are still moving.
const PASSES_PER_TWIN_SEARCH: u32 = 16;
/// Each is tried against this many of its twins.
const MAX_TWINS: usize = 8;

/// Stops after a whole pass within the tolerance, or at the cap on steps, or after the work of
/// `max_passes` passes over all examples.
/// `private` is added to the diagonal of the kernel matrix, unless it is empty.
pub fn descend(
    vectors: &dyn Features,
    private: &[f64],
    problem: &JointProblem,
    stopping: Stopping,
    max_passes: usize,
    control: &Control,
) -> Result<JointSolution> {
    let (count, classes) = (vectors.count(), problem.class_count);
    let all: Vec<_> = (0..count)
        .filter(|&item| problem.costs[item] > 0.0)
        .collect();
    let mut beta = problem
        .start
        .map_or_else(|| vec![0.0; count * classes], Vec::from);
    let mut weights = bytemuck::try_zeroed_vec(vectors.width() * classes).map_err(|()| {
        Error::invalid("a weight per feature and class is beyond the limit of the available memory")
    })?;
    let (mut biases, mut scores) = (vec![0.0; classes], vec![0.0; classes]);
    for (at, &value) in beta.iter().enumerate().filter(|&(_, &value)| value != 0.0) {
        biases[at % classes] += problem.offset * value;
        vectors.add_to_class(at / classes, value, (at % classes, classes), &mut weights);
    }
    let (squares, with_mean) = kernel_values(vectors, private, problem.offset, control)?;
    let mut damping = Damping::new(&squares, &with_mean, classes);
    let (mut scratch, mut random) = (Scratch::default(), fastrand::Rng::with_seed(0));
    let (mut visits, mut steps, mut converged) = (0, 0, false);
    // An example that needs no step waits longer and longer for its next visit. So the few that
    // contradict each other, and need hundreds of steps, do not drag the rest along.
    let (mut waits, mut due) = (vec![1_u32; count], vec![0_u32; count]);
    let (mut active, mut meter) = (all.clone(), control.meter());
    for pass in 0_u32.. {
        if visits >= max_passes.saturating_mul(count) || steps >= stopping.max_iterations {
            break;
        }
        random.shuffle(&mut active);
        if pass % PASSES_PER_TWIN_SEARCH == PASSES_PER_TWIN_SEARCH - 1 {
            let has_no_private =
                |&&item: &&usize| private.get(item).is_none_or(|&square| square == 0.0);
            let candidates = active.iter().filter(has_no_private).copied();
            for twins in find_twins(vectors, candidates, &weights, classes) {
                meter.spend(64 * classes)?;
                trade_twins(problem, twins, &mut beta);
            }
        }
        visits += active.len() + count / 1000;
        let mut worst: f64 = 0.0;
        for &item in &active {
            let block = problem.block(item);
            meter.spend(64 * classes)?;
            vectors.class_scores(item, &weights, &mut scores);
            let beta = &mut beta[item * classes..][..classes];
            let private = private.get(item).copied().unwrap_or(0.0);
            for ((score, bias), beta) in scores.iter_mut().zip(&biases).zip(&*beta) {
                *score += bias + private * beta;
            }
            let held = damping.as_ref().map_or(0.0, |damping| damping.held[item]);
            if let Some(damping) = &damping {
                simd::add_scaled(&mut scores, -held, &damping.lags);
            }

            let violation = block.violation(&scores, beta);
            worst = worst.max(violation);
            waits[item] = match violation {
                _ if violation >= 0.5 * stopping.tolerance => 1,
                _ if violation > -0.25 => waits[item].saturating_mul(4),
                _ => waits[item].saturating_mul(16),
            };
            due[item] = pass.saturating_add(waits[item]);
            if violation >= 0.1 * stopping.tolerance && steps < stopping.max_iterations {
                let self_kernel = (squares[item] - held * held).max(MIN_SELF_KERNEL);
                block.solve(self_kernel, &scores, beta, &mut scratch);
                for &(class, change) in &scratch.changes {
                    biases[class] += problem.offset * change;
                    vectors.add_to_class(item, change, (class, classes), &mut weights);
                    if let Some(damping) = &mut damping {
                        damping.lags[class] += change * held;
                    }
                }
                steps += 1;
            }
        }
        let drift = damping
            .as_mut()
            .map_or(0.0, |damping| damping.release(|_, _, _| ()));
        let is_calm = worst.max(drift) < stopping.tolerance;
        // What is left of the lags is settled by plain steps.
        if is_calm && active.len() == all.len() && damping.take().is_none() {
            converged = true;
            break;
        }
        active.clear();
        active.extend(all.iter().filter(|&&item| is_calm || due[item] <= pass + 1));
        meter.spend(count)?;
    }
    Ok(JointSolution {
        coefficients: beta,
        scores: Vec::new(),
        iterations: steps,
        converged,
    })
}

/// Each item's kernel value with itself, and with the mean of all.
fn kernel_values(
    vectors: &dyn Features,
    private: &[f64],
    offset: f64,
    control: &Control,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (count, mut mean) = (vectors.count(), vec![0.0; vectors.width()]);
    let mut meter = control.meter();
    for item in 0..count {
        vectors.add(item, 1.0 / count as f64, &mut mean);
        meter.spend(64)?;
    }
    let pairs = control.map_items(count, |item| {
        let square = vectors.squared_length(item, None) + private.get(item).unwrap_or(&0.0);
        Ok((square + offset, vectors.dot(item, &mean) + offset))
    })?;
    Ok(pairs.into_iter().unzip())
}

/// Pairs of items with equal vectors. Those have equal scores, which sorting brings together.
fn find_twins(
    vectors: &dyn Features,
    items: impl Iterator<Item = usize>,
    weights: &[f64],
    class_count: usize,
) -> Vec<[usize; 2]> {
    let mut scores = vec![0.0; class_count];
    let mut hashed = Vec::from_iter(items.map(|item| {
        vectors.class_scores(item, weights, &mut scores);
        let mix = |hash: u64, score: &f64| hash.rotate_left(7) ^ score.to_bits();
        (scores.iter().fold(0, mix), item)
    }));
    hashed.sort_by_key(|&(hash, _)| hash);
    let mut twins = Vec::new();
    for (at, &(hash, item)) in hashed.iter().enumerate() {
        let alike = hashed[at + 1..]
            .iter()
            .take(MAX_TWINS)
            .filter(|other| other.0 == hash);
        let equal = alike.filter(|other| vectors.squared_length(item, Some(other.1)) == 0.0);
        twins.extend(equal.map(|other| [item, other.1]));
    }
    twins
}

/// Twins' trades change no weight, and their scores cancel out of the slope.
fn trade_twins(problem: &JointProblem, [first, second]: [usize; 2], beta: &mut [f64]) {
    let classes = problem.class_count;
    for _ in 0..classes {
        let trader = |item| Trader {
            block: problem.block(item),
            beta: &beta[item * classes..][..classes],
            score: |_| 0.0,
        };
        let Some(trade) = Trade::best(trader(first), trader(second), 0.0) else {
            return;
        };
        for (item, trade) in [(first, trade), (second, trade.reversed())] {
            trade.apply(problem.block(item), &mut beta[item * classes..]);
        }
    }
}
