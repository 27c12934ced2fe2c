"""The classes that a model file may name. Loading creates no others, and imports few.

These names, the classes' parameters and their `_stored` attributes are part of the file format.
Kernels and encoders are found by themselves.
"""

from functools import cache
from importlib import import_module
from itertools import chain
from typing import Any

from treekernels.catalogue import encoder_classes, kernel_classes

_CLASSES_BY_MODULE = {
    "batches": "Paired",
    "encoders.fragments": "Vocabulary",
    "encoders.ngrams": "NgramVocabulary",
    "kernels.similarity": "WordSimilarity",
    "learners.approximation.nystroem": "Nystroem",
    "learners.approximation.vectorizer": "FragmentVectorizer",
    "learners.perceptrons.kernel": "KernelPerceptron",
    "learners.ranking.rank_svm": "RankSVM",
    "learners.ranking.reranker": "Reranker",
    "learners.relations.classifier": "RelationClassifier",
    "learners.svm.lsgkm_model": "LsGkmModel LsGkmRegressor",
    "learners.svm.multiclass_svc": "MulticlassSVC",
    "learners.svm.one_class": "OneClassSVM",
    "learners.svm.svc": "SVC",
    "learners.svm.svmlight_model": "SvmLightModel",
    "learners.svm.svr": "SVR",
    "scoring.calibration": "Calibration",
    "scoring.classes": "ClassScorer",
    "scoring.compiled": "CompiledExpansion CompiledScorer Recheck",
    "scoring.decoder": "Decoder",
    "scoring.expansion": "Expansion",
    "scoring.kernel": "ListScorer NumberScorer OutlierScorer RankScorer",
    "scoring.landmarks": "Landmarks",
    "scoring.mistakes": "Mistakes",
    "search.index": "KernelIndex Segment",
    "sentences.sentence": "Sentence",
    "source.index": "SourceIndex",
    "source.unit": "SourceUnit WholeFile",
    "tagging.annotation.active": "ActiveLearner",
    "tagging.scorers.confidence": "CalibratedScorer Confidence",
    "tagging.scorers.features": "ChainScorer TokenScorer",
    "tagging.scorers.frames": "FrameScorer",
    "tagging.scorers.generative": "GenerativeScorer",
    "tagging.scorers.intents": "Intents IntentScorer",
    "tagging.scorers.reranking": "RerankingScorer",
    "tagging.scorers.voting": "VotingScorer",
    "tagging.taggers.calibrated": "CalibratedTagger",
    "tagging.taggers.chain": "CRFTagger PerceptronTagger",
    "tagging.taggers.frames": "FrameParser",
    "tagging.taggers.generative": "GenerativeTagger",
    "tagging.taggers.intents": "IntentTagger",
    "tagging.taggers.reranking": "RerankingTagger",
    "tagging.taggers.svm": "SVMTagger",
    "tagging.taggers.voting": "VotingTagger",
    "tagging.texts.tokeniser": "Tokeniser",
    "tagging.words.context": "ContextWeights",
    "tagging.words.lexicon": "Lexicon",
    "tagging.words.templates": "FeatureSet",
    "tagging.words.vectors": "WordVectors",
}
_MODULE_OF = {
    name: module for module, names in _CLASSES_BY_MODULE.items() for name in names.split()
}


@cache
def class_named(name: str) -> Any:
    """None for a name that is not registered."""
    if name in _MODULE_OF:
        return getattr(import_module(f"treekernels.{_MODULE_OF[name]}"), name)
    classes = chain(kernel_classes(), encoder_classes(name))
    return next((kind for kind in classes if kind.__name__ == name), None)


def is_registered(value: object) -> bool:
    return class_named(type(value).__name__) is type(value)
