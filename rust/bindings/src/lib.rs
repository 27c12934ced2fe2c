//! `treekernels._core`: converts arguments, releases the GIL and maps errors. No algorithms.

mod bind;
mod callback;
mod combine;
mod errors;
mod fragments;
mod kernel;
mod ngrams;
mod run;
mod sentences;
mod solver;
mod taggers;
mod text;
mod tree;
mod vector_text;
mod vectorizer;
mod windows;

type Array<'py, T> = pyo3::Bound<'py, numpy::PyArray1<T>>;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::bind::{
        Lexicon, VectorRule, WordTable, bind_bags, bind_spectrum, bind_subsequence, bind_trees,
        bind_vectors, subsequence_shares,
    };
    #[pymodule_export]
    use crate::callback::bind_callback;
    #[pymodule_export]
    use crate::combine::{add, gaussian, multiply, normalize, pool, scale};
    #[pymodule_export]
    use crate::errors::TreeSyntaxError;
    #[pymodule_export]
    use crate::fragments::Fragments;
    #[pymodule_export]
    use crate::kernel::{Batch, Columns};
    #[pymodule_export]
    use crate::ngrams::{NgramTable, count_ngrams};
    #[pymodule_export]
    use crate::text::{split_words, word_spans};
    #[pymodule_export]
    use crate::vector_text::parse_vectors;
    #[pymodule_export]
    use crate::vectorizer::{FragmentCounter, FragmentTable};
    #[pymodule_export]
    use crate::windows::{WindowModel, WindowRule};
    #[pymodule_export]
    const MAX_FRAGMENT_DEPTH: usize = treekernels_core::vectorizer::MAX_DEPTH;
    #[pymodule_export]
    const MAX_NGRAM_LENGTH: usize = treekernels_core::vectorizer::ngrams::MAX_LENGTH;

    #[pymodule_export]
    use crate::run::{Run, instruction_set, usable_cores};
    #[pymodule_export]
    use crate::sentences::{Encoder, Sentences};
    #[pymodule_export]
    use crate::solver::Gram;
    #[pymodule_export]
    use crate::taggers::{Chain, TokenClassifier, Transducer};
    #[pymodule_export]
    const PROGRESS_UNITS: usize = treekernels_core::solver::PROGRESS_UNITS;
    #[pymodule_export]
    use crate::tree::{
        Tree, TreeReader, distinct_labels, focus_tree, pack_trees, parse_trees,
        read_skipping_errors, strip_tree, unpack_trees,
    };
}
