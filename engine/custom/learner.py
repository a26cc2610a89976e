"""The base class of a user's learner, exported as `gridq.engine.Learner`."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from gridq.engine.custom.tables import ActionTable, LoggedTable, StateTable
from gridq.engine.learners import base
from gridq.engine.learners.context import Context


class _TableAttribute:
    """Turns assignment to `self.q` or `self.v` into writes. It has no `__get__`, so reading costs nothing."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, learner: Learner, value: Any) -> None:
        table = vars(learner)[self._name]
        if value is table:
            return
        if not isinstance(value, np.ndarray | LoggedTable) or value.shape != table.shape:
            raise TypeError(
                f"self.{self._name} is provided, with shape {table.shape}, and cannot be replaced; "
                "write to its entries, or use another name"
            )
        table[...] = value


class Learner(base.Learner):
    """Subclass it and implement `update(context, transition)`; docs/own-learner.md is the tutorial.

    `self.q`, `self.v`, `self.mdp` and `self.settings` exist before `__init__` runs. Each lowercase class attribute
    that is a number or a bool becomes a setting. Any other attribute is checkpointed and saved with the run.
    """

    modeled_on: ClassVar[str | None] = None
    """The built-in learner whose defaults and exact values apply; by default inferred from `update`."""
    compiled: ClassVar[bool] = False
    """Whether numba compiles its methods."""

    if TYPE_CHECKING:
        q: ActionTable  # type: ignore[assignment]
        v: StateTable  # type: ignore[assignment]
        _default_rule: base.Learner
    else:
        q, v = _TableAttribute(), _TableAttribute()

    def __init__(self, *arguments: Any, **options: Any) -> None:
        """Do nothing, so that a subclass may call it with any `arguments` and `options`, or not at all."""

    def select_action(self, context: Context, state: int) -> int:
        """Return an action for `state` under `context`: by `exploration`, or for a learner of V by `policy`."""
        return self._default_rule.select_action(context, state)
