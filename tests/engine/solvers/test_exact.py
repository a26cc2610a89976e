import numpy as np
import pytest
from support import make_maze, make_room, run_value_iteration, search_breadth_first

from gridq import engine
from gridq.engine.training.problem import load_valid_problem


@pytest.mark.parametrize("seed", range(60))
def test_agrees_with_plain_value_iteration(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice(list("....#HR"), (4, 5))
    cells[0, 0], cells[-1, -1] = "S", "G"
    settings = {
        "gamma": rng.choice([0, 0.5, 0.9, 0.99]),
        "noise": rng.choice([0, 0.3, 1]),
        "slip": rng.choice(["uniform", "sideways"]),
        "blocked": rng.choice(["stay", "zero"]),
        "step_reward": rng.choice([-1, 0, 0.5]),
        "end_chance": rng.choice([0, 0.1]),
        "endless": bool(rng.integers(2)),
    }
    problem = load_valid_problem(
        make_maze("+++", "[legend]", "R = { reward = 2 }", "+++", *map("".join, cells)), settings
    )
    free = ~problem.world.wall_mask
    assert problem.solve_exactly().state_values[free] == pytest.approx(
        run_value_iteration(problem.mdp, settings["gamma"])[free], abs=1e-6
    )


@pytest.mark.parametrize("seed", range(20))
def test_goal_probability_at_gamma_one(seed):
    """Free steps make cycles that cost nothing, where the equation has many solutions."""
    cells = np.random.default_rng(seed).choice(list(".....#H"), (5, 5))
    cells[0, 0], cells[-1, -1], cells[2, 2] = "S", "G", "H"
    problem = load_valid_problem(
        make_maze(*map("".join, cells)),
        {"step_reward": 0, "hole_reward": -(seed % 2), "noise": 0.4, "slip": "sideways"},
    )
    free = ~problem.world.wall_mask
    assert problem.solve_exactly().state_values[free] == pytest.approx(
        run_value_iteration(problem.mdp, 1, 20_000)[free], abs=1e-6
    )


@pytest.mark.parametrize("seed", range(10))
def test_paths_are_as_short_as_breadth_first(seed):
    world = engine.random_maze(9 + seed, 30 - seed, seed, loops=seed % 3 / 10)
    moves = search_breadth_first(world.wall_mask.reshape(world.shape), (0, 0), (8 + seed, 29 - seed))
    for settings in ({}, {"step_reward": 0}, {"gamma": 0.5}):  # With the last two, moves tie.
        path = engine.solve(world, **settings).path
        assert (path.end, path.moves) == ("goal", moves)


def test_a_random_walk_along_a_corridor_by_formula():
    """From the closed end of n moves, stepping forward one time in four: 2n(n + 1) steps."""
    assert engine.solve(make_room(1, 501), "random", goal_reward=-1).start_value == pytest.approx(
        -2 * 500 * 501, rel=1e-9
    )


def test_gamma_near_one_without_an_end():
    assert engine.solve(make_room(6, 6), endless=True, gamma=0.999999).values.max() == pytest.approx(1e6, rel=1e-6)
    assert engine.solve(engine.payoff_grid([[0, 1]]), gamma=0.99999).values[0, 0] == pytest.approx(1 / 1.99999)


def test_cells_with_no_route_to_an_end_are_stranded():
    table = engine.solve(make_maze("S.G#..", "...#.."), noise=0.2)
    assert np.isnan(table.values[:, 4:]).all()
    assert np.isfinite(table.values[:, :3]).all()
    assert table.problem.reachability.stranded_mask.reshape(2, 6).tolist() == [[False] * 4 + [True] * 2] * 2


@pytest.mark.parametrize("noise", [0, 0.3])
@pytest.mark.parametrize("settings", [{"step_reward": 1}, {"endless": True}, {"bump_reward": 5}])
def test_no_finite_answer_is_reported(settings, noise):
    with pytest.raises(engine.NoAnswer, match="no finite answer"):
        engine.solve(make_room(4, 4), noise=noise, slip="sideways", **settings)


def test_gain_at_gamma_one_has_no_unique_values():
    with pytest.raises(engine.NoAnswer, match="no unique values"):
        engine.solve("route", blocked="forbid")


def test_termination_probability_equals_a_discount():
    ending = engine.solve("inner-peak", gamma=1, end_chance=0.2)
    assert ending.values == pytest.approx(engine.solve("inner-peak", gamma=0.8).values)


def test_epsilon_greedy_values_satisfy_their_equation():
    problem = load_valid_problem("cliff", {"algo": "sarsa", "epsilon": 0.1})
    exact = engine.Table.try_solve(problem, 0.1)
    q, values = exact.q[:3], exact.values[:3]
    assert values == pytest.approx(0.9 * q.max(axis=2) + 0.1 * q.mean(axis=2))
    assert exact.path.moves > 13
    probabilities = problem.mdp.get_epsilon_greedy_probabilities(problem.solve_exactly().policy, 0.1)
    assert (
        problem.mdp.average_over_starts(problem.evaluate_policy(probabilities).state_values) < exact.start_value < -13
    )


@pytest.mark.parametrize(
    ("rows", "settings"),
    [
        ((".#...", "...#.", ".HS.#", "G...."), {"gamma": 0.99, "noise": 0.3, "blocked": "forbid"}),
        (("...#H", "H.G#.", "..#S#", "H...H"), {"gamma": 1, "noise": 0.1, "blocked": "zero"}),
    ],
)
def test_rounding_near_a_value_of_zero_or_a_tie_is_not_a_refusal(rows, settings):
    table = engine.solve(make_maze(*rows), slip="sideways", step_reward=0, **settings)
    free = ~table.problem.world.wall_mask
    assert table.state_values[free] == pytest.approx(run_value_iteration(table.mdp, settings["gamma"])[free], abs=1e-6)


def test_a_large_payoff_grid_at_a_high_gamma():
    table = engine.solve(engine.payoff_grid(np.random.default_rng(0).integers(0, 100, (200, 200))), gamma=0.99)
    assert table.values == pytest.approx(np.nanmax(table.q, axis=2), abs=1e-9)
