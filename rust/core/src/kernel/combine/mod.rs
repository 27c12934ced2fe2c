//! Kernels made of other kernels. Those that are linear in their parts pass coefficients down, so
//! that each part scores by its own fast path.

mod gaussian;
mod joined;
mod pooled;
mod scaled;

pub use gaussian::Gaussian;
pub use joined::{Joined, Operation};
pub use pooled::Pooled;
pub use scaled::Rescaled;
