"""Chunking with support vector machines (Kudo & Matsumoto 2001)."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from treekernels import _core, checks
from treekernels.batches import Floats
from treekernels.kernels.vector import PolynomialKernel
from treekernels.lazy import Lazy
from treekernels.learners.base import check_part
from treekernels.learners.gram import cache_bytes, gram_of
from treekernels.learners.problems import codes
from treekernels.learners.problems.duals import Dual, JointDual
from treekernels.learners.training import Training, TrainingSet, training_run
from treekernels.memory import check_memory
from treekernels.scoring.expansion import Coefficients, Expansion, are_finite, for_core
from treekernels.tagging.base import TaggedSentences, Tagger
from treekernels.tagging.chunks.schemes import Tags
from treekernels.tagging.taggers.lexicon import Lexicon
from treekernels.tagging.taggers.templates import FeatureSet, parse_templates


@dataclass(eq=False)
class SupportTokens:
    """The fitted classifier. Its table is built from these when first used, and never stored."""

    known: FeatureSet
    tags: list[str]
    features: NDArray[np.uint32]  # Support × templates.
    coefficients: Coefficients  # Outputs × support.
    intercept: Floats
    degree: int
    is_pairwise: bool
    _classifier: Lazy[_core.TokenClassifier] = field(default_factory=Lazy, init=False, repr=False)

    def __post_init__(self) -> None:
        checks.count("degree", self.degree)
        self.coefficients = for_core(self.coefficients)
        count = self.tag_count
        outputs = count * (count - 1) // 2 if self.is_pairwise else count
        if not (
            count > 0
            and all(isinstance(tag, str) for tag in self.tags)
            and self.features.shape[1:] == (self.known.template_count,)
            and (self.features < len(self.known.encoder)).all()
            and self.coefficients.shape == (outputs, len(self.features))
            and self.intercept.shape == (outputs,)
            and are_finite(self.coefficients)
            and np.isfinite(self.intercept).all()
        ):
            raise ValueError("its coefficients do not fit its features and tags")

    @property
    def tag_count(self) -> int:
        return len(self.tags)

    def classifier(self, run: _core.Run) -> _core.TokenClassifier:
        return self._classifier.get(lambda: _core.TokenClassifier(self.known.encoder, self, run))


class SVMTagger(Tagger):
    """Tags token by token, by an SVM with the kernel (x·z + 1)^degree on a window of features.

    Parameters
    ----------
    features : str
        Templates. The default takes all columns of five tokens, and the last two tags assigned.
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
    classes, similarity
        As in `PerceptronTagger`, but it sees the clusters of the word vectors.
    tol, cache_size, max_iter, n_jobs, verbose
        As in `SVC`.
    """

    _stored = (*Tagger._stored, "model_", "lexicon_")

    lexicon_ = Lexicon()  # A file of format version 1 has none.

    def __init__(
        self,
        features: str = "F:-2..2:0.. T:-2..-1",
        *,
        degree: int = 2,
        C: float = 1.0,
        scheme: str = "IOB2",
        direction: str = "forward",
        beam: int = 1,
        multiclass: str = "joint",
        classes: Mapping[str, Collection[str]] | None = None,
        similarity: Any = None,
        tol: float = 0.1,
        cache_size: float = 1024,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.features = features
        self.degree = degree
        self.C = C
        self.scheme = scheme
        self.direction = direction
        self.beam = beam
        self.multiclass = multiclass
        self.classes = classes
        self.similarity = similarity
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any) -> Self:
        """Learns from sentences, each a list of tokens, and their lists of tags."""
        checks.count("beam", self.beam)
        degree = checks.count("degree", self.degree)
        checks.choice("direction", self.direction, ["forward", "backward"])
        is_backward = self.direction == "backward"
        multiclass = checks.choice("multiclass", self.multiclass, ["joint", "ava", "ova"])
        data = TaggedSentences.of(X, y)
        tags = data.tags_in(self.scheme)
        lexicon = Lexicon.of(self.classes, self.similarity, as_clusters=True)
        text, columns = lexicon.templates(self.features, data.width), data.width + lexicon.width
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
        self.model_ = SupportTokens(
            known,
            tags.names,
            sorting.argsort()[renumbered].reshape(-1, width).astype(np.uint32),
            expansion.coefficients,
            expansion.intercept,
            degree,
            is_pairwise,
        )
        self.lexicon_, self.n_columns_, self.scheme_ = lexicon, data.width, data.scheme
        return self

    def _solve(
        self, features: NDArray[np.uint32], tags: Tags, code: codes.Code | None, run: _core.Run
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

    def _tag(
        self, sentences: _core.Sentences, with_margins: bool, run: _core.Run
    ) -> tuple[Tags, Floats]:
        model, beam = self.model_, checks.count("beam", self.beam)
        extended = self.lexicon_.extended(sentences)
        ids, margins = model.classifier(run).tag(extended, model.known.is_backward, beam, run)
        return Tags(model.tags, ids, sentences.starts()), margins

    def _check_loaded(self) -> None:
        super()._check_loaded()
        width = self.n_columns_ + check_part(self.lexicon_, Lexicon).width
        check_part(self.model_, SupportTokens).known.check_width(width)
