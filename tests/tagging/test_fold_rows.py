import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from treekernels.learners.folds import fold_rows


@given(st.integers(0, 40), st.integers(2, 10))
def test_folds_are_even_runs_that_hold_each_row_out_once(size, count):
    folds = fold_rows(size, count)
    assert len(folds) == (min(size, count) if size > 1 else 0)
    if folds:
        assert np.concatenate([unseen for _, unseen in folds]).tolist() == list(range(size))
        assert np.ptp([len(unseen) for _, unseen in folds]) <= 1
    for seen, unseen in folds:
        assert sorted([*seen, *unseen]) == list(range(size))
