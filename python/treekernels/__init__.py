"""Fast, exact kernel learning on trees, strings and sequences.

The names below and `treekernels.dask` are the public interface. Other submodules are internal.
"""

from importlib.metadata import version as _version

from treekernels._core import Tree
from treekernels.formats.brackets import read_trees
from treekernels.formats.columns import read_columns, write_columns
from treekernels.formats.conllu import read_conllu
from treekernels.formats.dependencies import from_spacy
from treekernels.formats.examples import read_examples
from treekernels.formats.python_ast import from_ast
from treekernels.inspection.explanation import explain
from treekernels.inspection.fragments import class_fragments, shared_fragments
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
from treekernels.learners.kernel_perceptron import KernelPerceptron
from treekernels.learners.multiclass_svc import MulticlassSVC
from treekernels.learners.nystroem import Nystroem
from treekernels.learners.rank_svm import RankSVM
from treekernels.learners.ranking_metrics import ranking_scores
from treekernels.learners.reranker import Reranker
from treekernels.learners.structured_perceptron import (
    ArgmaxDecoder,
    BlockFeatures,
    StructuredPerceptron,
)
from treekernels.learners.svc import SVC
from treekernels.learners.svmlight_model import load_svmlight_model
from treekernels.learners.svr import SVR
from treekernels.model_file.container import load, save
from treekernels.search.index import KernelIndex
from treekernels.search.mean import mean_similarity
from treekernels.tagging.active import ActiveLearner
from treekernels.tagging.chunk_metrics import chunk_scores
from treekernels.tagging.concept_trees import concept_tree
from treekernels.tagging.concepts import concept_error_rate, oracle_error_rate
from treekernels.tagging.corpora import read_utterances
from treekernels.tagging.frames import FrameParser
from treekernels.tagging.generative_tagger import GenerativeTagger
from treekernels.tagging.perceptron_tagger import PerceptronTagger
from treekernels.tagging.reranking_tagger import RerankingTagger
from treekernels.tagging.schemes import convert_tags
from treekernels.tagging.simulation import simulate_annotation
from treekernels.tagging.svm_tagger import SVMTagger
from treekernels.tagging.voting_tagger import VotingTagger

__version__ = _version("treekernels")

__all__ = [
    "SVC",
    "SVR",
    "ActiveLearner",
    "ArgmaxDecoder",
    "BlockFeatures",
    "ForestKernel",
    "FrameParser",
    "GenerativeTagger",
    "KernelIndex",
    "KernelPerceptron",
    "LexicalKernel",
    "LinearKernel",
    "MulticlassSVC",
    "Nystroem",
    "PartialTreeKernel",
    "PerceptronTagger",
    "PolynomialKernel",
    "PreferenceKernel",
    "RBFKernel",
    "RankSVM",
    "Reranker",
    "RerankingTagger",
    "SVMTagger",
    "SemanticTreeKernel",
    "ShallowSemanticTreeKernel",
    "SmoothedPartialTreeKernel",
    "SpectrumKernel",
    "StructuredPerceptron",
    "SubsequenceKernel",
    "SubsetTreeKernel",
    "SubtreeKernel",
    "Tree",
    "VotingTagger",
    "WordSimilarity",
    "check_mercer",
    "chunk_scores",
    "class_fragments",
    "concept_error_rate",
    "concept_tree",
    "convert_tags",
    "explain",
    "from_ast",
    "from_spacy",
    "load",
    "load_svmlight_model",
    "make_psd",
    "mean_similarity",
    "oracle_error_rate",
    "ranking_scores",
    "read_columns",
    "read_conllu",
    "read_examples",
    "read_trees",
    "read_utterances",
    "save",
    "shared_fragments",
    "simulate_annotation",
    "write_columns",
]
