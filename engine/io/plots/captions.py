"""The title and the caption of a plot, which say how to repeat it."""

import re
from collections.abc import Collection, Sequence

from gridq.engine.analysis.progress import Progress
from gridq.engine.catalog import SETTINGS
from gridq.engine.core.numbers import format_count
from gridq.engine.settings.parsers import format_value
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.training.problem import Problem

_NO_BREAK_SPACE = "\N{NO-BREAK SPACE}"
_MAX_VALUE_LENGTH = 60
_RATE_NAMES = ("alpha", "gamma", "epsilon")
_QUIET_NAMES = ("exploration", "random_starts", "max_steps", "initial_q", "in_place")
"""Settings of many algorithms, which go without saying at their defaults."""
_SOLVER_GROUPS = (SettingGroup.WORLD, SettingGroup.PATH)


def format_title(problems: Sequence[Problem], subject: str = "") -> str:
    """Return the world of `problems`, followed by `subject` or else by the algorithm, if they share one."""
    world, algorithms = problems[0].world, {problem.learner_class.title for problem in problems}
    subject = subject or (algorithms.pop() if len(algorithms) == 1 else "")
    return ": ".join(
        filter(None, [world.title or world.name or world.description[0].upper() + world.description[1:], subject])
    )


def format_settings(problems: Sequence[Problem], is_exact: bool = False, omitted_names: Collection[str] = ()) -> str:
    """Return the settings, other than `omitted_names`, that `problems` share. If `is_exact`, only the solver's."""
    texts = []
    for name in dict.fromkeys([*_RATE_NAMES, *SETTINGS]):
        applicable = [problem for problem in problems if not problem.get_inapplicable_reason(name)]
        values = {format_value(getattr(problem.settings, name)) for problem in applicable}
        is_relevant = name not in omitted_names and any(_is_relevant(name, each, is_exact) for each in applicable)
        if is_relevant and len(values) == 1 and (value := values.pop()):
            value = re.sub(r"(\.\d{8})\d{4,}", r"\1…", value)
            value = value if len(value) <= _MAX_VALUE_LENGTH else f"{value[:_MAX_VALUE_LENGTH]}…"
            texts.append(f"{name}{_NO_BREAK_SPACE}{value}")
    return ", ".join(texts)


def _is_relevant(name: str, problem: Problem, is_exact: bool) -> bool:
    """A setting is worth naming if it is a rate or the algorithm's own, or if it is not at its plain default."""
    setting, algorithm = SETTINGS[name], problem.learner_class
    if name == "seed":
        return problem.world.depends_on_seed or not (is_exact or algorithm.is_planner)
    if setting.group in _SOLVER_GROUPS:
        return problem.is_explicit(name)
    if is_exact or setting.group is not SettingGroup.LEARNING or name == "algo":
        return name == "gamma"
    is_default = format_value(getattr(problem.settings, name)) == format_value(setting.default)
    is_own = setting in algorithm.parameters and name not in _QUIET_NAMES
    return name in _RATE_NAMES or is_own or not is_default


def describe_work(progress: Progress) -> str:
    """Return how long the run of `progress` has trained."""
    algorithm, state = progress.problem.learner_class, progress.state
    episodes, steps = (
        format_count(state.episode_count, algorithm.episode_noun),
        format_count(state.step_count, algorithm.step_noun),
    )
    return ", ".join(count.replace(" ", _NO_BREAK_SPACE) for count in (episodes, steps))


def describe_stage(problem: Problem) -> str:
    """Return the stage of the world of `problem`, or "" if it has only one."""
    return f"stage {problem.stage} of {problem.stage_count}" * (problem.stage_count > 1)


def join_caption(*parts: str) -> str:
    """Return those of `parts` that are not empty, as one line."""
    return "; ".join(filter(None, parts))
