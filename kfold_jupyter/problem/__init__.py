"""The options, and the checked problem that they build_problem."""
