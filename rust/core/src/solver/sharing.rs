//! How the problems of one fit share the threads and the kernel's rows.

use super::shrinking::{Solver, solve};
use super::{Gram, Linear, Problem, Solution, Stopping};
use crate::{Control, Result};

/// How many problems are under way at once. Each holds a few numbers per example.
const SIDE_BY_SIDE: usize = 32;

/// Problems that share only their vectors or an index each get a thread. Others share the rows of a
/// cache.
pub fn solve_all<'a>(
    gram: &mut dyn Gram,
    problems: &'a [(Problem, Stopping)],
    control: &'a Control,
) -> Result<Vec<Solution>> {
    if let Some(vectors) = gram.vectors() {
        return control.map(problems.iter(), |(problem, stopping)| {
            solve(&mut Linear::new(vectors), problem, *stopping, control)
        });
    }
    if let Some(uncached) = gram.uncached() {
        return control.map(problems.iter(), |(problem, stopping)| {
            solve(&mut { uncached }, problem, *stopping, control)
        });
    }
    // A gradient is off by at most the error of a value times Σ|β|. The solver stops only when the
    // true gradients must be within the tolerance too.
    const SHARE_FOR_ROUNDING: f64 = 0.25;
    let bearable = |(problem, stopping): &(Problem, Stopping)| {
        SHARE_FOR_ROUNDING * stopping.tolerance / gap_per_error(problem)
    };
    let error = gram.allow_error(problems.iter().map(bearable).fold(f64::INFINITY, f64::min));
    let start = |gram: &mut dyn Gram, (problem, stopping): &'a (Problem, Stopping)| {
        let margin = if error > 0.0 {
            error * gap_per_error(problem)
        } else {
            0.0
        };
        let tolerance = stopping.tolerance - margin;
        Solver::start(
            gram,
            problem,
            Stopping {
                tolerance,
                ..*stopping
            },
            control,
        )
    };
    let solve_group = |group: &'a [(Problem, Stopping)]| {
        let solvers = group.iter().map(|problem| start(gram, problem));
        let mut solvers = solvers.collect::<Result<Vec<_>>>()?;
        advance_side_by_side(gram, &mut solvers, control)?;
        solvers
            .into_iter()
            .map(|solver| solver.finish(gram))
            .collect()
    };
    let groups: Result<Vec<Vec<_>>> = problems.chunks(SIDE_BY_SIDE).map(solve_group).collect();
    gram.allow_error(0.0);
    Ok(groups?.into_iter().flatten().collect())
}

/// Where the cache has room for all rows, the threads take turns at two jobs: computing the rows
/// that the solvers want, and running each solver until it wants another.
fn advance_side_by_side(
    gram: &mut dyn Gram,
    solvers: &mut [Solver],
    control: &Control,
) -> Result<()> {
    while control.threads() > 1 && solvers.len() > 1 {
        let wanted = Vec::from_iter(solvers.iter().flat_map(Solver::wanted_items));
        let Some(held) = gram.hold(&wanted, control)?.filter(|_| !wanted.is_empty()) else {
            break;
        };
        control.map(solvers.iter_mut(), |solver| {
            solver.advance(&mut { held }, |item| held.has_row(item))
        })?;
    }
    Ok(())
}

/// By how much two gradients can drift apart if each kernel value is off by 1.
fn gap_per_error(problem: &Problem) -> f64 {
    let bounds = problem.lower.iter().zip(problem.upper);
    let values_per_entry = if problem.rivals.is_some() { 4.0 } else { 1.0 };
    2.0 * values_per_entry * bounds.map(|(lower, upper)| upper.max(-lower)).sum::<f64>()
}
