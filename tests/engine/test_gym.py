import sys
import threading
from functools import cache

import gymnasium
import numpy as np
import pytest
from gymnasium import wrappers
from gymnasium.envs.toy_text import FrozenLakeEnv, TaxiEnv
from gymnasium.spaces import Discrete
from gymnasium.utils.env_checker import check_env
from support import load_example

from gridq import engine
from gridq.engine.analysis.frame import Frame
from gridq.engine.analysis.views.registry import VIEWS
from gridq.engine.formats.loader import list_bundled_maps
from gridq.engine.gym import GridqEnv, from_gymnasium
from gridq.engine.io.csv_export import get_table_rows
from gridq.engine.training.problem import Problem
from gridq.engine.worlds.registry import WORLDS
from gridq.tui.rendering.layouts.grid_symbols import get_arrows

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
load_world = cache(engine.load)


class Corridor(gymnasium.Env):
    """Three states, numbered from `start`. The first action stays, and the second advances with probability 0.5."""

    def __init__(self, start=0, advance_probability=0.5):
        self.observation_space, self.action_space = Discrete(3, start=start), Discrete(2, start=start)
        self.start, self.advance_probability, self.lock = start, advance_probability, threading.Lock()
        self.P = [
            [[(1, state, -1, False)], [(0.5, state, -1, False), (0.5, state + 1, -1, state == start + 1)]]
            for state in (start, start + 1)
        ] + [[[], []]]

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.start
        return self.state, {}

    def step(self, action):
        assert action in self.action_space
        self.state += action > self.start and np.random.random() < self.advance_probability  # noqa: NPY002
        return self.state, -1, self.state == self.start + 2, False, {}


class FixedStart(gymnasium.Wrapper):
    def reset(self, **arguments):
        self.env.reset(**arguments)
        self.unwrapped.s = 1
        return 1, {}


# GridqEnv


@pytest.mark.parametrize("name", sorted({*list_bundled_maps(), *WORLDS}))
def test_every_world_passes_the_checker(name):
    env = GridqEnv(load_example(name)[0], **({"max_cars": 3} if name == "car-rental" else {}))
    check_env(env)
    state, info = env.reset(seed=0)
    assert info["action_mask"].sum() == env.problem.mdp.action_counts[state]


def test_make_builds_an_environment_that_renders(capsys):
    maze = engine.labyrinth(["S.#", "H.G"])
    env = gymnasium.make("gridq.engine.gym:gridq/World-v0", world=maze, render_mode="ansi")
    env.reset(seed=0)
    env.step(1)
    assert env.render() == "S@#\nH.G\ncell (0,1)\n"
    GridqEnv(maze, "human").reset()
    assert capsys.readouterr().out.startswith("@.#\n")
    env = GridqEnv(maze, "rgb_array")
    before, _ = env.render(), env.step(1)
    assert before.shape == (64, 96, 3)
    assert (env.render() != before)[16::32, 16::32].any(axis=2).tolist() == [[1, 1, 0], [0, 0, 0]]


def test_the_exact_policy_earns_its_value_in_the_environment():
    env, table = GridqEnv("four-by-three"), engine.solve("four-by-three")
    total, actions = 0, table.q.reshape(-1, 4).argmax(axis=1)
    for seed in range(1000):
        (state, _), terminated = env.reset(seed=seed), False
        while not terminated:
            state, reward, terminated, _, _ = env.step(actions[state])
            total += reward
    assert total / 1000 == pytest.approx(0.7453, abs=0.03)


@pytest.mark.parametrize("action", [-1, 4, 1.0, "up", None])
def test_an_action_outside_the_space_is_refused(action):
    with pytest.raises(engine.InputError, match=r"action must be an integer in \[0, 3\]"):
        GridqEnv("cliff").step(action)


@pytest.mark.parametrize(("settings", "expected"), [({}, (30, True, False)), ({"max_steps": 7}, (7, False, True))])
def test_only_an_explicit_step_limit_truncates(settings, expected):
    env = GridqEnv(engine.graph([(f"v{i}", f"v{i + 1}") for i in range(30)]), directed=True, **settings)
    env.reset(seed=0)
    endings = ((step_count, *env.step(0)[2:4]) for step_count in range(1, 40))
    assert next(ending for ending in endings if any(ending[1:])) == expected


def test_a_dead_end_terminates():
    env = GridqEnv(engine.graph([("a", "b"), ("a", "c")]), directed=True, start="a", goal="c")
    env.reset(seed=0)
    assert env.step(0)[2:4] == (True, False)


@pytest.mark.parametrize(
    "settings",
    [{"alpha": 0.1}, {"gamma": 0.9}, {"random_starts": True}, {"seed": 1}, {"exploit_noise": 0.1}, {"arm_count": 3}],
)
def test_a_setting_that_would_be_ignored_is_refused(settings):
    with pytest.raises(engine.InputError, match=f"{next(iter(settings))} does not apply"):
        GridqEnv("cliff", **settings)


# from_gymnasium


def test_frozen_lake_is_the_bundled_one():
    table = engine.solve(load_world("gymnasium:FrozenLake-v1"))
    assert table.start_value == pytest.approx(0.54202593)
    assert table.values == pytest.approx(engine.solve("frozen-lake").values.ravel())
    assert engine.train(table.problem.world).table.start_value == pytest.approx(0.542, rel=0.05)


@pytest.mark.parametrize("env_id", ["CliffWalking-v1", "Taxi-v4"])
def test_what_gridq_learns_works_in_gymnasium(env_id):
    env, world = gymnasium.make(env_id), load_world(f"gymnasium:{env_id}")
    learned, exact = engine.train(world, gamma=1).table, engine.solve(world, gamma=1)
    for seed in range(10):
        (state, _), terminated, rewards = env.reset(seed=seed), False, []
        expected = exact.values[state]
        while not terminated and len(rewards) < 50:
            state, reward, terminated, _, _ = env.step(int(np.nanargmax(learned.q[state])))
            rewards.append(reward)
        assert sum(rewards) == expected


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        ("FrozenLake-v1", {"is_slippery": False, "render_mode": "human"}),
        ("FrozenLake-v1", {"success_rate": 1, "desc": ["SFG"]}),
        ("CliffWalkingSlippery-v1", {}),
        ("Taxi-v4", {"is_rainy": True}),
    ],
)
def test_a_faithful_environment_is_accepted_and_left_as_it_was(env_id, options):
    env = wrappers.RecordEpisodeStatistics(wrappers.TimeLimit(gymnasium.make(env_id, **options), 77))
    generator_state = env.np_random.bit_generator.state
    assert Problem(from_gymnasium(env)).settings.max_steps == 77
    assert (env.episode_count, env.np_random.bit_generator.state) == (0, generator_state)


def test_the_step_limit_changes_no_exact_value():
    table = engine.solve(from_gymnasium(gymnasium.make("FrozenLake-v1", max_episode_steps=3)))
    assert (table.problem.settings.max_steps, table.start_value) == (3, pytest.approx(0.54202593))


@pytest.mark.parametrize(
    ("create_env", "message"),
    [
        (
            lambda: wrappers.OrderEnforcing(wrappers.TransformReward(FrozenLakeEnv(), lambda reward: 20 * reward)),
            r"wrapper TransformReward .* action \d in state 14 gave state 15 with reward 20 .* P has .* reward 1 ",
        ),
        (lambda: wrappers.StickyAction(Corridor(), 0.1), r"wrapper StickyAction .* action 0 in state \d"),
        (lambda: wrappers.FlattenObservation(Corridor()), "wrapper FlattenObservation .* observation_space is Box"),
        (lambda: FixedStart(Corridor()), "wrapper FixedStart .* reset gave state 1, but .* has state 0"),
        (lambda: TaxiEnv(fickle_passenger=True), r"the option fickle_passenger=True .* action \d in state \d+"),
        (lambda: Corridor(advance_probability=0.7), "advance_probability=0.7 .* samples, but P has probability 0.5"),
        (lambda: gymnasium.make("CartPole-v1"), "transition table"),
        (lambda: gymnasium.make_vec("FrozenLake-v1", 1), "must be one gymnasium.Env"),
    ],
)
def test_a_mismatch_is_refused_by_name(create_env, message):
    with pytest.raises(engine.InputError, match=message):
        from_gymnasium(create_env())


@pytest.mark.parametrize("start", [0, 5, -1])
def test_a_list_is_numbered_as_the_spaces_are(start):
    np.random.seed(1)  # noqa: NPY002
    world = from_gymnasium(Corridor(start))
    assert np.random.random() == np.random.RandomState(1).random()  # noqa: NPY002
    engine.save("corridor.run", engine.start(world, gamma=1))
    table = engine.solve(engine.resume("corridor.run").run.problem.world, gamma=1)
    assert table.values == pytest.approx([-4, -2, 0])
    assert table.actions == [(str(start + 1),), (str(start + 1),), ()]
    assert table.route == [start, start + 1, start + 2]
    assert world.parse_state(str(start + 2)) == 2


@pytest.mark.parametrize(
    ("outcomes", "message"),
    [
        ([(1.5, 0, 0, False), (-0.5, 1, 0, False)], r"action 1 in state 0 must be in \[0, 1\], got 1.5"),
        ([(np.nan, 0, 0, False)], "got nan"),
        ([(0.9, 0, 0, False)], "must sum to 1, got 0.9"),
        ([], "must sum to 1, got 0"),
        ([(1, 0, np.inf, False)], "must be finite"),
        ([(1, 3, 0, False)], r"next state 3, outside Discrete\(3\)"),
        ([(1, 0, 0)], r"P\[state\]\[action\] must be a list"),
    ],
)
def test_an_invalid_table_is_refused(outcomes, message):
    env = Corridor()
    env.P[0][1], env.initial_state_distrib = outcomes, [1, 0, 0]
    with pytest.raises(engine.InputError, match=message):
        from_gymnasium(env)


def test_a_grid_keeps_the_numbering_of_the_environment():
    table = engine.solve(load_world("gymnasium:CliffWalking-v1"), gamma=1)
    assert table.route == [36, *range(24, 36), 47]
    assert (table.q.shape, table.problem.world.shape) == ((48, 4), (4, 12))
    assert get_arrows(table.problem.world, (0, 1)) == list("↑→↓←")
    assert next(get_table_rows(table, "q")) == ("state", "up", "right", "down", "left")
    assert Frame.from_table(table, VIEWS["policy"]).path.reaches_goal


def test_a_lake_with_other_moves_is_not_drawn_as_a_grid():
    env = FrozenLakeEnv(desc=["SFG"], is_slippery=False)
    assert from_gymnasium(env).shape == (1, 3)
    env.P[0][2] = [(1.0, 2, 1, True)]
    assert from_gymnasium(env).shape == (3,)


def test_a_source_must_be_a_registered_id(monkeypatch, tmp_path):
    (tmp_path / "custom_envs.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(engine.InputError, match="not a registered environment id"):
        engine.load("gymnasium:custom_envs:Taxi-v4")
    assert "custom_envs" not in sys.modules
    with pytest.raises(engine.InputError, match="did you mean Taxi-v4"):
        engine.load("gymnasium:Taxi-v3")
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    with pytest.raises(engine.InputError, match="Gymnasium is not installed"):
        engine.load("gymnasium:Taxi-v4")
