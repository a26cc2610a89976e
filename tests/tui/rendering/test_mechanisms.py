"""What sets each learner apart, on scripted steps whose numbers are worked out by hand."""

import math

import numpy as np
import pytest

from gridq import engine
from gridq.engine.analysis.frame import Frame, FrameRequest
from gridq.engine.analysis.mechanisms.selection import ActionSelection
from gridq.engine.analysis.mechanisms.steps import compute_returns
from gridq.engine.analysis.views.registry import list_views
from gridq.engine.training.problem import Problem
from gridq.tui.rendering import messages
from gridq.tui.rendering.cell_buffer import measure_width
from gridq.tui.rendering.frames import format_legend, render_frame
from gridq.tui.rendering.mechanisms.text import describe_marks, format_mechanism
from gridq.tui.rendering.narration import Stage, format_narration
from gridq.tui.rendering.palette import TRACE, Color
from gridq.tui.rendering.scene import Scene, ViewState
from gridq.tui.rendering.update import format_update

WALK = ["down", "down", "right", "right", "right", "up", "right", "right", "right", "right", "right", "up", "up", "up"]
"""A shortest path through dyna-maze, where only the goal pays, and γ is 0.95."""


def create_run(world="dyna-maze", actions=(), **settings):
    run = engine.Run(Problem(engine.load(world), {"random_starts": False} | settings), compiled=False)
    for action in actions:
        run.take_action(action)
    return run


def create_scene(run, view="", shows_update=True):
    return Scene(Frame.from_progress(run.progress(), FrameRequest(view)), ViewState(shows_update=shows_update), 42, 14)


def join_spans(spans):
    return "".join(span.text for span in spans)


def get_lines(run, width=78, **options):
    return list(map(join_spans, format_mechanism(create_scene(run).frame, width, **options)))


def get_state(run, text):
    return run.problem.world.parse_state(text)


def test_q_learning_has_no_mechanism():
    run = create_run(actions=WALK[:3])
    assert create_scene(run).frame.mechanism is None
    assert not {"trace", "window", "return", "model", "q1"} & set(list_views(run.problem))


def test_a_trace_fades_behind_the_agent():
    run = create_run(actions=WALK, algo="sarsa-lambda", lambda_=0.5)
    field, scene = create_scene(run, "trace").frame.field, create_scene(run)
    states = [get_state(run, text) for text in ("1,8", "2,8", "3,8", "3,7")]
    assert field.values[states] == pytest.approx([1, 0.475, 0.475**2, 0.475**3])
    assert [scene.state_marks[state] for state in states] == [Color.WRITTEN, TRACE[3], TRACE[2], TRACE[1]]
    assert get_lines(run)[0].startswith("13 other entries moved by α·z·δ; z:  (2,8)↑ 0.47  (3,8)↑ 0.23")
    assert np.count_nonzero(run.state.learner.q.values) == 14
    assert "trace" in join_spans(format_legend(scene.frame, render_frame(scene).buffer, scene.overlay.keys))
    assert "eligibility trace" in describe_marks(scene.frame)


def test_nothing_flickers_at_speed():
    for algo in ("sarsa-lambda", "n-step-sarsa", "mc", "dyna-q"):
        scene = create_scene(create_run(actions=WALK[:6], algo=algo), shows_update=False)
        assert not (scene.state_marks or scene.pair_marks or scene.overlay.badges)


def test_a_nongreedy_action_cuts_watkins_trace():
    run = create_run(actions=[*WALK, *WALK[:3]], algo="q-lambda")
    assert "Trace cut" not in get_lines(run)[0]
    run.take_action("left")
    assert get_lines(run) == ["Trace cut: the action was not greedy, so z went to 0 in 3 entries."]
    assert create_scene(run).frame.mechanism.eligibilities.tolist() == [1]


def test_the_window_is_summed_for_the_entry_n_steps_back():
    run = create_run("cliff", ["up", "right", "right", "right"], algo="n-step-sarsa", n_steps=3, gamma=0.5)
    assert get_lines(run) == ["(2,0)→, 3 steps back:  Σ γᵏ r = -1 + γ·-1 + γ²·-1 = -1.75"]
    scene = create_scene(run)
    assert scene.state_marks[get_state(run, "2,0")] == Color.WRITTEN
    assert [scene.overlay.badges[get_state(run, f"2,{column}")].text for column in range(3)] == ["3", "2", "1"]


def test_a_long_sum_is_elided():
    (line,) = get_lines(create_run("cliff", ["left"] * 50, algo="n-step-td", n_steps=50, gamma=1))
    assert line.endswith("-1 + … + -1 = -50")
    assert len(line) <= 78


def test_the_end_of_an_episode_writes_the_whole_window():
    (line,) = get_lines(create_run(actions=WALK, algo="n-step-td", n_steps=3))
    assert line.endswith("(3,8) 0.902 ← (2,8) 0.95 ← (1,8) 1")


@pytest.mark.parametrize("algo", ["mc", "mc-control"])
def test_the_return_runs_back_along_the_episode(algo):
    run = create_run(actions=WALK[:-1], algo=algo)
    assert get_lines(run)[0].startswith("G so far")
    run.take_action("up")
    values = create_scene(run, "return").frame.field.values
    assert values[[get_state(run, "2,0"), get_state(run, "2,8")]] == pytest.approx([0.95**13, 0.95])
    assert "0.513 ← … ←" in get_lines(run)[0]
    assert np.isfinite(values).sum() == len(WALK)


@pytest.mark.parametrize(("first_visit", "expected"), [(True, 0.95**14), (False, 0.95**13)])
def test_a_state_shows_its_last_return_unless_only_first_visits_count(first_visit, expected):
    run = create_run(actions=["left", *WALK], algo="mc", first_visit=first_visit)
    assert create_scene(run, "return").frame.field.values[get_state(run, "2,0")] == pytest.approx(expected)
    assert create_scene(run).overlay.numbers[get_state(run, "2,0")] == pytest.approx(expected)


def test_returns_equal_the_backward_recursion():
    rewards, expected = np.random.default_rng(0).normal(size=37), [0.0]
    for reward in rewards[::-1]:
        expected.insert(0, reward - 0.9 * expected[0])
    assert compute_returns(rewards, -0.9) == pytest.approx(expected[:-1])


def test_importance_ratios_multiply_backward():
    run = create_run(algo="off-policy-mc", policy="optimal", epsilon=1)
    run.take_action("up", start_state="3,8")
    run.take_action("up")
    run.take_action("up")
    assert get_lines(run)[1].split() == ["π/b,", "ρ", *["×4", "=", "64", "×4", "=", "16", "×4", "=", "4"]]
    assert create_scene(run, "ratio").frame.field.values[get_state(run, "3,8")] == 64


def test_planning_flashes_where_it_lands():
    run = create_run(actions=WALK[:-1], algo="dyna-q", planning_steps=30)
    before = run.state.learner.q.values.copy()
    run.take_action("up")
    changed_pairs, marks = np.flatnonzero(run.state.learner.q.values != before), create_scene(run).pair_marks
    assert len(changed_pairs) > 1
    assert set(changed_pairs.tolist()) <= marks.keys()
    assert get_lines(run)[0].startswith("Model: 14 of 184 pairs.")
    assert get_lines(run, selected_state=get_state(run, "1,8")) == ["Model of (1,8):  ↓ ?  → ?  ↑ (0,8) r 1  ← ?"]


def test_the_model_is_out_of_date_until_the_move_is_tried_again():
    run = create_run("shortcut-maze", algo="dyna-q", change_at=1)
    run.take_action("up", start_state="4,8")  # It hits the wall, which then opens.
    scene = create_scene(run, shows_update=False)
    assert {state: badge.text for state, badge in scene.overlay.badges.items()} == {get_state(run, "4,8"): "≠"}
    assert "≠" in render_frame(scene).buffer.characters
    assert "1 out of date" in get_lines(run)[0]
    run.take_action("up")
    assert not len(create_scene(run).frame.mechanism.stale_pairs)


def test_the_model_view_draws_known_moves_and_not_bumps():
    scene = create_scene(create_run(actions=["left", "down", "down", "right"], algo="dyna-q"), "model", False)
    characters = render_frame(scene).buffer.characters
    assert [(characters == each).sum() for each in "│╷╶╴"] == [2, 1, 1, 0]


def test_the_bonus_grows_with_the_steps_since_a_try():
    run = create_run(actions=WALK[:9], algo="dyna-q-plus", kappa=0.01)
    assert np.nanmax(create_scene(run, "bonus").frame.field.values) == pytest.approx(0.01 * 3)


def test_the_queue_lists_the_predecessor_of_the_last_update():
    run = create_run(actions=WALK, algo="prioritized-sweeping", planning_steps=2)
    assert get_lines(run) == ["Planned 2.  Queue of 1:  1 (3,7)→ 0.857"]
    assert create_scene(run, "priority").frame.field.values[get_state(run, "3,7")] == pytest.approx(0.95**3)


def test_double_q_reads_the_other_table_at_its_own_best_action():
    run, read_count = create_run("maximization-bias", algo="double-q", epsilon=1), 0
    for _ in range(60):
        run.step()
        frame = create_scene(run).frame
        own, other = frame.mechanism.tables[:: -1 if frame.mechanism.written_index else 1]
        assert own[frame.update_entries.written_pair] == frame.progress.last.new
        for pair in frame.update_entries.read_pairs:
            assert (own[pair], other[pair]) == (own[:10].max(), frame.progress.last.bootstrap_value)
            read_count += 1
    assert read_count > 10
    assert create_scene(run, "q2").frame.field.values[1] == run.state.learner.q2.values[:10].max()


def test_expected_sarsa_reads_every_next_action():
    run = create_run(actions=["down"], algo="expected-sarsa")
    assert create_scene(run).frame.update_entries.read_pairs == tuple(run.problem.mdp.get_pairs(get_state(run, "3,0")))


def test_selection_probabilities_and_bounds():
    def describe_selection(**settings):
        run = create_run("bandit", ["1", "1", "2"], arm_count=3, reward_deviation=0, **settings)
        return run.state.learner.q.values, ActionSelection.from_progress(run.progress())

    q, selection = describe_selection(ucb_c=2)
    assert selection.upper_bounds - q == pytest.approx([2 * math.sqrt(math.log(4) / 2), 2 * math.log(4) ** 0.5, np.inf])
    assert selection.probabilities.tolist() == [0, 0, 1]
    assert describe_selection(epsilon=0.3)[1].probabilities == pytest.approx(0.1 + 0.7 * (q == q.max()))
    assert describe_selection(temperature=2)[1].probabilities == pytest.approx(np.exp(q / 2) / np.exp(q / 2).sum())


def test_a_gradient_bandits_policy_value_is_exact():
    progress = create_run("bandit", ["1", "2", "3"], algo="gradient-bandit").progress()
    expected = progress.behavior_probabilities @ progress.problem.mdp.expected_rewards
    assert progress.table.policy_value == pytest.approx(expected)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"epsilon": "0.5^k"}, "ε 0.0625"),
        ({"epsilon": "1/n"}, "ε 0.25"),
        ({"temperature": 3}, "temperature 3"),
        ({"ucb_c": 1.5}, "UCB c 1.5"),
        ({"algo": "gradient-bandit"}, ""),
        ({"algo": "td"}, ""),
    ],
)
def test_the_status_line_gives_the_exploration_rate(settings, expected):
    groups = join_spans(messages.format_status(create_run("bandit", "123", **settings).progress(), 78)).split("  ")
    assert [group for group in groups if group.startswith(("ε", "temp", "UCB"))] == [expected] * bool(expected)


def test_curves_of_choices_and_bias():
    timeline = engine.Timeline(create_run("maximization-bias", alpha=1, reward_deviation=0, b_reward=-2))
    for action in ("left", "b1", "right", "right", "right"):
        timeline.take_action(action)
    wrong, optimal, bias = (
        Frame.from_timeline(timeline, FrameRequest(metric=name)).curve for name in ("wrong", "optimal", "bias")
    )
    assert (wrong.title, wrong.series.values[-1], optimal.series.values[-1]) == ("% left from A", 25, 75)
    assert bias.series.values[-1] == 2  # Q(A, left) is still 0.


def test_a_diverged_update_is_written_out():
    run = create_run("random-walk-5", algo="td-lambda", alpha=1, lambda_=1)
    run.state.learner.v.values[1:-1] = np.inf
    run.step()
    lines = [*format_update(run.progress(), 78), *format_mechanism(create_scene(run).frame, 78)]
    assert "∞" in join_spans(lines[1])
    assert "NaN" in join_spans(lines[1])
    assert max(map(measure_width, lines)) <= 78
    frame = Frame.from_timeline(engine.Timeline(run), FrameRequest(metric=None, includes_verdict=True))
    assert not frame.verdict.is_learned
    assert join_spans(format_narration(frame, Stage.MANUAL, 0)).startswith("Diverged.")


def test_an_update_is_not_written_with_a_later_gamma():
    run = create_run(actions=WALK[:3], algo="sarsa-lambda")
    run.change(gamma=0.5)
    assert "No step yet" in join_spans(format_update(run.progress(), 78)[0])
    assert get_lines(run) == ["The trace has 3 entries."]
