"""Fast, exact kernel learning on trees, strings and sequences.

The names below are the public interface. Submodules are internal.
"""

from importlib.metadata import version as _version

from treekernels._core import Tree
from treekernels.formats.brackets import read_trees
from treekernels.formats.columns import read_columns, write_columns
from treekernels.formats.conllu import read_conllu
from treekernels.formats.dependencies import from_spacy
from treekernels.formats.examples import read_examples
from treekernels.formats.python_ast import from_ast
from treekernels.kernels.pooling import ForestKernel, PreferenceKernel
from treekernels.kernels.similarity import WordSimilarity, check_mercer, make_psd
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
from treekernels.tagging.active import ActiveLearner
from treekernels.tagging.chunk_metrics import chunk_scores
from treekernels.tagging.perceptron_tagger import PerceptronTagger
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
    "KernelPerceptron",
    "LexicalKernel",
    "LinearKernel",
    "MulticlassSVC",
    "PartialTreeKernel",
    "PerceptronTagger",
    "PolynomialKernel",
    "PreferenceKernel",
    "RBFKernel",
    "RankSVM",
    "Reranker",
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
    "convert_tags",
    "from_ast",
    "from_spacy",
    "load",
    "load_svmlight_model",
    "make_psd",
    "ranking_scores",
    "read_columns",
    "read_conllu",
    "read_examples",
    "read_trees",
    "save",
    "simulate_annotation",
    "write_columns",
]
