//! A model as a table of its heaviest fragments (Kudo & Matsumoto 2003; Pighin & Moschitti 2009).
//!
//! A score is `scale(x) · Σ_f w(f) · φ_f(x)`, with `w(f) = Σ_i coefficient_i · scale_i · φ_f(tree i)`.
//! Few fragments carry nearly all of it. `mining` finds those, and `matching` finds them again in a
//! query, which `scanning` has read into a `flat` tree. `norm` gives its exact scale.

mod flat;
mod listing;
mod matching;
mod mining;
mod norm;
mod perfect;
mod scanning;
mod table;

pub use listing::{Join, Listing};
pub use mining::{Support, mine};
pub use norm::Definition;
pub use table::{Query, Table};
