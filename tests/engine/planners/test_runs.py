"""A planner's run: chunks, rewinding, saving, live changes, settings and sweeps."""

import numpy as np
import pytest
from support import have_same_state, make_maze, read_code_blocks

from gridq import engine
from gridq.engine.analysis.backup import BackupKind, describe_backup
from gridq.engine.analysis.convergence import has_converged
from gridq.engine.experiments.budget import train_to_budget
from gridq.engine.io.command_line import format_train_command
from gridq.engine.planners.registry import PLANNERS

each_planner = pytest.mark.parametrize("algo", PLANNERS)


def start_run(algo, **settings):
    return engine.start("four-by-three", algo=algo, **{"gamma": 0.5} | settings)


@each_planner
@pytest.mark.parametrize("in_place", [False, True])
def test_chunks_and_the_interpreter_change_no_bit(algo, in_place):
    whole = start_run(algo, in_place=in_place)
    whole.advance_to(700)
    chunked = engine.Run(whole.problem, compiled=False)
    for step_count in (1, 9, 10, 351, 700):
        chunked.advance_to(step_count)
    assert have_same_state(whole, chunked)
    assert whole.episodes >= 2


@each_planner
def test_rewinding_and_resuming_replay_live_changes(algo):
    timeline, reference = engine.Timeline(start_run(algo, gamma=1)), start_run(algo, gamma=1)
    for driver in (timeline, reference):
        driver.advance_to(40)
        driver.change(noise=0.4, in_place=True)
        driver.advance_to(9001)
    timeline.go_to(13)
    timeline.go_to(4504)
    engine.save("plan.run", timeline)
    resumed = engine.resume("plan.run")
    resumed.go_to(5)
    for each in (timeline, resumed):
        each.go_to(9001)
        assert have_same_state(each.run, reference)


@each_planner
def test_it_converges_again_after_each_live_change(algo):
    run = engine.train(make_maze("S.#.", "..#.", ".G#."), algo=algo)
    for world, changes in ((make_maze("S.#.", "#...", ".G#."), {}), (None, {"gamma": 0.8}), (None, {"step_reward": 0})):
        run.change(world, **changes)
        assert not has_converged(run.progress())
        train_to_budget(run)
        assert has_converged(run.progress())


def test_policy_iteration_goes_on_from_a_new_policy():
    run = engine.train("student", algo="policy-iteration", iterations=1)
    run.change(policy="optimal")
    run.advance_to(episodes=2)
    assert (run.table.start_value, run.state.learner.policy.change_count) == (pytest.approx(6), 0)


@each_planner
@pytest.mark.parametrize("in_place", [False, True])
def test_the_written_out_backup_is_the_one_that_was_made(algo, in_place):
    run, kinds = start_run(algo, in_place=in_place, gamma=0.1), set()
    for _ in range(130):
        old_values = run.table.state_values
        run.step()
        backup, values = describe_backup(run.state.learner, run.problem.mdp, None), run.table.state_values
        kinds.add(backup.kind)
        assert backup.old_value == old_values[backup.state]
        for term in backup.actions:
            assert term.value == pytest.approx(sum(p * (r + 0.1 * value) for p, r, _, value in term.outcomes))
        if backup.kind is BackupKind.IMPROVEMENT:
            assert set(backup.new_actions) <= {term.action for term in backup.actions if term.is_best}
        else:
            assert backup.new_value == pytest.approx(values[backup.state])
    assert len(kinds) == 1 + (algo == "policy-iteration")


@pytest.mark.parametrize(
    ("name", "reason"),
    [("alpha", "no step size"), ("epsilon", "no agent"), ("episodes", "is iterations"), ("max_steps", "no episodes")],
)
def test_a_learners_setting_is_refused_with_the_reason(name, reason):
    with pytest.raises(engine.InputError, match=f"{name} does not apply to Value iteration: .*{reason}"):
        start_run("value-iteration", **{name: 1})


def test_the_manuals_example():
    namespace = {}
    exec(*read_code_blocks("planning.md", "python"), namespace)
    assert namespace["run"].iterations == 2


def test_the_residual_never_rises_under_value_iteration():
    run, residuals = start_run("value-iteration", gamma=0.9), []
    for _ in range(60):
        residuals.append(run.progress().residual)
        run.step()
    assert residuals[0] == pytest.approx(0.792)
    assert residuals == sorted(residuals, reverse=True)


def test_there_is_no_agent_to_drive():
    with pytest.raises(engine.InputError, match="has no agent"):
        start_run("value-iteration").take_action("up")


def test_the_maps_budget_of_episodes_is_ignored():
    assert engine.train("route", algo="value-iteration").episodes == 4


def test_the_command_repeats_the_run():
    run = engine.start("islands", algo="value-iteration")
    run.advance_to(episodes=2)
    assert format_train_command(run).endswith("--initial-q -1e+300 --iterations 2")
    run.step()
    assert format_train_command(run).endswith("--algo value-iteration --backups 13")


def test_a_sweep_counts_each_kind_of_work():
    sweep = engine.sweep("two-corners", {"algo": ["q", "value-iteration"]}, seeds=1, episodes=5)
    learned, planned = (
        [row[f"{name}_done"] for name in ("updates", "episodes", "backups", "iterations")] for row in sweep.rows
    )
    assert learned == [learned[0], 5, learned[0], 0]
    assert planned == [0, 0, 4 * 14, 4]
    assert np.isnan(sweep.means("mean_return")).tolist() == [False, True]
