"""Users' learners through the Python API, against the built-in learners and against uninterrupted runs."""

import inspect
import pickle
import random
import re
from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import pytest
from support import read_code_blocks

from gridq import engine
from gridq.engine.api.run import Run
from gridq.engine.catalog import LOADED_FILES
from gridq.engine.custom.inspection import find_nearest_learner
from gridq.engine.custom.starter import format_starter
from gridq.engine.custom.tables import Write
from gridq.engine.experiments import budget
from gridq.engine.experiments.budget import Budget, limit_steps
from gridq.engine.learners.registry import LEARNERS

EXAMPLE = read_code_blocks("own-learner.md", "python")[0]
HOARDER = """
import random
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass

import numpy as np
from gridq.engine import Learner

Step = namedtuple("Step", "state reward")
generator, call_count = np.random.default_rng(), 0

@dataclass
class Total:
    value: float = 0.0

class Hoarder(Learner):
    weight = 0.5
    seen = set()

    def __init__(self, mdp, settings):
        self.counts = defaultdict(lambda: np.zeros(len(self.q[0])))
        self.recent, self.total, self.other = deque(maxlen=3), Total(), self.q.copy()
        self.own_generator, self.first_row = random.Random(), self.q[36]

    def update(self, context, transition):
        global call_count
        call_count += 1
        state, action = transition.state, transition.action
        self.seen.add(state)
        self.counts[state][action] += 1
        self.recent.append(Step(state, transition.reward))
        self.total.value += random.gauss() + np.random.randn() + generator.random() + self.own_generator.random()
        self.other[state, action] += np.random.default_rng().random() + context.random()
        memory = len(self.seen) + call_count + self.counts[state].sum() + self.recent[0].reward + self.total.value
        self.q[state][action] = -self.weight * (memory + self.other[state, action]) + self.first_row[0] / 10
"""


def write_learner(source, name="agent.py"):
    Path(name).write_text(source)
    return name


def write_update(body, members=""):
    update = f"def update(self, context, transition):\n{indent(dedent(body).strip(), '    ')}"
    header = "import numpy as np\nfrom gridq.engine import Learner\nclass Agent(Learner):\n"
    return write_learner(header + indent(f"{update}\n{dedent(members)}\n", "    "))


def get_tables(run):
    return np.concatenate([run.state.learner.q.values, run.state.learner.v.values])


def run_built_in(run, name):
    reference = Run(run.problem.with_changes(algo=name), compiled=False)
    reference.step(run.updates)
    return reference


@pytest.mark.parametrize("entry", ["self.q[state, action]", "self.q[state][action]"])
def test_the_example_equals_q_learning(entry):
    path = write_learner(EXAMPLE.replace("self.q[state, action]", entry))
    run = engine.start("cliff", algo=path, alpha=0.5, gamma=0.5)
    run.take_action("right")
    action = run.problem.world.action_names.index("right")
    assert run.state.learner.writes == [Write(36, action, 0, -50)]
    run = engine.start("cliff", algo=path, max_steps=40)
    run.step(1000)
    assert get_tables(run) == pytest.approx(get_tables(run_built_in(run, "q")))
    assert run.state.backup_count == 1000


def test_a_learner_of_v_is_recognized_and_equals_td_lambda():
    body = """
        next_value = 0 if transition.terminated else self.v[transition.next_state]
        self.z *= context.gamma * self.lambda_
        self.z[transition.state] += 1
        self.v += context.alpha * (transition.reward + context.gamma * next_value - self.v[transition.state]) * self.z
    """
    path = write_update(body, "lambda_ = 0.9\ndef begin_episode(self): self.z = np.zeros_like(self.v)")
    run = engine.start("random-walk-5", algo=path, alpha=0.1, lambda_=0.5)
    run.step(200)
    assert get_tables(run) == pytest.approx(get_tables(run_built_in(run, "td-lambda")))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_copy_of_a_built_in_learner_and_its_starter(name):
    world, settings = ("bandit", {}) if "bandit" in name else ("cliff", {"max_steps": 15})
    path = write_learner(inspect.getsource(inspect.getmodule(LEARNERS[name])))
    run = engine.start(world, algo=path, **settings)
    run.step(20)
    engine.save("copy.run", run)
    run = engine.resume("copy.run", path).run
    run.step(20)
    assert np.array_equal(get_tables(run), get_tables(run_built_in(run, name)))

    starter = engine.start(world, algo=write_learner(format_starter(name)), **settings)
    assert starter.problem.limit_policy == run.problem.limit_policy
    with pytest.raises(engine.LearnerError, match="write the update here; at step 1"):
        starter.step()


def test_all_memory_survives_rewind_saving_and_live_changes():
    path, caller_state = write_learner(HOARDER), random.getstate()
    expected = engine.start("cliff", algo=path)
    expected.step(30)
    expected.change(weight=0.25, noise=0.1)
    expected.step(70)

    timeline = engine.Timeline(engine.start("cliff", algo=path), max_checkpoint_count=8)
    timeline.advance_to(30)
    timeline.change(weight=0.25, noise=0.1)
    timeline.advance_to(60)
    engine.save("hoarder.run", timeline)
    for each in (timeline, engine.resume("hoarder.run", algo=path)):
        for step in (45, 0, 100):
            each.go_to(step)
        assert np.array_equal(get_tables(each.run), get_tables(expected))
    assert expected.state.learner.instance.weight == 0.25
    assert random.getstate() == caller_state


def test_tables_of_its_own_follow_a_change_of_walls():
    body = "for table in (self.q, *self.tables): table[transition.state, transition.action] -= 1"
    path = write_update(body, "def __init__(self): self.tables = [self.q.copy(), self.q.copy()]")
    run = engine.start("blocking-maze", algo=path, change_at=50)
    run.step(400)
    instance = run.state.learner.instance
    assert np.array_equal(instance.tables[1], instance.q)


def test_a_sweep_repeats_single_runs_and_its_problems_pickle():
    sweep = engine.sweep("cliff", {"weight": [0.1, 0.2]}, 2, algo=write_learner(HOARDER), steps=60)
    single = engine.train("cliff", algo="agent.py", weight=0.2, seed=1, steps=60)
    assert sweep.column("start_value")[1, 1] == single.table.start_value
    assert len(set(sweep.column("start_value").flat)) == 4
    assert pickle.loads(pickle.dumps(single.problem)).settings.weight == 0.2


@pytest.mark.parametrize(
    "members",
    [
        "def __init__(self): self.size = len(self.q)",
        "def __init__(self): super().__init__(); self.size = 48",
        "def __init__(self, a, b): super().__init__(a, b); self.size = a.state_count",
        "def __init__(self, *args, **kwargs): super().__init__(*args, **kwargs); self.size = 48",
        "def __init__(self, size=48): self.size = size",
        "def __init__(self, n_states, n_actions): self.q = np.zeros((n_states, n_actions)); self.size = n_states",
    ],
)
def test_any_constructor(members):
    run = engine.start("cliff", algo=write_update("self.q[0, 0] = self.size", members))
    run.step()
    assert run.state.learner.writes == [Write(0, 0, 0, 48)]


def test_rows_behave_as_arrays():
    body = """
        row = self.q[0]
        row += [1, 0, 0, 0]
        self.q[0] *= 2
        assert (row.max(), np.argmax(row), list(self.q[47]), self.q[47, -1]) == (2, 0, [0, 0, 0, 0], 0)
        (row + 1)[0] = row.copy()[0] = 9
    """
    run = engine.start("cliff", algo=write_update(body))
    run.step()
    assert [each[2:] for each in run.state.learner.writes if each.action == 0] == [(0, 1), (1, 2)]
    assert run.state.learner.q.maxima[0] == 2


@pytest.mark.parametrize(
    ("body", "members", "expected"),
    [
        ("1 / (transition.state - 36)", "", "line 5: ZeroDivisionError: division by zero; at step 1: state 36 (3,0)"),
        ("self.q[0, transition.next_action]", "", "needs_next_action = True"),
        ("self.q[0, 0] = self.q[0]", "", "one number, got an array of shape (4,)"),
        ("self.q = {}", "", "cannot be replaced"),
        ("raise SystemExit", "", "line 5: SystemExit"),
        ("pass", "def select_action(self, context, state): return 4", "line 6: select_action must return an integer"),
        ("pass", "def __init__(self, a, b, c): pass", "__init__ requires c"),
        ("pass", "modeled_on = 'sarssa'", "did you mean sarsa"),
        ("(", "", "line 5: SyntaxError"),
    ],
)
def test_errors_name_their_cause(body, members, expected):
    with pytest.raises(engine.InputError, match=f"^agent.py.*{re.escape(expected)}"):
        engine.start("cliff", algo=write_update(body, members)).step()


def test_a_failed_run_stays_failed_and_can_be_rewound():
    path = write_update("self.count += 1\nassert self.count < 7", "count = 0")
    timeline = engine.Timeline(engine.start("cliff", algo=path))
    for _ in range(2):
        with pytest.raises(engine.LearnerError, match="at step 7"):
            timeline.advance_to(100)
        assert timeline.run.updates == 7
    timeline.go_to(6)
    assert timeline.run.state.learner.instance.count == 6


def test_a_map_or_a_saved_run_never_runs_a_file():
    path = write_learner(EXAMPLE + "open('ran', 'w').close()\n")
    engine.save("own.run", engine.start("cliff", algo=path))
    LOADED_FILES.clear()
    Path("ran").unlink()
    write_learner(Path(path).read_text() + "\n")
    Path("map.txt").write_text(f"+++\nalgo = '{path}'\n+++\nS.G\n")
    for open_file in (lambda: engine.start("map.txt"), lambda: engine.resume("own.run")):
        with pytest.raises(engine.InputError, match=r"give --algo agent\.py"):
            open_file()
    assert engine.start("map.txt", algo="sarsa").problem.learner_class.title == "SARSA"
    assert not Path("ran").exists()


def test_shadowed_settings_are_reported():
    class Shadowing(engine.Learner):
        alpha = 0.1

        def __init__(self, epsilon=0.2):
            self.gamma = 1

        def update(self, context, transition):
            pass

    with pytest.warns(UserWarning, match="its own alpha = 0.1, gamma = 1, epsilon = 0.2, which"):
        engine.start("cliff", algo=Shadowing)


@pytest.mark.parametrize(
    ("name", "hint"), [("done", "use terminated"), ("nextstate", "did you mean next_state"), ("s", "it has state, ")]
)
def test_an_unknown_field_of_a_transition_has_a_hint(name, hint):
    class Misspelled(engine.Learner):
        def update(self, context, transition):
            self.q[0, 0] = getattr(transition, name)

    with pytest.raises(engine.LearnerError, match=f"transition has no '{name}'; {hint}"):
        engine.train("cliff", algo=Misspelled, steps=1)


def test_an_unrepeatable_generator_is_reported():
    class Unrepeatable(engine.Learner):
        def update(self, context, transition):
            self.q[0, 0] = random.SystemRandom().random()

    with pytest.warns(UserWarning, match="SystemRandom, which rewind cannot repeat"):
        engine.start("cliff", algo=Unrepeatable)


def test_training_with_no_budget_gives_up(monkeypatch):
    monkeypatch.setattr(budget, "_MAX_INTERPRETED_STEP_COUNT", 1500)
    assert engine.train("cliff", algo=write_update("pass")).updates == 1500
    monkeypatch.setattr(budget, "MAX_INTERPRETED_SECONDS", 0)
    assert engine.train("cliff", algo="agent.py").updates == 1


@pytest.mark.parametrize(("world", "settings"), [("cliff", {}), ("car-rental", {"max_steps": 20})])
def test_a_compiled_learner_equals_the_interpreted_one(world, settings):
    """Car rental is large enough for the loop to prefetch."""
    source = EXAMPLE.replace("self.q[state, action] +=", "self.q[state][action] +=")
    runs = [
        engine.start(world, algo=write_learner(text), alpha=0.5, **settings)
        for text in (source, source.replace("    def update", "    compiled = True\n\n    def update"))
    ]
    for run in runs:
        run.step(500)
    assert np.array_equal(*map(get_tables, runs))
    assert runs[0].state.learner.writes == runs[1].state.learner.writes
    with pytest.raises(engine.LearnerError, match=r"line 5: compiled code must draw from context\.random"):
        engine.start("cliff", algo=write_update("np.random.rand()", "compiled = True")).step()


def test_a_learner_with_a_trace_is_modeled_on_one():
    class Traced(engine.Learner):
        needs_next_action, lam = True, 0.9

        def update(self, context, transition):
            self.q[transition.state] *= self.lam

    assert find_nearest_learner(Traced).name == "sarsa-lambda"


def test_an_episode_budget_bounds_an_interpreted_learner():
    class Idle(engine.Learner):
        def update(self, context, transition):
            pass

    problem = engine.start("cliff", algo=Idle).problem
    assert 700_000 <= limit_steps(problem, Budget(episodes=30)).updates < 800_000
