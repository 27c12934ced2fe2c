//! How far a solver has come, judged by its optimality gap, which shrinks about geometrically.

use crate::Control;

/// The progress that solving one problem reports.
pub const PROGRESS_UNITS: usize = 1000;

pub(super) struct Progress<'a> {
    control: &'a Control<'a>,
    first_gap: f64,
    tolerance: f64,
    reported: usize,
}

impl<'a> Progress<'a> {
    pub fn new(control: &'a Control, first_gap: f64, tolerance: f64) -> Self {
        Self {
            control,
            first_gap,
            tolerance,
            reported: 0,
        }
    }

    pub fn report(&mut self, gap: f64) {
        let share = (self.first_gap / gap).ln() / (self.first_gap / self.tolerance).ln();
        let reached =
            ((share * PROGRESS_UNITS as f64) as usize).clamp(self.reported, PROGRESS_UNITS);
        self.control.advance(reached - self.reported);
        self.reported = reached;
    }

    pub fn finish(self) {
        self.control.advance(PROGRESS_UNITS - self.reported);
    }
}
