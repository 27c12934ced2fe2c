//! A head start for the linear kernel: the same blocks, over explicit weight vectors (Keerthi et
//! al. 2008).

use super::block::Scratch;
use super::{JointProblem, JointSolution, MIN_SELF_KERNEL};
use crate::solver::Features;
use crate::solver::Stopping;
use crate::solver::descent::MAX_PASSES;
use crate::{Control, Error, Result};

/// Stops after a whole pass within the tolerance, or when its budget is spent.
/// `private` is added to the diagonal of the kernel matrix, unless it is empty.
pub fn descend(
    vectors: &dyn Features,
    private: &[f64],
    problem: &JointProblem,
    stopping: Stopping,
    control: &Control,
) -> Result<JointSolution> {
    let (count, classes) = (vectors.count(), problem.class_count);
    let all: Vec<_> = (0..count)
        .filter(|&item| problem.costs[item] > 0.0)
        .collect();
    let mut beta = vec![0.0; count * classes];
    let mut weights = bytemuck::try_zeroed_vec(vectors.width() * classes).map_err(|()| {
        Error::invalid("a weight per feature and class is beyond the limit of the available memory")
    })?;
    let (mut biases, mut scores) = (vec![0.0; classes], vec![0.0; classes]);
    let (mut scratch, mut random) = (Scratch::default(), fastrand::Rng::with_seed(0));
    let (mut visits, mut steps, mut converged) = (0, 0, false);
    // An example that needs no step waits longer and longer for its next visit. So the few that
    // contradict each other, and need hundreds of steps, do not drag the rest along.
    let (mut waits, mut due) = (vec![1_u32; count], vec![0_u32; count]);
    let (mut active, mut meter) = (all.clone(), control.meter());
    for pass in 0_u32.. {
        if visits >= MAX_PASSES * count || steps + active.len() as u64 > stopping.max_iterations {
            break;
        }
        random.shuffle(&mut active);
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

            let violation = block.violation(&scores, beta);
            worst = worst.max(violation);
            waits[item] = match violation {
                _ if violation >= 0.5 * stopping.tolerance => 1,
                _ if violation > -0.25 => waits[item].saturating_mul(4),
                _ => waits[item].saturating_mul(16),
            };
            due[item] = pass.saturating_add(waits[item]);
            if violation >= 0.1 * stopping.tolerance {
                let own = (vectors.squared_length(item, None) + private + problem.offset)
                    .max(MIN_SELF_KERNEL);
                block.solve(own, &scores, beta, &mut scratch);
                for &(class, change) in &scratch.changes {
                    biases[class] += problem.offset * change;
                    vectors.add_to_class(item, change, (class, classes), &mut weights);
                }
                steps += 1;
            }
        }
        let is_calm = worst < stopping.tolerance;
        if is_calm && active.len() == all.len() {
            converged = true;
            break;
        }
        active.clear();
        active.extend(all.iter().filter(|&&item| is_calm || due[item] <= pass + 1));
        meter.spend(count)?;
    }
    Ok(JointSolution {
        coefficients: beta,
        iterations: steps,
        converged,
    })
}
