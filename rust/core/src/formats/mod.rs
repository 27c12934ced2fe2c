//! The lines of data files. Decoding a file, and cutting it into lines, is the caller's part.

pub mod conllu;
pub mod fasta;
pub mod kelp;
mod lines;
pub mod svmlight;
mod vectors;
pub mod word_vectors;

pub use lines::{Fault, Line};
