"""Means and standard errors that can be merged, so that no sample has to be kept. NaN is a missing value."""

from typing import NamedTuple, Self

import numpy as np

from gridq.engine.core.arrays import Floats


class Moments(NamedTuple):
    counts: Floats
    mean: Floats
    squared_deviations: Floats

    @classmethod
    def from_rows(cls, rows: Floats) -> Self:
        """Return the moments of each column of `rows`."""
        mean, counts = _compute_means(rows, axis=0)
        with np.errstate(invalid="ignore", over="ignore"):
            deviations = rows - mean
            if (counts < len(rows)).any():
                deviations[np.isnan(rows)] = 0
            return cls(counts, mean, np.einsum("ij,ij->j", deviations, deviations))

    def merge_moments(self, other: Self) -> Self:
        """Return the moments of these values together with those of `other`."""
        counts = self.counts + other.counts
        with np.errstate(invalid="ignore", over="ignore"):
            share, has_both = other.counts / counts, self.counts * other.counts > 0
            mean = np.where(self.counts > 0, self.mean, other.mean)
            mean = np.where(has_both, (1 - share) * self.mean + share * other.mean, mean)
            between = np.where(has_both, np.square(other.mean - self.mean) * self.counts * share, 0)
        return type(self)(counts, mean, self.squared_deviations + other.squared_deviations + between)

    @property
    def stderr(self) -> Floats:
        """The standard error of `mean`; 0 for a single value."""
        return np.sqrt(self.squared_deviations / np.maximum(self.counts * (self.counts - 1), 1))


def compute_row_means(rows: Floats) -> Floats:
    """Return the mean of each of `rows`."""
    return _compute_means(rows, axis=1)[0]


def _compute_means(values: Floats, axis: int) -> tuple[Floats, Floats]:
    with np.errstate(invalid="ignore", over="ignore"):
        sums = values.sum(axis)
        counts = np.full(len(sums), float(values.shape[axis]))
        if np.isnan(sums).any():  # Masking is several times slower, and seldom needed.
            sums, counts = np.nansum(values, axis), counts - np.isnan(values).sum(axis)
        return sums / counts, counts
