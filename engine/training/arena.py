"""All of a run's mutable arrays in one block of memory, which compiled code can reset or save with one copy."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Array
from gridq.engine.training.state import TrainingState

_WORD_SIZE = 8


class StateArena:
    def __init__(self, initial: TrainingState) -> None:
        """Lay out the arrays of `initial`. A buffer that grows later does so outside the arena."""
        self._initial, self._copy = initial, initial.copy()
        arrays: list[Array] = []
        self._map_arrays(lambda array: arrays.append(array) or array)  # type: ignore[func-returns-value]
        word_counts = [-(-array.nbytes // _WORD_SIZE) for array in arrays]
        self._offsets = {id(array): sum(word_counts[:index]) for index, array in enumerate(arrays)}
        self.initial_words = np.zeros(sum(word_counts), np.uint64)
        for array in arrays:
            self.view_array(self.initial_words, array)[...] = array

    def view_array(self, words: Array, array: Array) -> Array:
        """Return the counterpart in `words` of the initial state's `array`. Rows of words give a leading axis."""
        start = self._offsets[id(array)] * _WORD_SIZE
        flat = words.view(np.uint8)[..., start : start + array.nbytes].view(array.dtype)
        return flat.reshape(*words.shape[:-1], *array.shape)

    def view_state(self, words: Array) -> TrainingState:
        """Return a state whose mutable arrays are views of `words`. With rows of words, each has a leading axis."""
        return self._map_arrays(lambda array: self.view_array(words, array))

    def _map_arrays(self, function: Callable[[Array], Array]) -> TrainingState:
        def map_value(value: Any, copied: Any) -> Any:
            if value is copied:  # Whatever a copy shares never changes.
                return value
            return (
                function(value)
                if isinstance(value, np.ndarray)
                else value._make(map(map_value, value, copied, strict=True))
            )

        learner, copied_storage = self._initial.learner, self._copy.learner.get_storage()
        storage = {key: map_value(value, copied_storage[key]) for key, value in learner.get_storage().items()}
        statistics = map_value(self._initial.statistics, self._copy.statistics)
        return TrainingState(learner.replace_storage(storage), statistics)
