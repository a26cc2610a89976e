"""Reading a regular table by columns, in numpy's parser. It is four times as fast as `rows`, but less tolerant."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.worlds.labels import LabelColumn, make_encoder

type Column = Floats | LabelColumn


def read_columns(
    texts: Sequence[str], separator: str | None, column_count: int, number_indices: Collection[int]
) -> list[Column] | None:
    """Return the `column_count` columns of the lines `texts`, or None if they need the reader in `rows`.

    The columns in `number_indices` are arrays if all their cells are plain numbers. Otherwise they are labels too.
    """
    for float_indices in (number_indices, ()):
        encoders = {index: make_encoder() for index in range(column_count) if index not in float_indices}
        dtype = [("", np.int64 if index in encoders else np.float64) for index in range(column_count)]
        converters: dict[Any, Any] = {index: encoder.__getitem__ for index, encoder in encoders.items()}
        try:
            table = np.loadtxt(texts, dtype, None, separator, converters, ndmin=1, quotechar='"')
        except ValueError:
            continue
        columns: list[Column] = [table[name] for name in table.dtype.names or ()]
        for index, encoder in encoders.items():
            labels = [label.strip() for label in encoder]
            if '"' in "".join(labels) or (index == 0 and any(label.startswith(("#", "%", "//")) for label in labels)):
                return None  # A quote after a space, or a row that may be a comment.
            columns[index] = LabelColumn(labels, table[f"f{index}"])
        return columns
    return None
