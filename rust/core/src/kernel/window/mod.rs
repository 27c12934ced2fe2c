//! Kernels on the windows of DNA and proteins: `K(x, z) = Σ w(i) · w(j) · h(m)` over the windows at
//! i in x and at j in z, where m counts the positions at which the two differ.
//!
//! Gapped k-mers (Ghandi et al. 2014) and the mismatch kernel (Leslie et al. 2004) differ only in h.
//! Most `rows` come from an `index` of the windows, scores from a `table` of all words, and K(x, x) from
//! the `diagonals` of the sequence against itself.

mod batch;
mod diagonals;
mod index;
mod neighbours;
mod planes;
mod profiles;
mod rows;
mod rule;
mod shares;
mod substitutions;
mod table;

pub use batch::WindowBatch;
pub use rule::{Definition, WindowRule};
pub use shares::WindowModel;
