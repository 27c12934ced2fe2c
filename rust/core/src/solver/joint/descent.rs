//! A head start for the linear kernel: the same blocks, over explicit weight vectors (Keerthi et
//! al. 2008).

use super::block::Scratch;
use super::{JointProblem, MIN_SELF_KERNEL};
use crate::kernel::vector::{Vectors, square};
use crate::solver::Stopping;
use crate::solver::descent::MAX_PASSES;
use crate::{Control, Result, simd};

/// Returns coefficients near the optimum, and the number of steps taken.
pub fn descend(
    vectors: &Vectors,
    problem: &JointProblem,
    stopping: Stopping,
    control: &Control,
) -> Result<(Vec<f64>, u64)> {
    let (count, classes) = (vectors.count(), problem.class_count);
    let all: Vec<_> = (0..count)
        .filter(|&item| problem.costs[item] > 0.0)
        .collect();
    let mut beta = vec![0.0; count * classes];
    // By feature, then by class.
    let mut weights = vec![0.0; vectors.feature_count() * classes];
    let (mut biases, mut scores) = (vec![0.0; classes], vec![0.0; classes]);
    let mut active = all.clone();
    let (mut scratch, mut random) = (Scratch::default(), fastrand::Rng::with_seed(0));
    let (mut visits, mut steps) = (0, 0);
    let mut last_violation = f64::INFINITY;
    while visits < MAX_PASSES * count && steps + active.len() as u64 <= stopping.max_iterations {
        random.shuffle(&mut active);
        let is_whole = active.len() == all.len();
        visits += active.len();
        let (mut worst, mut kept): (f64, _) = (0.0, Vec::new());
        let mut meter = control.meter();
        control.check()?;
        for &item in &active {
            let (row, block) = (vectors.row(item), problem.block(item));
            meter.spend(row.len() * classes)?;
            scores.copy_from_slice(&biases);
            simd::dispatch(
                #[inline(always)]
                || {
                    for &(id, value) in row {
                        let pairs = scores.iter_mut().zip(&weights[id as usize * classes..]);
                        pairs.for_each(|(score, weight)| *score += value * weight);
                    }
                },
            );
            let beta = &mut beta[item * classes..][..classes];
            let violation = block.violation(&scores, beta);
            worst = worst.max(violation);
            if violation >= -last_violation {
                kept.push(item);
            }
            if violation >= 0.1 * stopping.tolerance {
                let own = (square(row) + problem.offset).max(MIN_SELF_KERNEL);
                block.solve(own, &scores, beta, &mut scratch);
                for &(class, change) in &scratch.changes {
                    biases[class] += problem.offset * change;
                    row.iter()
                        .for_each(|&(id, x)| weights[id as usize * classes + class] += change * x);
                }
                steps += 1;
            }
        }
        (active, last_violation) = (kept, worst);
        if worst < 0.5 * stopping.tolerance {
            if is_whole {
                break;
            }
            (active, last_violation) = (all.clone(), f64::INFINITY);
        }
    }
    Ok((beta, steps))
}
