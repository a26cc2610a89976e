"""The order of the settings in their form, and the column and row of each."""

from collections.abc import Iterable, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

from gridq.engine.catalog import SETTINGS
from gridq.engine.settings.specs import SettingGroup

GROUP_TITLES = frozendict(
    {
        SettingGroup.LEARNING: "Learner",
        SettingGroup.WORLD: "World",
        SettingGroup.BUDGET: "Budget",
        SettingGroup.PATH: "Greedy path",
        SettingGroup.FORMAT: "File",
    }
)
_COMMON_NAMES = ("alpha", "gamma", "epsilon", "temperature", "ucb_c", "noise", "algo", "exploration")
MIN_COLUMN_WIDTH, MAX_COLUMN_WIDTH = 24, 32


class Section(NamedTuple):
    title: str
    """Empty for the common settings, which come first."""
    names: list[str]

    @property
    def height(self) -> int:
        return bool(self.title) + len(self.names)


def group_settings(names: Iterable[str], own_names: Sequence[str] = ()) -> list[Section]:
    """Return `names` in sections: the algorithm's `own_names` and the common settings, then the others by group."""
    names, first_names = list(names), (*own_names, *_COMMON_NAMES)
    sections = [Section("", [name for name in first_names if name in names])]
    for group, title in GROUP_TITLES.items():
        sections.append(Section(title, [n for n in names if SETTINGS[n].group is group and n not in first_names]))
    return [section for section in sections if section.names]


def split_columns(sections: Sequence[Section], width: int, height: int) -> list[Sequence[Section]]:
    """Return `sections`, in order, in the fewest columns that fit `height`; or else the shortest that fit `width`."""
    max_count = max(min(width // MIN_COLUMN_WIDTH, len(sections)), 1)
    candidates = (
        [sections[start:stop] for start, stop in pairwise((0, *cuts, len(sections)))]
        for cut_count in range(max_count)
        for cuts in combinations(range(1, len(sections)), cut_count)
    )
    return min(candidates, key=lambda columns: (max(_measure_height(columns), height), len(columns)))


def _measure_height(columns: Iterable[Sequence[Section]]) -> int:
    """Return the number of rows in the tallest of `columns`."""
    return max(sum(section.height for section in column) for column in columns)
