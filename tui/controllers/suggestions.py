"""Things to try once a run has been learned, each of which changes the live run."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from gridq.engine.analysis.obstacle import find_avoidable_state
from gridq.engine.core.errors import InputError
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.planners.registry import PLANNERS
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.grid.labyrinth import Labyrinth
from gridq.tui.controllers.session import SessionController
from gridq.tui.controllers.viewer import ViewController
lazy from gridq.tui.controllers.editor import EditController

_MAX_SUGGESTION_COUNT = 3


class Suggestion(NamedTuple):
    name: str
    description: str
    apply: Callable[[], object]


def list_suggestions(runner: SessionController, viewer: ViewController) -> list[Suggestion]:
    """Return a few suggestions for the run of `runner`, which `viewer` shows."""
    problem, suggestions = viewer.problem, []
    if not problem.get_inapplicable_reason("noise"):
        noise = 0 if problem.settings.noise else 0.2
        name, description = (
            ("noise", "Add noise: one move in five slips") if noise else ("no noise", "Remove the noise")
        )
        suggestions.append(Suggestion(name, description, partial(runner.apply_setting, "noise", noise)))
    if isinstance(problem.world, Labyrinth) and (table := viewer.frames[0].table) and table.path.reaches_goal:
        suggestions.append(Suggestion("a wall", "Put a wall on its path", partial(_block_path, runner, viewer)))
    learner = problem.learner_class
    if learner.is_planner:
        return [*suggestions, *_list_planner_suggestions(runner, problem)]
    for other in LEARNERS.values():
        if other is not learner and other.estimates_action_values == learner.estimates_action_values:
            apply = partial(runner.switch_algorithm, other.name)
            suggestions.append(Suggestion(other.title, f"Start again with {other.title}", apply))
            break
    apply = partial(runner.restart_run, {"alpha": 0.5 if str(problem.settings.alpha) == "0.1" else 0.1})
    return [*suggestions, Suggestion("another alpha", "Start again with another alpha", apply)][:_MAX_SUGGESTION_COUNT]


def _list_planner_suggestions(runner: SessionController, problem: Problem) -> list[Suggestion]:
    in_place, other = (
        not problem.settings.in_place,
        next(each for each in PLANNERS.values() if each is not problem.learner_class),
    )
    name = "in-place sweeps" if in_place else "synchronous sweeps"
    return [
        Suggestion(name, f"Start again with {name}", partial(runner.restart_run, {"in_place": in_place})),
        Suggestion(
            other.title.lower(),
            f"Start again with {other.title.lower()}",
            partial(runner.switch_algorithm, other.name),
        ),
    ]


def _block_path(runner: SessionController, viewer: ViewController) -> None:
    table = viewer.frames[0].table
    if table is None or (state := find_avoidable_state(table)) is None:
        raise InputError("this maze has no other route; press e, open a wall with f, and then block the path with w")
    edits = EditController(runner, viewer)
    edits.apply_edit(edits.grid_editor.paint_cell(state, "wall"))
