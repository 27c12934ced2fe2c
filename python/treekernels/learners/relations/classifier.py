"""A classifier of marked sentences."""

from collections.abc import Hashable, Mapping
from dataclasses import KW_ONLY, replace
from os import PathLike
from typing import Any, ClassVar, Literal, Self

import numpy as np
from sklearn.utils import Tags

from treekernels import checks
from treekernels.batches import Floats, Indices, items, size
from treekernels.encoders.base import Encoder, Encoding
from treekernels.encoders.embedding import Embedding
from treekernels.encoders.relation_views import VECTORS, RelationViews, marks_of
from treekernels.kernels.base import Kernel
from treekernels.kernels.callback import KernelLike, as_kernel
from treekernels.kernels.combinations import EncodedKernel
from treekernels.kernels.similarity import WordSimilarity, checked_similarity
from treekernels.learners import targets
from treekernels.learners.relations.bonus import calibrate_favoured, favour_of, with_favour
from treekernels.learners.relations.held_out import (
    HeldOut,
    groups_by_name,
    groups_by_place,
    no_relation,
)
from treekernels.learners.relations.recipe import relation_kernel
from treekernels.learners.svm.classifier import SupportVectorClassifier, Task, calibration_of
from treekernels.learners.svm.svc import SVC
from treekernels.learners.training import Solution, Training, TrainingSet
from treekernels.parameters import parameters
from treekernels.running import running
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.expansion import Expansion
from treekernels.sentences.relation import VIEWS
from treekernels.sentences.sentence import Sentence

# Blindness is tried on a quarter of the examples, within these bounds. Fewer prove nothing.
_MIN_TRIAL, _MAX_TRIAL = 20, 4000


@parameters
class RelationClassifier(SupportVectorClassifier):
    """Tells how the two marked spans of a `Sentence` are related.

    The kernel sums views of a sentence, such as the "path" between the marks' heads and the lemmas
    "between" the marks. It adds the square of that sum.

    Parameters
    ----------
    kernel : kernel or None
        A tree kernel takes the place of PTK on the path. A kernel on views, such as
        `SubsetTreeKernel().on("path")`, takes the place of the whole sum.
    blind : "auto" or bool
        Hide the entities' words, and keep their types. "auto" does where held-out data gains.
    recall : "auto" or float
        How much to lower the score of `other`. "auto" chooses by the F1 of held-out data. The
        probabilities stay calibrated, so a predicted relation may be less likely than `other`.
    other : a class or None
        The class that means no relation. None finds it by a name such as "Other", "none" or
        "no_relation", or else takes a class that has two thirds of the examples.
    embedding : a name on the Hugging Face hub, a folder, an `encoders.Embedding`, or None
        Adds the view "vectors", of the words in their context.
    similarity : WordSimilarity or None
        Word vectors for lemmas in lower case, by which similar words match too.
    encoder : encoder or None
        What makes the sentences: with `encoders.Parse()`, X may hold marked texts.
    C : float or None
        None is 1, which suits the sum.
    class_weight, probability, tol, cache_size, n_jobs, verbose
        As in `SVC`.

    Attributes
    ----------
    blind_, recall_ : what the fit used

    Examples
    --------
    >>> texts = [
    ...     "The <e1>storm</e1> caused a <e2>flood</e2>.",
    ...     "The <e1>key</e1> is in the <e2>box</e2>.",
    ... ]
    >>> model = tk.RelationClassifier(encoder=tk.encoders.Parse()).fit(texts, ["cause", "place"])
    >>> model.predict(["A <e1>spark</e1> caused the <e2>fire</e2>."]).tolist()
    ['cause']
    """

    kernel: KernelLike | None = None
    _: KW_ONLY
    blind: Literal["auto"] | bool = "auto"
    recall: Literal["auto"] | float = "auto"
    other: Hashable = None
    embedding: str | PathLike[str] | Embedding | None = None
    similarity: WordSimilarity | None = None
    encoder: Encoder | None = None
    C: float | None = None
    class_weight: Mapping[Any, float] | str | None = None
    probability: bool = True
    tol: float = 0.001
    cache_size: float = 1024
    n_jobs: int | None = None
    verbose: bool = False

    max_iter = None
    # Past this the rows outgrow the cache, and each fold costs a quarter of the fit.
    _enough_held_out = 10_000
    _stored: ClassVar = (*SupportVectorClassifier._stored, "blind_", "recall_")

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learns from marked sentences and their labels."""
        data = self._training_set(X)
        numbers = range(size(data.examples))
        task = self._task(y, targets.sample_weights(sample_weight, len(numbers)))
        self._needs_folds(task)  # Checks the parameters before anything slow.
        with running(self.n_jobs) as run:
            encoding, parsed = Encoding(run, is_fitting=True, verbose=self.verbose), data.examples
            if self.encoder is not None:
                _, parsed = encoding.apply(self.encoder, parsed, numbers)
            marks_of(sentences := items(parsed), numbers)
            if self.blind == "auto":
                is_blind = self._gains_by_blindness(sentences, task)
            else:
                is_blind = bool(self.blind)
            encoded = self._encoded(data._replace(kernel=self._checked_kernel(is_blind)), encoding)
        self._learn(encoded, task, groups_by_place(sentences))
        self.blind_ = is_blind
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = tags.input_tags.sparse = False
        return tags

    @classmethod
    def _outside_parameters(cls) -> dict[str, type[Encoder]]:
        return {"embedding": Embedding}

    def _checked_kernel(self, is_blind: bool = False) -> Kernel:
        if not isinstance(self.blind, bool | np.bool_) and self.blind != "auto":
            raise ValueError(f"blind must be 'auto', True or False, not {self.blind!r}")
        kernel, embedding = None if self.kernel is None else as_kernel(self.kernel), self.embedding
        if kernel is None or kernel._views() is None:
            similarity = None if self.similarity is None else checked_similarity(self.similarity)
            kernel = relation_kernel(kernel, similarity, is_blind, embedding is not None)
        elif self.similarity is not None:
            raise ValueError("similarity does not apply to a kernel on views: put it in there")
        views = _views_of(kernel)
        if (VECTORS in views) != (embedding is not None):
            raise ValueError(f"give both embedding= and a kernel on {VECTORS!r}, or neither")
        if embedding is not None and not isinstance(embedding, Embedding):
            embedding = Embedding(embedding)
        encoder = RelationViews(views, blind=is_blind, embedding=embedding)
        of_sentences = EncodedKernel(kernel, encoder=encoder)
        whole = of_sentences if self.encoder is None else of_sentences.of(self.encoder)
        whole._encoders()  # Checks them.
        return whole

    def _task(self, y: Any, weights: Floats) -> Task:
        cost = 1.0 if self.C is None else self.C
        return SVC(None, C=cost, class_weight=self.class_weight)._task(y, weights)

    def _other(self, task: Task) -> int | None:
        """The id of the class that means no relation. Several labels at once have none."""
        if task.truth.ndim != 1:
            return None
        classes = _bare_scorer(task).classes_.tolist()
        if self.other is None:
            shares = np.bincount(task.truth, task.weights, len(classes)) / task.weights.sum()
            return no_relation(classes, shares)
        if self.other not in classes:
            raise ValueError(f"other is {self.other!r}, but the classes are {classes!r:.200}")
        return int(classes.index(self.other))

    def _needs_folds(self, task: Task) -> bool:
        has_other = self._other(task) is not None
        if isinstance(self.recall, str):
            checks.choice("recall", self.recall, ["auto"])
        elif checks.real("recall", self.recall) and not has_other:
            raise ValueError("recall lowers the class that means no relation: name it with other=")
        return super()._needs_folds(task) or (has_other and self.recall == "auto")

    def _gains_by_blindness(self, sentences: list[Sentence], task: Task) -> bool:
        """Tried without the embedding, so that no sentence is embedded in both forms."""
        used = np.flatnonzero(task.weights)
        count = min(len(used) // 4, _MAX_TRIAL)
        rows = np.sort(np.random.default_rng(0).choice(used, count, replace=False))
        if count < _MIN_TRIAL or task.truth.ndim != 1:
            return False
        present, truth = np.unique(task.truth[rows], return_inverse=True)
        if len(present) < 2:
            return False
        other = {class_id: at for at, class_id in enumerate(present)}.get(self._other(task))
        kernel = self.kernel if self.embedding is None else None
        trial = replace(self, kernel=kernel, embedding=None, encoder=None, class_weight=None)
        smaller, found = trial._task(truth, task.weights[rows]), []
        groups = groups_by_name(sentences)[rows]
        for is_blind in (False, True):
            data = TrainingSet(trial._checked_kernel(is_blind), [sentences[row] for row in rows])
            with trial.set_params(verbose=False)._training(trial._encoded(data)) as training:
                scorer = _bare_scorer(smaller)
                held, decisions = trial._held_out(scorer, training, smaller, groups, None)
            found.append(HeldOut(decisions, truth[held], smaller.weights[held], other))
        named, blind = (one.f1(one.best_bonus()) for one in found)
        # Where only names tell the class, both fail on new ones, and known ones must stay.
        return bool(blind > max(named, found[0].trivial_f1) + found[0].noise)

    def _calibrated(
        self,
        scorer: ClassScorer,
        training: Training,
        task: Task,
        solution: Solution,
        groups: Indices | None,
    ) -> ClassScorer:
        """The folds that give the probabilities also give the bonus."""
        other, bonus = self._other(task), 0.0 if self.recall == "auto" else float(self.recall)
        if self._needs_folds(task):
            rows, decisions = self._held_out(scorer, training, task, groups, solution)
            held_out = decisions, task.truth[rows], task.weights[rows]
            if self.recall == "auto" and other is not None:
                bonus = HeldOut(*held_out, other).best_bonus()
        self.recall_, calibration = bonus, None
        if bonus and other is not None:
            scorer = with_favour(scorer, favour := favour_of(bonus, other, len(scorer.classes_)))
            if self.probability:
                calibration = calibrate_favoured(*held_out, favour, other)
        elif self.probability:
            calibration = calibration_of(scorer, task, rows, decisions)
        return replace(scorer, calibration=calibration)


def _views_of(kernel: Kernel) -> tuple[str, ...]:
    read, known = kernel._views() or list(VIEWS), [*VIEWS, VECTORS]
    if unknown := [view for view in read if view not in known]:
        raise ValueError(f"a relation has no view {unknown[0]!r}: choose among {', '.join(known)}")
    return tuple(map(str, read))


def _bare_scorer(task: Task) -> ClassScorer:
    """It knows the classes, and how outputs become decisions, but scores nothing."""
    return task.scorer(Expansion(None, np.arange(0), [], None, np.empty(0)))
