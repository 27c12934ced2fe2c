"""A classifier whose tree kernels score from tables of their heaviest fragments."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from treekernels import _core, checks
from treekernels.batches import Batch, Floats, items, size, take
from treekernels.conversion import to_trees
from treekernels.encoders.base import Encoder
from treekernels.kernels.base import ALL_POSITIONS, Kernel
from treekernels.kernels.summands import Path, bind_sum, follow
from treekernels.kernels.tree import TreeKernel
from treekernels.lazy import Lazy
from treekernels.scoring.classes import ClassScorer
from treekernels.scoring.decoder import Decoder
from treekernels.scoring.expansion import Expansion, for_core


@dataclass(frozen=True, eq=False)
class Recheck:
    """Which examples go to the exact model: those whose lead an error of `margin` could undo."""

    margin: float
    decoder: Decoder | None
    is_multilabel: bool

    def __call__(self, scores: Floats) -> NDArray[np.bool_]:
        if self.decoder is not None:
            best = np.arange(len(scores)), self.decoder.decisions(scores).argmax(axis=1)
            rivals = self.decoder.decisions(scores, self.margin)
            rivals[best] = -np.inf
            leads = self.decoder.decisions(scores, -self.margin)[best] - rivals.max(axis=1)
            return np.asarray(leads <= 0)
        if self.is_multilabel or scores.shape[1] == 1:
            return np.asarray(np.abs(scores).min(axis=1) <= self.margin)
        ranked = np.sort(scores)
        return np.asarray(ranked[:, -1] - ranked[:, -2] <= self.margin)


@dataclass(eq=False)
class CompiledExpansion(Expansion):
    """Without a recheck, all its summands have tables, and it has no examples."""

    _: KW_ONLY
    kernel: Kernel
    listings: "dict[Path, _core._Listing]"  # The arrays of each table.
    exact_paths: list[Path]  # To the summands that have none.
    recheck: Recheck | None
    style: str | None = None  # Of its dependency trees, where no example is left to show it.
    _tables: Lazy[dict[Path, _core.CompiledTable]] = field(
        default_factory=Lazy, init=False, repr=False
    )
    _exact_part: Lazy[_core.Columns] = field(default_factory=Lazy, init=False, repr=False)

    def behind(self, encoder: Encoder) -> Expansion:
        moved = cast(CompiledExpansion, super().behind(encoder))
        moved.listings = {((0, 0), *path): arrays for path, arrays in self.listings.items()}
        moved.exact_paths, moved._tables = [((0, 0), *path) for path in self.exact_paths], Lazy()
        return moved

    def table_for(
        self, path: Path, example: Batch | None, run: _core.Run
    ) -> _core.CompiledTable | None:
        if self.recheck and example is not None and self.recheck(self.estimates(example, run))[0]:
            return None
        for known, table in self._tables_by_path(run).items():
            # A path that is longer or shorter differs in a part before either ends.
            if all(a in (b, (b[0], ALL_POSITIONS)) for a, b in zip(known, path, strict=False)):
                return table
        return None

    def estimates(self, batch: Batch, run: _core.Run) -> Floats:
        """The outputs for encoded examples, before any recheck."""
        tables = self._tables_by_path(run)
        if () in tables:  # The kernel is no sum. The rest would be most of a short call.
            return _table_scores(tables[()], batch, run) + self.intercept
        scores = np.zeros((size(batch), len(self.intercept)))
        if self.exact_paths:
            queries = bind_sum(self.kernel, self.exact_paths, batch, False, run)
            self._fold_exact_part(run).fill(queries, scores, run)
        for path, table in tables.items():
            trees, owners, factors = follow(self.kernel, path, batch, False, run)[1]
            np.add.at(scores, owners, _table_scores(table, trees, run) * factors[:, None])
        return scores + self.intercept

    def _outputs(self, batch: Batch, numbers: Sequence[int], run: _core.Run) -> Floats:
        try:
            scores = self.estimates(batch, run)
        except (ValueError, TypeError, OverflowError):
            self.kernel._bind(batch, numbers, run)  # Its error names the example.
            raise
        rows = self.recheck(scores).nonzero()[0].tolist() if self.recheck else []
        if rows:
            scores[rows] = super()._outputs(take(batch, rows), [numbers[row] for row in rows], run)
        if not self.exact_paths:  # Which have counted the examples already.
            run.advance(len(scores) - len(rows))
        return scores

    def check(self, outputs: int, run: _core.Run) -> None:
        super().check(outputs, run)
        self._tables_by_path(run)
        self._fold_exact_part(run)
        if self.recheck is not None:
            checks.non_negative("margin", checks.part(self.recheck, Recheck).margin)
            self.recheck(np.zeros((1, outputs)))

    def _fold_exact_part(self, run: _core.Run) -> _core.Columns:
        return self._exact_part.get(
            lambda: bind_sum(self.kernel, self.exact_paths, self.examples, True, run).fold(
                for_core(self.coefficients), run
            )
        )

    def _tables_by_path(self, run: _core.Run) -> dict[Path, _core.CompiledTable]:
        def table(path: Path) -> _core.CompiledTable:
            kernel, _ = follow(self.kernel, path, take(self.examples, []), True, run)
            rule = checks.part(kernel, TreeKernel)._name, cast(TreeKernel, kernel)._settings
            return _core.CompiledTable(rule, len(self.intercept), self.listings[path])

        return self._tables.get(lambda: {path: table(path) for path in self.listings})


def _table_scores(table: _core.CompiledTable, batch: Batch, run: _core.Run) -> Floats:
    """The core reads brackets itself, far faster than they become trees."""
    is_ready = set(map(type, examples := items(batch))) <= {str, _core.Tree}
    return table.scores(examples if is_ready else to_trees(examples, range(size(batch)), run), run)


@dataclass(eq=False, repr=False)
class CompiledScorer(ClassScorer):
    """What `compile_model` gives. It scores exactly unless `report_["compiled"]` is True."""

    report_: dict[str, Any] = field(default_factory=dict)

    def _check_loaded(self) -> None:
        checks.part(self.report_, dict)
        super()._check_loaded()
