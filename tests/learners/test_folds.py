import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from treekernels.learners.folds import assign_folds


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1), st.booleans())
def test_a_group_shares_a_fold_and_every_fold_can_learn_every_stratum(rows, has_groups):
    strata, groups = np.array(rows).T
    folds = assign_folds(strata, 3, groups if has_groups else None)
    for fold in range(3):
        assert set(strata[folds != fold]) == set(strata)
    if has_groups:
        assert all(np.ptp(folds[groups == group]) == 0 for group in groups)
    else:
        assert ((folds == -1) == (np.bincount(strata)[strata] == 1)).all()
