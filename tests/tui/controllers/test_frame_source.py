"""The app while the exact solver is blocked, as it is for minutes on a large noisy maze."""

import threading

import pytest
from drivers import launch_app

from gridq.engine.analysis.metrics.registry import list_metrics
from gridq.engine.analysis.views.registry import list_views
from gridq.engine.solvers.gauss_seidel import GaussSeidelSolver


@pytest.fixture
def solver_gate(monkeypatch):
    """An event that every solve waits for. It is set at first."""
    gate, run_sweeps = threading.Event(), GaussSeidelSolver.run_sweeps
    gate.set()

    def run_gated_sweeps(*arguments):
        assert gate.is_set() or threading.current_thread() is not threading.main_thread()
        gate.wait()
        return run_sweeps(*arguments)

    monkeypatch.setattr(GaussSeidelSolver, "run_sweeps", run_gated_sweeps)
    yield gate
    gate.set()


async def wait_for_frame(driver, condition):
    await driver.wait_until(lambda: all(map(condition, driver.tab.viewer.frames)))


@pytest.mark.parametrize("algo", ["q", "sarsa", "td"])
async def test_every_view_and_curve_responds_and_exact_values_arrive_later(solver_gate, algo):
    async with launch_app(f"four-rooms --paused --algo {algo}") as driver:
        solver_gate.clear()
        driver.tab.runner.apply_setting("noise", 0.1)
        await driver.wait_for_text("solving…")
        viewer = driver.tab.viewer
        for name in list_views(viewer.problem):
            viewer.update_request(view=name)
            await wait_for_frame(driver, lambda frame, name=name: frame.view.name == name)
            assert "no finite answer" not in driver.text
        for name in list_metrics(viewer.problem):
            viewer.update_request(metric=name)
            await wait_for_frame(driver, lambda frame, name=name: frame.curve.metric.name == name)
        await driver.pilot.press("w", "n")
        await wait_for_frame(driver, lambda frame: frame.progress.state.step_count == 1 and not frame.reference)
        solver_gate.set()
        await driver.wait_until_idle()
        assert "all cells: " in driver.text
        assert "solving…" not in driver.text
        assert "Why is it stuck?" not in driver.text


async def test_exact_values_of_an_earlier_policy_are_labelled(solver_gate):
    async with launch_app("cliff --paused --algo sarsa --gamma 0.9") as driver:
        await driver.press_keys("n", "n")
        solver_gate.clear()
        await driver.pilot.press("n")
        await driver.wait_for_text("exact values from step 2")
        solver_gate.set()
        await driver.wait_until_idle()
        assert "exact values from" not in driver.text


async def test_compared_runs_advance_while_they_are_solved(solver_gate):
    async with launch_app("cliff --paused") as driver:
        solver_gate.clear()
        await driver.pilot.press("]", "space", "s", "end", "ctrl+u", *"noise=0.1,0.2", "enter")
        await wait_for_frame(driver, lambda frame: frame.problem.settings.noise and frame.progress)
        await wait_for_frame(driver, lambda frame: frame.progress.state.step_count > 100 and not frame.reference)
        solver_gate.set()
        await wait_for_frame(driver, lambda frame: frame.reference)
