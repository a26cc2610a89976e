"""What must hold of every registered learner."""

from itertools import cycle

import numpy as np
import pytest
from support import have_same_state, list_maze_learners, load_example, make_maze, make_room

from gridq import engine
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.analysis.update_entries import get_terms
from gridq.engine.learners.formula import evaluate_expression
from gridq.engine.learners.registry import LEARNERS
from gridq.engine.settings.common import EPSILON
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.registry import WORLDS

MAZE_LEARNERS = list_maze_learners()
# Every learner meets a noisy maze, a graph with dead ends and noisy rewards; every other world meets two learners.
CASES = [
    *((algo, kind) for algo in MAZE_LEARNERS for kind in ("labyrinth", "graph")),
    *((algo, "bandit") for algo in LEARNERS),
    *zip(cycle(MAZE_LEARNERS), 2 * sorted(WORLDS.keys() - {"labyrinth", "graph", "bandit"})),
]


@pytest.fixture(params=CASES, ids="-".join)
def problem(request):
    algo, kind = request.param
    world, settings = load_example(kind)
    return Problem(world, settings | {"algo": algo, "seed": 5, "alpha": "0.1/n^0.7", "max_steps": 70})


def run_directly(problem, step_count, **options):
    run = engine.Run(problem, **options)
    run.advance_to(step_count)
    return run


def start_small(algo, **settings):
    return engine.start(make_room(2, 3) if algo in MAZE_LEARNERS else "bandit", algo=algo, **settings)


def test_chunks_snapshots_and_compilation_change_no_bit(problem):
    chunked, rng = run_directly(problem, 300), np.random.default_rng(0)
    snapshot = chunked.progress()
    while chunked.updates < 3000:
        chunked.advance_to(min(chunked.updates + int(rng.choice([1, 2, 7, 300])), 3000))
    assert have_same_state(chunked, run_directly(problem, 3000))
    assert have_same_state(snapshot, run_directly(problem, 300, compiled=False))


def test_a_saved_run_resumes_and_rewinds(problem):
    engine.save("saved.run", run_directly(problem, 1237))
    timeline = engine.resume("saved.run")
    for step_count in (1237, 1300, 600):
        timeline.go_to(step_count)
        assert have_same_state(timeline.run, run_directly(problem, step_count))


@pytest.mark.parametrize("algo", MAZE_LEARNERS)
def test_live_changes_are_replayed_and_saved(algo):
    timeline = engine.Timeline(engine.start(make_maze("S...", ".#..", "...G"), algo=algo, blocked="forbid", alpha=0.1))
    changes = [{"noise": 0.2}, {"world": make_maze("S.#.", "....", "...G")}, {"blocked": "stay", "noise": 0}]
    for index, change in enumerate([*changes, {"gamma": 0.9}]):
        timeline.go_to(53 * (index + 1))
        timeline.change(**change)
        engine.save("saved.run", timeline)
        resumed = engine.resume("saved.run")
        resumed.go_to(53 * (index + 1) + 40)
        timeline.go_to(0)
        timeline.go_to(resumed.run.updates)
        assert have_same_state(timeline.run, resumed.run)


@pytest.mark.parametrize(
    ("algo", "settings"),
    [*((algo, {}) for algo in LEARNERS), ("off-policy-mc", {"sampling": "ordinary", "policy": "optimal"})],
)
def test_the_formula_gives_the_value_written(algo, settings):
    run, checked_count = start_small(algo, alpha=0.25, gamma=0.5, **settings), 0
    expression = LEARNERS[algo].get_formula(run.problem.settings).expression
    for _ in range(200):
        run.step()
        if (last := (progress := run.progress()).last).updated_state is not None:
            assert last.new == pytest.approx(evaluate_expression(expression, get_terms(progress, last)))
            checked_count += last.new != last.old
    assert checked_count > 3


@pytest.mark.parametrize("algo", MAZE_LEARNERS)
def test_the_defaults_converge_on_a_small_room(algo):
    progress = engine.train(make_room(3, 3), algo=algo).progress()
    assert has_converged(progress)
    assert (progress.table.path.end, progress.table.path.moves) == ("goal", 4)


@pytest.mark.parametrize("algo", MAZE_LEARNERS)
@pytest.mark.parametrize("extreme", [0, 1])
def test_extreme_settings_train_without_an_exact_answer(algo, extreme):
    rates = {"alpha": extreme, "gamma": extreme} | (
        {"epsilon": extreme} if EPSILON in LEARNERS[algo].parameters else {}
    )
    run = engine.train(make_room(3, 3), algo=algo, endless=True, max_steps="off", steps=5000, **rates)
    assert run.updates == 5000
    assert np.isfinite(run.table.values).all()


@pytest.mark.parametrize("algo", LEARNERS)
def test_each_learner_describes_itself(algo):
    assert 10 < len(LEARNERS[algo].summary) <= 50
    assert LEARNERS[algo].section[0].isdigit()
