//! Large arrays in huge pages. Small ones cost a fault when first used, and time at each visit.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use crate::{Error, Result};

/// Numbers that begin as zeros. The system supplies each page when it is first used.
pub struct Pages(MmapMut);

impl Pages {
    /// `subject` says what they are for, should they not fit.
    pub fn zeros(count: usize, subject: &str) -> Result<Self> {
        let memory =
            MmapMut::map_anon(count.max(1).saturating_mul(size_of::<f64>())).map_err(|_| {
                Error::invalid(format!(
                    "{subject} is beyond the limit of the available memory"
                ))
            })?;
        // This is only advice.
        #[cfg(target_os = "linux")]
        let _ = memory.advise(memmap2::Advice::HugePage);
        Ok(Self(memory))
    }
}

impl Deref for Pages {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        bytemuck::cast_slice(&self.0)
    }
}

impl DerefMut for Pages {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}
