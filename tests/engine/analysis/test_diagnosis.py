import pytest
from support import make_maze

from gridq import engine
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.analysis.diagnosis import diagnose_run, diagnose_solution
from gridq.engine.analysis.diagnosis.symptoms import find_symptom

CASES = {
    "never reached": ("labyrinth", {"steps": 200}),
    "hardly tried": ("open-10x10", {"alpha": 0.01, "gamma": 0.99, "epsilon": 1, "episodes": 100}),
    "not spread": ("labyrinth", {"episodes": 20}),
    "alpha": ("open-10x10", {"alpha": 0.9, "noise": 0.5, "gamma": 0.99, "epsilon": 1, "episodes": 1000}),
    "step limit": ("labyrinth", {"max_steps": 30, "episodes": 500}),
}


@pytest.mark.parametrize("cause", CASES)
@pytest.mark.parametrize("seed", range(3))
def test_each_cause_is_found_and_its_suggestion_fixes_it(cause, seed):
    world, settings = CASES[cause]
    run = engine.train(world, seed=seed, **settings)
    diagnosis = diagnose_run(run.progress())
    assert diagnosis.cause == cause
    exact, table = run.progress().optimal, run.table
    if "noise" not in settings:
        before = table.path.states.tolist()[: table.path.states.tolist().index(diagnosis.state)]
        assert exact.greedy_mask[table.policy[before]].all()
    assert not exact.greedy_mask[table.policy[diagnosis.state]]
    path = engine.train(world, seed=seed, **settings | dict(diagnosis.suggested_settings)).table.path
    assert (path.end, path.moves) == ("goal", exact.path.moves)


def test_low_gamma_optimum_is_the_nearer_peak():
    settings = {"epsilon": 1, "steps": 100_000}
    diagnosis = diagnose_run(engine.train("corner-peak", **settings).progress())
    assert diagnosis.cause == "gamma"
    assert engine.train("corner-peak", **settings, **diagnosis.suggested_settings).table.route[-1] == (4, 4)


@pytest.mark.parametrize("world", ["labyrinth", "frozen-lake", "four-vertices", "inner-peak"])
def test_converged_run_has_no_diagnosis(world):
    assert diagnose_run(engine.train(world).progress()) is None


def check_advice(world, settings, cause):
    """The advice must change what it names, and a new run with it must converge."""
    run = engine.train(world, **settings)
    diagnosis = diagnose_run(run.progress())
    assert (diagnosis.cause, diagnosis.is_verified) == (cause, True)
    assert all(getattr(run.problem.settings, name) != value for name, value in diagnosis.suggested_settings.items())
    assert has_converged(engine.train(world, **settings | dict(diagnosis.suggested_settings)).progress())
    return run, diagnosis


@pytest.mark.parametrize(
    ("world", "settings", "cause"),
    [
        ("frozen-lake", {"episodes": 20}, "never reached"),
        ("labyrinth", {"step_reward": 0}, "ties"),
        ("labyrinth", {"gamma": 0.5}, "ties"),
        ("labyrinth", {"alpha": 0, "steps": 100_000}, "alpha"),
        ("four-rooms", {"noise": 0.4, "alpha": 0.5, "epsilon": 0.5, "steps": 300_000}, "alpha"),
        ("random-walk", {"algo": "mc"}, "alpha"),
        ("four-rooms", {"noise": 0.5, "steps": 5000, "episodes": 5}, "hardly tried"),
        ("four-rooms", {"algo": "sarsa", "noise": 0.3, "step_reward": 0, "steps": 5000}, "ties"),
    ],
)
def test_the_advice_is_new_and_works(world, settings, cause):
    check_advice(world, settings, cause)


def test_a_hopeless_prediction_stops_early():
    run, _ = check_advice("large-maze", {"algo": "td"}, "long episodes")
    assert run.updates < 60_000_000


def test_an_overshooting_endless_goal_blames_alpha_at_a_cell_of_the_loop():
    settings = {"gamma": 0.99, "epsilon": 1, "alpha": 0.5, "endless": True, "noise": 0.3, "steps": 500_000}
    run, diagnosis = check_advice("open-10x10", settings, "alpha")
    assert diagnosis.state in run.table.path.states[-3:]


@pytest.mark.parametrize(
    ("payoffs", "reward"),
    [
        ([[-1, -3, -1, -2], [-2, -9, -4, -1], [-1, -1, -7, -9], [-5, -2, -9, -9]], "value"),
        ([[1, 2, 3, 4], [2, 3, 4, 5], [3, 4, 9, 5], [4, 5, 5, 6]], "gain"),
    ],
)
def test_a_solution_that_misses_its_goal_names_gamma(payoffs, reward):
    world = engine.payoff_grid(payoffs)
    diagnosis = diagnose_solution(engine.solve(world, goal="3,3", reward=reward))
    assert diagnosis.cause == "gamma"
    assert engine.solve(world, goal="3,3", reward=reward, **diagnosis.suggested_settings).path.end == "goal"


def test_a_solution_is_diagnosed_only_if_its_values_do_not_lead_to_the_goal():
    assert diagnose_solution(engine.solve("labyrinth", step_reward=0)).cause == "ties"
    assert diagnose_solution(engine.solve(make_maze("S.G"), step_reward=1, gamma=0.9)).suggested_settings == {}
    assert [diagnose_solution(engine.solve(name)) for name in ("labyrinth", "frozen-lake", "islands")] == [None] * 3


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        ({"step_reward": 0}, "cost nothing"),
        ({"gamma": 0.5, "step_reward": 1, "goal_reward": 2}, "these rewards"),
        ({"end_chance": 0.9}, "too small a difference"),
    ],
)
def test_the_reason_for_a_tie(settings, phrase):
    assert phrase in diagnose_solution(engine.solve(make_maze("S" + "." * 10 + "G"), **settings)).evidence


def test_sarsa_is_held_by_a_cycle_that_costs_nothing():
    world = engine.graph([("A", "B", 0), ("B", "C", 0), ("C", "A", 0), ("C", "D", 5)])
    assert diagnose_run(engine.train(world, algo="sarsa", steps=100_000).progress()).cause == "ties"


def test_softmax_starves_an_underestimated_action():
    settings = {"algo": "sarsa", "temperature": 0.05, "steps": 1_000_000}
    diagnosis = diagnose_run(engine.train("dyna-maze", **settings).progress())
    assert "hardly ever selected" in diagnosis.evidence
    assert has_converged(engine.train("dyna-maze", **settings | dict(diagnosis.suggested_settings)).progress())


def test_an_on_policy_symptom_compares_the_largest_action_values():
    """The mean over the exploring policy, 0.2687, is not what the table's value converges to."""
    progress = engine.train("dyna-maze", algo="sarsa", temperature=0.05, steps=2_000_000).progress()
    assert find_symptom(progress, progress.fixed_point).text.endswith("it should converge to 0.2835.")


def test_the_symptom_of_divergence_is_at_a_value_that_overflowed():
    run = engine.train("cliff", steps=100)
    run.state.learner.q.values[run.problem.mdp.pair_states == 14] = float("nan")
    progress = run.progress()
    assert find_symptom(progress, progress.fixed_point) == (14, "At (1,2) a value is no longer finite.")
