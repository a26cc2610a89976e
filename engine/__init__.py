"""gridq's engine: worlds, learners and exact answers, with no user interface. docs/python.md is its manual.

Names load on first use, so that the app's first frame imports only the part of the engine that it needs.
"""

lazy from gridq.engine.analysis.progress import Progress
lazy from gridq.engine.api.checks import check_table
lazy from gridq.engine.api.figures import Figure, figure
lazy from gridq.engine.api.functions import resume, share_experience, solve, start, sweep, tictactoe, train
lazy from gridq.engine.api.processes import from_arrays, from_transitions
lazy from gridq.engine.api.run import Run
lazy from gridq.engine.api.sweep import Sweep
lazy from gridq.engine.api.table import Table
lazy from gridq.engine.api.worlds import graph, labyrinth, payoff_grid
lazy from gridq.engine.core.errors import InputError, NoAnswer
lazy from gridq.engine.custom.errors import LearnerError
lazy from gridq.engine.custom.learner import Learner
lazy from gridq.engine.experiments.grading.learners import check_learner
lazy from gridq.engine.formats.loader import load
lazy from gridq.engine.games.agent import Agent
lazy from gridq.engine.io.runs import save
lazy from gridq.engine.training.timeline import Timeline
lazy from gridq.engine.worlds.base import World
lazy from gridq.engine.worlds.grid.maze_generator import random_maze

__all__ = [
    "Agent", "Figure", "InputError", "Learner", "LearnerError", "NoAnswer", "Progress", "Run", "Sweep", "Table",
    "Timeline", "World", "check_learner", "check_table", "figure", "from_arrays", "from_transitions", "graph",
    "labyrinth", "load", "payoff_grid", "random_maze", "resume", "save", "share_experience", "solve", "start", "sweep",
    "tictactoe", "train",
]  # fmt: skip
