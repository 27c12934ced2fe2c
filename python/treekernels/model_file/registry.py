"""The classes that a model file may name. Loading creates no others.

These names, the classes' parameters and their `_stored` attributes are part of the file format.
"""

from typing import Any

from treekernels.kernels import combinations, pooling, similarity, string, tree, vector
from treekernels.learners.codes import Decoder
from treekernels.learners.expansion import Expansion
from treekernels.learners.kernel_perceptron import KernelPerceptron
from treekernels.learners.mistakes import Mistakes
from treekernels.learners.multiclass_svc import MulticlassSVC
from treekernels.learners.nystroem import Nystroem
from treekernels.learners.rank_svm import RankSVM
from treekernels.learners.reranker import Reranker
from treekernels.learners.svc import SVC
from treekernels.learners.svmlight_model import SvmLightModel
from treekernels.learners.svr import SVR
from treekernels.search.index import KernelIndex, Segment
from treekernels.tagging.active import ActiveLearner
from treekernels.tagging.frames import FrameParser
from treekernels.tagging.generative_tagger import GenerativeTagger, PairCounts
from treekernels.tagging.perceptron_tagger import ChainWeights, PerceptronTagger
from treekernels.tagging.reranking_tagger import RerankingTagger
from treekernels.tagging.svm_tagger import SupportTokens, SVMTagger
from treekernels.tagging.templates import FeatureSet
from treekernels.tagging.voting_tagger import VotingTagger

CLASSES: dict[str, Any] = {
    cls.__name__: cls
    for cls in (
        SVC,
        KernelPerceptron,
        MulticlassSVC,
        RankSVM,
        Reranker,
        SVR,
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
        ActiveLearner,
        Nystroem,
        KernelIndex,
        Segment,
        SvmLightModel,
        Expansion,
        combinations.NormalizedKernel,
        combinations.PowerKernel,
        combinations.ProductKernel,
        combinations.ScaledKernel,
        combinations.SumKernel,
        combinations.ViewKernel,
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
    )
}
