"""Which entries of the table the last update wrote and read, and its terms."""

from typing import NamedTuple

from gridq.engine.analysis.mechanisms.double import DoubleTables
from gridq.engine.analysis.progress import Progress, Update
from gridq.engine.core.mdp import Termination
from gridq.engine.learners.double_q import DoubleQLearning
from gridq.engine.learners.exploration import SOFTMAX
from gridq.engine.learners.formula import NextValue
from gridq.engine.learners.outcome_model import OutcomeModel
from gridq.engine.learners.trace import EligibilityTrace
lazy from gridq.engine.custom.host import LearnerHost
lazy from gridq.engine.custom.tables import Write


class UpdateEntries(NamedTuple):
    """A learner of V has no pairs, and an update that does not bootstrap reads nothing."""

    written_state: int
    written_pair: int | None = None
    read_states: tuple[int, ...] = ()
    read_pairs: tuple[int, ...] = ()


def get_terms(progress: Progress, last: Update) -> dict[str, float]:
    """Return the value of each name that the learner's formula can use, for the `last` update of `progress`."""
    counters = progress.state.counters
    return {
        "reward": last.reward,
        "gamma": progress.problem.discount,
        "bootstrap_value": last.bootstrap_value,
        "alpha": last.alpha,
        "old": last.old,
        "first": float(counters["first_term"]),
        "second": float(counters["second_term"]),
    }


def get_logged_writes(progress: Progress) -> list[Write] | None:
    """Return the writes of the last step of `progress`, if it is a user's learner that wrote out no formula."""
    learner = progress.state.learner
    is_logged = learner.is_custom and isinstance(learner, LearnerHost) and not learner.memory.has_logged_update
    return learner.writes if is_logged else None  # type: ignore[attr-defined]


def find_update_entries(progress: Progress) -> UpdateEntries | None:
    """Return the entries of the last step of `progress`, or None if it wrote nothing."""
    last, learner, mdp = progress.last, progress.state.learner, progress.problem.mdp
    if last is None or last.updated_state is None:
        return None
    next_value = learner.get_formula(progress.problem.settings).next_value
    written_pair = int(progress.state.counters["updated_index"]) if learner.estimates_action_values else None
    if get_logged_writes(progress) is not None:  # What it read is unknown.
        return UpdateEntries(last.updated_state, written_pair)
    read_states: tuple[int, ...] = ()
    if next_value is NextValue.MODEL_MEAN and written_pair is not None:
        read_states = _list_modeled_states(progress, written_pair)
    elif last.termination is Termination.NONE and not (learner.requires_episode_end or learner.get_preferences()):
        read_states = (last.next_state,)
    if written_pair is None or len(read_states) != 1:
        return UpdateEntries(last.updated_state, written_pair, read_states)
    pairs = mdp.get_pairs(read_states[0])
    is_mean = next_value is NextValue.POLICY_MEAN and (progress.problem.exploration == SOFTMAX or progress.epsilon)
    read_pairs = pairs if is_mean else _find_read_pairs(progress, last, written_pair, pairs)[:1]
    return UpdateEntries(last.updated_state, written_pair, read_states, tuple(read_pairs))


def _list_modeled_states(progress: Progress, pair: int) -> tuple[int, ...]:
    model = getattr(progress.state.learner, "model", None)
    if not isinstance(model, OutcomeModel):
        return ()
    outcomes = model.outcomes[model.slot_offsets[pair] :][: model.pairs[pair]["outcome_count"]]
    return tuple(outcomes["next_state"][outcomes["terminated"] == 0].tolist())


def _find_read_pairs(progress: Progress, last: Update, written_pair: int, pairs: range) -> list[int]:
    """Return those of `pairs` that can have supplied the bootstrap value of `last`, the likeliest first."""
    learner = progress.state.learner
    if (next_pair := int(progress.state.counters["next_pair"])) in pairs:
        return [next_pair]
    values = ranks = learner.q.values
    if isinstance(learner, DoubleQLearning):
        double = DoubleTables.from_learner(progress, learner)
        ranks, values = double.tables[:: -1 if double.written_index else 1]
    old_ranks = {pair: last.old if pair == written_pair else float(ranks[pair]) for pair in pairs}
    old_values = old_ranks if values is ranks else {pair: float(values[pair]) for pair in pairs}
    matches = [pair for pair in pairs if old_values[pair] == last.bootstrap_value]
    # A trace or planning may have moved the entry since it was read.
    matches = matches or [pair for pair in _list_moved_pairs(progress, pairs) if pair != written_pair]
    # Among equal values, another entry is clearer to show than the one that has just changed.
    return sorted(matches, key=lambda pair: (-old_ranks[pair], pair == written_pair))


def _list_moved_pairs(progress: Progress, pairs: range) -> list[int]:
    learner = progress.state.learner
    if isinstance(model := getattr(learner, "model", None), OutcomeModel):
        return [pair for pair in pairs if model.pairs[pair]["planned_time"] == model.get_clock()]
    if not (pairs and isinstance(trace := learner.get_step_list(), EligibilityTrace)):
        return []
    steps = trace.get_steps()
    actions = steps["action"][steps["state"] == progress.problem.mdp.pair_states[pairs.start]]
    return [pairs.start + action for action in actions.tolist()]
