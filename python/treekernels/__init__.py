"""Fast, exact kernel learning on trees, strings and sequences.

The names below and `treekernels.dask` are the public interface. Other submodules are internal.
"""

from importlib.metadata import version as _version

from treekernels._core import Tree
from treekernels.focus import focus_tree
from treekernels.formats.brackets import read_trees
from treekernels.formats.columns import read_columns, write_columns
from treekernels.formats.conllu import read_conllu, read_sentences
from treekernels.formats.examples import read_examples
from treekernels.formats.fasta import read_fasta
from treekernels.formats.python_ast import from_ast
from treekernels.inspection.explanation import explain
from treekernels.inspection.fragments import class_fragments, shared_fragments
from treekernels.inspection.mutations import mutation_scores
from treekernels.kernels.mercer import check_mercer, make_psd
from treekernels.kernels.pooling import ForestKernel, PreferenceKernel
from treekernels.kernels.similarity import WordSimilarity
from treekernels.kernels.string import LexicalKernel, SpectrumKernel, SubsequenceKernel
from treekernels.kernels.tree import (
    PartialTreeKernel,
    SemanticTreeKernel,
    ShallowSemanticTreeKernel,
    SmoothedPartialTreeKernel,
    SubsetTreeKernel,
    SubtreeKernel,
)
from treekernels.kernels.vector import LinearKernel, PolynomialKernel, RBFKernel
from treekernels.kernels.windows import GappedKmerKernel, MismatchKernel
from treekernels.learners.approximation.nystroem import Nystroem
from treekernels.learners.approximation.vectorizer import FragmentVectorizer
from treekernels.learners.perceptrons.kernel import KernelPerceptron
from treekernels.learners.perceptrons.structured import (
    ArgmaxDecoder,
    BlockFeatures,
    StructuredPerceptron,
)
from treekernels.learners.ranking.metrics import ranking_scores
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.ranking.reranker import Reranker
from treekernels.learners.relations.classifier import RelationClassifier
from treekernels.learners.relations.metrics import relation_f1
from treekernels.learners.svm.lsgkm_model import load_lsgkm_model
from treekernels.learners.svm.multiclass_svc import MulticlassSVC
from treekernels.learners.svm.one_class import OneClassSVM
from treekernels.learners.svm.svc import SVC
from treekernels.learners.svm.svmlight_model import load_svmlight_model
from treekernels.learners.svm.svr import SVR
from treekernels.learners.svm.tuned import TunedSVC
from treekernels.model_file.container import load, save
from treekernels.search.index import KernelIndex
from treekernels.search.mean import mean_similarity
from treekernels.sentences.parsing import from_spacy, parse_text
from treekernels.sentences.sentence import Sentence
from treekernels.source.index import SourceIndex
from treekernels.source.reading import parse_source, read_source
from treekernels.tagging.annotation.active import ActiveLearner
from treekernels.tagging.annotation.simulation import simulate_annotation
from treekernels.tagging.calibration.tagger import CalibratedTagger
from treekernels.tagging.chunks.metrics import chunk_scores
from treekernels.tagging.chunks.schemes import convert_tags
from treekernels.tagging.concepts.reranking import RerankingTagger
from treekernels.tagging.concepts.sequences import concept_error_rate, oracle_error_rate
from treekernels.tagging.concepts.trees import concept_tree
from treekernels.tagging.frames.corpora import read_utterances
from treekernels.tagging.frames.parser import FrameParser
from treekernels.tagging.taggers.chain import CRFTagger, PerceptronTagger
from treekernels.tagging.taggers.generative import GenerativeTagger
from treekernels.tagging.taggers.svm import SVMTagger
from treekernels.tagging.taggers.voting import VotingTagger

__version__ = _version("treekernels")

__all__ = [
    "SVC",
    "SVR",
    "ActiveLearner",
    "ArgmaxDecoder",
    "BlockFeatures",
    "CRFTagger",
    "CalibratedTagger",
    "ForestKernel",
    "FragmentVectorizer",
    "FrameParser",
    "GappedKmerKernel",
    "GenerativeTagger",
    "KernelIndex",
    "KernelPerceptron",
    "LexicalKernel",
    "LinearKernel",
    "MismatchKernel",
    "MulticlassSVC",
    "Nystroem",
    "OneClassSVM",
    "PartialTreeKernel",
    "PerceptronTagger",
    "PolynomialKernel",
    "PreferenceKernel",
    "RBFKernel",
    "RankSVM",
    "RelationClassifier",
    "Reranker",
    "RerankingTagger",
    "SVMTagger",
    "SemanticTreeKernel",
    "Sentence",
    "ShallowSemanticTreeKernel",
    "SmoothedPartialTreeKernel",
    "SourceIndex",
    "SpectrumKernel",
    "StructuredPerceptron",
    "SubsequenceKernel",
    "SubsetTreeKernel",
    "SubtreeKernel",
    "Tree",
    "TunedSVC",
    "VotingTagger",
    "WordSimilarity",
    "check_mercer",
    "chunk_scores",
    "class_fragments",
    "concept_error_rate",
    "concept_tree",
    "convert_tags",
    "explain",
    "focus_tree",
    "from_ast",
    "from_spacy",
    "load",
    "load_lsgkm_model",
    "load_svmlight_model",
    "make_psd",
    "mean_similarity",
    "mutation_scores",
    "oracle_error_rate",
    "parse_source",
    "parse_text",
    "ranking_scores",
    "read_columns",
    "read_conllu",
    "read_examples",
    "read_fasta",
    "read_sentences",
    "read_source",
    "read_trees",
    "read_utterances",
    "relation_f1",
    "save",
    "shared_fragments",
    "simulate_annotation",
    "write_columns",
]
