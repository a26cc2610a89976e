"""Checks of a user's learner against a built-in algorithm, and of a table against the exact answer."""
