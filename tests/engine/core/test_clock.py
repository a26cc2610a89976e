import itertools
from types import SimpleNamespace

from gridq.engine.core import clock


def test_nested_pauses_are_excluded_once(monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr(clock, "time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    monkeypatch.setattr(clock, "_paused_seconds", 0.0)
    assert clock.read_clock() == 0
    with clock.exclude_from_clock(), clock.exclude_from_clock():
        for _ in range(10):
            next(ticks)
        assert clock.read_clock() == 1
    assert clock.read_clock() == 2
