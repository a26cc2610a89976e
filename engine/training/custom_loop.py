"""Runs the training loop for a user's learner, and says where in the world a failure happened."""

from collections.abc import Callable
from typing import Any

from gridq.engine.custom.errors import LearnerError
from gridq.engine.custom.host import LearnerHost
from gridq.engine.training.problem import Problem


def call_custom(problem: Problem, function: Callable[..., None], host: LearnerHost, *arguments: Any) -> None:
    """Call the loop `function` with `arguments` for the learner of `host`, which is learning `problem`."""
    try:
        host.run_loop(function, *arguments)
    except LearnerError as error:
        error.situation = error.situation or _describe_situation(problem, error)
        raise


def _describe_situation(problem: Problem, error: LearnerError) -> str:
    if error.step_number is None:
        return ""
    world, mdp, step = problem.world, problem.mdp, f"at step {error.step_number:,}"

    def format_state(state: int) -> str:
        return str(state) if (name := world.format_state(state)) == str(state) else f"{state} {name}"

    if error.state is not None:
        return f"{step}, selecting an action in state {format_state(error.state)}"
    if (transition := error.transition) is None:
        return step
    action_name = world.format_action(int(mdp.actions[mdp.get_pairs(transition.state)[transition.action]]))
    ending = ", terminated" * transition.terminated + ", truncated" * transition.truncated
    return (
        f"{step}: state {format_state(transition.state)}, action {transition.action} ({action_name}), "
        f"reward {transition.reward:g}, next_state {format_state(transition.next_state)}{ending}"
    )
