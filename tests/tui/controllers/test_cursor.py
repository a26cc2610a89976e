from concurrent.futures import Future

import pytest
from support import have_same_state

from gridq import engine
from gridq.engine.training import run as run_module
from gridq.tui.controllers.cursor import RunCursor


@pytest.mark.parametrize("algo", ["q", "value-iteration"])
def test_single_steps_do_not_wait_for_the_compiler_and_change_no_result(algo, monkeypatch):
    cursor = RunCursor(engine.Timeline(engine.start("cliff", algo=algo)), compilation=Future())
    with monkeypatch.context() as patch:
        patch.delattr(run_module, "call_compiled")
        for _ in range(40):
            cursor.advance_steps(1)
    cursor.advance_steps(60)
    expected = engine.start("cliff", algo=algo)
    expected.step(100)
    assert have_same_state(cursor.run, expected)
