"""Steps whose action the caller selects. Each is resolved to an outcome once, and replayed from that."""

from collections.abc import Iterable, Iterator
from itertools import islice
from numbers import Integral
from typing import NamedTuple, overload

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.training.problem import Problem
from gridq.engine.training.state import NO_INDEX
from gridq.engine.worlds.base import World


class ManualStep(NamedTuple):
    step: int
    """The run's step count before it."""
    outcome: int
    """An index into the `Mdp` in effect at that step, which also determines the state and the action."""
    next_pair: int = NO_INDEX
    """The pair taken next, if that is known. A learner that needs its next action otherwise selects one."""


class ManualSteps:
    """An immutable sequence. Its prefixes share one list, so that appending a step takes constant time."""

    def __init__(self, steps: Iterable[ManualStep] = ()) -> None:
        self._steps = list(steps)
        self._length = len(self._steps)

    def with_step(self, manual_step: ManualStep) -> ManualSteps:
        """Return these steps followed by `manual_step`."""
        if len(self._steps) == self._length:
            self._steps.append(manual_step)
        if self._steps[self._length] != manual_step:  # Another branch, or another thread, has extended the list.
            return ManualSteps([*self, manual_step])
        return self._create_prefix(self._length + 1)

    def _create_prefix(self, length: int) -> ManualSteps:
        prefix = ManualSteps()
        prefix._steps, prefix._length = self._steps, length
        return prefix

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[ManualStep]:
        return islice(self._steps, self._length)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ManualSteps) and list(self) == list(other)

    @overload
    def __getitem__(self, index: int) -> ManualStep: ...
    @overload
    def __getitem__(self, index: slice[None, int, None]) -> ManualSteps: ...
    def __getitem__(self, index: int | slice[None, int, None]) -> ManualStep | ManualSteps:
        if isinstance(index, slice):
            return self._create_prefix(len(range(self._length)[: index.stop]))
        return self._steps[range(self._length)[index]]


def parse_state(problem: Problem, state: int | str, name: str) -> int:
    """Return the index of `state`, given as an index or as text. Errors call the parameter `name`."""
    if isinstance(state, str):
        return problem.world.parse_state(state)
    return _parse_index(state, problem.mdp.state_count, name)


def find_legal_pair(problem: Problem, state: int, action: int | str) -> int:
    """Return the pair of `state` and `action`, a name or an index. Raises InputError if the action is illegal."""
    world = problem.world
    index = _parse_action(world, action)
    if (pair := problem.mdp.find_pair(state, index)) is None:
        raise InputError(f"action {world.format_action(index)} is not legal in state {world.format_state(state)}")
    return int(pair)


def find_outcome(problem: Problem, pair: int, next_state: int) -> int:
    """Return the first outcome of `pair` that leads to `next_state`. Raises InputError if there is none."""
    mdp, world = problem.mdp, problem.world
    for outcome in mdp.get_outcomes(pair):
        if mdp.next_states[outcome] == next_state and mdp.probabilities[outcome] > 0:
            return outcome
    action, state = world.format_action(mdp.actions[pair]), world.format_state(mdp.pair_states[pair])
    raise InputError(f"action {action} in state {state} cannot lead to next_state {world.format_state(next_state)}")


def _parse_action(world: World, action: int | str) -> int:
    names = world.action_names
    if not isinstance(action, str):
        return _parse_index(action, len(names), "action")
    if action not in names:
        raise InputError(f"action must be one of the world's action_names, got {quote_value(action)}")
    return names.index(action)


def _parse_index(value: object, count: int, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 0 <= int(value) < count:
        raise InputError(f"{name} must be a name or an integer in [0, {count - 1}], got {quote_value(value)}")
    return int(value)
