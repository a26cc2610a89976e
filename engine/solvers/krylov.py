"""An iterative solver for x = b + Wx, for a sparse W whose LU factors would be dense.

It is BiCGSTAB, by default preconditioned by a symmetric Gauss-Seidel sweep. SciPy's calls BLAS, whose threads compete
with those of a parameter sweep, and tests only the norm of the residual, which leaves small values inaccurate.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gridq.engine.core.arrays import Floats, Ints
from gridq.engine.core.jit import kernel, to_unsigned

_TOLERANCE = 1e-15
"""For each equation's residual, relative to the magnitudes of its terms."""
_MAX_REDUCTION = 1e-10
"""The recurrence for the residual drifts from the true one, so BiCGSTAB restarts after reducing it this much."""
_MAX_RESTART_COUNT = 40


class KrylovSolver:
    def __init__(self, weights: Any) -> None:
        """Prepare to solve x = b + `weights` x, for a SciPy array in CSR format, all of one sign."""
        self._weights = weights
        self.preconditioner: Callable[[Floats], Floats] | None = None
        """Solves the system approximately for any constants, in place of the sweep."""
        rows = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
        is_diagonal = rows == weights.indices
        self._diagonal = 1 - np.bincount(rows[is_diagonal], weights.data[is_diagonal], weights.shape[0])
        with np.errstate(all="ignore"):
            scaled_weights = np.where(is_diagonal, 0, weights.data) / self._diagonal[rows]
        self._rows = weights.indptr.astype(np.uint32), weights.indices.astype(np.uint32), scaled_weights
        self._tolerance = _TOLERANCE * max(np.sqrt(np.diff(weights.indptr).max()) / 2, 1)
        # The usual choice, the first residual, breaks down when few constants are nonzero.
        self._shadow = np.random.default_rng(0).random(weights.shape[0])

    def refine_solution(self, constants: Floats, solution: Floats, max_iteration_count: int) -> bool:
        """Improve `solution` for `constants` in place, and return whether `max_iteration_count` was enough."""
        with np.errstate(all="ignore"):
            for restart in range(1, _MAX_RESTART_COUNT + 1):
                residuals = constants + self._weights @ solution - solution
                magnitudes = np.abs(constants) + np.abs(self._weights @ np.abs(solution)) + np.abs(solution)
                bounds = self._tolerance * magnitudes
                if not (is_inexact := ~(np.abs(residuals) <= bounds + 1e-300)).any():
                    return True
                # The rounding errors of large values would hide the residuals of much smaller ones.
                largest = np.abs(residuals[is_inexact]).max()
                residuals[np.abs(residuals) > largest] = 0
                # BiCGSTAB sees only the preconditioned residual, so each restart asks for a wider margin.
                reduction = max(bounds[is_inexact].min() / largest * 0.1**restart, _MAX_REDUCTION)
                correction, iteration_count = self._run_bicgstab(residuals / largest, reduction, max_iteration_count)
                if np.isfinite(correction).all():
                    solution += largest * correction
                if (max_iteration_count := max_iteration_count - iteration_count) <= 0:
                    break
        return False

    def _run_bicgstab(self, constants: Floats, reduction: float, max_iteration_count: int) -> tuple[Floats, int]:
        """Return the solution for `constants` once the residual has fallen by `reduction`, and the iteration count."""
        solution, zeros = np.zeros((2, len(constants)))

        def apply_operator(vector: Floats) -> Floats:
            if self.preconditioner:
                return self.preconditioner(vector - self._weights @ vector)
            swept = vector.copy()
            _sweep_symmetrically(*self._rows, zeros, swept)
            return np.subtract(vector, swept, swept)

        if self.preconditioner:
            residuals = self.preconditioner(constants)
        else:
            _sweep_symmetrically(*self._rows, constants / self._diagonal, residuals := zeros.copy())
        direction, rho = residuals.copy(), _compute_dot(self._shadow, residuals)
        target = reduction**2 * _compute_dot(residuals, residuals)
        for iteration in range(1, max_iteration_count + 1):
            direction_image = apply_operator(direction)
            alpha = rho / _compute_dot(self._shadow, direction_image)
            solution += alpha * direction
            residuals -= alpha * direction_image
            if not _compute_dot(residuals, residuals) > target:
                return solution, iteration
            residual_image = apply_operator(residuals)
            omega = _compute_dot(residual_image, residuals) / _compute_dot(residual_image, residual_image)
            solution += omega * residuals
            residuals -= omega * residual_image
            previous_rho, rho = rho, _compute_dot(self._shadow, residuals)
            if not _compute_dot(residuals, residuals) > target:
                return solution, iteration
            direction -= omega * direction_image
            direction *= rho / previous_rho * alpha / omega
            direction += residuals
        return solution, max_iteration_count


def _compute_dot(first: Floats, second: Floats) -> Any:
    return np.einsum("i,i", first, second)


@kernel
def _sweep_symmetrically(offsets: Ints, columns: Ints, weights: Floats, constants: Floats, values: Floats) -> None:
    one, size = to_unsigned(1), len(values)
    for step in range(2 * size - 1):
        row = to_unsigned(step if step < size else 2 * size - 2 - step)
        total, entry, stop = constants[row], to_unsigned(offsets[row]), to_unsigned(offsets[row + one])
        while entry < stop:
            total += weights[entry] * values[columns[entry]]
            entry += one
        values[row] = total
