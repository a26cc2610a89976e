"""Each feature on an input and on one ten times as large, from Python, the command line and the app."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from worlds import write_transition_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drivers import get_executable, launch_app

from gridq import engine
from gridq.engine.experiments.budget import Budget
from gridq.engine.formats.writer import save_map

SIDES = (101, 319)


def measure_seconds(task: Callable[[], object], round_count: int = 3) -> float:
    times = []
    for _ in range(round_count):
        start_time = time.perf_counter()
        task()
        times.append(time.perf_counter() - start_time)
    return float(np.median(times))


def print_row(feature: str, small: float, large: float) -> None:
    print(f"| {feature} | {1000 * small:,.0f} ms | {1000 * large:,.0f} ms | {large / small:.1f} |", flush=True)


def measure_scaling(feature: str, make_input: Callable[[int], Any], task: Callable[[Any], object]) -> None:
    print_row(feature, *(measure_seconds(lambda value=value: task(value)) for value in map(make_input, SIDES)))


def write_maze(side: int) -> str:
    if not Path(name := f"maze{side}.txt").exists():
        save_map(name, engine.random_maze(side, side, 11, 0.05))
    return name


def write_graph(side: int) -> str:
    rng, vertices = np.random.default_rng(side), side * side
    tails, heads = np.tile(np.arange(vertices), 3), rng.integers(0, vertices, 3 * vertices)
    np.savetxt(name := f"graph{side}.edges", np.transpose([tails, heads, rng.integers(1, 100, len(tails))]), "%d")
    return name


def write_transitions(side: int) -> str:
    """Return the name of a transition table with ten rows for each of `side` squared states."""
    return str(write_transition_table(Path(f"mdp{side}.csv"), side * side, 5, seed=side))


def make_payoff_grid(side: int) -> engine.World:
    return engine.payoff_grid(np.random.default_rng(side).integers(0, 100, (side * side // 1000, 4, 5, 5, 5, 2)))


def run_command(*arguments: str) -> None:
    subprocess.run([get_executable("gridq"), *arguments], check=True, capture_output=True)


def measure_limits() -> None:
    timeline, rng = engine.Timeline(engine.start("labyrinth", noise=0.1)), np.random.default_rng(0)
    timeline.advance_to(10**8)
    jump = max(measure_seconds(lambda: timeline.go_to(int(rng.integers(10**8))), 1) for _ in range(100))
    print(f"Longest of 100 jumps in 100 million steps: {1000 * jump:.0f} ms")
    maze = engine.random_maze(11, 11)
    sweep_seconds = measure_seconds(lambda: engine.sweep(maze, {}, 1000, episodes=100))
    print(f"1,000 runs of 100 episodes on 11x11: {sweep_seconds:.2f} s")
    slowest = max(measure_seconds(lambda seed=seed: engine.tictactoe(seed=seed), 1) for seed in range(50))
    print(f"The default tic-tac-toe agent, slowest of 50 seeds: {slowest:.2f} s")
    name, start_time = write_maze(1000), time.perf_counter()
    # Started by an intermediate process, so that this process's memory is not counted as its own.
    script = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True, check=True); "
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1000)"
    peak = subprocess.check_output(
        [sys.executable, "-c", script, get_executable("gridq"), "solve", name], text=True
    ).strip()
    print(f"gridq solve on a 1000x1000 maze: {time.perf_counter() - start_time:.1f} s, {peak} MB")


class PythonQLearning(engine.Learner):
    def update(self, context: Any, transition: Any) -> None:
        state, action = transition.state, transition.action
        next_value = 0.0 if transition.terminated else max(self.q[transition.next_state])
        target = transition.reward + context.gamma * next_value
        self.q[state, action] += context.alpha * (target - self.q[state, action])


class CompiledQLearning(PythonQLearning):
    compiled = True


def measure_rates() -> None:
    for label, learner in (("in Python", PythonQLearning), ("with compiled = True", CompiledQLearning)):
        run = engine.start("cliff", algo=learner)
        print(f"A user's learner {label}: {200_000 / measure_seconds(lambda run=run: run.step(200_000)):,.0f} steps/s")
    vary = {"algo": ["q", "n-step-sarsa", "sarsa-lambda", "dyna-q"]}
    seconds = measure_seconds(lambda: engine.share_experience("dyna-maze", vary, steps=20_000))
    print(f"Four runs on shared episodes: {20_000 / seconds:,.0f} steps/s")
    for algo in ("value-iteration", "policy-iteration"):
        seconds = measure_seconds(lambda algo=algo: engine.train(write_maze(301), algo=algo, noise=0.2))
        print(f"{algo} to convergence on a 301x301 maze with noise 0.2: {seconds:.1f} s")
    seconds = measure_seconds(lambda: engine.train("car-rental", algo="policy-iteration"))
    print(f"policy-iteration to convergence on car rental: {seconds:.2f} s")


async def measure_app(side: int) -> list[float]:
    async with launch_app(f"{write_maze(side)} --paused") as driver:

        async def measure_action(action: Callable[[], object]) -> float:
            start_time = time.perf_counter()
            action()
            await asyncio.sleep(0.002)
            while not driver.tab.worker.is_idle:
                await asyncio.sleep(0.001)
            return time.perf_counter() - start_time

        await measure_action(lambda: driver.tab.playback.seek_to(Budget(updates=5_000_000)))
        times = [
            await measure_action(action)
            for action in (driver.tab.action_step_back, lambda: driver.tab.action_cycle_view(1))
        ]
        await driver.press_keys("e")
        times.append(await measure_action(lambda: driver.tab.editor.action_paint_with("hole")))
        await driver.press_keys("escape", "f3")
        await driver.wait_until(lambda: driver.tab.viewer.frames[0].progress)
        await driver.press_keys("space")
        return [*times, await measure_action(driver.tab.action_step_forward)]


def main() -> None:
    measure_limits()
    measure_rates()
    print("| Feature | 10,000 states | 100,000 | Ratio |\n|---|---|---|---|")
    measure_scaling("Read a maze", write_maze, engine.load)
    measure_scaling("Solve it", write_maze, engine.solve)
    measure_scaling("Solve it with noise 0.3", write_maze, lambda name: engine.solve(name, noise=0.3))
    measure_scaling("Its random policy", write_maze, lambda name: engine.solve(name, "random"))
    for algo in ("q", "sarsa", "mc", "td"):
        measure_scaling(
            f"100 updates a cell, {algo}",
            write_maze,
            lambda name, algo=algo: (run := engine.start(name, algo=algo)).step(100 * run.problem.mdp.state_count),
        )
    measure_scaling(
        "Save and resume",
        lambda side: engine.train(write_maze(side), steps=10**6),
        lambda run: (engine.save("run", run), engine.resume("run")),
    )
    measure_scaling("Read a transition table, 10 rows a state", write_transitions, engine.load)
    measure_scaling("Solve a 6-D payoff grid", make_payoff_grid, engine.solve)
    measure_scaling("Read and solve a graph", write_graph, engine.solve)
    measure_scaling("`gridq solve --json`, maze", write_maze, lambda name: run_command("solve", name, "--json"))
    measure_scaling("`gridq train`, graph", write_graph, lambda name: run_command("train", name))
    features = ("App: step back", "App: next view", "App: paint a cell", "App: step a comparison")
    for row in zip(features, *(asyncio.run(measure_app(side)) for side in SIDES), strict=True):
        print_row(*row)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        main()
