//! `treekernels._core`: converts arguments, releases the GIL and maps errors. No algorithms.

mod bind;
mod callback;
mod combine;
mod compiled;
mod dependencies;
mod drawing;
mod errors;
mod formats;
mod fragments;
mod kernel;
mod ngrams;
mod pairs;
mod run;
mod sentences;
mod solver;
mod source;
mod source_scores;
mod taggers;
mod text;
mod tree;
mod vectorizer;
mod windows;
mod words;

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
    use crate::dependencies::{checked_heads, dependency_tree, head_of};
    #[pymodule_export]
    use crate::drawing::{as_markup, draw_logo, draw_tree};
    #[pymodule_export]
    const FOR: &str = treekernels_core::drawing::FOR;
    #[pymodule_export]
    const AGAINST: &str = treekernels_core::drawing::AGAINST;
    #[pymodule_export]
    use crate::compiled::CompiledTable;
    #[pymodule_export]
    use crate::errors::TreeSyntaxError;
    #[pymodule_export]
    use crate::formats::{
        FastaReader, SvmlightReader, WordVectorReader, conllu_sentence, kelp_examples,
        word2vec_words,
    };
    #[pymodule_export]
    use crate::fragments::Fragments;
    #[pymodule_export]
    use crate::kernel::{Batch, Columns, Neighbours};
    #[pymodule_export]
    use crate::ngrams::{NgramTable, RowSource, count_ngrams};
    #[pymodule_export]
    use crate::source::{Grammar, Nodes, Syntax, decoded, join_files};
    #[pymodule_export]
    use crate::source_scores::{FeatureTable, Parts};
    #[pymodule_export]
    use crate::text::{split_words, without_tags, word_spans};
    #[pymodule_export]
    use crate::vectorizer::{FragmentCounter, FragmentTable};
    #[pymodule_export]
    use crate::windows::{WindowModel, WindowRule};
    #[pymodule_export]
    use crate::words::{Phrases, Tokeniser};
    #[pymodule_export]
    const MAX_FRAGMENT_DEPTH: usize = treekernels_core::vectorizer::MAX_DEPTH;
    #[pymodule_export]
    const MAX_NODES: usize = treekernels_core::tree::MAX_NODES;
    #[pymodule_export]
    const MAX_NOTEBOOK_NODES: usize = crate::tree::MAX_NOTEBOOK_NODES;
    #[pymodule_export]
    const MAX_NGRAM_LENGTH: usize = treekernels_core::vectorizer::ngrams::MAX_LENGTH;

    #[pymodule_export]
    use crate::pairs::{LinkedText, link};
    #[pymodule_export]
    use crate::run::{Run, instruction_set, usable_cores};
    #[pymodule_export]
    use crate::sentences::{Encoder, Sentences};
    #[pymodule_export]
    use crate::solver::Gram;
    #[pymodule_export]
    use crate::taggers::{Chain, TokenClassifier, Transducer, concept_spans};
    #[pymodule_export]
    const PROGRESS_UNITS: usize = treekernels_core::solver::PROGRESS_UNITS;
    #[pymodule_export]
    use crate::tree::{
        Tree, TreeReader, build_tree, distinct_labels, focus_tree, node_count, pack_trees,
        parse_trees, read_skipping_errors, strip_tree, unpack_trees,
    };
}
