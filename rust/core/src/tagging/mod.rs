//! The parts of the taggers that run per token.
//!
//! `features` turns tokens into feature ids, and `decode` turns scores into tags. Between them
//! stands one of three models: `chain`, `svm` or `generative`. `concepts` reads the tags.
//! Before them, `tokeniser` cuts a text into tokens, and `phrases` finds the members of word lists.

mod chain;
mod concepts;
mod decode;
mod features;
mod generative;
mod phrases;
mod svm;
mod tokeniser;

pub use chain::{Chain, Context, Input, Rule, Trained, TrainingSet, Vectors};
pub use concepts::{Role, concepts};
pub use decode::{Bonuses, Path, Pruning, Tagged};
pub use features::{Atom, Encoder, Sentences, Templates, Transform, View};
pub use generative::{PairCounts, Sizes, Token, Transducer};
pub use phrases::{Phrases, with_phrase_columns};
pub use svm::{Beam, Decisions, PolynomialScorer, Quadratic, Support};
pub use tokeniser::{
    Habits, Piece, Tokeniser, Unspaced, inner_marks, is_mark, is_unspaced, joints,
};
