"""Two to four runs to show side by side."""

from dataclasses import dataclass
from math import prod

from gridq.engine.catalog import SETTINGS
from gridq.engine.core.errors import InputError
from gridq.engine.core.numbers import format_count
from gridq.engine.experiments.variations import (
    Variations,
    expand_variations,
    format_label,
    get_varying_names,
    unify_starts,
)
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.training.problem import Problem

MAX_PANEL_COUNT = 4


@dataclass(frozen=True)
class Panel:
    """One of the runs, and how a lesson shows it."""

    label: str
    problem: Problem
    view: str = ""
    selected_state: int | None = None
    selected_action: int | None = None
    shows_exact: bool = False


def create_panels(base: Problem, variations: Variations) -> list[Panel]:
    """Return a panel for `base` under each combination of `variations`."""
    count = prod(map(len, variations.values()))
    if not 2 <= count <= MAX_PANEL_COUNT:
        raise InputError(
            f"that makes {format_count(count, 'run')}; compare 2 to {MAX_PANEL_COUNT}, as in alpha=0.1,0.5"
        )
    names = get_varying_names(variations)
    problems = unify_starts(expand_variations(base, variations), random_starts=False)
    return [Panel(format_label(problem, names), problem.validate_world()) for problem in problems]


def varies_only_budget(variations: Variations) -> bool:
    """Return whether `variations` describe one run stopped at different times."""
    return all(SETTINGS[name].group is SettingGroup.BUDGET for name in variations)
