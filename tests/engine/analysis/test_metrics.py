import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.metrics.base import Selection
from gridq.engine.analysis.metrics.registry import METRICS


def test_series_measure_earlier_checkpoints():
    timeline = engine.Timeline(engine.start("open-10x10", epsilon=1))
    timeline.advance_to(100_000)
    errors, values = (METRICS[name].compute_series(timeline, Selection(0, 1)) for name in ("error", "value"))
    middle = engine.train("open-10x10", epsilon=1, steps=int(errors.updates[9]))
    exact = engine.solve("open-10x10").values
    assert errors.values[9] == pytest.approx(np.sqrt(np.mean((middle.table.values - exact).ravel()[:-1] ** 2)))
    assert (values.values[0], values.values[9], values.values[-1]) == (0, middle.table.q[0, 0, 1], -16)
