"""The optimisation problems that learners hand to the solver."""
