"""One decision, taken apart."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from treekernels import _core
from treekernels.batches import Floats, is_instance, items
from treekernels.conversion import to_trees
from treekernels.data_frames import is_frame
from treekernels.inspection.drawing import MAX_NOTEBOOK_NODES, draw
from treekernels.inspection.fragments import (
    MAX_STEPS,
    Fragments,
    Source,
    column_names,
    heaviest,
    renamed,
    sources_of,
)
from treekernels.inspection.highlighting import feature_table, highlighted
from treekernels.inspection.logo import logo
from treekernels.inspection.outputs import checked_model, choose_output
from treekernels.inspection.splitters import features_of
from treekernels.inspection.terms import find_view_path
from treekernels.inspection.window_splitters import GaussianWindows, Windows
from treekernels.kernels.string import WORD, SequenceKernel
from treekernels.running import running


@dataclass(frozen=True, eq=False)
class Explanation:
    """`score` is the sum of the parts' scores, plus `other` and `intercept`.

    The parts are a tree's nodes, a sequence's symbols or a vector's features. The attributes for
    the other two kinds are None.

    Attributes
    ----------
    label : the class that is explained; None for a model without classes, or for a `problem`
    score : the decision value for it
    tree, node_scores : for each node in preorder, the weight of the fragments rooted there
    symbols, position_scores : for each character or token, its share of the matches that it is in
    feature_scores : a mapping from each feature that is not 0 to its value times its weight
    other : the share of the other kernels of a sum, and of the example's other views
    intercept
    """

    label: Any
    score: float
    intercept: float
    other: float
    _sources: list[Source] = field(repr=False)
    tree: Any = field(default=None, repr=False)
    node_scores: Any = field(default=None, repr=False)
    symbols: Any = field(default=None, repr=False)
    position_scores: Any = field(default=None, repr=False)
    feature_scores: Any = field(default=None, repr=False)
    _names: list[Any] | None = field(default=None, repr=False)

    @property
    def word_scores(self) -> list[tuple[Any, float]] | None:
        """`(word, score)` in the text's order. Characters' scores are added up word by word."""
        if self.symbols is None:
            return None
        if not isinstance(self.symbols, str):
            return list(zip(self.symbols, self.position_scores.tolist(), strict=True))
        # The spaces after a word count as its own.
        words = re.finditer(r"\s*\S+\s*|\s+", self.symbols)
        return [(w[0].strip(), float(self.position_scores[slice(*w.span())].sum())) for w in words]

    def fragments(self, n: int = 10, *, sign: int = 0, max_steps: int = MAX_STEPS) -> Fragments:
        """The n fragments that weigh most in the score, as `(tree, weight)`, the heaviest first.

        Parameters
        ----------
        n : int
        sign : 0, 1 or -1
            The largest in absolute value, those for the label, or those against it.
        max_steps : int
            Past this the search stops with a warning, and the result's `is_complete` is False.
        """
        return renamed(heaviest(self._sources, n, sign, max_steps), self._names)

    def to_svg(self) -> str:
        """The tree, with nodes for the label in blue and those against it in orange.

        Under a gapped k-mer or mismatch kernel, it is a sequence logo.
        """
        if self._has_logo():
            return logo(self.symbols, self.position_scores)
        if self.tree is None:
            raise ValueError("only a tree, DNA or a protein has a drawing: use to_html")
        return draw(self.tree, self.node_scores)

    def to_html(self) -> str:
        """The drawing, the text or a table of the features, in the colours of `to_svg`."""
        if self.tree is not None or self._has_logo():
            return self.to_svg()
        if self.symbols is None:
            return feature_table(self.feature_scores)
        return highlighted(self._sources[0][1], self.symbols, self.position_scores)

    def _has_logo(self) -> bool:
        splitters = (term.splitter for term, _, _ in self._sources)
        return any(isinstance(own, Windows | GaussianWindows) for own in splitters)

    def _repr_svg_(self) -> str | None:
        is_drawn = self.tree is not None and len(self.node_scores) <= MAX_NOTEBOOK_NODES
        return self.to_svg() if is_drawn else None

    def _repr_html_(self) -> str | None:
        is_too_long = self._has_logo() and len(self.symbols) > MAX_NOTEBOOK_NODES
        return self.to_html() if self.tree is None and not is_too_long else None


def explain(
    model: Any, x: Any, label: Any = None, *, problem: int | None = None, view: Any = None
) -> Explanation:
    """How each node, word or feature of one example adds to a decision.

    Parameters
    ----------
    model : fitted kernel model, pipeline or search
        With a tree, spectrum, subsequence, gapped k-mer, mismatch or linear kernel, a sum that
        holds one, or `FragmentVectorizer` and a linear kernel. The first call builds an index.
    x : one example
    label : class or None
        None is the predicted one. The first of two classes scores minus the decision value.
    problem : int or None
        In place of a label, a row of `dual_coef_`. Where the decision is a vote ("ava", "ecoc"),
        only such a binary classifier can be explained; the columns of `code_` give their sides.
    view : key, tuple or None
        Which part of an example with several: its view, and then its position in a forest, as in
        `("trees", 1)`. None is the first tree, or else the first text, or else the first vector.
    """
    model = checked_model(model)
    expansion = model.expansion_
    path = find_view_path(expansion.kernel, view)
    x = x.to_dict() if is_instance(x, "pandas", "Series") else x
    is_row = not isinstance(x, str) and (sparse.issparse(x) or is_frame(x))
    [x] = items(model._scoring_batch(x if is_row else [x]))
    with running(model.n_jobs) as run:
        scores = expansion.scores([x], run)[0]
        output = choose_output(model, label, problem, scores)
        coefficients = output.mixture @ expansion.coefficients
        sources = sources_of(expansion, coefficients, x, path, run)
        each = [term.splitter.scores(own, weights, run) for term, own, weights in sources]
        source, shares = _summed(sources, each)
        parts = _parts(source, shares, column_names(model, path), run)
    score, intercept = float(output.mixture @ scores), float(output.mixture @ model.intercept_)
    other = score - intercept - float(np.sum(shares))
    is_rounding = abs(other) < 1e-11 * (np.abs(shares).sum() + abs(intercept))
    return Explanation(
        output.label, score, intercept, 0.0 if is_rounding else other, sources, **parts
    )


def _summed(sources: list[Source], scores: list[Floats]) -> tuple[Source, Floats]:
    """Where a text is read by both words and characters, a word's score goes to its characters."""
    tokens, text = (
        [getattr(term.kernel, "tokens", "characters") for term, _, _ in sources],
        sources[0][1],
    )
    if len(set(tokens)) == 1 or not isinstance(text, str):
        return sources[0], np.sum(scores, axis=0)
    total = np.zeros(len(text))
    for kind, own in zip(tokens, scores, strict=True):
        if kind == "characters":
            total += own
            continue
        for word, score in zip(WORD.finditer(text), own, strict=True):
            total[word.start() : word.end()] += score / len(word[0])
    return sources[tokens.index("characters")], total


def _parts(
    source: Source, scores: Floats, names: list[Any] | None, run: _core.Run
) -> dict[str, Any]:
    term, x, _ = source
    if term.splitter.parts == "nodes":
        return {"tree": to_trees([x], [0], run)[0], "node_scores": scores}
    if term.splitter.parts == "symbols":
        symbols = term.kernel._split(x) if isinstance(term.kernel, SequenceKernel) else x
        return {"symbols": symbols, "position_scores": scores}
    features = next(features_of([x]))
    keys = [names[key] if names and isinstance(key, int) else key for key in features]
    return {"feature_scores": dict(zip(keys, scores.tolist(), strict=True)), "_names": names}
