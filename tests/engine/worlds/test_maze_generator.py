import numpy as np
import pytest

from gridq import engine


@pytest.mark.parametrize("shape", [(1, 2), (2, 2), (9, 14), (10, 13), (21, 21)])
def test_random_mazes_are_connected_and_loops_add_routes(shape):
    acyclic, cyclic = (engine.random_maze(*shape, seed=3, loops=loops) for loops in (0, 0.5))
    assert np.isfinite(engine.solve(acyclic).values).sum() == acyclic.size
    assert np.array_equal(acyclic.cells, engine.random_maze(*shape, seed=3).cells)
    assert (cyclic.size > acyclic.size) == (min(shape) > 2)
