"""The one way in which examples are split into folds."""

import numpy as np

from treekernels.batches import Indices


def assign_folds(strata: Indices, count: int, groups: Indices | None = None) -> Indices:
    """Each example's fold, or −1 if no other fold would be left with an example of its stratum.

    A fold takes a run of each stratum, since neighbouring examples are often alike. The examples
    of a group share a fold, which is chosen as for one example of the group's rarest stratum.
    """
    sizes = np.bincount(strata)
    if groups is None:
        order, ranks = np.argsort(strata, kind="stable"), np.empty(len(strata), np.intp)
        ranks[order] = np.arange(len(strata)) - (sizes.cumsum() - sizes)[strata[order]]
        folds = (ranks * count // sizes[strata] + strata) % count
        return np.where(sizes[strata] > 1, folds, -1)
    groups = np.unique(groups, return_inverse=True)[1]
    rarest_first = np.argsort(sizes[strata], kind="stable")
    leaders = rarest_first[np.unique(groups[rarest_first], return_index=True)[1]]
    folds = assign_folds(strata[leaders], count)[groups]
    for stratum in np.flatnonzero(sizes):
        if np.ptp(folds[strata == stratum]) == 0:
            folds[np.isin(groups, groups[strata == stratum])] = -1
    return folds


def fold_rows(size: int, count: int) -> list[tuple[Indices, Indices]]:
    """The rows outside each fold and those in it, for examples that have no strata."""
    folds = assign_folds(np.zeros(size, np.intp), count)
    used = np.unique(folds[folds >= 0])
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in used]
