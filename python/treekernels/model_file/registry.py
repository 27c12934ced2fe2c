"""The classes that a model file may name. Loading creates no others.

These names, the classes' parameters and their `_stored` attributes are part of the file format.
"""

from typing import Any

from treekernels.kernels import (
    combinations,
    fragments,
    pooling,
    similarity,
    string,
    tree,
    vector,
    windows,
)
from treekernels.learners.approximation.nystroem import Nystroem
from treekernels.learners.approximation.vectorizer import FragmentVectorizer
from treekernels.learners.expansion import Expansion
from treekernels.learners.perceptrons.kernel import KernelPerceptron
from treekernels.learners.perceptrons.mistakes import Mistakes
from treekernels.learners.problems.codes import Decoder
from treekernels.learners.ranking.rank_svm import RankSVM
from treekernels.learners.ranking.reranker import Reranker
from treekernels.learners.relations.classifier import RelationClassifier
from treekernels.learners.svm.calibration import Calibration
from treekernels.learners.svm.lsgkm_model import LsGkmModel
from treekernels.learners.svm.multiclass_svc import MulticlassSVC
from treekernels.learners.svm.one_class import OneClassSVM
from treekernels.learners.svm.svc import SVC
from treekernels.learners.svm.svmlight_model import SvmLightModel
from treekernels.learners.svm.svr import SVR
from treekernels.search.index import KernelIndex, Segment
from treekernels.sentences.sentence import Sentence
from treekernels.source.index import SourceIndex
from treekernels.source.unit import SourceUnit
from treekernels.tagging.annotation.active import ActiveLearner
from treekernels.tagging.calibration.confidence import Confidence
from treekernels.tagging.calibration.tagger import CalibratedTagger
from treekernels.tagging.concepts.intents import IntentTagger
from treekernels.tagging.concepts.reranking import RerankingTagger
from treekernels.tagging.frames.parser import FrameParser
from treekernels.tagging.frames.tokeniser import Tokeniser
from treekernels.tagging.taggers.chain import ChainWeights, CRFTagger, PerceptronTagger
from treekernels.tagging.taggers.generative import GenerativeTagger, PairCounts
from treekernels.tagging.taggers.lexicon import Lexicon
from treekernels.tagging.taggers.svm import SupportTokens, SVMTagger
from treekernels.tagging.taggers.templates import FeatureSet
from treekernels.tagging.taggers.voting import VotingTagger
from treekernels.tagging.words.vectors import WordVectors

CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        SVC,
        KernelPerceptron,
        MulticlassSVC,
        OneClassSVM,
        RankSVM,
        RelationClassifier,
        Reranker,
        SVR,
        Calibration,
        Decoder,
        Mistakes,
        ChainWeights,
        FeatureSet,
        PerceptronTagger,
        SupportTokens,
        SVMTagger,
        VotingTagger,
        GenerativeTagger,
        PairCounts,
        RerankingTagger,
        FrameParser,
        CRFTagger,
        CalibratedTagger,
        Confidence,
        IntentTagger,
        Lexicon,
        Tokeniser,
        WordVectors,
        ActiveLearner,
        Nystroem,
        FragmentVectorizer,
        KernelIndex,
        Segment,
        SourceIndex,
        SourceUnit,
        SvmLightModel,
        LsGkmModel,
        Expansion,
        Sentence,
        combinations.GaussianKernel,
        combinations.NormalizedKernel,
        combinations.PowerKernel,
        combinations.ProductKernel,
        combinations.ScaledKernel,
        combinations.SumKernel,
        combinations.ViewKernel,
        fragments.FragmentKernel,
        fragments.Vocabulary,
        pooling.ForestKernel,
        pooling.PreferenceKernel,
        similarity.WordSimilarity,
        string.LexicalKernel,
        string.SpectrumKernel,
        string.SubsequenceKernel,
        *tree.tree_kernels().values(),
        vector.LinearKernel,
        vector.PolynomialKernel,
        vector.RBFKernel,
        windows.GappedKmerKernel,
        windows.MismatchKernel,
    )
}
