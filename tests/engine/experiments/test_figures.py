import csv
import json
from pathlib import Path
from threading import Event

import numpy as np
import pytest
from support import DOCS_DIRECTORY, read_code_blocks
from textbook_figures import STANDARD_ERROR_COUNT, measure_deviations

from gridq import engine
from gridq.engine.api.figures import plan_figure
from gridq.engine.experiments.figures.computation import Point
from gridq.engine.experiments.figures.loader import list_bundled_figures, load_figure
from gridq.engine.training.batch import SeedBatch
from gridq.tui.cli.main import main

CHART = 'map = "cliff"\nmetric = "returns"\nalpha = 0.5\nepisodes = 5\nseeds = 4\n'
REDUCED_FIGURES = {
    "sb-2.2": (400, {}),
    "sb-2.3": (400, {}),
    "sb-2.4": (12, {}),
    "sb-2.5": (10, {"alpha": [0.1]}),
    "sb-2.6": (30, {}),
    **dict.fromkeys(["sb-3.2", "sb-3.5", "sb-4.1", "sb-4.2", "sb-4.3", "sb-5.1", "sb-5.2"], (None, {})),
    "sb-5.3": (12, {}),
    "sb-ex-6.2": (12, {}),
    "sb-ex-6.5": (6, {}),
    "sb-ex-6.6": (10, {}),
    "sb-6.3": (40, {"alpha": [0.5]}),
    "sb-6.5": (100, {}),
    "sb-7.2": (12, {"n_steps": [1, 4], "alpha": [0.4, 0.8]}),
    "sb-8.2": (20, {}),
    "sb-8.4": (5, {}),
    "sb-8.5": (3, {}),
    "sb-12.6": (24, {"lambda": [0.8], "alpha": [0.3, 0.8]}),
    "sb-12.8": (24, {"lambda": [0.8], "alpha": [0.4, 0.8]}),
}
"""The seeds, and the values kept of each varied setting."""


@pytest.fixture(autouse=True)
def unbatched_learners(monkeypatch):
    """Each learner compiles again for batches, so all but plain Q-learning take ordinary runs, with equal results."""
    is_batched = property(
        lambda batch: (batch._run.problem.settings.algo, batch._run.problem.exploration) == ("q", "epsilon-greedy")
    )
    monkeypatch.setattr(SeedBatch, "is_compiled", is_batched)


def write_figure(text):
    Path("mine.toml").write_text(text)
    return "mine.toml"


@pytest.mark.parametrize("name", REDUCED_FIGURES)
def test_a_textbook_figure_agrees_with_independent_results(name):
    results = measure_deviations(engine.figure(name, *REDUCED_FIGURES[name]))
    assert results
    assert [result for result in results if not result[2] <= STANDARD_ERROR_COUNT] == []


def test_prioritized_sweeping_needs_several_times_fewer_backups():
    text = list_bundled_figures()["sb-ex-8.4"].read_text().partition("vary.map")[0] + 'vary.map = ["dyna-maze"]'
    dyna, sweeping = engine.figure(write_figure(text), seeds=10).panels[0].series
    assert dyna.x.tolist() == [47]
    assert dyna.y[0] > 3 * sweeping.y[0]


def test_every_bundled_figure_plans_and_every_experiment_has_one():
    plans, page = list(map(load_figure, list_bundled_figures())), (DOCS_DIRECTORY / "experiments.md").read_text()
    assert all(plan.caption and plan.source and not plan.parse_query(plan.format_query()) for plan in plans)
    names = {line.split("`")[-2] for line in page.splitlines() if line.startswith("| `gridq ")}
    assert names == {plan.name for plan in plans if not plan.name.startswith("sb-")}


def test_the_documented_figures_plan():
    assert all(load_figure(write_figure(block)).panels for block in read_code_blocks("figures.md", "toml"))


def test_a_point_is_the_mean_of_ordinary_runs_and_one_can_be_located():
    figure = engine.figure(write_figure(CHART), seed=7)
    runs = [engine.train("cliff", alpha=0.5, episodes=5, seed=seed) for seed in range(7, 11)]
    returns, series = np.array([run.progress().curve.returns for run in runs]), figure.panels[0].series[0]
    assert series.y == pytest.approx(returns.mean(axis=0))
    assert series.stderr == pytest.approx(returns.std(axis=0, ddof=1) / 2)
    problem, step_count = figure.locate_run(Point(0, 0, x=2, seed=1))
    assert (problem.settings.seed, step_count) == (8, runs[1].progress().curve.updates[2])
    assert figure.panels[0].references[0].y == -13


def test_a_study_without_a_budget_measures_runs_that_have_learned():
    text = 'map = "cliff"\nmetric = "updates_done"\nseeds = 2\nx = "alpha"\nvary.alpha = [1, 0.5]'
    series = engine.figure(write_figure(text)).panels[0].series[0]
    expected = engine.sweep("cliff", {"alpha": [0.5, 1]}, 2, until_learned=True).means("updates_done")
    assert (series.x.tolist(), series.y.tolist()) == ([0.5, 1], expected.tolist())


def test_changes_reach_every_series_and_its_label():
    def list_labels(name, **changes):
        return [series.label for series in load_figure(name, changes).panels[0].series]

    assert list_labels("sb-2.2", epsilon=0.2) == ["epsilon 0.2"]
    assert list_labels("sb-2.4", epsilon=[0.2, 0.3]) == ["ucb_c 2", "epsilon 0.2", "epsilon 0.3"]
    assert list_labels("sb-6.3", episodes=50, algo="q") == ["episodes 50, Q-learning"] * 2
    assert load_figure("sb-2.2", {"steps": 9}).caption.startswith("Changed: steps=9.")
    assert load_figure("sb-2.2", {"arm_count": 3}).title == load_figure("sb-2.2").title + " (modified)"
    assert [len(series.seeds) for series in load_figure("sb-6.3", seeds=10_000).panels[0].series[2:4]] == [2, 10_000]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CHART + "alhpa = 1", "line 6: unknown key 'alhpa'; did you mean alpha?"),
        (CHART + "[[panel]]\nepsilon = 0\n[[panel]]\n\nepsilon = 2", "line 10: epsilon must be"),
        (CHART + "[[panel]]\n[[panel.series]]\ngamma = 1\n[[panel]]\n[[panel.series]]\ngamma = 7", "line 11: gamma"),
        (CHART + "[vary]\ngamma = [1]\nepsilon = [0, 3]", "line 8: epsilon must be"),
        (CHART + "epsilon = [0, 1]", "line 6: epsilon takes one value; for several, write vary.epsilon"),
        (CHART + "n_steps = 3", "line 6: n_steps does not apply to Q-learning"),
        (CHART + 'log_x = true\nx = "gamma"\nvary.gamma = [0, 1]', "line 6: log_x needs positive values of gamma"),
        (CHART + 'x = "gamma"', "line 6: x is gamma, which is not varied"),
        (CHART + '[[series]]\nmetric = "steps"', "line 7: metric belongs to a panel"),
        (CHART + '[[panel]]\nview = "topology"', "line 7: view must be one of value,"),
        (CHART + 'action = "jump"', "line 6: a labyrinth has no action 'jump'"),
        (CHART.replace("returns", "retruns"), "line 2: unknown metric 'retruns'; did you mean returns?"),
        (CHART.replace("cliff", "clif"), "line 1: clif: no such file or bundled map"),
        (CHART.replace("episodes = 5", ""), "metric returns needs runs of one length"),
        (CHART + 'algo = "agent.py"', "line 6: a figure cannot run code"),
        (CHART + 'vary.algo = ["q", "agent.py"]', "line 6: a figure cannot run code"),
    ],
)
def test_an_error_names_its_key_and_line_and_no_code_runs(text, message):
    Path("agent.py").write_text("open('imported', 'w')")
    with pytest.raises(engine.InputError) as error:
        load_figure(write_figure(text))
    assert message in str(error.value)
    assert not Path("imported").exists()


def test_cancelling_keeps_the_finished_seeds():
    figure, cancelled = plan_figure(write_figure(CHART), 80, {}, {}), Event()
    for _ in figure.execute_runs(cancelled):
        cancelled.set()
    assert 0 < figure.panels[0].series[0].seed_count == figure.finished_count < 80


def test_the_command_writes_json_and_csv_and_draws(capsys):
    command = ["figure", write_figure(CHART + '[[panel]]\n[[panel]]\nview = "value"\nexact = true'), "--csv", "out.csv"]
    assert main([*command, "--json", "--vary", "epsilon=0,0.5"]) == 0
    chart, picture, _ = json.loads(capsys.readouterr().out)["panels"]
    assert [series["label"] for series in chart["series"]] == ["epsilon 0", "epsilon 0.5"]
    assert (chart["references"][0]["y"], picture["values"][3][0]) == ([-13, -13], -13)
    rows = list(csv.DictReader(Path("out.csv").read_text().splitlines()))
    assert [float(row["y"]) for row in rows[:5]] == chart["series"][0]["y"]
    assert main(command) == 0  # It replaces its own CSV.
    assert "Return per episode" in capsys.readouterr().out
    assert main(["figure", "mine.toml", "--csv", "mine.toml", "--force"]) == 2
