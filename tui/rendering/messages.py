"""Results in words, for both the app and the commands."""

import math
import shlex

import numpy as np

from gridq.engine.analysis.arrival import Arrival
from gridq.engine.analysis.convergence import (
    POLICY_TOLERANCE,
    VALUE_TOLERANCE,
    Verdict,
    has_all_states_task,
    judge_progress,
)
from gridq.engine.analysis.exploitation import Exploitation
from gridq.engine.analysis.mechanisms.selection import ExplorationRate
from gridq.engine.analysis.milestones import has_best_path, has_learned_route
from gridq.engine.analysis.progress import Progress
from gridq.engine.analysis.rollout import Path, PathEnd, RolloutStatistics
from gridq.engine.core.numbers import format_compact, format_count, format_number
from gridq.engine.core.traits import TargetPolicy
from gridq.engine.experiments.budget import UNLIMITED, Budget, get_budget_names
from gridq.engine.learners.exploration import TEMPERATURE, UCB_C
from gridq.engine.settings.common import EPSILON
from gridq.engine.settings.parsers import format_value
from gridq.engine.settings.specs import format_flag
from gridq.engine.solvers.softmax import SoftmaxPolicy
from gridq.engine.training.policy_conversion import describe_policy
from gridq.engine.training.problem import Problem
from gridq.engine.training.state import NO_LIMIT
from gridq.engine.worlds.base import Layout
from gridq.engine.worlds.tasks import PathMeasure
from gridq.tui.rendering.cell_buffer import Span, measure_width
from gridq.tui.rendering.palette import BOLD, Color
lazy from gridq.engine.analysis.diagnosis import Diagnosis
lazy from gridq.engine.experiments.sweep import Sweep
lazy from gridq.tui.rendering import planning_text

_RATE_LABELS = {EPSILON.name: "ε", TEMPERATURE.name: "temperature", UCB_C.name: "UCB c"}


def describe_path_end(path: Path, problem: Problem) -> str:
    """Return a predicate that says how `path` ends in the world of `problem`."""
    moves, state = format_count(path.moves, "move"), problem.world.format_state(path.states[-1])
    return {
        PathEnd.GOAL: f"reaches the goal in {moves}",
        PathEnd.TERMINAL: f"ends at {state} after {moves}",
        PathEnd.PEAK: f"stops on the peak at {state} after {moves}",
        PathEnd.LOOP: f"loops at {state} after {moves}",
        PathEnd.LIMIT: f"is at {state} after its {moves}",
    }[path.end]


def format_path_status(progress: Progress) -> list[Span]:
    """Return a label, the greedy path of `progress`, and the best one; nothing if the task has no path."""
    measure, move_limit = progress.problem.task.path_measure, progress.problem.settings.path_steps
    if measure is None:
        return []
    path, best = progress.table.path, progress.optimal.path if progress.optimal else None
    prefix = Span("path: ", Color.DIM)
    if (best_return := progress.table.best_return) is not None:
        moves = format_count(path.moves if move_limit is None else move_limit, "move")
        bound = Span(f" (most in {moves}: {format_number(best_return)})", Color.DIM)
        return [prefix, Span(f"earns {format_number(path.reward)}"), bound]
    if progress.reference and best is not None and not best.reaches_goal:  # Then no path is a measure of success.
        learned, exact = (format_number(table.start_value) for table in (progress.table, progress.reference))
        return [Span("start value: ", Color.DIM), Span(learned), Span(f" (exact {exact})", Color.DIM)]
    actual = _format_path_score(path, measure)
    if has_best_path(progress):
        return [prefix, Span(f"{actual} ✓", Color.SUCCESS, BOLD), Span(" optimal", Color.SUCCESS)]
    if path.reaches_goal and measure is not PathMeasure.RETURN and not has_learned_route(progress):
        actual = "no route yet"
    elif best and not progress.problem.mdp.is_deterministic:  # The best path may be longer, to be safer.
        cause = "with slips" if progress.problem.settings.noise else "policy"
        return [prefix, Span(actual), Span(f" (best {cause}: {_format_path_score(best, measure)})", Color.DIM)]
    elif best and path.reaches_goal and measure is PathMeasure.MOVES and path.moves <= best.moves:
        actual, measure = _format_path_score(path, PathMeasure.RETURN), PathMeasure.RETURN
    return [prefix, Span(actual), Span(f" (best: {_format_path_score(best, measure)})" if best else "", Color.DIM)]


def _format_path_score(path: Path, measure: PathMeasure) -> str:
    if measure is PathMeasure.RETURN:
        return f"earns {format_number(path.reward)}"
    if not path.reaches_goal:
        return "no route yet"
    return format_count(path.moves, "move") if measure is PathMeasure.MOVES else f"costs {format_number(-path.reward)}"


def format_status(progress: Progress, width: int) -> list[Span]:
    """Return the status line of `progress`, leaving out what does not fit in `width`."""
    algorithm, state = progress.problem.learner_class, progress.state
    groups = [
        [Span(f"{unit} ", Color.DIM), Span(f"{count:,}" if count < 10**7 else format_compact(count))]
        for unit, count in ((algorithm.episode_noun, state.episode_count), (algorithm.step_noun, state.step_count))
    ]
    if progress.planner:
        residual = progress.residual
        groups.append([Span("residual ", Color.DIM), Span(format_compact(residual) if residual < math.inf else "∞")])
    elif rate := ExplorationRate.from_progress(progress):
        label = _RATE_LABELS[rate.setting.name] + " here" * rate.is_local
        groups.append([Span(f"{label} ", Color.DIM), Span(format_compact(rate.value))])
    path_status, share_status = format_path_status(progress), []
    if not progress.problem.world.has_choices:
        share_status = [Span("RMS error ", Color.DIM), Span(format_compact(progress.error))]
    elif progress.problem.world.layout is Layout.ARMS and not progress.planner:
        if (share := progress.optimal_step_share) is not None:
            share_status = [Span("best arm: ", Color.DIM), Span(format_share(share)), Span(" of pulls", Color.DIM)]
    elif (share := progress.share_right) is not None:
        noun = progress.problem.world.state_noun_plural
        # A policy's exact values have greedy actions of their own, which need not be optimal.
        quality = " as exact" if algorithm.target_policy is TargetPolicy.GIVEN else " optimal"
        share_status = [Span(f"all {noun}: ", Color.DIM), Span(f"{int(100 * share)}%"), Span(quality, Color.DIM)]
    candidates = [path_status, share_status], [path_status[:2], share_status], [path_status], [path_status[:2]]
    lines = [[*(*group, Span("  ")) for group in groups + rest if group][:-1] for rest in candidates]
    return next((line for line in lines if measure_width(line) <= width), lines[-1])


def describe_rollouts(rollouts: RolloutStatistics, noise: float) -> str:
    """Return a sentence about `rollouts` made at `noise`."""
    arrivals = f"At noise {noise:.3g} it arrives in {len(rollouts.lengths):,} of {rollouts.count:,} tries"
    if not (lengths := rollouts.summarize_lengths()):
        return f"{arrivals}."
    interval = f"90% within {lengths['p5']:,} to {lengths['p95']:,}"
    return f"{arrivals}: median {format_count(int(lengths['median']), 'move')}, {interval}, longest {lengths['max']:,}."


def describe_exploitation(exploitation: Exploitation, problem: Problem) -> list[str]:
    """Return one or two paragraphs about the current episode of `exploitation` on `problem`."""
    if problem.task.path_measure is None:
        path = exploitation.path
        ending = "is truncated" if path.end is PathEnd.LIMIT else "cycles" if path.end is PathEnd.LOOP else "terminates"
        result = f"after {format_count(path.moves, 'step')}, with a total reward of {format_number(path.reward)}"
        return [f"Step {exploitation.move_index:,}. This episode {ending} {result}."]
    episode = (
        f"Move {exploitation.move_index:,}. In the end this episode {describe_path_end(exploitation.path, problem)}."
    )
    if exploitation.statistics is None:
        return [episode]
    return [episode, describe_rollouts(exploitation.statistics, problem.settings.exploit_noise)]


def describe_arrival(arrival: Arrival) -> str:
    """Return a predicate that says how often, and how fast, a policy has its `arrival`."""
    if not arrival.probability:
        return "never arrives"
    means = f"{format_number(arrival.moves)} moves and reward {format_number(arrival.reward)} on average"
    return f"arrives {format_share(arrival.probability)} of the time, and then with {means}"


def format_share(share: float) -> str:
    """Return `share` as a percentage, which is 0% or 100% only if that is exact."""
    percentage = f"{share:.0%}"
    if 0 < share < 1 and percentage in ("0%", "100%"):
        return "<1%" if share < 0.5 else ">99%"
    return percentage


def describe_diagnosis(diagnosis: Diagnosis | None, as_flags: bool) -> str:
    """Return `diagnosis` with its advice, naming settings as flags if `as_flags`; "" for None."""
    if diagnosis is None:
        return ""
    suggestions = []
    for name, value in diagnosis.suggested_settings.items():
        text = "off" if name == "max_steps" and not value else format_value(value)
        flag = f"{format_flag(name)} {shlex.quote(text)}"
        if isinstance(value, bool):
            flag = format_flag(name if value else f"no_{name}")
        suggestions.append(flag if as_flags else f"{name} {text}")
    advice = (
        f" Try {(' ' if as_flags else ' and ').join(suggestions)}{' (checked: that works)' * diagnosis.is_verified}."
    )
    if not as_flags and diagnosis.suggested_settings.keys() == {"steps"}:
        bound = f": {diagnosis.suggested_settings['steps']:,} steps are enough" * diagnosis.is_verified
        advice = f" It needs more training{bound}."
    return f"{diagnosis.symptom} {diagnosis.evidence}{advice * bool(suggestions)}"


def describe_verdict(progress: Progress, verdict: Verdict) -> str:
    """Return the `verdict` on `progress` in one or two sentences."""
    if progress.planner:
        return planning_text.describe_convergence(progress, verdict.is_learned)
    text = _describe_result(progress, verdict)
    if verdict in (Verdict.OPTIMAL, Verdict.NEAR_OPTIMAL) and has_all_states_task(progress.problem):
        errors = np.abs(progress.errors)
        if not np.isnan(errors).all():  # These verdicts judge the policy, and only the start's value.
            state = int(np.nanargmax(errors))
            location = f", at {progress.problem.world.format_state(state)}" * (progress.problem.world.size > 1)
            return f"{text} The largest error in a state's value is {format_number(float(errors[state]))}{location}."
    return text


def _describe_result(progress: Progress, verdict: Verdict) -> str:
    problem, updates = progress.problem, format_count(progress.state.step_count, "update")
    if problem.no_answer_reason:
        return f"Not learned: stopped after {updates}, with nothing to compare to, since {problem.no_answer_reason}."
    match verdict:
        case Verdict.EXACT if problem.task.path_measure is None:
            return "Learned: the policy is optimal, and the values of its actions are exact."
        case Verdict.EXACT:
            return "Learned: the path is a best one, and the values along it are exact."
        case Verdict.OPTIMAL:
            result = "the path is a best one" if problem.task.path_measure else "the policy is optimal"
            return f"Learned: {result}, and the start value is accurate to {VALUE_TOLERANCE:.0%}."
        case Verdict.NEAR_OPTIMAL if progress.state.learner.get_preferences():
            return f"Learned: the value of its softmax policy is within {POLICY_TOLERANCE:.0%} of the optimum."
        case Verdict.NEAR_OPTIMAL if isinstance(problem.limit_policy, SoftmaxPolicy):
            return (
                f"Learned: its softmax policy's value is within {POLICY_TOLERANCE:.0%} of the one that it converges to."
            )
        case Verdict.NEAR_OPTIMAL if problem.limit_epsilon:
            return f"Learned: its ε-greedy policy is within {POLICY_TOLERANCE:.0%} of the best ε-greedy policy."
        case Verdict.NEAR_OPTIMAL:
            caveat = " Its own values are biased, and are not judged." * problem.learner_class.has_biased_values
            return f"Learned: the greedy policy's value is within {POLICY_TOLERANCE:.0%} of the optimum.{caveat}"
        case Verdict.ACCURATE_VALUES:
            name = describe_policy(problem.settings.policy, problem.world)
            subject = f"{name}'s values" if name.endswith(" policy") else f"the values of {name}"
            return f"Learned: {subject}, wherever it can go, to {VALUE_TOLERANCE:.0%} of their range."
        case Verdict.NO_ROUTE:
            return "Not learned: the start value is right, but the table holds no route to the goal."
        case Verdict.NOT_LEARNED if progress.has_diverged:
            return f"Not learned: within {updates} its values overflowed."
        case Verdict.NOT_LEARNED:
            text = f"Not learned: after {updates} the table is still short of the exact answer."
            has_path = problem.task.path_measure is not None and not problem.settings.noise
            return f"{text} Its path {describe_path_end(progress.table.path, problem)}." if has_path else text


def describe_sweep_budget(sweep: Sweep) -> str:
    """Return how long the runs of `sweep` train."""
    if sweep.planner_count:
        return _describe_planner_budget(sweep)
    if sweep.common_step_count:
        starts = ", from random starts" * sweep.problems[0].settings.random_starts
        return f"Every run trains for {sweep.common_step_count:,} steps{starts}."
    budgets = {Budget.from_problem(problem) for problem in sweep.problems}
    if budgets == {UNLIMITED}:
        return "Each run trains until it has learned, so their lengths differ."
    counts = zip(next(iter(budgets)), ("step", "episode"), strict=True)
    limits = " or ".join(format_count(count, unit) for count, unit in counts if count != NO_LIMIT)
    text = f"Every run trains for {limits}." if len(budgets) == 1 else "The rows have different budgets."
    if len({problem.settings.random_starts for problem in sweep.problems}) > 1 and "random_starts" not in sweep.vary:
        text += " Only some have random starts; set random_starts to compare their mean returns."
    return text


def _describe_planner_budget(sweep: Sweep) -> str:
    sentences = []
    for subject, is_planner, goal in (("planner", True, "converges"), ("learner", False, "has learned")):
        problems = [problem for problem in sweep.problems if problem.learner_class.is_planner is is_planner]
        if len(budgets := set(map(Budget.from_problem, problems))) > 1:
            sentences.append(f"The {subject}s have different budgets.")
        elif budgets:
            counts = zip(*budgets, get_budget_names(problems[0]), strict=True)
            limits = " or ".join(format_count(count, name[:-1]) for count, name in counts if count != NO_LIMIT)
            sentences.append(f"Each {subject} runs {f'for {limits}' if limits else f'until it {goal}'}.")
    return " ".join(sentences)


def describe_missing_diagnosis(progress: Progress) -> str:
    """Return why there is no diagnosis of `progress`."""
    problem = progress.problem
    if reason := problem.unreachable_reason or problem.no_answer_reason:
        return f"There is no exact answer to compare with: {reason}."
    verdict = f"It is not stuck. {describe_verdict(progress, judge_progress(progress))}"
    if problem.task.path_measure is None:
        return verdict
    if not problem.mdp.is_deterministic:
        return f"{verdict} It {describe_arrival(progress.table.arrival)}."
    return f"{verdict} Its path {describe_path_end(progress.table.path, problem)}."
