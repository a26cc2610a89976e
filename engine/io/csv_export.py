"""Results as CSV."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from gridq.engine.analysis.convergence import has_all_states_task
from gridq.engine.analysis.metrics.base import Selection
from gridq.engine.analysis.metrics.residual import BellmanResidual
from gridq.engine.analysis.metrics.values import MaxValue, RmsError
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.experiments.sweep import Sweep
from gridq.engine.io.export_names import TABLE_EXPORTS
from gridq.engine.training.timeline import Timeline
from gridq.engine.worlds.base import World
from gridq.engine.worlds.grid.base import Grid

type Rows = Iterable[Sequence[object]]


def format_csv(rows: Rows) -> str:
    """Return `rows` as CSV, with an empty field for each number that is not finite."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_format_field, row) for row in rows)
    return text.getvalue()


def _format_field(value: object) -> object:
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else ""
    if isinstance(value, str):
        text = sanitize_text(value)
        is_formula = text.lstrip().startswith(("=", "+", "-", "@")) and not re.fullmatch(r"[-+][0-9]+(\.[0-9]+)?", text)
        return f"'{text}" if is_formula else text
    return value


def is_exportable(export_name: str, world: World) -> bool:
    """Return whether `world` has the table called `export_name`."""
    return export_name != "topology" or world.state_payoffs is not None


def validate_exportable(export_name: str, world: World) -> None:
    """Raise InputError unless `world` has the table called `export_name`."""
    if not is_exportable(export_name, world):
        raise InputError(f"only a payoff grid has a topology, and this is {world.description}", world.name)


def get_table_rows(table: Table, export_name: str) -> Iterator[Sequence[object]]:
    """Yield a header, then the `export_name` of `table` for each state; with named states, Q for each pair."""
    world, mdp = table.problem.world, table.mdp
    validate_exportable(export_name, world)
    if export_name == "q" and world.has_named_states:
        yield ("state", "action", "q") if world.has_fixed_actions else ("from", "to", "q")
        for state, action, value in zip(
            mdp.pair_states.tolist(), mdp.actions.tolist(), table.action_values.tolist(), strict=True
        ):
            yield world.decode_state(state), world.action_names[action], value
        return
    if isinstance(world, Grid) and world.array_shape == world.shape:
        states = np.flatnonzero(~world.wall_mask)
        key_names = ["row", "col"] if len(world.shape) == 2 else [f"axis{axis}" for axis in range(len(world.shape))]
        keys = np.transpose(np.unravel_index(states, world.shape)).tolist()
    elif world.axis_names:
        states, key_names = np.arange(mdp.state_count), list(world.axis_names)
        keys = list(map(world.decode_state, range(mdp.state_count)))
    else:
        states = np.arange(mdp.state_count)
        key_names, keys = [world.state_noun], [[world.decode_state(state)] for state in range(mdp.state_count)]
    if export_name == "q":
        yield *key_names, *(re.sub("^-", "minus_", name).replace("+", "plus_") for name in world.action_names)
    else:
        yield *key_names, "value" if export_name == "values" else export_name
    values = np.reshape(getattr(table, export_name), (mdp.state_count, -1))[states].tolist()
    yield from ((*key, *row) for key, row in zip(keys, values, strict=True))


def get_run_rows(timeline: Timeline[Any], export_name: str) -> Rows:
    """Return a header and the rows of the table or curve called `export_name`, for the current step of `timeline`."""
    progress = Progress.from_run(timeline.run)
    if export_name in TABLE_EXPORTS:
        return get_table_rows(progress.table, export_name)
    if progress.planner:
        return _get_planner_rows(timeline)
    if export_name == "curve":
        header, (episodes, updates, *columns) = ["steps", "return", "arrived", "failed"], progress.curve
        if has_all_states_task(progress.problem):
            header, columns = header[:2], columns[:2]
    else:
        selection = Selection(progress.problem.path_origin)
        errors, maxima = (metric.compute_series(timeline, selection) for metric in (RmsError(), MaxValue()))
        header, episodes, updates = ["error", "largest_value"], errors.episodes, errors.updates
        columns = [errors.values, maxima.values]
    rows = zip(*(column.tolist() for column in (episodes.astype(int), updates.astype(int), *columns)), strict=True)
    return [["episodes", "updates", *header], *rows]


def _get_planner_rows(timeline: Timeline[Any]) -> Rows:
    """A planner has no episodes, so both curves are of its table. A sweep in progress is a fraction of an iteration."""
    selection, metrics = Selection(timeline.run.problem.path_origin), (BellmanResidual(), RmsError(), MaxValue())
    series = [metric.compute_series(timeline, selection) for metric in metrics]
    columns = series[0].episodes, series[0].updates.astype(int), *(each.values for each in series)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return [["iterations", "backups", "residual", "error", "largest_value"], *rows]


def get_sweep_rows(sweep: Sweep) -> Rows:
    """Return a header and a row for each run of `sweep`."""
    return [[*sweep.vary, "seed", *sweep.measure_names], *(list(row.values()) for row in sweep.rows)]
