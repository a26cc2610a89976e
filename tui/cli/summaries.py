"""Results for people to read."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from rich.console import Console
from rich.text import Text

from gridq.engine.analysis.convergence import Verdict, judge_progress
from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.table import Table
from gridq.engine.analysis.views.payoffs import TopologyView
from gridq.engine.analysis.views.values import PolicyView
from gridq.engine.core.errors import sanitize_text
from gridq.engine.core.numbers import MISSING_VALUE, format_count, format_number
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.io.csv_export import get_table_rows
from gridq.engine.learners.exploration import EXPLORATION
from gridq.engine.settings.parsers import format_value
from gridq.engine.solvers.softmax import SoftmaxPolicy
from gridq.engine.training.policy_conversion import describe_policy
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.base import Layout, World
from gridq.engine.worlds.graph import Graph
from gridq.engine.worlds.grid.base import has_stochastic_wind
from gridq.engine.worlds.table import TransitionTable
from gridq.engine.worlds.tasks import PathMeasure
from gridq.tui.cli import policies
from gridq.tui.cli.console import Facts, get_color_system, print_buffer, print_columns, print_facts
from gridq.tui.rendering import messages
from gridq.tui.rendering.frames import render_frame
from gridq.tui.rendering.layouts.grid_footer import has_wind
from gridq.tui.rendering.layouts.grid_ties import count_most_ties
from gridq.tui.rendering.scene import Scene, ViewState
lazy from gridq.engine.analysis.diagnosis import Diagnosis
lazy from gridq.engine.experiments.sweep import Sweep
lazy from gridq.engine.games.agent import Agent
lazy from gridq.tui.rendering import planning_text
lazy from gridq.tui.rendering.backup import format_term
lazy from gridq.tui.rendering.layouts.board import BoardOverlay, draw_board
lazy from gridq.tui.rendering.layouts.graph import fits_as_diagram

_MAX_PICTURE_WIDTH, _MAX_PICTURE_HEIGHT = 200, 60
_MAX_LISTED_STATE_COUNT = 200
_SWEEP_COLUMNS = {
    "arrived": "arrived",
    "learned": "learned",
    "policy_value": "policy value",
    "path_moves": "moves",
    "best_moves": "best",
    "path_return": "path return",
    "mean_return": "mean return",
    "error": "error",
}
_PLANNER_COLUMNS = {"iterations_done": "iterations", "backups_done": "backups"}
_POLICY_LABELS = {"optimal": ("optimal policy", "optimal"), "random": ("random policy", "greedy")}
_PATH_MEASURES = ("arrived", "path_moves", "best_moves", "path_return")


def print_training(progress: Progress, seconds: float, verdict: Verdict, diagnosis: Diagnosis | None) -> None:
    """Print a run that reached `progress` in `seconds`, with its `verdict` and its `diagnosis`."""
    table, problem, state = progress.table, progress.problem, progress.state
    exact = f" (exact {format_number(progress.reference.start_value)})" if progress.reference else ""
    is_overflowed = progress.has_diverged and not np.isfinite(table.start_value)
    start_value = "overflowed" if is_overflowed else format_number(table.start_value)
    counts = f"{format_count(state.step_count, 'update')}, {format_count(state.episode_count, 'episode')}"
    facts = [
        (problem.learner_class.title, _format_learner_settings(problem)),
        ("Work", f"{counts}, {seconds:.3f} s"),
        *_get_stage_facts(problem),
        ("Start value", start_value + exact),
        *_get_policy_facts(progress),
        *_get_path_facts(table, progress.optimal),
    ]
    if progress.planner:
        facts[:2] = _get_planner_facts(progress, seconds)
    facts += _get_accuracy_facts(progress)
    facts.append(("Result", messages.describe_verdict(progress, verdict)))
    if diagnosis:
        facts.append(("Why", messages.describe_diagnosis(diagnosis, as_flags=True)))
    _print_report(table, progress, facts)
    policies.print_policy(table, "greedy")


def _get_accuracy_facts(progress: Progress) -> Facts:
    problem, error = progress.problem, format_number(progress.error)
    if progress.has_diverged:  # The error would cover only the values that are still finite.
        return []
    if not problem.world.has_choices:
        return [("RMS error", error)]
    if (share := progress.share_right) is None:
        return []
    noun, text = "moves" if problem.task.path_measure else "actions", f"in {int(100 * share)}% of states"
    if problem.learner_class.target_policy is TargetPolicy.GIVEN:  # They need not be optimal.
        return [(f"Greedy {noun}", f"agree with the exact values {text}; RMS error {error}")]
    return [(f"Best {noun}", f"{text}; RMS error {error}")]


def _get_planner_facts(progress: Progress, seconds: float) -> Facts:
    problem, planner, iteration_count = progress.problem, progress.planner, progress.state.episode_count
    assert planner
    settings = [
        _format_settings(problem, "gamma", "noise", "policy"),
        "in place" if planner.in_place else "synchronous",
    ]
    settings += [f"starting at {format_term(planner.initial_value)}"] * bool(planner.initial_value)
    work = f"{planning_text.format_work(progress)}, {seconds:.3f} s; Bellman residual {format_term(progress.residual)}"
    facts = [(planner.title, ", ".join(settings)), ("Work", work)]
    if (policy := planner.get_improved_policy()) and iteration_count:
        facts.append(("Improvements", planning_text.describe_improvements(policy, iteration_count)))
    return facts


def print_solution(table: Table, policy: str, seconds: float, diagnosis: Diagnosis | None) -> None:
    """Print the exact `table` of the `policy` so named, computed in `seconds`, with its `diagnosis`."""
    name, adjective = _POLICY_LABELS.get(policy, (describe_policy(policy, table.problem.world), "most probable"))
    method = f"{name}, {_format_settings(table.problem, 'gamma', 'noise')}; {seconds:.3f} s"
    facts = [("Exact", method), ("Start value", f"{table.start_value:.6g}"), *_get_path_facts(table, None)]
    if policy not in _POLICY_LABELS and table.problem.task.path_measure:
        facts.insert(2, ("", "The arrows and the path follow its most probable actions."))
    facts[1:1] = _get_stage_facts(table.problem, "; --stage selects another")
    facts += policies.get_tie_facts(table) if policy == "optimal" else []
    if diagnosis:
        facts.append(("Why", messages.describe_diagnosis(diagnosis, as_flags=True)))
    _print_report(table, None, facts)
    policies.print_policy(table, adjective)


def print_game(progress: Progress, seconds: float, board: str | None) -> None:
    """Print the tic-tac-toe agent that reached `progress` in `seconds`, with its move on `board` if that is given."""
    console, settings, agent = Console(), progress.problem.settings, Agent(progress.table)
    opponent = (
        "itself" if settings.opponent == "self" else f"random play, a loss paying {format_value(settings.loss_reward)}"
    )
    visited_count = np.count_nonzero(progress.action_visit_counts)
    facts = [
        ("Trained", f"{format_count(progress.state.episode_count, 'game')} against {opponent}; {seconds:.3f} s"),
        ("Seen", f"{visited_count:,} of {progress.problem.mdp.pair_count:,} state-action pairs"),
    ]
    if progress.planner:
        result = messages.describe_verdict(progress, judge_progress(progress))
        facts = [*_get_planner_facts(progress, seconds), ("Opponent", opponent), ("Result", result)]
    for side in agent.referee.task.sides:
        rates, moves = agent.referee.get_rates(side), agent.referee.find_losing_game(side)
        verdict = (
            f"can be beaten, by the game {' '.join(map(str, moves))} (cells 0 to 8 by rows)" if moves else "unbeatable"
        )
        facts.append((f"Moving {side}", verdict))
        facts.append(("", f"against random play: {rates.win:.3%} won, {rates.draw:.3%} drawn, {rates.loss:.3%} lost"))
    console.print(Text(progress.problem.world.title, "bold"))
    if board:
        print_buffer(console, draw_board(29, 5, board, BoardOverlay.from_agent(agent, board)))
        facts.append(("Its move", f"cell {agent.move(board)}"))
    print_facts(console, facts)


def print_sweep(sweep: Sweep, seconds: float) -> None:
    """Print the means of each combination of `sweep`, which took `seconds`."""
    has_path = sweep.problems[0].task.path_measure is not None
    columns = {name: heading for name, heading in _SWEEP_COLUMNS.items() if has_path or name not in _PATH_MEASURES}
    if sweep.planner_count:
        omitted = (
            ("mean_return", "best_moves", "path_return") if sweep.has_only_planners else ("best_moves", "path_return")
        )
        columns = {name: heading for name, heading in columns.items() if name not in omitted} | _PLANNER_COLUMNS
    console, rows = Console(), [[*sweep.vary, *columns.values()]]
    has_one_size = len({problem.world.size_text for problem in sweep.problems}) == 1
    console.print(_format_heading(sweep.problems[0].world, shows_size=has_one_size))
    means = {measure: sweep.means(measure).ravel() for measure in columns}
    formatters = {name: messages.format_share if name in ("arrived", "learned") else format_number for name in columns}
    formatters |= dict.fromkeys(_PLANNER_COLUMNS, "{:,.0f}".format)
    for index, problem in enumerate(sweep.problems):
        if not np.isnan(means["learned"][index]):
            values = (sanitize_text(format_value(getattr(problem.settings, name))) for name in sweep.vary)
            rows.append([*values, *(formatters[name](means[name][index]) for name in columns)])
    print_columns(rows)
    seeds, runs = format_count(len(sweep.seeds), "seed"), format_count(len(sweep.results), "run")
    console.print(Text(messages.describe_sweep_budget(sweep)))
    condition = f"; moves{' and path return' * ('path_return' in columns)} given arrival" * has_path
    console.print(Text(f"Means over {seeds}{condition}. {runs} in {seconds:.2f} s.", "dim"))


def print_catalog(worlds: Sequence[World], lesson_names: Sequence[str]) -> None:
    """Print `worlds` by group, then `lesson_names`."""
    console = Console()
    for group, members in groupby(sorted(worlds, key=lambda world: world.group), lambda world: world.group):
        console.print(Text(group, "bold"))
        for world in members:
            console.print(Text.assemble(f"  {world.name:<18}{world.title}  ", (world.size_text, "dim")))
    console.print(Text.assemble(("Lessons", "bold"), ("  gridq-tui --lesson NAME", "dim")))
    for number, name in enumerate(lesson_names, 1):
        console.print(Text(f"  {number:>2} {name}"))


def print_tables(table: Table, export_names: Iterable[str], decimal_count: int) -> None:
    """Print each of `export_names` of `table` in full, to `decimal_count` decimals."""

    def format_cell(value: object) -> str:
        if not isinstance(value, float):
            return sanitize_text(str(value))
        return f"{value:z.{decimal_count}f}" if np.isfinite(value) else MISSING_VALUE

    for name in export_names:
        print()
        if name == "q" or table.problem.world.layout is not Layout.GRID:
            print_columns([list(map(format_cell, row)) for row in get_table_rows(table, name)])
            continue
        values = np.atleast_2d(np.reshape(getattr(table, name), table.problem.world.shape))
        for index in np.ndindex(values.shape[:-2]):
            print(name + (f" at ({','.join(map(str, index))},:,:)" if index else ""))
            print_columns([list(map(format_cell, row)) for row in values[index].tolist()])


def _get_parameter_facts(problem: Problem, is_exact: bool) -> Facts:
    """A built-in world has no file to look its parameters up in."""
    world = problem.world
    names = [each.name for each in world.parameters if each.name in problem.overrides]
    names += ["seed"] * (world.depends_on_seed and is_exact)  # A run lists it with its learner.
    texts = (f"{name} {sanitize_text(format_value(getattr(problem.settings, name)))}" for name in names)
    return [("World", ", ".join(texts))] if world.is_built_in and names else []


def _get_stage_facts(problem: Problem, advice: str = "") -> Facts:
    text = f"{problem.stage} of {problem.stage_count}"
    if problem.last_change_step:
        text += f", since the change at step {problem.last_change_step:,}"
    if problem.next_change_step:
        text += f", until the change at step {problem.next_change_step:,}"
    return [("Stage", text + advice)] if problem.stage_count > 1 else []


def _get_policy_facts(progress: Progress) -> Facts:
    def compare_values(value: float, best: Table | None) -> str:
        text = format_number(value) if np.isfinite(value) else "no finite value"
        return f"{text} (best {format_number(best.start_value)})" if best else text

    problem = progress.problem
    if not problem.world.has_choices:
        return []
    rule = "softmax" if not progress.planner and progress.state.learner.get_preferences() else "greedy"
    facts = [("Policy value", f"{rule} {compare_values(progress.table.policy_value, progress.optimal)}")]
    if (problem.mdp.stop_values[problem.mdp.has_actions] == 0).any():
        facts.append(("", "counting an illegal move as a stop, worth 0"))
    if problem.learner_class.estimates_action_values and problem.limit_epsilon:
        facts.append(("", f"ε-greedy {compare_values(progress.target_policy_value, progress.fixed_point)}"))
    if isinstance(problem.limit_policy, SoftmaxPolicy) and progress.fixed_point and not progress.has_diverged:
        value, limit = format_number(progress.target_policy_value), format_number(progress.fixed_point.start_value)
        facts.append(("", f"softmax {value} (its limit is {limit})"))
    return facts


def _format_learner_settings(problem: Problem) -> str:
    """The exploration rule is implied by whichever of its settings applies."""
    own_names = [each.name for each in problem.learner_class.parameters if each is not EXPLORATION]
    names = dict.fromkeys(["alpha", "gamma", "epsilon", *own_names, "noise", "random_starts", "seed"])
    return _format_settings(problem, *names)


def _format_settings(problem: Problem, *names: str) -> str:
    settings, parts = problem.settings, []
    for name in names:
        value = getattr(settings, name)
        if not problem.get_inapplicable_reason(name) and (value or name not in ("noise", "random_starts")):
            text = (format_number if name == "noise" else format_value)(value)
            parts.append(name.replace("_", " ") if value is True else f"{name} {text}")
    return ", ".join(parts)


def _get_path_facts(table: Table, optimal: Table | None) -> Facts:
    problem, world, settings = table.problem, table.problem.world, table.problem.settings
    if (measure := problem.task.path_measure) is None:
        return []

    def format_return(reward: float) -> str:
        return f"cost {0 - reward:.10g}" if measure is PathMeasure.COST else f"reward {reward:.10g}"

    path = table.path
    text = f"{messages.describe_path_end(path, problem)}, {format_return(path.reward)}"
    if table.value_function.learned_mask is None and table.ambiguous_state is not None:
        text += ", with ties broken by the map"
    if table.best_return is not None:
        moves = format_count(path.moves if settings.path_steps is None else settings.path_steps, "move")
        text += f"; the most that {moves} can earn is {format_number(table.best_return)}"
    elif optimal and optimal.path.reaches_goal:
        text += f"; the best takes {format_count(optimal.path.moves, 'move')}, {format_return(optimal.path.reward)}"
    can_slip = settings.noise or (isinstance(world, TransitionTable) and world.is_stochastic(settings))
    facts = [("Path, no slips" if can_slip else "Path, mean wind" if has_stochastic_wind(settings) else "Path", text)]
    if measure is not PathMeasure.MOVES:
        labels = [world.format_state(state) for state in path.states[:_MAX_LISTED_STATE_COUNT]]
        facts.append(("", " → ".join(labels) + " → …" * (len(path.states) > len(labels))))
    if not problem.exploit_mdp.is_deterministic or table.value_function.is_stochastic:
        facts.append(("Expected", messages.describe_arrival(table.arrival)))
    if rollouts := table.exploit_if_noisy():
        facts.append(("Exploiting", messages.describe_rollouts(rollouts, settings.exploit_noise)))
    if stranded_count := np.count_nonzero(problem.reachability.stranded_mask):
        facts.append(("No way out", f"from {stranded_count:,} of the {world.state_noun_plural}"))
    return facts


def _format_heading(world: World, shows_size: bool = True) -> Text:
    details = f"  {world.size_text}" + f", read as {world.dialect or world.description}" * (not world.is_built_in)
    return Text.assemble((sanitize_text(world.title or world.name), "bold"), (details * shows_size, "dim"))


def _print_report(table: Table, progress: Progress | None, facts: Facts) -> None:
    console, world = Console(), table.problem.world
    console.print(_format_heading(world))
    for note in table.problem.notes:
        console.print(Text(note, "dim"))
    if size := _choose_picture_size(table, min(console.width, _MAX_PICTURE_WIDTH)):
        has_payoffs = world.state_payoffs is not None
        frame = Frame.from_table(table, TopologyView() if has_payoffs else PolicyView(), progress)
        if frame.field and world.layout is Layout.GRID and not has_payoffs and not get_color_system(console):
            path_only = np.full(table.mdp.state_count, np.nan)  # Without color, shading would hide the path.
            is_exact = table.value_function.learned_mask is None  # Then every arrow is worth showing.
            path_only[~np.isnan(frame.field.values) if is_exact else table.path.states] = frame.field.scale.low
            frame = replace(frame, field=replace(frame.field, values=path_only))
        print_buffer(console, render_frame(Scene(frame, ViewState(), *size)).buffer)
    elif table.problem.task.path_measure is None:
        policies.print_picture(console, table, progress)
    print_facts(console, [*_get_parameter_facts(table.problem, progress is None), *facts])


def _choose_picture_size(table: Table, max_width: int) -> tuple[int, int] | None:
    world, wind_height = table.problem.world, has_wind(table.problem)
    if world.layout is Layout.GRID:
        row_count, column_count = world.shape[:2] if len(world.shape) > 1 else (1, *world.shape)
        if world.state_payoffs is not None and 6 * column_count <= max_width and 2 * row_count <= _MAX_PICTURE_HEIGHT:
            return 6 * column_count, 2 * row_count + wind_height
        tie_count = count_most_ties(table) if table.value_function.learned_mask is None else 0
        cell_width = max(min(max(tie_count + 1, 3), max_width // column_count, 5), 2)
        cell_height = 2 if tie_count > 4 and cell_width > 2 and 2 * row_count <= _MAX_PICTURE_HEIGHT else 1
        return min(cell_width * column_count, max_width), min(
            cell_height * row_count, _MAX_PICTURE_HEIGHT
        ) + wind_height
    if isinstance(world, Graph) and fits_as_diagram(world, min(max_width, 72), 17):
        return min(max_width, 72), 13 if world.size < 6 else 17
    return None
