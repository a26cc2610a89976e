"""Finding a figure by its path or name, and applying a user's changes to it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gridq.engine.catalog import SETTINGS
from gridq.engine.core.errors import InputError, suggest_name
from gridq.engine.core.filesystem import FilePath, expand_path, read_text, translate_os_errors
from gridq.engine.core.numbers import format_count
from gridq.engine.experiments.figures.document import SEED_COUNT, Section, parse_document
from gridq.engine.experiments.figures.plan import ChartPlan, PanelPlan, ViewPlan
from gridq.engine.experiments.figures.planner import BUDGET_NAMES, FigurePlanner
from gridq.engine.experiments.variations import (
    Variations,
    format_variations,
    normalize_variations,
    parse_variations,
    split_terms,
)
from gridq.engine.formats.front_matter import parse_toml
from gridq.engine.formats.loader import BUNDLED_DIRECTORY

FIGURE_DIRECTORY = BUNDLED_DIRECTORY / "figures"
GROUP_TITLES = frozendict(
    sb="Sutton and Barto, Reinforcement Learning: An Introduction",
    lecture="Yang, Reinforcement Learning, lecture 11",
    thesis="O'Neill, Mathematical Applications of Reinforcement Learning",
)
"""By the prefix of a bundled figure's name."""


@dataclass(frozen=True, eq=False)
class FigurePlan:
    name: str
    path: Path
    document: Section
    changes: Variations
    """The user's settings, each with one or more values."""
    panels: Sequence[PanelPlan]

    @property
    def title(self) -> str:
        """The file's title. It may name a setting that `changes` replaces, so it is then marked."""
        return (self.document.texts.get("title") or self.path.stem) + " (modified)" * bool(self.changes)

    @property
    def source(self) -> str:
        return self.document.texts.get("source", "")

    @property
    def caption(self) -> str:
        """The file's caption. It describes the file's own settings, so any changes to them come first."""
        caption, own_seed_count, sentences = self.document.texts.get("caption"), self.document.largest_seed_count, []
        if self.seed_count and self.seed_count != own_seed_count:
            sentences.append(f"With {format_count(self.seed_count, 'seed')} in place of {own_seed_count:,}.")
        if self.changes:
            sentences.append(
                f"Changed: {format_variations(self.changes)}." + " The original's caption:" * bool(caption)
            )
        return " ".join(filter(None, [*sentences, caption]))

    @property
    def seed_count(self) -> int:
        """The most runs that any point averages; 0 if there is no chart."""
        charts = (panel for panel in self.panels if isinstance(panel, ChartPlan))
        return max((len(series.seeds) for chart in charts for series in chart.series), default=0)

    @property
    def credit(self) -> str:
        """A sentence that names the source, if there is one."""
        return self.source and f"After {self.source.rstrip('.')}."

    @property
    def input_paths(self) -> set[Path]:
        """The figure's file, and those of its maps."""
        problems = [panel.problem for panel in self.panels if isinstance(panel, ViewPlan)]
        problems += [
            *series.problems for panel in self.panels if isinstance(panel, ChartPlan) for series in panel.series
        ]
        return {expand_path(name).resolve() for name in {str(self.path), *(problem.world.name for problem in problems)}}

    @property
    def _own_variations(self) -> dict[str, list[Any]]:
        entries = {name: entry for name, entry in self.document.entries.items() if name in SETTINGS}
        return {name: entry.value if entry.is_varied else [entry.value] for name, entry in entries.items()}

    def format_query(self) -> str:
        """Return the settings that all panels share, changes included, as `parse_query` reads them.

        Those most likely to be edited come first: the changed, then the briefly varied.
        """
        replaced_names = BUDGET_NAMES if self.changes.keys() & BUDGET_NAMES else ()
        variations = {name: values for name, values in self._own_variations.items() if name not in replaced_names}
        variations |= {name: list(values) for name, values in self.changes.items()}
        lengths = {name: len(values) for name, values in variations.items()}
        names = sorted(variations, key=lambda name: (name not in self.changes, lengths[name] > 10, lengths[name] == 1))
        return format_variations({name: variations[name] for name in names})

    def parse_query(self, query: str) -> Variations:
        """Return the settings in `query`, such as `alpha=0.1,0.5 steps=100`, that differ from the file's.

        A term that has been added to `format_query()` replaces the one there for the same setting.
        """
        old_terms, terms, own = split_terms(self.format_query()), split_terms(query), self._own_variations
        variations = parse_variations(term for term in terms if term in old_terms)
        added = parse_variations(term for term in terms if term not in old_terms)
        if added.keys() & BUDGET_NAMES:
            variations = {name: values for name, values in variations.items() if name not in BUDGET_NAMES}
        return {name: values for name, values in (variations | added).items() if values != own.get(name)}


def list_bundled_figures() -> dict[str, Path]:
    """Return the paths of the figures that come with gridq, by name: the book's by chapter, then the others."""

    def get_order(path: Path) -> tuple[int, list[int], str]:
        numbers = [int(number) for number in re.findall(r"\d+", path.stem)]
        chapter_order = [*numbers[:1], "-ex-" not in path.stem, *numbers[1:]] if path.stem.startswith("sb") else []
        return list(GROUP_TITLES).index(path.stem.partition("-")[0]), chapter_order, path.stem

    return {path.stem: path for path in sorted(FIGURE_DIRECTORY.glob("*.toml"), key=get_order)}


def list_figure_titles() -> dict[str, dict[str, str]]:
    """Return, for each of `GROUP_TITLES`' values, the titles of its bundled figures by name."""
    groups: dict[str, dict[str, str]] = {title: {} for title in GROUP_TITLES.values()}
    for name, path in list_bundled_figures().items():
        groups[GROUP_TITLES[name.partition("-")[0]]][name] = parse_toml(read_text(path))["title"]
    return groups


def find_figure(name: FilePath) -> Path:
    """Return the file at the path `name`, or else the bundled figure called that."""
    path, bundled = expand_path(name), list_bundled_figures()
    with translate_os_errors(name, "read"):
        if path.exists() and not path.is_dir():
            return path
    if bundled_path := bundled.get(str(name).lower()):
        return bundled_path
    hint = suggest_name(f"sb-{name}" if str(name)[:1].isdigit() else str(name), bundled) or "; gridq figure lists them"
    raise InputError(f"no such file or bundled figure{hint}", str(name))


def load_figure(
    name: FilePath, changes: Mapping[str, Any] = frozendict(), seeds: int | str | None = None
) -> FigurePlan:
    """Return the plan of a figure.

    Args:
        name: A TOML file, or the name of a bundled figure.
        changes: Settings that replace the file's, each with one value or a list of them.
        seeds: Replaces the file's largest number of seeds. Any smaller ones keep their proportion to it.
    """
    path, variations = find_figure(name), normalize_variations(changes)
    seed_count = None if seeds is None else SEED_COUNT.parse_value(seeds, "seeds")
    if empty_name := next((name for name, values in variations.items() if not values), None):
        raise InputError(f"{empty_name} has no values")
    display_name = path.stem if path.parent == FIGURE_DIRECTORY else str(name)
    try:
        document = parse_document(read_text(path))
        panels = FigurePlanner(path, document, variations, seed_count).plan_panels()
    except InputError as error:
        # A line of a bundled figure is not where the user's changes went wrong.
        raise InputError(error.cause, display_name, None if path.parent == FIGURE_DIRECTORY else error.line) from None
    return FigurePlan(display_name, path, document, variations, panels)
