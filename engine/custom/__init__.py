"""Learners that users write: loading them, and running plain Python with the guarantees of a built-in learner."""
