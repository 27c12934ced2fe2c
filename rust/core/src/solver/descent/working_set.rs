//! Coordinate descent on some of the variables, while the others stay fixed.

use super::Point;
use crate::control::Meter;
use crate::pages::Pages;
use crate::solver::features::Extract;
use crate::solver::{Features, Problem, Stopping};
use crate::{Control, Result, simd};

/// A step goes this far, relative to the best for its variable alone. Similar examples then settle
/// in fewer passes.
const OVERSHOOT: f64 = 1.25;
/// The intercept's penalty ρ, as a share of a vector's mean squared length.
const PENALTY_SHARE: f64 = 0.03;

/// All that a step needs, in one cache line. The weights hold only what the round has changed, so
/// a variable's gradient is `target − x·weights − ridge·beta`.
struct Variable {
    target: f64,
    ridge: f64,
    square: f64,
    beta: f64,
    lower: f64,
    upper: f64,
}

pub struct WorkingSet<'a> {
    vectors: &'a dyn Features,
    problem: &'a Problem<'a>,
    chosen: Vec<usize>,
    variables: Vec<Variable>,
    extract: Option<Extract>,
}

impl<'a> WorkingSet<'a> {
    pub fn new(
        vectors: &'a dyn Features,
        problem: &'a Problem,
        chosen: Vec<usize>,
        gradients: &[f64],
        beta: &[f64],
        control: &Control,
    ) -> Result<Self> {
        let extract = match problem.rivals {
            Some(_) => None,
            None => vectors.extract(
                &Vec::from_iter(chosen.iter().map(|&v| problem.items[v])),
                control,
            )?,
        };
        let (mut variables, mut meter) = (Vec::with_capacity(chosen.len()), control.meter());
        for (row, &v) in chosen.iter().enumerate() {
            let (square, private) = match &extract {
                Some(extract) => (
                    extract.rows().squared_length(row, None),
                    extract.private[row],
                ),
                None => {
                    let rival = problem.rivals.map(|rivals| rivals[v]);
                    (vectors.squared_length(problem.items[v], rival), 0.0)
                }
            };
            let ridge = problem.ridge[v] + private;
            variables.push(Variable {
                target: gradients[v] + ridge * beta[v],
                ridge,
                square,
                beta: beta[v],
                lower: problem.lower[v],
                upper: problem.upper[v],
            });
            meter.spend(64)?;
        }
        Ok(Self {
            vectors,
            problem,
            chosen,
            variables,
            extract,
        })
    }

    pub fn optimise(
        mut self,
        point: &mut Point,
        stopping: Stopping,
        control: &Control,
    ) -> Result<()> {
        let squares: f64 = self.variables.iter().map(|variable| variable.square).sum();
        let mean_square = (squares / self.chosen.len() as f64).max(f64::MIN_POSITIVE);
        let width = self
            .extract
            .as_ref()
            .map_or(self.vectors.width(), |extract| extract.width);
        let mut passes = Passes {
            penalty: f64::from(self.problem.has_intercept) * PENALTY_SHARE * mean_square,
            weights: Pages::zeros(width, "a weight per feature")?,
            restless: Vec::new(),
            set: &mut self,
            point,
            stopping,
        };
        passes.run(control)?;
        for (&v, variable) in self.chosen.iter().zip(&self.variables) {
            point.beta[v] = variable.beta;
        }
        Ok(())
    }

    #[inline(always)]
    fn prefetch(&self, row: usize) {
        simd::prefetch(&self.variables[row..=row]);
        match &self.extract {
            Some(extract) => extract.rows().prefetch(row),
            None => self.vectors.prefetch(self.problem.items[self.chosen[row]]),
        }
    }

    #[inline(always)]
    fn dot(&self, row: usize, weights: &[f64]) -> f64 {
        match &self.extract {
            Some(extract) => extract.rows().dot(row, weights),
            None => self
                .problem
                .output(self.chosen[row], |item| self.vectors.dot(item, weights)),
        }
    }

    #[inline(always)]
    fn add(&self, row: usize, amount: f64, weights: &mut [f64]) {
        match &self.extract {
            Some(extract) => extract.rows().add(row, amount, weights),
            None => self
                .problem
                .spread(self.chosen[row], amount, |item, share| {
                    self.vectors.add(item, share, weights)
                }),
        }
    }
}

struct Passes<'a, 'b> {
    set: &'a mut WorkingSet<'b>,
    point: &'a mut Point,
    stopping: Stopping,
    penalty: f64,
    weights: Pages,
    /// The rows that the last pass found beyond the tolerance.
    restless: Vec<usize>,
}

impl Passes<'_, '_> {
    fn run(&mut self, control: &Control) -> Result<()> {
        let (mut active, mut meter) = (Vec::from_iter(0..self.set.chosen.len()), control.meter());
        let mut violation = f64::INFINITY;
        while violation >= self.stopping.tolerance
            && !active.is_empty()
            && !self.point.is_spent(self.stopping)
        {
            violation = self.pass(&mut active, 0.2 * violation, &mut meter)?;
            // Only now have all variables had their say on the intercept.
            let shift = self.penalty * self.point.excess;
            self.point.intercept += shift;
            violation = violation.max(shift.abs());
            // A few examples that contradict each other need hundreds of small steps. They take
            // them alone, so as not to drag all the others along.
            let mut few = std::mem::take(&mut self.restless);
            let repeats = active.len() / (4 * few.len().max(1));
            for _ in 0..repeats {
                if self.pass(&mut few, f64::INFINITY, &mut meter)? < self.stopping.tolerance {
                    break;
                }
            }
        }
        Ok(())
    }

    /// A step for each row, in random order. Returns the worst violation. A variable that presses
    /// against its bound by more than `slack` leaves the rows.
    fn pass(&mut self, rows: &mut Vec<usize>, slack: f64, meter: &mut Meter) -> Result<f64> {
        let point = &mut *self.point;
        point.random.shuffle(rows);
        point.visits_left = point.visits_left.saturating_sub(rows.len());
        self.restless.clear();
        let (mut worst, mut kept): (f64, _) = (0.0, 0);
        for at in 0..rows.len() {
            meter.spend(16)?;
            if let Some(&upcoming) = rows.get(at + 2) {
                self.set.prefetch(upcoming);
            }
            let row = rows[at];
            let output = self.set.dot(row, &self.weights);
            let variable = &mut self.set.variables[row];
            let gradient = variable.target
                - output
                - variable.ridge * variable.beta
                - point.intercept
                - self.penalty * point.excess;
            let is_stuck = variable.beta
                == if gradient > 0.0 {
                    variable.upper
                } else {
                    variable.lower
                };
            if !is_stuck || gradient.abs() <= slack {
                rows[kept] = row;
                kept += 1;
            }
            if is_stuck || point.steps == self.stopping.max_iterations {
                continue;
            }
            worst = worst.max(gradient.abs());
            if gradient.abs() >= self.stopping.tolerance {
                self.restless.push(row);
            }
            let curvature =
                (variable.square + variable.ridge + self.penalty).max(f64::MIN_POSITIVE);
            let value = (variable.beta + OVERSHOOT * gradient / curvature)
                .max(variable.lower)
                .min(variable.upper);
            let change = value - std::mem::replace(&mut variable.beta, value);
            self.set.add(row, change, &mut self.weights);
            point.excess += change;
            point.steps += 1;
        }
        rows.truncate(kept);
        Ok(worst)
    }
}
