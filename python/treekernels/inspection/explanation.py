"""One decision, taken apart."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from treekernels._core import MAX_NOTEBOOK_NODES, draw_logo, draw_tree
from treekernels.batches import Floats, as_batch, is_instance, items
from treekernels.data_frames import is_frame
from treekernels.inspection.fragments import MAX_STEPS, Fragments, heaviest, name_of
from treekernels.inspection.highlighting import feature_table, highlighted, linked_pair
from treekernels.inspection.hypothetical import window_splitters
from treekernels.inspection.outputs import choose_output, kernel_scorer
from treekernels.inspection.pairs import LinkedText, depth_of_links, explain_texts, other_scores
from treekernels.inspection.terms import Term, routes_to, terms_of
from treekernels.inspection.tracing import traced
from treekernels.kernels.splitters.base import PartKind, Shares
from treekernels.pairs import as_pairs
from treekernels.running import running
from treekernels.sparse_rows import is_sparse


@dataclass(frozen=True, eq=False)
class Explanation:
    """`score` is the sum of the parts' scores, plus `other` and `intercept`.

    The parts are a tree's nodes, a sequence's symbols or a vector's features. The attributes for
    the other kinds are None. But a tree that an encoder made of a text has both: the symbols are
    the text's characters or words, and share the scores of their nodes.

    Attributes
    ----------
    label : the class that is explained; None for a model without classes, or for a `problem`
    score : the decision value for it
    tree, node_scores : for each node in preorder, the weight of the fragments rooted there
    symbols, position_scores : for each character or token, its share of the matches that it is in
    feature_scores : a mapping from each feature that is not 0 to its value times its weight
    other : the share of the other kernels of a sum, and of the example's other views
    intercept
    texts, other_scores : for a pair, its two texts, each with `words`, `scores`, `links`, `focus`,
        `tree` and `node_scores`; and `other` by what was compared. The symbols are all their words
    """

    label: Any
    score: float
    intercept: float
    other: float
    _terms: list[Term] = field(repr=False)
    tree: Any = field(default=None, repr=False)
    node_scores: Any = field(default=None, repr=False)
    symbols: Any = field(default=None, repr=False)
    position_scores: Any = field(default=None, repr=False)
    feature_scores: Any = field(default=None, repr=False)
    texts: list[LinkedText] | None = field(default=None, repr=False)
    other_scores: dict[str, float] | None = field(default=None, repr=False)
    _column_names: list[Any] | None = field(default=None, repr=False)
    _text: Any = field(default=None, repr=False)  # The one whose words the symbols are.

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

    @cached_property
    def hypothetical_scores(self) -> Floats | None:
        """Positions × the alphabet: the score that a position would have with each symbol.

        The symbol that is there has its `position_scores`. They are those of gkmexplain's mode 1.
        None unless only gapped k-mer or mismatch kernels read the sequence.
        """
        with running(1) as run:
            each = [
                splitter.hypothetical(term.query, term.weights, run)[0]
                for term, splitter in zip(self._terms, window_splitters(self._terms), strict=False)
                if term.query is not None
            ]
        return np.sum(each, axis=0) if each else None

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
        return heaviest(self._terms, self._column_names, n, sign, max_steps)

    def to_svg(self) -> str:
        """The tree, with nodes for the label in blue and those against it in orange.

        Under a gapped k-mer or mismatch kernel, it is a sequence logo.
        """
        if self._has_logo():
            return draw_logo(self.symbols, self.position_scores)
        if self.tree is None:
            raise ValueError("only a tree, DNA or a protein has a drawing: use to_html")
        return draw_tree(self.tree, self.node_scores)

    def to_html(self) -> str:
        """The drawing, the text or a table of the features, in the colours of `to_svg`."""
        if self.texts is not None:
            return linked_pair(self.texts, self.other_scores or {})
        if self.feature_scores is not None:
            return feature_table(self.feature_scores)
        if self.symbols is None or self._has_logo():
            return self.to_svg()
        text = highlighted(self._text, self.symbols, self.position_scores)
        return text if self.tree is None else text + self.to_svg()

    def _has_logo(self) -> bool:
        return any(term.splitter.draws_logo for term in self._terms)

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
    model : fitted kernel model, scorer, pipeline or search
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
        In a sum, the name of an encoder, such as "ngrams", picks the kernels on that.

    Examples
    --------
    >>> kernel = tk.SpectrumKernel(1, tokens="words")
    >>> model = tk.SVC(kernel).fit(["Play some jazz", "Book a table"], ["music", "food"])
    >>> why = tk.explain(model, "Jazz, please")
    >>> print(why.label, "because of", max(why.word_scores, key=lambda pair: pair[1])[0])
    music because of jazz
    """
    expansion = (scorer := kernel_scorer(model)).expansion
    routes, names = routes_to(expansion.kernel, view), expansion.column_names
    x = x.to_dict() if is_instance(x, "pandas", "Series") else x
    batch = as_batch(x) if is_sparse(x) or is_frame(x) else [x]
    takes_pairs = expansion.kernel is not None and expansion.kernel._takes_pairs()
    [x] = as_pairs(batch, [0], names) if takes_pairs else items(batch)
    parts: dict[str, Any] = {"_column_names": names}
    found: dict[PartKind, Shares]
    with running(scorer.n_jobs) as run:
        [(encoded, numbers)] = expansion.readable(batch, run)
        [scores] = expansion.scores_of_read([(encoded, numbers)], run)
        output = choose_output(scorer, label, problem, scores)
        if depth_of_links(routes[0]) is None:
            terms = terms_of(expansion, routes, output.mixture, encoded, run)
            found, parts["_text"] = traced(terms, x, run)
        else:
            texts, terms = explain_texts(expansion, routes[0], x, encoded, output.mixture, run)
            word_scores = np.concatenate([text.scores for text in texts])
            found = {"symbols": Shares(texts[0].words + texts[1].words, word_scores)}
            parts["texts"] = texts
            parts["other_scores"] = other_scores(expansion, encoded, output.mixture, run)
    if "nodes" in found:
        parts["tree"], parts["node_scores"] = found["nodes"]
    if "symbols" in found:
        parts["symbols"], parts["position_scores"] = found["symbols"]
    if "features" in found:
        features = (name_of(feature, routes[0], names) for feature in found["features"].parts)
        parts["feature_scores"] = dict(
            zip(features, found["features"].scores.tolist(), strict=True)
        )
    shares = next(iter(found.values())).scores
    score, intercept = float(output.mixture @ scores), float(output.mixture @ expansion.intercept)
    other = score - intercept - float(np.sum(shares))
    is_rounding = abs(other) < 1e-11 * (np.abs(shares).sum() + abs(intercept))
    return Explanation(
        output.label, score, intercept, 0.0 if is_rounding else other, terms, **parts
    )
