"""Primal problems, written out for a general solver."""

import numpy as np
from scipy.optimize import LinearConstraint, minimize


def primal_optimum(rows, needs, slack_of, costs, squared=False, free=0):
    """Minimises ½‖w‖² + Σ cost·ξ with rows·w + ξ[slack_of] ≥ needs.

    The last `free` entries of w are not penalised.
    """
    rows, costs = np.array(rows, float), np.array(costs, float)
    width = rows.shape[1]
    curvature = np.r_[np.ones(width - free), np.zeros(free), 2 * costs * squared]
    slope = np.r_[np.zeros(width), costs * (not squared)]
    result = minimize(
        lambda z: (z @ (curvature * z) / 2 + slope @ z, curvature * z + slope),
        np.r_[np.zeros(width), np.full(len(costs), np.max(needs))],
        jac=True,
        method="SLSQP",
        bounds=[(None, None)] * width + [(0, None)] * len(costs),
        constraints=LinearConstraint(np.c_[rows, np.eye(len(costs))[slack_of]], lb=needs),
        options={"ftol": 1e-11, "maxiter": 1000},
    )
    return result.fun
