"""Gymnasium in both directions. It is an optional extra, so nothing else imports this package."""

from gridq.engine.gym.environment import GridqEnv
from gridq.engine.gym_import.conversion import from_gymnasium

__all__ = ["GridqEnv", "from_gymnasium"]
