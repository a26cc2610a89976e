"""gridq beside its peers, on the same work, in one run. Compiling is left out on both sides.

    python benchmarks/peers.py [--spiel PYTHON]

OpenSpiel has no build for this Python, so it runs in another: by default one made here with python3.14.
The exact solver's peers are in solver_peers.py.
"""

import argparse
import json
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

import gymnasium
import jax
import jax.numpy as jnp
import numpy as np

from gridq import engine

ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1
BENCHMARK_DIRECTORY = Path(__file__).parent


def measure_interleaved[T](round_count: int, *tasks: Callable[[], T]) -> list[tuple[float, T]]:
    """Return each task's median time and its result. Tasks alternate, so that machine load affects all equally."""
    times: list[list[float]] = [[] for _ in tasks]
    results = [task() for task in tasks]
    for _ in range(round_count):
        for index, task in enumerate(tasks):
            start_time = time.perf_counter()
            results[index] = task()
            times[index].append(time.perf_counter() - start_time)
    return list(zip(map(median, times), results, strict=True))


def print_row(task: str, own_result: str, peer: str, ratio: float, target: float) -> None:
    print(
        f"| {task} | {own_result} | {peer} | {ratio:,.1f}x | {target}x{'' if ratio >= target else ', missed'} |",
        flush=True,
    )


def make_jax_trainer(lake: Any, steps: int) -> Callable[[], Any]:
    """One scan over random numbers drawn in bulk, on flat tables in single precision."""
    outcomes = [lake.P[state][action] * (3 // len(lake.P[state][action])) for state in range(64) for action in range(4)]
    _, next_state, reward, done = (jnp.array(column) for column in np.array(outcomes, np.float32).reshape(-1, 4).T)
    next_state = next_state.astype(jnp.int32)

    def update(carry: Any, draws: Any) -> Any:
        q, state = carry
        explore, pick, slip, jitter = draws
        action = jnp.where(explore, pick, jnp.argmax(q[state] + jitter))
        outcome = (state * 4 + action) * 3 + slip
        target = reward[outcome] + GAMMA * (1 - done[outcome]) * q[next_state[outcome]].max()
        q = q.at[state, action].add(ALPHA * (target - q[state, action]))
        return (q, jnp.where(done[outcome] > 0, 0, next_state[outcome])), None

    def run_block(carry: Any, key: Any) -> Any:
        bits = jax.random.bits(key, (1 << 14,))
        explore, pick, slip = (bits & 0xFFF) < EPSILON * 4096, (bits >> 12) & 3, ((bits >> 16) * 3) >> 16
        jitter = 1e-30 * (jnp.arange(4) == pick[:, None])  # Untried actions tie; break that at random.
        return jax.lax.scan(update, carry, (explore, pick.astype(jnp.int32), slip.astype(jnp.int32), jitter))[0], None

    @jax.jit
    def train() -> Any:
        keys = jax.random.split(jax.random.key(0, impl="unsafe_rbg"), steps >> 14)
        return jax.lax.scan(run_block, (jnp.zeros((64, 4)), jnp.int32(0)), keys)[0][0]

    return lambda: np.asarray(train())


def train_with_gymnasium(env: Any, steps: int) -> Any:
    rng, q = np.random.default_rng(0), np.zeros((64, 4))
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        greedy = rng.random() >= EPSILON and q[state].any()
        action = int(q[state].argmax()) if greedy else int(rng.integers(4))
        next_state, reward, done, _, _ = env.step(action)
        q[state, action] += ALPHA * (reward + GAMMA * (not done) * q[next_state].max() - q[state, action])
        state = env.reset()[0] if done else next_state
    return q


def compare_q_learning() -> None:
    env, steps, slow_steps = gymnasium.make("FrozenLake8x8-v1").unwrapped, 1 << 24, 300_000
    settings = {"alpha": ALPHA, "gamma": GAMMA, "epsilon": EPSILON}
    (own_seconds, table), (jax_time, q), (gym_time, slow_q) = measure_interleaved(
        3,
        lambda: engine.train("frozen-lake-8x8", steps=steps, **settings).table.values,
        make_jax_trainer(env, steps),
        lambda: train_with_gymnasium(env, slow_steps),
    )
    exact = engine.solve("frozen-lake-8x8").start_value
    assert abs(table[0, 0] - exact) < 0.1 and abs(q[0].max() - exact) < 0.1 and slow_q.max() > 0.3
    rate = f"{steps / own_seconds / 1e6:.0f}M updates/s"
    print_row(
        "Q-learning, slippery 8x8 lake", rate, f"JAX scan, {steps / jax_time / 1e6:.1f}M", jax_time / own_seconds, 2
    )
    print_row(
        "The same",
        rate,
        f"Gymnasium and numpy, {slow_steps / gym_time / 1e3:.0f}k",
        steps / own_seconds * gym_time / slow_steps,
        400,
    )


def compare_self_play(python: str | None) -> None:
    """Both learn by self-play. Only training is timed, not the check that ends it."""

    def measure_training(seed: int) -> float:
        start_time = time.perf_counter()
        run = engine.start("tictactoe", opponent="self", seed=seed)
        elapsed_seconds = time.perf_counter() - start_time
        while not all(map(engine.Agent(run.table).referee.unbeatable, ("first", "second"))):
            start_time = time.perf_counter()
            run.advance_to(episodes=run.episodes + 2000)
            elapsed_seconds += time.perf_counter() - start_time
        return elapsed_seconds

    if python is None:
        python = str(BENCHMARK_DIRECTORY.parent / ".venv-spiel/bin/python")
        if not Path(python).exists():
            subprocess.run(["python3.14", "-m", "venv", Path(python).parents[1]], check=True)
            subprocess.run([python, "-m", "pip", "install", "-q", "open_spiel"], check=True)
    measure_training(0)
    own_seconds = np.median([measure_training(seed) for seed in range(3)])
    peer = np.median(json.loads(subprocess.check_output([python, BENCHMARK_DIRECTORY / "openspiel_peer.py", "3"])))
    print_row(
        "An unbeatable tic-tac-toe agent", f"{own_seconds:.3f} s", f"OpenSpiel, {peer:.1f} s", peer / own_seconds, 100
    )


def compare_thread_counts() -> None:
    def make_sweep_task(threads: int) -> Callable[[], Any]:
        def run_sweep() -> Any:
            with ThreadPoolExecutor(threads) as pool:
                return engine.sweep(
                    "labyrinth", {"alpha": [0.1, 0.5], "noise": [0, 0.3]}, 100, pool, episodes=3000
                ).rows

        return run_sweep

    (two, rows), (one, single_thread_rows) = measure_interleaved(3, make_sweep_task(2), make_sweep_task(1))
    assert rows == single_thread_rows
    print_row("A sweep of 400 runs on two cores", f"{two:.2f} s", f"itself on one, {one:.2f} s", one / two, 1.8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--spiel", metavar="PYTHON", help="a Python that has open_spiel")
    parser.add_argument("only", nargs="*", help="lake, tictactoe or sweep; by default all")
    arguments = parser.parse_args()
    tasks = {
        "lake": compare_q_learning,
        "tictactoe": lambda: compare_self_play(arguments.spiel),
        "sweep": compare_thread_counts,
    }
    print("| Work | gridq | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for name in arguments.only or tasks:
        tasks[name]()
