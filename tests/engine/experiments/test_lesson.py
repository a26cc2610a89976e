"""Each bundled lesson is run, and what it says is checked."""

from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.mechanisms.registry import describe_mechanism
from gridq.engine.experiments.lesson import list_bundled_lessons, list_course_entries, load_lesson

EXPECTED_ANSWERS = {
    "bandits": ["ε-greedy, 0.1", "About 1 in 3", "10"],
    "mdp": ["9.4", "sleep"],
    "policy-evaluation": ["-1.75", "In place"],
    "policy-iteration": ["up", "Under 10"],
    "value-iteration": ["up", "0"],
    "mc-td": ["1", "MC, alpha 0.01"],
    "why-q": ["left"],
    "mc-control": [f"{0.95**13:.4g}", "ε-soft, 0.1"],
    "off-policy": ["8", "Yes, by far"],
    "one-update": ["-0.5", "1.5"],
    "stall": ["Too high"],
    "labyrinth": ["Mostly too high"],
    "noise": ["alpha 0.01"],
    "endless": ["100", "Well above"],
    "loss": ["The -1 agent"],
    "gamma": ["(2,2)"],
    "alpha": ["alpha 1", "alpha 1/n^0.7"],
    "epsilon": ["(3,3)", "epsilon 0.8"],
    "dimensions": ["6"],
    "shortest-paths": ["-4", "They are equal"],
    "cliff": ["SARSA"],
    "maximization-bias": ["left"],
    "n-step": ["(3,7)", "n_steps 4"],
    "traces": ["0.475", "lambda 0.8"],
    "dyna": ["14", "No"],
}
"""What each lesson's explanations say. The tests of its claims check the answers that are literals."""


@cache
def load_results(name):
    return [(step, step.create_results()) for step in load_lesson(name).steps]


def run_lesson(name):
    """For each step without a figure or a task, and each of its runs, the progress; or the table, if it is exact."""
    return [
        [
            results.get_table(index) if panel.shows_exact else results.snapshots[index]
            for index, panel in enumerate(step.panels)
        ]
        for step, results in load_results(name)
        if not (step.figure or step.task)
    ]


def check_task(step, changes):
    return all(check.is_satisfied for check in step.task.check_results(step.apply_changes(changes).create_results()))


def get_task_step(name):
    return next(step for step, _ in load_results(name) if step.task)


@pytest.mark.parametrize("name", list_bundled_lessons())
def test_each_question_has_the_explained_answer_and_each_task_needs_solving(name):
    answers = []
    for step, results in load_results(name):
        if step.question:
            answers.append(step.question.format_answer(step.question.compute_answer(results)))
        if step.task:
            assert (check_task(step, {}), check_task(step, step.task.solution)) == (False, True)
        if step.figure:
            assert step.figure.load_plan().panels
    assert answers == EXPECTED_ANSWERS[name]


def test_each_chapter_is_contiguous():
    chapters = [chapter for chapter, _ in groupby(entry.chapter for entry in list_course_entries())]
    assert len(chapters) == len(set(chapters)) > 1


def reaches_goal(run, moves=None):
    return run.table.path.end == "goal" and moves in (None, run.table.path.moves)


def test_claims_of_lesson_mdp():
    _, (student, _), (random, optimal), (_, myopic) = run_lesson("mdp")
    c1, c2, c3 = map(student.problem.world.parse_state, ("C1", "C2", "C3"))
    assert student.action_values[student.mdp.get_pairs(c3)] == pytest.approx([10, 9.4])
    assert (round(random.state_values[c1], 1), optimal.state_values[c1]) == (-1.3, 6)
    assert myopic.edges[myopic.policy[c2]] == ("C2", "sleep")


def test_claims_of_lesson_policy_evaluation():
    (first,), (second,), (third, _, exact), (synchronous, in_place) = run_lesson("policy-evaluation")
    assert (first.table.values.sum(), second.table.values[0, 1]) == (-1, -1.75)
    assert exact.values[0, 3] == pytest.approx(-22)
    assert not (third.table.greedy_mask & ~third.optimal.greedy_mask).any()
    assert in_place.error < synchronous.error / 2


def test_claims_of_lesson_policy_iteration():
    _, (*_, grid), (_, rental) = run_lesson("policy-iteration")
    assert grid.planner.policy.change_counts[1:5].tolist() == [2, 1, 1, 0]
    assert rental.planner.policy.change_counts[:4].tolist() == [318, 272, 79, 8]
    assert grid.share_right == rental.share_right == 1


def test_claims_of_lesson_value_iteration():
    (first,), (second,), (early, late), (planned, learned) = run_lesson("value-iteration")
    assert np.argwhere(first.table.values * first.problem.evaluation_mask.reshape(3, 4) > 0).tolist() == [[0, 2]]
    assert first.table.values[0, 2] == pytest.approx(0.792)
    assert second.table.values[1, 2] == pytest.approx(0.4936)
    assert (early.table.start_value, reaches_goal(late, 14)) == (0, True)
    assert engine.train("four-by-three", algo="value-iteration", backups=150).progress().error < 0.01
    assert planned.error < 0.01 < learned.error


def test_claims_of_lesson_mc_td():
    mc_snapshots, td_snapshots, (mc, td), errors = run_lesson("mc-td")
    assert mc_snapshots[0].reference.values.ravel()[:-1] == pytest.approx(1)
    assert np.corrcoef(mc_snapshots[0].visit_counts, mc_snapshots[0].table.state_values)[0, 1] > 0.99
    assert td_snapshots[2].table.start_value < 0.01 * td.reference.start_value
    assert (reaches_goal(td), reaches_goal(mc), td.table.local_maximum_mask.any()) == (True, False, False)
    assert mc.table.local_maximum_mask[mc.table.path.states].any()
    assert 1.5 * errors[0].error < errors[1].error < errors[2].error
    assert errors[1].table.local_maximum_mask.sum() > errors[0].table.local_maximum_mask.sum()


def test_claims_of_lesson_why_q():
    (grid, _), (game, _) = run_lesson("why-q")
    up, left = (grid.mdp.get_outcomes(grid.mdp.get_pairs(6)[action]) for action in (2, 3))
    assert (7 in grid.mdp.next_states[up], 7 in grid.mdp.next_states[left]) == (True, False)
    assert grid.q[1, 2, 2] == pytest.approx(grid.q[1, 2, 3], abs=0.03)
    block, *_, ignore = (
        game.mdp.get_outcomes(pair) for pair in game.mdp.get_pairs(game.problem.world.parse_state("XX..O...."))
    )
    assert (game.mdp.rewards[block].min(), game.mdp.rewards[ignore].min()) == (0, -10)
    assert (game.state_values[game.mdp.next_states[block]] >= 0).all()


def test_claims_of_lesson_one_update():
    (first,), (fifth,), (episode,), (later,), (learned, exact) = run_lesson("one-update")
    assert (later.last.state, later.last.old, later.last.reward, later.last.bootstrap_value) == (1, -0.5, -1, 5)
    assert np.flatnonzero((later.table.state_values > 0) & later.problem.evaluation_mask).tolist() == [1, 2]
    assert sorted(first.table.action_values)[:2] == [-0.5, 0]
    assert fifth.state.statistics.action_visit_counts.sum() == 5
    assert (np.abs(episode.table.action_values) >= 5).sum() == 1
    assert learned.table.action_values == pytest.approx(exact.action_values, abs=0.005)


def test_claims_of_lesson_stall():
    (stalled,), _, fixed_runs = run_lesson("stall")
    assert not reaches_goal(stalled)
    assert [round(table.start_value, 1) for table in (stalled.table, stalled.optimal)] == [-2.6, -14.9]
    assert stalled.errors[:50].min() > 1
    assert np.corrcoef(stalled.visit_counts[:-1], stalled.table.state_values[:-1])[0, 1] < -0.9
    assert all(reaches_goal(run, 18) for run in fixed_runs)


def test_claims_of_lesson_labyrinth():
    (first,), (early, late), _ = run_lesson("labyrinth")
    assert first.state.step_count > 10 * 54
    assert late.curve.steps[-20:].mean() < early.curve.steps[-5:].mean() / 3
    assert reaches_goal(late, 54)
    assert not late.errors[late.table.path.states[:-1]].any()
    assert np.nanmean(late.errors[np.abs(late.errors) > 0] > 0) > 0.9


def test_claims_of_lesson_noise():
    exact, (large, small), followed = run_lesson("noise")
    assert [round(table.start_value, 1) for table in exact] == [-14.9, -20.4, -40.2]
    assert (reaches_goal(large), reaches_goal(small)) == (False, True)
    rollouts = [run.table.exploit() for run in followed]
    assert [each.arrival_rate for each in rollouts] == [1, 1, 1]
    assert (
        rollouts[0].summarize_lengths()["max"]
        == 18
        < rollouts[1].summarize_lengths()["median"]
        < rollouts[2].summarize_lengths()["median"]
    )


def test_claims_of_lesson_endless():
    (slow, fast), (_, noisy) = run_lesson("endless")
    assert slow.max_value < 15
    assert fast.max_value == pytest.approx(100, abs=0.1)
    assert round(noisy.reference.state_values.max(), 1) == 61.9 < noisy.max_value - 10


def test_claims_of_lesson_loss():
    small_penalty, large_penalty = (engine.Agent(table) for table in run_lesson("loss")[1])
    assert small_penalty.move("XX..O....") == large_penalty.move("XX..O....") == 2
    assert small_penalty.move(".X.......") in (6, 8)
    assert (small_penalty.referee.unbeatable("second"), large_penalty.referee.unbeatable("second")) == (False, True)
    assert small_penalty.referee.get_rates("second").win > large_penalty.referee.get_rates("second").win


def test_claims_of_lesson_gamma():
    (near, far), (discounted, ending) = run_lesson("gamma")
    assert (near.topology == 2).mean() > 0.5
    assert (far.topology == 10).all()
    for gamma, noise, end in ((0.6, 0, (4, 4)), (0.7, 0.6, (2, 2))):
        step = get_task_step("gamma").apply_changes({"gamma": gamma, "noise": noise})
        assert step.create_results().get_table(0).route[-1] == end
    assert ending.values == pytest.approx(discounted.values)


def test_claims_of_lesson_alpha():
    deterministic, noisy = ([run.error for run in step] for step in run_lesson("alpha"))
    assert deterministic[2] < deterministic[1] < deterministic[0] < deterministic[3]
    assert [check_task(get_task_step("alpha"), {"alpha": alpha}) for alpha in (0.01, "1/n^0.7")] == [False, True]
    assert 5 * noisy[3] < noisy[0] < noisy[1] < noisy[2]


def test_claims_of_lesson_epsilon():
    low_epsilon, high_epsilon = run_lesson("epsilon")[0]
    assert not low_epsilon.state.statistics.action_visit_counts.all()
    assert high_epsilon.state.statistics.action_visit_counts.all()
    assert low_epsilon.error > 1 > 0.01 > high_epsilon.error
    assert low_epsilon.table.route[-1] == (3, 3)


def test_claims_of_lesson_dimensions():
    learned, exact = run_lesson("dimensions")[1]
    assert learned.table.q.shape[-1] == 6
    assert np.array_equal(learned.table.topology, exact.topology)
    assert np.unique(exact.topology).tolist() == [5, 9]


def test_claims_of_lesson_shortest_paths():
    (graph, grid), (gain, value) = run_lesson("shortest-paths")
    assert (graph.table.route, graph.table.start_value) == (list("ABCD"), -3)
    assert grid.table.route == [(0, 0), (1, 0), (2, 0), (2, 1), (2, 2), (1, 2)]
    assert gain.q[0, 1, [0, 3]].tolist() == [999, 999]
    assert value.q[0, 1, 0] < value.q[0, 1, 3]


def test_claims_of_lesson_cliff():
    (q, sarsa), _, step_sizes = run_lesson("cliff")
    half_sarsa, full_sarsa, expected_sarsa = (run.curve.returns.mean() for run in step_sizes)
    assert full_sarsa + 20 < half_sarsa < expected_sarsa
    assert reaches_goal(q, 13)
    assert reaches_goal(sarsa)
    assert sarsa.table.path.moves > 13
    assert sarsa.curve.returns.mean() > q.curve.returns.mean() + 10


def get_positive_values(run):
    """Return the state values above 0, largest first."""
    values = run.table.state_values
    return np.sort(values[run.problem.mdp.has_actions & (values > 0)])[::-1]


def test_claims_of_lesson_bandits():
    (greedy, exploring), (early, late), (_, ucb), _, (baseline, no_baseline) = run_lesson("bandits")
    best = int(greedy.optimal.action_values.argmax())
    assert greedy.problem.world.action_names[best] == "9"
    assert greedy.action_visit_counts[best] == 0
    assert early.action_visit_counts.tolist() == [1] * 10
    assert {run.table.action_values.argmax() for run in (exploring, late, ucb)} == {best}
    assert min(run.action_visit_counts[best] for run in (late, ucb)) > exploring.action_visit_counts[best] + 100
    assert baseline.behavior_probabilities[best] > 0.9
    assert no_baseline.behavior_probabilities[best] < 0.1 < 0.9 < no_baseline.behavior_probabilities.max()


def test_claims_of_lesson_mc_control():
    (before, after), (early,), (late,), (greedy, soft) = run_lesson("mc-control")
    assert not before.table.action_values.any()
    assert get_positive_values(after) == pytest.approx(0.95 ** np.arange(14))
    assert early.share_right < 0.7 < 0.95 < late.share_right
    assert late.table.policy_value == pytest.approx(-0.043, abs=0.002)
    assert greedy.share_right < 0.9 < soft.share_right


def test_claims_of_lesson_off_policy():
    (game,), (ordinary,), (weighted,), final_runs = run_lesson("off-policy")
    assert describe_mechanism(game).ratio_products.tolist() == [8, 4, 2]
    assert np.array_equal(ordinary.action_visit_counts, weighted.action_visit_counts)
    assert np.abs(weighted.table.state_values).max() <= 1 < 3 < np.abs(ordinary.table.state_values).max()
    assert 2 * weighted.error < ordinary.error
    assert all(run.error < weighted.error / 2 for run in final_runs)


def test_claims_of_lesson_maximization_bias():
    (exact,), (q,), (double_q, _), (late_q, late_double_q) = run_lesson("maximization-bias")
    left, right = exact.mdp.get_pairs(exact.problem.world.parse_state("A"))
    assert exact.action_values[[left, right]] == pytest.approx([-0.1, 0])
    assert q.table.action_values[left] > q.table.action_values[right]
    assert (q.action_visit_counts[left], double_q.action_visit_counts[left]) == (97, 13)
    assert late_q.table.action_values[left] < late_q.table.action_values[right]
    assert round(late_q.action_visit_counts[left] / late_double_q.action_visit_counts[left]) == 6


def test_claims_of_lesson_n_step():
    (walking,), walked, (short, medium, long) = run_lesson("n-step")
    assert not walking.table.action_values.any()
    assert [len(get_positive_values(run)) for run in walked] == [1, 4, 14]
    table = walked[1].table
    assert np.argwhere(table.values * table.problem.evaluation_mask.reshape(6, 9) > 0).tolist() == [
        [1, 8],
        [2, 8],
        [3, 7],
        [3, 8],
    ]
    assert 2 * medium.error < short.error < long.error


def test_claims_of_lesson_traces():
    (walking,), walked, second_episode, (low, medium, high), (accumulating, true_online) = run_lesson("traces")
    assert sorted(describe_mechanism(walking).eligibilities)[::-1] == pytest.approx(0.855 ** np.arange(10))
    assert [int((get_positive_values(run) > 0.05).sum()) for run in walked] == [1, 5, 14]
    assert [len(describe_mechanism(run).eligibilities) for run in second_episode] == [5, 2]
    assert 2 * medium.error < min(low.error, high.error)
    assert true_online.error < 0.5 < 10 < accumulating.error


def test_claims_of_lesson_dyna():
    _, walked, planning, (prioritized, uniform), blocked, (plain, curious) = run_lesson("dyna")
    assert [len(get_positive_values(run)) for run in walked] == [1, 14]
    assert walked[0].problem.world.size == 47
    assert [run.curve.episodes[run.curve.steps <= 20][0] for run in planning] == [15, 5, 3]
    assert [len(get_positive_values(run)) for run in (prioritized, uniform)] == [35, 2]
    assert 4 * prioritized.state.backup_count < uniform.state.backup_count
    assert blocked[0].curve.updates[-1] < 1020 < 2900 < blocked[1].curve.updates[-1]
    assert reaches_goal(plain, 16)
    assert reaches_goal(curious, 10)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ('text = "x"\nwalk = "up rihgt"', "no action 'rihgt'; did you mean right"),
        ('text = "x"\nshared = true\nrun = [{}, { seed = 1 }]', "seed cannot vary"),
        ('text = "x"\nalpah = 1', "step 1: unknown key 'alpah'; did you mean alpha"),
        ('text = "x"\nview = "pie"', "view must be one of"),
        ("episodes = 3", "text is missing"),
        ('text = "x"\nmap = "nowhere.txt"', "no such file"),
        ('text = "x"\nrun = [{}, {}, {}, {}, {}]', "at most 4"),
        ("text = x", "line 6: this is not valid TOML"),
    ],
)
def test_invalid_lessons(step, cause):
    Path("bad.toml").write_text(f'title = "t"\nquestion = "q"\nnotice = "n"\nmap = "cliff"\n[[step]]\n{step}')
    with pytest.raises(engine.InputError, match=cause):
        load_lesson("bad.toml")


@pytest.mark.parametrize(("number", "name"), list(enumerate(list_bundled_lessons(), 1)))
def test_a_bundled_lesson_loads_by_number_or_name(number, name):
    assert load_lesson(str(number)).name == load_lesson(name.upper()).name == f"{number:02}-{name}"


def test_a_bundled_lesson_loads_under_an_earlier_number():
    assert load_lesson("01-mc-td").title == load_lesson("mc-td").title
