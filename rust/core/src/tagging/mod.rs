//! The parts of the taggers that run per token.
//!
//! `features` turns tokens into feature ids, and `decode` turns scores into tags. Between them
//! stands one of three models: `chain`, `svm` or `generative`. `concepts` reads the tags.

mod chain;
mod concepts;
mod decode;
mod features;
mod generative;
mod svm;

pub use chain::{Chain, Rule, TrainingSet, Vectors};
pub use concepts::{Role, concepts};
pub use decode::{Path, Tagged};
pub use features::{Atom, Encoder, Sentences, Templates, Transform, View};
pub use generative::{PairCounts, Sizes, Token, Transducer};
pub use svm::{Beam, Decisions, PolynomialScorer, Quadratic, Support};
