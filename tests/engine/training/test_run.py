import numpy as np
import pytest
from support import have_same_state, make_maze, make_room

from gridq import engine


def test_epsilon_decays_by_visits():
    run = engine.start(make_maze("S.", ".G"), epsilon="1/n")
    random_count = 0
    for _ in range(2000):
        run.step()
        random_count += run.progress().last.is_exploratory
    assert 5 < random_count < 50  # About ln(n) in each of three cells.


def test_seeds_differ():
    assert not have_same_state(*(engine.train("labyrinth", steps=500, seed=seed) for seed in (1, 2)))


@pytest.mark.parametrize(
    ("slip", "probabilities"), [("uniform", [0.7, 0.1, 0.1, 0.1]), ("sideways", [0.6, 0.2, 0, 0.2])]
)
def test_slip_frequencies_match_their_probabilities(slip, probabilities):
    run = engine.start(make_room(3, 3), noise=0.4, slip=slip, epsilon=1)
    shifts = []
    for _ in range(6000):
        run.step()
        last = run.progress().last
        shifts.append((last.executed_action - last.action) % 4)
    assert np.bincount(shifts, minlength=4) / 6000 == pytest.approx(probabilities, abs=0.025)


def test_ties_break_evenly_while_learning():
    run = engine.train(make_maze("...", ".S.", "..G"), alpha=0, epsilon=0, max_steps=1, steps=8000)
    assert run.state.statistics.action_visit_counts[run.state.statistics.action_visit_counts > 0] == pytest.approx(
        [2000] * 4, rel=0.08
    )


def test_a_live_change_keeps_what_was_learned():
    run = engine.train("open-10x10", steps=5000)
    before = run.table.q
    run.change(noise=0.3, blocked="forbid")
    after = run.table.q
    assert np.isnan(after[0, 0, 2:]).all()
    assert np.array_equal(after[1:-1, 1:-1], before[1:-1, 1:-1])


@pytest.mark.parametrize("change", [{"alpha": 2}, {"start": "99,99"}, {"seed": 3}, {"path_from": "x"}])
def test_an_invalid_change_has_no_effect(change):
    run, control = (engine.train("open-10x10", steps=100) for _ in range(2))
    with pytest.raises(engine.InputError):
        run.change(**change)
    run.step(100)
    control.step(100)
    assert have_same_state(run, control)
