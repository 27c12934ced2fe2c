//! The solvers' answers against the conditions that define an optimum.
//!
//! Each problem is solved on every form of kernel matrix, and on both sides of `MAX_ACTIVE`, above
//! which rounds and head starts begin.

use std::sync::Arc;

use super::gram::MAX_ACTIVE;
use super::*;
use crate::Control;
use crate::kernel::vector::{Header, Rule, VectorBatch, Vectors};

const WIDTH: usize = 4;
const CLASSES: usize = 3;
const SIZES: [usize; 2] = [30, MAX_ACTIVE + 44];
const STOPPING: Stopping = Stopping {
    tolerance: 1e-4,
    max_iterations: 10_000_000,
};

type Point = [f64; WIDTH];

/// Overlapping clouds, one per class. Every tenth point repeats the one before, in another class.
fn clouds(count: usize) -> (Vec<Point>, Vec<usize>) {
    let mut random = fastrand::Rng::with_seed(count as u64);
    let classes = Vec::from_iter((0..count).map(|item| item % CLASSES));
    let mut points = Vec::<Point>::new();
    for (item, &class) in classes.iter().enumerate() {
        let point = std::array::from_fn(|axis| random.f64() + 0.7 * f64::from(axis == class));
        points.push(if item % 10 == 9 {
            points[item - 1]
        } else {
            point
        });
    }
    (points, classes)
}

fn dot(x: &Point, z: &Point) -> f64 {
    x.iter().zip(z).map(|(x, z)| x * z).sum()
}

/// `Σ coefficient · point`
fn weighted_sum(points: &[Point], coefficient: impl Fn(usize) -> f64) -> Point {
    std::array::from_fn(|axis| {
        (0..points.len())
            .map(|v| coefficient(v) * points[v][axis])
            .sum()
    })
}

/// Calls `check` with the points' linear kernel in each form that the solvers take.
fn for_each_gram(points: &[Point], mut check: impl FnMut(&str, &mut dyn Gram, &Control)) {
    let (count, control) = (points.len(), &Control::unobserved(1));
    let values = Vec::from_iter(points.iter().flat_map(|x| points.iter().map(|z| dot(x, z))));
    check(
        "precomputed",
        &mut Precomputed::new(&values, count),
        control,
    );

    let dense = Dense {
        values: points.as_flattened(),
        width: WIDTH,
    };
    check("dense", &mut Linear::new(&dense), control);

    let mut sparse = Vectors::unnamed(WIDTH);
    points
        .iter()
        .for_each(|&point| sparse.rows.push((0..).zip(point)));
    check("sparse", &mut Linear::new(&sparse), control);

    let starts = Vec::from_iter((0..=count).map(|item| item * WIDTH));
    let columns = Vec::from_iter((0..count * WIDTH).map(|entry| entry % WIDTH));
    let named = Vectors::from_csr(
        &starts,
        &columns,
        points.as_flattened(),
        Header::Numbers(WIDTH),
        control,
    )
    .unwrap();
    let batch = VectorBatch::new(
        Rule::Linear { normalize: false },
        named,
        None,
        Vec::from_iter(0..count),
    );
    let a_third_of_the_rows = count / 3 * count * size_of::<f64>();
    let mut cache = RowCache::new(Arc::new(batch), a_third_of_the_rows, control).unwrap();
    check("cached", &mut cache, control);
}

/// At the optimum, no coefficient could move within its bounds and raise the objective.
fn assert_optimal(points: &[Point], problem: &Problem) {
    let variable = |v: usize| -> Point {
        let rival = problem
            .rivals
            .map_or([0.0; WIDTH], |rivals| points[rivals[v]]);
        std::array::from_fn(|axis| points[problem.items[v]][axis] - rival[axis])
    };
    let variables = Vec::from_iter((0..problem.items.len()).map(variable));
    for_each_gram(points, |form, gram, control| {
        let solution = solve(gram, problem, STOPPING, control).unwrap();
        assert!(solution.converged, "{form}");
        let beta = &solution.coefficients;
        let weights = weighted_sum(&variables, |v| beta[v]);
        for (v, x) in variables.iter().enumerate() {
            let slope = problem.target[v]
                - dot(x, &weights)
                - solution.intercept
                - problem.ridge[v] * beta[v];
            let (lower, upper) = (problem.lower[v], problem.upper[v]);
            assert!(
                lower <= beta[v] && beta[v] <= upper,
                "{form}: {v} is out of bounds"
            );
            assert!(
                beta[v] == upper || slope < STOPPING.tolerance,
                "{form}: {v} should rise"
            );
            assert!(
                beta[v] == lower || slope > -STOPPING.tolerance,
                "{form}: {v} should fall"
            );
        }
        match problem.has_intercept {
            true => assert!(beta.iter().sum::<f64>().abs() < 1e-9, "{form}"),
            false => assert_eq!(solution.intercept, 0.0, "{form}"),
        }
    });
}

/// The hinge loss bounds each coefficient by the cost. The squared hinge has a ridge instead.
const HINGE_AND_SQUARED: [(f64, f64); 2] = [(2.0, 0.0), (f64::INFINITY, 0.25)];

#[test]
fn binary_problems_end_at_their_optimum() {
    for count in SIZES {
        let (points, classes) = clouds(count);
        let signs = Vec::from_iter(
            classes
                .iter()
                .map(|&class| if class == 0 { 1.0 } else { -1.0 }),
        );
        for (bound, ridge) in HINGE_AND_SQUARED {
            let problem = Problem {
                items: &Vec::from_iter(0..count),
                rivals: None,
                target: &signs,
                lower: &Vec::from_iter(signs.iter().map(|sign| (sign * bound).min(0.0))),
                upper: &Vec::from_iter(signs.iter().map(|sign| (sign * bound).max(0.0))),
                ridge: &vec![ridge; count],
                has_intercept: true,
                total: 0.0,
                watched: &[],
                start_outputs: None,
                start: None,
            };
            assert_optimal(&points, &problem);
        }
    }
}

#[test]
fn contradictory_preferences_end_at_their_optimum() {
    for count in SIZES {
        let (points, _) = clouds(20);
        let mut random = fastrand::Rng::with_seed(1);
        let mut draw = || Vec::from_iter((0..count).map(|_| random.usize(..points.len())));
        let (items, rivals) = (draw(), draw());
        for (bound, ridge) in HINGE_AND_SQUARED {
            let problem = Problem {
                items: &items,
                rivals: Some(&rivals),
                target: &vec![1.0; count],
                lower: &vec![0.0; count],
                upper: &vec![bound; count],
                ridge: &vec![ridge; count],
                has_intercept: false,
                total: 0.0,
                watched: &[],
                start_outputs: None,
                start: None,
            };
            assert_optimal(&points, &problem);
        }
    }
}

/// Feasible coefficients are optimal if the dual objective meets the primal one.
#[test]
fn joint_problems_close_their_duality_gap() {
    const COST: f64 = 0.5;
    const OFFSET: f64 = 1.0;
    for (count, slack) in SIZES
        .into_iter()
        .flat_map(|count| [(count, Slack::PerClass), (count, Slack::Max)])
    {
        let (points, classes) = clouds(count);
        let problem = JointProblem {
            classes: &classes,
            class_count: CLASSES,
            costs: &vec![COST; count],
            slack,
            offset: OFFSET,
            start: None,
        };
        for_each_gram(&points, |form, gram, control| {
            let solution = solve_joint(gram, &problem, STOPPING, control).unwrap();
            assert!(solution.converged, "{form}");
            let (beta, _) = solution.coefficients.as_chunks::<CLASSES>();
            let weights: [Point; CLASSES] =
                std::array::from_fn(|class| weighted_sum(&points, |item| beta[item][class]));
            let totals: [f64; CLASSES] =
                std::array::from_fn(|class| beta.iter().map(|row| row[class]).sum());
            let square = |class: usize| {
                dot(&weights[class], &weights[class]) + OFFSET * totals[class].powi(2)
            };
            let regulariser = 0.5 * (0..CLASSES).map(square).sum::<f64>();

            let (mut primal, mut dual) = (regulariser, -regulariser);
            for ((point, &correct), beta) in points.iter().zip(&classes).zip(beta) {
                let score = |class: usize| dot(point, &weights[class]) + OFFSET * totals[class];
                let others = || (0..CLASSES).filter(|&class| class != correct);
                let shortfalls =
                    others().map(|class| (1.0 - score(correct) + score(class)).max(0.0));
                primal += COST
                    * match slack {
                        Slack::PerClass => shortfalls.sum(),
                        Slack::Max => shortfalls.fold(0.0, f64::max),
                    };
                dual += beta[correct];
                assert!(beta.iter().sum::<f64>().abs() < 1e-9, "{form}");
                assert!(
                    others().all(|class| (-COST - 1e-9..=0.0).contains(&beta[class])),
                    "{form}"
                );
                assert!(
                    slack == Slack::PerClass || beta[correct] <= COST + 1e-9,
                    "{form}"
                );
            }
            let gap = primal - dual;
            assert!(
                (-1e-9..STOPPING.tolerance * COST * count as f64).contains(&gap),
                "{form}: {gap}"
            );
        });
    }
}
