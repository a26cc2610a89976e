"""Many short runs: `engine.sweep` beside JAX batched by hand over seeds, on two cores and on one; and on Dask."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

SEED_COUNT, STEP_COUNT, BLOCK_LENGTH, MAX_STEPS = 1000, 10_000, 100, 200
ALPHA, GAMMA, EPSILON = 0.1, 0.99, 0.1
TRIM_OPTION = "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_"


def make_jax_trainer() -> Callable[[], Any]:
    """Every seed takes each step together, on one flat table in single precision. It computes no measure."""
    import gymnasium
    import jax
    import jax.numpy as jnp
    import numpy as np

    table = gymnasium.make("FrozenLake8x8-v1").unwrapped.P
    outcomes = [*table[state][action] * (3 // len(table[state][action])) for state in range(64) for action in range(4)]
    codes = jnp.array([state | done << 6 | int(reward) << 7 for _, state, reward, done in outcomes], jnp.int32)
    offsets = 256 * jnp.arange(SEED_COUNT, dtype=jnp.int32)

    def read_row(q: Any, states: Any) -> tuple[list[Any], Any]:
        row = [q.at[offsets + 4 * states + action].get(mode="promise_in_bounds") for action in range(4)]
        return row, jnp.maximum(jnp.maximum(*row[:2]), jnp.maximum(*row[2:]))

    def take_step(carry: Any, bits: Any) -> Any:
        q, states, lengths = carry
        explores, tie_bits, slip_bits = bits & 4095 < EPSILON * 4096, bits >> 12 & 1023, bits >> 22
        row, maximum = read_row(q, states)
        totals = [0]
        for values in row:
            totals.append(totals[-1] + (explores | (values == maximum)).astype(jnp.int32))
        rank = tie_bits.astype(jnp.int32) * totals[4] >> 10
        pairs = 4 * states + sum((total <= rank).astype(jnp.int32) for total in totals[1:4])
        code = codes.at[3 * pairs + (3 * slip_bits.astype(jnp.int32) >> 10)].get(mode="promise_in_bounds")
        next_states, terminated = code & 63, code & 64 != 0
        targets = (code >> 7) + jnp.where(terminated, 0, GAMMA * read_row(q, next_states)[1])
        entries = q.at[offsets + pairs]
        errors = targets - entries.get(mode="promise_in_bounds")
        q = entries.add(ALPHA * errors, mode="promise_in_bounds", unique_indices=True, indices_are_sorted=True)
        continues = ~terminated & (lengths + 1 < MAX_STEPS)
        return (q, next_states * continues, (lengths + 1) * continues), None

    @jax.jit
    def train() -> Any:
        def run_block(carry: Any, key: Any) -> Any:
            return jax.lax.scan(take_step, carry, jax.random.bits(key, (BLOCK_LENGTH, SEED_COUNT)))[0], None

        initial = jnp.zeros(256 * SEED_COUNT), 0 * offsets, 0 * offsets
        return jax.lax.scan(run_block, initial, jax.random.split(jax.random.key(0), STEP_COUNT // BLOCK_LENGTH))[0][0]

    return lambda: np.asarray(train()).reshape(SEED_COUNT, 64, 4)


def compare_with_jax(core_count: int) -> None:
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:core_count])  # Before JAX sizes its thread pool.
    from gridq import engine

    def run_sweep() -> Any:
        settings = {"alpha": ALPHA, "gamma": GAMMA, "epsilon": EPSILON, "max_steps": MAX_STEPS, "steps": STEP_COUNT}
        return engine.sweep("frozen-lake-8x8", {}, SEED_COUNT, **settings).rows

    tasks, times = (run_sweep, make_jax_trainer()), ([], [])
    rows, q = (task() for task in tasks)
    assert len(rows) == SEED_COUNT
    tables = [
        engine.train("frozen-lake-8x8", epsilon=EPSILON, max_steps=MAX_STEPS, steps=STEP_COUNT, seed=seed).table
        for seed in range(300)
    ]
    own_share = sum(table.action_values.any() for table in tables) / len(tables)
    assert abs(own_share - q.any(axis=(1, 2)).mean()) < 0.1  # The same share of runs has found the goal.
    for _ in range(15):
        for task, seconds in zip(tasks, times, strict=True):
            start_time = time.perf_counter()
            task()
            seconds.append(time.perf_counter() - start_time)
    own, peer = (sorted(seconds)[len(seconds) // 2] for seconds in times)
    print(f"| {core_count} | {1000 * own:.0f} ms | {1000 * peer:.0f} ms | {peer / own:.2f}x |")


def compare_with_threads() -> None:
    import dask
    from dask.distributed import Client

    from gridq import engine

    def run_sweep(executor: Any, side: int = 301) -> None:
        engine.sweep(engine.random_maze(side, side, 1, 0.05), {}, 16, executor, noise=0.2, steps=200_000)

    run_sweep(None, 11)
    start_time = time.process_time()
    run_sweep(None)
    thread_seconds = time.process_time() - start_time
    print(f"CPU time of 16 seeds on a noisy 301x301 maze: threads {thread_seconds:.1f} s")
    # Dask leaves the variable in this process's environment, so its default comes last.
    for label, options in (("without heap trimming", {TRIM_OPTION: None}), ("by default", {})):
        with dask.config.set(options), Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
            run_sweep(client, 11)
            start_time = sum(client.run(time.process_time).values()) + time.process_time()
            run_sweep(client)
            dask_seconds = sum(client.run(time.process_time).values()) + time.process_time() - start_time
        print(f"The same on Dask, {label}: {dask_seconds:.1f} s")


if __name__ == "__main__":
    if sys.argv[1:]:
        compare_with_jax(int(sys.argv[1]))
    else:
        print("| Cores | gridq, median | JAX | Ratio |\n|---|---|---|---|", flush=True)
        for count in ("2", "1"):
            subprocess.run([sys.executable, __file__, count], check=True)
        compare_with_threads()
