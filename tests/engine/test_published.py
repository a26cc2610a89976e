"""The bundled maps against the tables that their sources print."""

import json
from pathlib import Path

import numpy as np
import pytest

from gridq import engine

PUBLISHED = json.loads(Path(__file__).with_name("published.json").read_text())


THESIS = ["corner_peak", "inner_peak", "route"]


BOOKS = [
    ("jumps", "optimal"),
    ("jumps", "random_policy"),
    ("two_corners", "random_policy"),
    ("four_by_three", "optimal"),
]


STARTS = [("frozen-lake", 0.54202593), ("cliff", -13), ("basic-grid", 11)]


def get_flat_q(table):
    return np.nan_to_num(table.q).reshape(-1, 4)


@pytest.mark.parametrize("name", THESIS)
def test_thesis_tables_solved_and_learned(name):
    expected, world = (
        pytest.approx(np.array(PUBLISHED[name]["q"]), abs=PUBLISHED[name]["tolerance"]),
        name.replace("_", "-"),
    )
    assert get_flat_q(engine.solve(world)) == expected
    assert get_flat_q(engine.train(world, epsilon=1, steps=200_000).table) == expected


@pytest.mark.parametrize(("name", "policy"), BOOKS)
def test_book_tables_solved(name, policy):
    values = engine.solve(name.replace("_", "-"), policy.removesuffix("_policy")).values
    assert values == pytest.approx(
        np.array(PUBLISHED[name][policy], float), abs=PUBLISHED[name].get("tolerance", 1e-6), nan_ok=True
    )


@pytest.mark.parametrize(
    ("name", "policy", "algo"),
    [(name, policy, algo) for name, policy in BOOKS for algo in (["q"] if policy == "optimal" else ["mc", "td"])],
)
def test_book_tables_learned(name, policy, algo):
    expected = np.array(PUBLISHED[name][policy], float)
    run = engine.train(name.replace("_", "-"), algo=algo, steps=3_000_000, **{"epsilon": 1} if algo == "q" else {})
    is_exact = algo == "q" and not run.problem.settings.noise
    tolerance = PUBLISHED[name]["tolerance"] if is_exact else 0.05 * (np.nanmax(expected) - np.nanmin(expected))
    assert run.table.values == pytest.approx(expected, abs=tolerance, nan_ok=True)


@pytest.mark.parametrize(("name", "value"), STARTS)
def test_start_values(name, value):
    exact = engine.solve(name)
    assert exact.start_value == pytest.approx(value, abs=1e-6)
    tolerance = 0.05 * np.nanmax(exact.values) if exact.problem.settings.noise else 1e-6
    assert engine.train(name, epsilon=1, steps=5_000_000).table.start_value == pytest.approx(value, abs=tolerance)


@pytest.mark.parametrize(("name", "gamma"), [("corner_peak", 0.2), ("inner_peak", 0.1)])
def test_topologies(name, gamma):
    world, settings = name.replace("_", "-"), {"gamma": gamma, "path_steps": 10}
    assert engine.solve(world, **settings).topology.tolist() == PUBLISHED["topologies"][name]
    assert (
        engine.train(world, epsilon=1, steps=100_000, **settings).table.topology.tolist()
        == PUBLISHED["topologies"][name]
    )
    assert (engine.solve(world, gamma=0.8, path_steps=10).topology == 10).all()


def test_thesis_paths():
    assert engine.solve("corner-peak").route == [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2)]
    route = [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2)]
    assert engine.solve("route").route == engine.train("route-by-value").table.route == route
    assert engine.train("four-vertices").table.route == list("ABCD")


def test_forbidden_moves_do_not_inflate_the_edges():
    q = engine.solve("corner-peak", blocked="forbid").q
    assert (q[3, 4, 0], q[4, 4, 2]) == pytest.approx((7.5, -7.5))


@pytest.mark.parametrize(("noise", "value"), [(0, -14.8627), (0.3, -20.4468), (0.7, -40.1538)])
def test_lecture_start_values(noise, value):
    assert engine.solve("open-10x10", gamma=0.99, noise=noise).start_value == pytest.approx(value, abs=5e-5)


@pytest.mark.parametrize(("noise", "expected"), [(0, 100), (0.3, 61.8784)])
def test_a_goal_that_never_ends(noise, expected):
    assert engine.solve("open-10x10", gamma=0.99, noise=noise, endless=True).q.max() == pytest.approx(
        expected, abs=5e-5
    )
