"""Turning columns of a user's labels for states or actions into indices."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from gridq.engine.core.arrays import Ints

_INTEGER = re.compile(r"-?\d{1,15}")
_INTEGRAL_FLOAT = re.compile(r"-?\d{1,15}\.0+|-?\d\.\d+e\+(?:0\d|1[0-4])")


class LabelColumn(NamedTuple):
    labels: Sequence[Any]
    """In order of first appearance."""
    codes: Ints
    """For each row, an index into `labels`."""

    @classmethod
    def from_cells(cls, cells: Iterable[Hashable]) -> LabelColumn:
        """Return the column of `cells`."""
        encoder = make_encoder()
        codes = np.fromiter(map(encoder.__getitem__, cells), np.int64)
        return cls(list(encoder), codes)


def make_encoder() -> dict[Any, int]:
    """Return a mapping that gives each new key the next integer from 0."""
    return defaultdict(count().__next__)


def normalize_label(label: str) -> str:
    """Return the form in which `label` is compared: é is the same name as one code point or as two."""
    return unicodedata.normalize("NFC", label)


def merge_equivalent_labels(labels: Sequence[str]) -> tuple[tuple[str, ...], Ints]:
    """Return the first spelling of each name among the distinct `labels`, and each label's index among those."""
    if all(map(str.isascii, labels)):
        return tuple(labels), np.arange(len(labels))
    column = LabelColumn.from_cells(map(normalize_label, labels))
    return tuple(labels[index] for index in np.unique(column.codes, return_index=True)[1].tolist()), column.codes


def index_labels(*columns: LabelColumn) -> tuple[tuple[str, ...], list[Ints]]:
    """Return the distinct names in `columns`, and each column as indices into them.

    Integers are sorted; other names keep their order of first appearance.
    """
    column_names = [list(map(_format_label, column.labels)) for column in columns]
    names = list(dict.fromkeys(chain(*column_names)))
    if not all(map(str.isascii, names)):
        distinct_names, codes = merge_equivalent_labels(names)
        spellings = dict(zip(names, map(distinct_names.__getitem__, codes.tolist()), strict=True))
        names, column_names = list(distinct_names), [list(map(spellings.__getitem__, each)) for each in column_names]
    if all(map(_INTEGER.fullmatch, names)):
        names.sort(key=int)
    indices = {name: index for index, name in enumerate(names)}
    return tuple(names), [
        np.fromiter(map(indices.__getitem__, each), np.int64)[column.codes]
        for each, column in zip(column_names, columns, strict=True)
    ]


def _format_label(label: object) -> str:
    """A numpy array or a spreadsheet writes state 1 as 1.0, and `numpy.savetxt` as 1.000000e+00."""
    name = str(label)
    is_integral = "." in name and _INTEGRAL_FLOAT.fullmatch(name) and float(name).is_integer()
    return str(int(float(name))) if is_integral else name
