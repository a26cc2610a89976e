"""With no settings at all, training ends on the right answer."""

import numpy as np
import pytest
from support import make_maze, make_room, run_dijkstra, search_breadth_first

from gridq import engine
from gridq.engine.analysis.convergence import has_converged

LABYRINTHS = {
    "1x2": lambda: make_room(1, 2),
    "room": lambda: make_room(101, 101),
    "corridor": lambda: make_room(1, 5001),
    "maze": lambda: engine.random_maze(101, 101, 3),
    "loops": lambda: engine.random_maze(101, 101, 4, 0.05),
    "even": lambda: engine.random_maze(20, 32, 5, 0.2),
    "bundled": lambda: engine.load("labyrinth"),
}


@pytest.mark.parametrize("name", LABYRINTHS)
def test_a_shortest_path_in_any_labyrinth(name):
    world = LABYRINTHS[name]()
    moves = search_breadth_first(world.wall_mask.reshape(world.shape), (0, 0), tuple(np.array(world.shape) - 1))
    run = engine.train(world)
    assert (run.table.path.end, run.table.path.moves, run.table.start_value) == ("goal", moves, 2 - moves)
    assert has_converged(run.progress())


@pytest.mark.parametrize(
    "world",
    [make_room(1, 300), make_room(20, 20), engine.random_maze(41, 41, 1, 0.1)],
    ids=["corridor", "room", "maze"],
)
@pytest.mark.parametrize("seed", range(3))
def test_arrives_under_noise(world, seed):
    table = engine.train(world, noise=0.3, seed=seed).table
    assert table.path.end == "goal"
    assert table.exploit(200).summarize_lengths()["median"] < 1.05 * (2 - engine.solve(world, noise=0.3).start_value)


def test_distant_goal_is_preferred_to_nearby_hole():
    assert engine.train(make_maze("HS" + "." * 60 + "G")).table.path.end == "goal"


def test_the_bundled_labyrinth_has_more_than_one_route():
    world = engine.load("labyrinth")
    walls, detours = world.wall_mask.reshape(world.shape), 0
    for cell in engine.solve(world).route[1:-1]:
        blocked = walls.copy()
        blocked[cell] = True
        detours += search_breadth_first(blocked, (0, 0), (14, 20)) is not None
    assert detours > 0


@pytest.mark.parametrize("shape", [(1,), (7,), (50, 50), (6, 5, 4), (2,) * 8])
@pytest.mark.parametrize("seed", range(2))
def test_payoff_grids_end_on_the_right_topology(shape, seed):
    world = engine.payoff_grid(np.random.default_rng(seed).integers(-10, 11, shape))
    table = engine.train(world).table
    assert np.array_equal(table.topology, engine.solve(world).topology)
    ends = [world.payoffs.flat[table.compute_path(state).states[-1]] for state in range(world.size)]
    assert table.topology.ravel().tolist() == ends


def test_distant_peak_propagates_across_equal_payoffs():
    payoffs = np.ones((50, 50))
    payoffs[-1, -1] = 10
    assert (engine.train(engine.payoff_grid(payoffs), gamma=0.2).table.topology == 10).all()


@pytest.mark.parametrize("seed", range(40))
def test_routes_are_as_cheap_as_dijkstra(seed):
    """Free edges, parallel edges, loops and dead ends all turn up."""
    rng, directed = np.random.default_rng(seed), bool(seed % 2)
    edges = [
        (0, 1, 9),
        *((*rng.integers(0, 12, 2).tolist(), rng.choice([0, 0, 1e-3, 1, 2.5, 40])) for _ in range(24)),
        (10, 11, 9),
    ]
    cost, settings = run_dijkstra(edges, 0, 11, directed), {"directed": directed, "start": 0, "goal": 11}
    if cost is None:
        with pytest.raises(engine.InputError, match="cannot be reached"):
            engine.solve(engine.graph(edges), **settings)
        return
    exact, learned = engine.solve(engine.graph(edges), **settings), engine.train(engine.graph(edges), **settings).table
    for table in (exact, learned):
        assert (table.path.end, -table.path.reward, -table.start_value) == (
            "goal",
            pytest.approx(cost),
            pytest.approx(cost),
        )
    assert learned.values == pytest.approx(exact.values, nan_ok=True)


def test_a_chain_with_a_dead_end_at_every_vertex():
    edges = [edge for n in range(300) for edge in ((n, f"dead{n}", 0), (n, n + 1, 1))]
    table = engine.train(engine.graph(edges), directed=True).table
    assert table.start_value == -300
    assert np.isnan(table.values).sum() == 300


def test_high_degree_vertex():
    edges = [("start", "hub", 1), *(("hub", leaf, 2) for leaf in range(50_000)), (777, "goal", 3)]
    for directed in (False, True):
        run = engine.train(engine.graph(edges), directed=directed)
        assert run.table.route == ["start", "hub", "777", "goal"]
        assert run.state.count_bytes() < 100 * len(edges)


@pytest.mark.parametrize("call", [engine.solve, engine.train])
def test_negative_cycle_on_the_route_is_reported(call):
    edges = [("S", "A", 1), ("A", "B", 1), ("B", "C", -4), ("C", "A", 1), ("B", "G", 1)]
    with pytest.raises(engine.NoAnswer, match=r"negative cycle C → A → B → C|negative cycle B → C → A → B"):
        call(engine.graph(edges), directed=True)


def test_negative_cycles_off_the_route_are_ignored():
    trap, upstream = [("S", "X", 1), ("X", "Y", -5), ("Y", "X", 1)], [("U", "V", -2), ("V", "U", 1), ("U", "A", 1)]
    world = engine.graph([("S", "A", 5), *trap, *upstream, ("S", "B", 7), ("B", "A", -3), ("A", "G", 1)])
    for table in (engine.solve(world, directed=True), engine.train(world, directed=True).table):
        assert (table.route, table.start_value) == (list("SBAG"), -5)
