//! Keeps rounding from showing in a normalised kernel, whose users take `1 − K` for a distance.

use std::ops::Range;
use std::sync::Arc;

use super::{Batch, Columns};
use crate::{Control, Result, simd};

/// Equal examples come out this close to 1, or closer.
const LOWEST_ONE: f64 = 1.0 - 2e-14;
/// Cancellation can take a value this far. Beyond it, the kernel is not positive semi-definite,
/// and its user should see that.
const HIGHEST_ONE: f64 = 1.001;

#[inline(always)]
pub(super) fn rounded(value: f64) -> f64 {
    let size = value.abs();
    // Two comparisons without a branch between them, so that loops over this vectorise.
    let (is_above, is_below) = (LOWEST_ONE <= size, size <= HIGHEST_ONE);
    if is_above & is_below {
        1.0_f64.copysign(value)
    } else {
        value
    }
}

impl dyn Batch {
    /// [`Batch::pair`], as a user sees it.
    pub fn value(&self, first: usize, second: usize, control: &Control) -> Result<f64> {
        let value = self.pair(first, second, control)?;
        Ok(if self.is_normalized() {
            rounded(value)
        } else {
            value
        })
    }

    /// [`Batch::columns`], as a user sees them.
    pub fn values(
        self: &Arc<Self>,
        range: Range<usize>,
        control: &Control,
    ) -> Result<Box<dyn Columns>> {
        let columns = Arc::clone(self).columns(range, control)?;
        Ok(match self.is_normalized() {
            true => Box::new(RoundedColumns(columns)),
            false => columns,
        })
    }
}

struct RoundedColumns(Box<dyn Columns>);

impl Columns for RoundedColumns {
    fn width(&self) -> usize {
        self.0.width()
    }

    fn fill(
        &self,
        queries: &dyn Batch,
        which: &[usize],
        rows: &mut [&mut [f64]],
        control: &Control,
    ) -> Result<()> {
        self.0.fill(queries, which, rows, control)?;
        simd::dispatch(
            #[inline(always)]
            || {
                for row in rows {
                    for value in row.iter_mut() {
                        *value = rounded(*value);
                    }
                }
            },
        );
        Ok(())
    }
}
