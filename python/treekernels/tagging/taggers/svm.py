"""Chunking with support vector machines (Kudo & Matsumoto 2001)."""

from dataclasses import KW_ONLY
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels import _core, checks
from treekernels.kernels.vector import PolynomialKernel
from treekernels.learners.gram import cache_bytes, gram_of
from treekernels.learners.problems import codes
from treekernels.learners.problems.duals import Dual, JointDual
from treekernels.learners.training import Training, TrainingSet, training_run
from treekernels.memory import check_memory
from treekernels.parameters import parameters
from treekernels.scoring.decoder import Code
from treekernels.scoring.expansion import Expansion
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.scorers.features import TokenScorer
from treekernels.tagging.tagged import TaggedSentences
from treekernels.tagging.taggers.base import Classes, Tagger
from treekernels.tagging.taggers.recall import Recall
from treekernels.tagging.words.lexicon import Lexicon
from treekernels.tagging.words.templates import FeatureSet, parse_templates


def default_window(width: int) -> str:
    if width > 1:
        return "F:-2..2:0.. T:-2..-1"
    affixes = "F:0:0:lower:prefix3 F:0:0:lower:suffix2 F:0:0:lower:suffix3"
    return f"F:-2..2:0:lower F:-1..1:0:shape {affixes} T:-2..-1"


@parameters
class SVMTagger(Tagger[TokenScorer]):
    """Tags token by token, by an SVM with the kernel (x·z + 1)^degree on a window of features.

    Parameters
    ----------
    features : str or None
        Templates. None takes all columns of five tokens, and the last two tags assigned. Bare words
        are in lower case, and add their shapes and affixes.
    degree : int
        Degree 2 is trained and run on its written-out feature pairs, exactly and far faster.
    C : float
    scheme : "IOB2", "IOB1", "IOE2", "IOE1", "IOBES", "BILOU", "BMES" or "BMEWO"
        The scheme that it learns. Output is in that of the training data.
    direction : "forward" or "backward"
    beam : int
        Hypotheses to keep; 1 is greedy.
    multiclass : "joint", "ava" or "ova"
        One Crammer-Singer problem; a classifier per pair of tags, as in YamCha; or one per tag.
    recall, classes, similarity
        As in `PerceptronTagger`, but it sees the clusters of the word vectors.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    _scorer_class = TokenScorer
    _is_slow_to_tag = True

    features: str | None = None
    _: KW_ONLY
    degree: int = 2
    C: float = 1.0
    scheme: str = "IOB2"
    direction: str = "forward"
    beam: int = 1
    multiclass: str = "joint"
    recall: Recall = "auto"
    classes: Classes = None
    similarity: Any = None
    tol: float = 0.1
    cache_size: float = 1024
    max_iter: int | None = None
    n_jobs: int | None = None
    verbose: bool = False

    def _fit(self, data: TaggedSentences, bonus: float) -> None:
        beam, degree = checks.count("beam", self.beam), checks.count("degree", self.degree)
        checks.choice("direction", self.direction, ["forward", "backward"])
        is_backward = self.direction == "backward"
        multiclass = checks.choice("multiclass", self.multiclass, ["joint", "ava", "ova"])
        tags = data.tags_in(self.scheme)
        lexicon = Lexicon.of(self.classes, self.similarity, as_clusters=True)
        given = default_window(data.width) if self.features is None else self.features
        text, columns = lexicon.templates(given, data.width), data.width + lexicon.width
        templates = parse_templates(text, columns, is_backward)
        width, count = len(templates.conjunctions), len(tags.names)
        if degree * np.log10(width + 1) > 100:
            raise ValueError(f"degree {degree} makes the kernel's values too large")
        is_pairwise = multiclass == "ava" and count > 1
        code = codes.all_vs_all(count) if is_pairwise else codes.one_vs_all(count)
        problems = 1 if multiclass == "joint" else code.shape[1]

        with training_run(self, problems) as run:
            encoder, flat = _core.Encoder.fit(
                templates, lexicon.extended(data.sentences), tags.ids.astype(np.uint32), run
            )
            features = flat.reshape(-1, width)
            expansion = self._solve(features, tags, None if multiclass == "joint" else code, run)

        used, renumbered = np.unique(features[expansion.support], return_inverse=True)
        known, sorting = FeatureSet.of((text, columns, is_backward), encoder, features, used)
        support = sorting.argsort()[renumbered].reshape(-1, width).astype(np.uint32)
        model = support, expansion.coefficients, expansion.intercept, degree, is_pairwise, beam
        held = np.unique(tags.starts.searchsorted(expansion.support, "right") - 1)
        self.scorer_ = TokenScorer(
            data.width, data.scheme, lexicon, known, tags.names, *model, held_rows=held, bonus=bonus
        )

    def _solve(
        self, features: NDArray[np.uint32], tags: Tags, code: Code | None, run: _core.Run
    ) -> Expansion:
        (count, width), budget = features.shape, cache_bytes(self.cache_size)
        if self.degree == 2:
            check_memory(count * width * (width + 1) // 2, "the table of the tokens' feature pairs")
            gram = _core.Gram.quadratic(features.ravel(), width, run)
        else:
            starts = np.arange(count + 1) * width
            vectors = sparse.csr_matrix((np.ones(features.size), features.ravel(), starts))
            gram = gram_of(PolynomialKernel(self.degree), vectors, budget, run)
        training = Training(TrainingSet(None, features), gram, self, run)
        costs = np.full(count, checks.positive("C", self.C))
        if code is None:
            # The kernel's own constant feature is the bias.
            dual = JointDual(tags.ids.astype(np.uintp), len(tags.names), costs, True, 0.0)
            return training.model(training.solve_joint(dual))[0]
        return training.model(training.solve(Dual.of_code(code, tags.ids, costs, "hinge")))[0]
