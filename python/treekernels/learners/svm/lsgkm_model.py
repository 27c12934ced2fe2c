"""Models that LS-GKM trained."""

import copy

from treekernels.formats.text import FilePath
from treekernels.learners.svm.imported import ImportedClassifier, ImportedRegressor
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.lsgkm import lsgkm_scorer


class LsGkmModel(ImportedClassifier):
    """Scores DNA as `gkmpredict` does, with the classes −1 and 1.

    It cannot be fitted again, so `clone` keeps it fitted.
    """


class LsGkmRegressor(ImportedRegressor):
    """As `LsGkmModel`, for a model of `gkmtrain-svr`. It predicts numbers."""


def load_lsgkm_model(path: FilePath) -> LsGkmModel | LsGkmRegressor:
    """A classifier or regressor from a model file of LS-GKM's `gkmtrain`, which may be gzipped.

    Its `decision_function` gives the scores of `gkmpredict`. It explains, and can be saved.
    """
    scorer = lsgkm_scorer(path)
    kind = LsGkmModel if isinstance(scorer, ClassScorer) else LsGkmRegressor
    return kind(copy.deepcopy(scorer.expansion.kernel))._adopt(scorer.expansion)
