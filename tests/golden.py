"""Digests of the released behaviour: tables, saved runs and the JSON of each command.

`python tests/golden.py` records them in compatibility/golden.json. It uses only documented names, so it runs under
any release. Record again only when a result is meant to change, and say so in CHANGELOG.md.
"""

import hashlib
import io
import json
import shlex
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

import gymnasium
import numpy as np

from gridq import engine
from gridq.engine.gym import from_gymnasium

GOLDEN_PATH = Path(__file__).with_name("compatibility") / "golden.json"
SAVED_RUNS = sorted(GOLDEN_PATH.with_name("runs").glob("*.run"))
SAVED_STEP_COUNT = 1237
RELEASED_SETTINGS = """
    algo alpha gamma epsilon seed initial_q first_visit random_starts max_steps episodes steps noise exploit_noise slip
    blocked step_reward goal_reward hole_reward bump_reward endless end_chance start goal path_from path_steps reward
    directed opponent loss_reward terminals kind dialect
"""

WORLD_CASES = {
    "labyrinth": ("labyrinth", {}),
    "noisy-cliff": ("cliff", {"noise": 0.2}),
    "lake": ("frozen-lake", {}),
    "jumps": ("jumps", {}),
    "forbidden-moves": ("four-rooms", {"blocked": "forbid", "end_chance": 0.01, "alpha": "1/n^0.7"}),
    "payoff": ("corner-peak", {}),
    "cube": ("cube", {"noise": 0.1, "slip": "sideways", "alpha": "0.9*0.99^k", "max_steps": 50}),
    "route": ("route-by-value", {}),
    "graph": ("islands", {}),
    "dead-ends": ("islands", {"directed": True, "initial_q": -7}),
    "table": ("FrozenLake-v1", {}),
    "weighted-starts": ("Taxi-v4", {"random_starts": False, "max_steps": 100}),
}
LEARNER_CASES = {
    "q": {"algo": "q"},
    "q-decaying": {"algo": "q", "epsilon": "1/n^0.5"},
    "sarsa": {"algo": "sarsa"},
    "sarsa-decaying": {"algo": "sarsa", "epsilon": "5/(5+n)"},
    "td": {"algo": "td"},
    "mc": {"algo": "mc"},
    "mc-first-visit": {"algo": "mc", "first_visit": True},
}
TABLE_CASES = {
    f"{learner_name} {world_name}": (source, world_settings | learner_settings)
    for learner_name, learner_settings in LEARNER_CASES.items()
    for world_name, (source, world_settings) in WORLD_CASES.items()
} | {"q tictactoe": ("tictactoe", {}), "q self-play": ("tictactoe", {"opponent": "self"})}

COMMANDS = [
    "train labyrinth",
    "train labyrinth --steps 50",
    "train labyrinth --max-steps 20 --episodes 50",
    "train open-10x10 --gamma 0.99 --epsilon 1 --alpha 0.01 --episodes 100",
    "train open-10x10 --gamma 0.99 --endless --epsilon 1 --alpha 0.5 --steps 50000",
    "train four-rooms --noise 0.2",
    "train cliff --algo sarsa",
    "train frozen-lake",
    "train two-corners --algo td",
    "train two-corners --algo mc --first-visit",
    "train random-walk --algo mc --episodes 20",
    "train inner-peak --gamma 0.1 --epsilon 1 --steps 100000 --path-steps 6",
    "train cube",
    "train route-by-value",
    "train islands",
    "train islands --steps 30",
    "train islands --algo sarsa --steps 5000",
    "train tictactoe --episodes 500",
    "solve labyrinth --noise 0.3",
    "solve two-corners --policy random",
    "solve four-by-three",
    "solve jumps",
    "solve corner-peak --path-steps 10",
    "solve islands --directed",
    "sweep cliff --vary algo=q,sarsa --episodes 100 --seeds 3",
    "sweep random-walk --vary algo=mc,td --vary alpha=0.01,0.1 --episodes 20 --seeds 2",
    "sweep inner-peak --vary epsilon=0.2,0.8 --seeds 2",
    "sweep islands --seeds 2",
    "sweep tictactoe --vary loss_reward=-1,-10 --episodes 300 --seeds 2",
    "tictactoe --board XX..O....",
    "tictactoe --opponent self",
    "tictactoe --loss-reward -1 --games 3000",
]


def hash_bytes(data):
    return hashlib.sha256(data).hexdigest()[:12]


def hash_run(run):
    """Covers every bit of the table, and the counts and learning curve."""
    arrays = [run.table.q, run.table.values, [run.updates, run.episodes], *run.progress().curve]
    return hash_bytes(b"".join(np.asarray(array, np.float64).tobytes() for array in arrays))


@cache
def load_world(source):
    return from_gymnasium(gymnasium.make(source)) if source[0].isupper() else engine.load(source)


def hash_table_case(name):
    """Digests after 30,000 steps, and after 10,000 more under another gamma."""
    source, settings = TABLE_CASES[name]
    run = engine.start(load_world(source), seed=3, **settings)
    run.step(30_000)
    first_digest = hash_run(run)
    run.change(gamma=0.9)
    run.step(10_000)
    return f"{first_digest} {hash_run(run)}"


def hash_saved_run(path):
    """Digests as opened, resumed, rewound to three earlier steps, and replayed to the saved step."""
    timeline = engine.resume(path)
    digests = [hash_run(timeline.run)]
    for step_count in (20_000, 1100, 600, 77, SAVED_STEP_COUNT):
        timeline.go_to(step_count)
        digests.append(hash_run(timeline.run))
    return " ".join(digests)


def hash_command(command):
    """A digest for each key of the JSON. Times, prose and newer settings are left out; floats count to nine digits."""
    main = entry_points(group="console_scripts")["gridq"].load()
    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()):
        assert main([*shlex.split(command), "--json"]) == 0
    document = json.loads(output.getvalue(), parse_float=lambda text: float(f"{round(float(text), 9):z.9g}"))
    document["seconds"] = None
    document["settings"] = {
        name: value for name, value in document["settings"].items() if name in RELEASED_SETTINGS.split()
    }
    if document.get("diagnosis"):
        document["diagnosis"]["text"] = None
    return {key: hash_bytes(json.dumps(value, sort_keys=True).encode())[:8] for key, value in document.items()}


if __name__ == "__main__":
    golden = {
        "tables": {name: hash_table_case(name) for name in TABLE_CASES},
        "saved_runs": {path.name: hash_saved_run(path) for path in SAVED_RUNS},
        "commands": {command: hash_command(command) for command in COMMANDS},
    }
    GOLDEN_PATH.write_text(json.dumps(golden, indent=1) + "\n")
