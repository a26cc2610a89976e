"""The metrics, in the order in which the app cycles through them."""

from collections.abc import Sequence

from gridq.engine.analysis.metrics import bias, choices, cumulative, episodes, games, residual, values
from gridq.engine.analysis.metrics.base import Metric
from gridq.engine.training.problem import Problem

_METRICS: tuple[Metric, ...] = (
    choices.WrongActionShare(),
    choices.OptimalActionShare(),
    episodes.StepsPerEpisode(),
    episodes.ReturnPerEpisode(),
    games.WinRate(),
    games.LossRate(),
    residual.BellmanResidual(),
    values.RmsError(),
    bias.Bias(),
    values.MaxValue(),
    values.SelectedValue(),
    values.CorrectActionShare(),
    cumulative.CumulativeReward(),
)
METRICS = frozendict({metric.name: metric for metric in _METRICS})


def list_metrics(problem: Problem) -> list[str]:
    """Return the names of the metrics that apply to `problem`, with the default first."""
    is_planner = problem.learner_class.is_planner
    names = (
        name for name, each in METRICS.items() if each.applies_to(problem) and not (is_planner and each.needs_agent)
    )
    return list(dict.fromkeys([residual.BellmanResidual.name if is_planner else problem.task.default_metric, *names]))


def list_shared_metrics(problems: Sequence[Problem]) -> list[str]:
    """Return the names of the metrics that apply to all of `problems`, in the order of the first."""
    first, *others = map(list_metrics, problems)
    return [name for name in first if all(name in names for names in others)]
