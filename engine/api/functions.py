"""The calls that most scripts need.

In each, `world` is a `World`, a path or a bundled name, and `settings` are keywords named as in a map's front matter.
"""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from typing import Any

from gridq.engine.api.run import Run
from gridq.engine.api.sweep import Sweep
from gridq.engine.api.table import Table
from gridq.engine.core.filesystem import FilePath
from gridq.engine.custom.loader import resolve_learners
from gridq.engine.experiments.budget import UNLIMITED, Budget, train_to_budget
from gridq.engine.experiments.comparison import create_panels
from gridq.engine.experiments.shared_experience import SharedExperience, align_panels
from gridq.engine.experiments.variations import normalize_variations, validate_applicable
from gridq.engine.games.agent import Agent
from gridq.engine.io.runs import load_timeline
from gridq.engine.training.policy import solve_policy
from gridq.engine.training.policy_conversion import PolicySource
from gridq.engine.training.problem import WorldSource, load_problem, load_valid_problem
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.tictactoe import TicTacToe


def start(world: WorldSource, **settings: Any) -> Run:
    """Return a run on `world` under `settings` that has taken no step yet."""
    return Run(load_valid_problem(world, resolve_learners(settings)))


def train(world: WorldSource, **settings: Any) -> Run:
    """Return a run on `world` under `settings`, trained for their `steps` or `episodes`, or else until it converges."""
    run = Run(load_valid_problem(world, resolve_learners(settings)).validate_reachability())
    train_to_budget(run)
    return run


def solve(world: WorldSource, policy: PolicySource = "optimal", **settings: Any) -> Table:
    """Return the exact table of `world` under `settings` for `policy`: "optimal", "random", or a given one."""
    problem = load_valid_problem(world, resolve_learners(settings))
    return Table(problem, solve_policy(problem, policy), policy if isinstance(policy, str) else "given")


def sweep(
    world: WorldSource,
    vary: Mapping[str, Any],
    seeds: int | Iterable[int] = 10,
    executor: Executor | None = None,
    until_learned: bool = False,
    **settings: Any,
) -> Sweep:
    """Train every combination of some settings with several seeds.

    Args:
        world: The world.
        vary: The values, or the one value, of each varied setting.
        seeds: The number of runs of each combination, or their seeds.
        executor: Where to run them; by default on a thread for each core.
        until_learned: With no `steps` or `episodes`, stop each run when it converges. By default all get one budget.
        settings: The settings common to all runs.
    """
    planned = Sweep.from_source(world, resolve_learners(vary), seeds, resolve_learners(settings))
    planned.until_learned = until_learned
    for _ in planned.execute_runs(executor):
        pass
    return planned


def share_experience(world: WorldSource, vary: Mapping[str, Any], **settings: Any) -> SharedExperience[Run]:
    """Return runs on `world` under `settings`, one for each combination in `vary`, that learn from the same episodes.

    The first selects the actions. They are trained for their `steps` or `episodes`, and otherwise take no step yet.
    """
    vary, settings = resolve_learners(vary), resolve_learners(settings)
    base, variations = load_problem(world, settings), normalize_variations(vary)
    panels = align_panels(create_panels(base, variations))
    validate_applicable([panel.problem for panel in panels], base.overrides)
    experience = SharedExperience(panels, Run)
    if (budget := Budget.from_problem(panels[0].problem)) != UNLIMITED:
        experience.go_to(*budget)
    return experience


def tictactoe(games: int | None = None, **settings: Any) -> Agent:
    """Return an agent trained under `settings` for a number of `games`, or else until it cannot be beaten."""
    return Agent(train(TicTacToe(), episodes=games, **settings).table)


def resume(path: FilePath, algo: FilePath | type | None = None) -> Timeline[Run]:
    """Return the timeline of the run saved at `path`, at the step where it was saved.

    A run of your own learner needs its file or class as `algo`, since a saved run never runs code by itself.
    """
    return load_timeline(path, Run, resolve_learners({"algo": algo})["algo"])
