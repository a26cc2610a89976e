"""Gaussian elimination for kernels. It does not pivot, so a matrix must be diagonally dominant, as I − γP is."""

from gridq.engine.core.arrays import Floats
from gridq.engine.core.jit import jitable


@jitable
def factorize_matrix(matrix: Floats, size: int) -> None:
    """Replace the leading `size` rows and columns of `matrix` by their LU factors."""
    for pivot in range(size):
        for row in range(pivot + 1, size):
            if matrix[row, pivot]:
                factor = matrix[row, pivot] = matrix[row, pivot] / matrix[pivot, pivot]
                subtract_multiple(matrix[row, pivot + 1 : size], factor, matrix[pivot, pivot + 1 : size])


@jitable
def solve_factorized(factors: Floats, size: int, constants: Floats) -> None:
    """Replace the first `size` of `constants` by the solution of the system with those LU `factors`."""
    for row in range(size):
        constants[row] -= _compute_dot(factors[row, :row], constants[:row])
    for row in range(size - 1, -1, -1):
        remainder = constants[row] - _compute_dot(factors[row, row + 1 : size], constants[row + 1 : size])
        constants[row] = remainder / factors[row, row]


@jitable
def subtract_multiple(target: Floats, factor: float, source: Floats) -> None:
    """Subtract `factor` times `source` from `target`."""
    for index in range(len(target)):
        target[index] -= factor * source[index]


@jitable
def _compute_dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for index in range(len(first)):
        total += first[index] * second[index]
    return total
