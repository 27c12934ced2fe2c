//! The parts of the taggers that run per token.
//!
//! `features` turns tokens into feature ids, and `decode` turns scores into tags. Between them
//! stands one of three models: `perceptron`, `svm` or `generative`.

mod decode;
mod features;
mod generative;
mod perceptron;
mod svm;

pub use decode::{Path, Tagged};
pub use features::{Atom, Encoder, Sentences, Templates, Transform, View};
pub use generative::{PairCounts, Sizes, Token, Transducer};
pub use perceptron::{Perceptron, TrainingSet};
pub use svm::{Beam, Decisions, PolynomialScorer, Quadratic, Support};
