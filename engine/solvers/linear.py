"""Linear algebra on the Markov chain of one policy."""

from functools import cached_property, partial
from typing import Any, Self

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse import csgraph, linalg

from gridq.engine.core.arrays import Bools, Floats, Ints, compute_offsets, concatenate_ranges
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.mdp import Mdp
from gridq.engine.solvers.krylov import KrylovSolver

_MAX_AMPLIFICATION = 1e14
_MAX_SMALL_SIZE = 600
_MAX_REORDERED_SIZE = 30_000
"""A larger matrix is reordered, to measure its bandwidth, only once iterating has proved slow."""
_PROBE_ITERATION_COUNT, _MAX_ITERATION_COUNT = 80, 1000
_FACTORIZATION_OPTIONS = frozendict(permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
"""The matrix is diagonally dominant, and without row exchanges rounding cannot leak into a value of 0."""


def has_sparse_factors(size: int, bandwidth: int) -> bool:
    """Return whether a matrix of that `size` and `bandwidth` factorizes cheaply, as that of a flat grid does."""
    return size <= _MAX_SMALL_SIZE or bandwidth**2 <= 16 * size


class LinearSystem:
    """The equations x = b + discount P x, where P holds the transitions of a policy among some states.

    They are solved by LU factorization where the factors stay sparse. Elsewhere, as on a random graph or a grid in
    many dimensions, states are few moves apart, and so an iterative method converges fast.
    """

    def __init__(self, mdp: Mdp, discount: float, policy: Ints, states: Ints) -> None:
        """Build the system.

        Args:
            mdp: The decision process.
            discount: The factor on each transition.
            policy: A pair for each state; -1 stops.
            states: The unknowns, in the order of every vector. All other states count as 0.
        """
        size = len(states)
        rows, outcomes = _select_outcomes(mdp, policy[states])
        indices = np.full(mdp.state_count, -1, np.int32)
        indices[states] = np.arange(size)
        columns = indices.take(mdp.next_states.take(outcomes))
        is_inside = columns >= 0
        rows, columns, weights = rows[is_inside], columns[is_inside], discount * mdp.probabilities[outcomes[is_inside]]
        offsets = compute_offsets(np.bincount(rows, minlength=size)).astype(np.int32)
        self._weights = sparse.csr_array((weights, columns, offsets), (size, size))
        self._krylov_solvers: dict[bool, KrylovSolver] = {}
        has_branches = bool(((rows[1:] == rows[:-1]) & (columns[1:] != columns[:-1])).any())
        self._is_direct = not has_branches or has_sparse_factors(size, int(np.abs(columns - rows).max()))

    @classmethod
    def from_chain(cls, chain: Mdp, discount: float, state_mask: Bools) -> Self:
        """Return the system at `discount` for the states in `state_mask` of `chain`, which has one action in each."""
        policy = np.where(chain.has_actions, chain.action_offsets[:-1].astype(np.int64), -1)
        return cls(chain, discount, policy, np.flatnonzero(state_mask))

    def solve_values(self, rewards: Floats, initial_values: Floats | None = None) -> Floats:
        """Return the expected discounted sum of `rewards` from each state. `initial_values` is a first guess."""
        return self._solve_system(rewards, initial_values, is_transposed=False)

    def solve_visits(self, start_probabilities: Floats) -> Floats:
        """Return the expected discounted number of visits to each state, given its `start_probabilities`."""
        return self._solve_system(start_probabilities, None, is_transposed=True)

    @cached_property
    def _factors(self) -> Any:
        return linalg.splu(self._build_matrix(), relax=1, panel_size=2, **_FACTORIZATION_OPTIONS)

    def _build_matrix(self) -> Any:
        return (sparse.eye_array(self._weights.shape[0], format="csr") - self._weights).tocsc()

    @cached_property
    def _has_narrow_ordering(self) -> bool:
        """Whether the factors would stay sparse after all, because only the numbering of the states is scattered."""
        indices = np.argsort(csgraph.reverse_cuthill_mckee(self._weights))
        rows, columns = self._weights.tocoo().coords
        return has_sparse_factors(len(indices), int(np.abs(indices[rows] - indices[columns]).max()))

    def _solve_iteratively(self, constants: Floats, guess: Floats | None, is_transposed: bool) -> Floats | None:
        if len(constants) <= _MAX_REORDERED_SIZE and self._has_narrow_ordering:
            return None
        if is_transposed not in self._krylov_solvers:
            weights = self._weights.T.tocsr() if is_transposed else self._weights
            self._krylov_solvers[is_transposed] = KrylovSolver(weights)
        # Only from a guess of 0 does a value that should be 0 come out exactly.
        guess = guess if guess is not None and constants.all() else np.zeros(len(constants))
        solver, solution = self._krylov_solvers[is_transposed], guess.copy()
        if solver.refine_solution(constants, solution, _PROBE_ITERATION_COUNT):
            return solution
        if self._has_narrow_ordering:
            return None
        if solver.refine_solution(constants, solution, _MAX_ITERATION_COUNT):
            return solution
        try:  # Many regions are each slow to leave. Incomplete factors capture them, at a fraction of the full cost.
            factors = linalg.spilu(self._build_matrix(), drop_tol=1e-5, fill_factor=30, **_FACTORIZATION_OPTIONS)
        except RuntimeError:
            return None
        solver.preconditioner, solution = partial(factors.solve, trans="T" if is_transposed else "N"), guess.copy()
        return solution if solver.refine_solution(constants, solution, _MAX_ITERATION_COUNT) else None

    def _solve_system(self, constants: Floats, guess: Floats | None, is_transposed: bool) -> Floats:
        if not len(constants):
            return constants
        solution = None if self._is_direct else self._solve_iteratively(constants, guess, is_transposed)
        if solution is None:
            self._is_direct = True
            try:
                solution = self._factors.solve(constants, "T" if is_transposed else "N")
            except RuntimeError:  # The matrix is singular.
                solution = np.full(len(constants), np.inf)
        if not np.abs(solution).max(initial=0) <= _MAX_AMPLIFICATION * np.abs(constants).max(initial=0):
            raise NoAnswer("episodes last too long for floating point to give exact values; lower gamma")
        return np.asarray(solution)


def find_positive_cycle(mdp: Mdp, policy: Ints, state_mask: Bools) -> list[int]:
    """Return, in order, a recurrent class of `policy` on `mdp` within `state_mask` with a positive reward, or []."""
    tails, outcomes = _select_outcomes(mdp, np.where(state_mask, policy, -1))
    heads = mdp.next_states[outcomes]
    matrix = sparse.csr_array((mdp.probabilities[outcomes], (tails, heads)), shape=(mdp.state_count, mdp.state_count))
    _, components = csgraph.connected_components(matrix, connection="strong")
    is_recurrent = state_mask & ~np.isin(components, components[tails[components[tails] != components[heads]]])
    rewarded = np.flatnonzero(is_recurrent & (mdp.expected_rewards[policy] > 0))
    return csgraph.depth_first_order(matrix, rewarded[0], return_predecessors=False).tolist() if len(rewarded) else []


def _select_outcomes(mdp: Mdp, pairs: Ints) -> tuple[Ints, Ints]:
    """Return indices into `pairs`, where -1 stops, and their possible outcomes after which the episode continues."""
    indices = np.flatnonzero(pairs >= 0)
    outcomes, offsets = concatenate_ranges(mdp.transition_offsets, pairs[indices])
    is_continuing = (mdp.terminations.take(outcomes) == 0) & (mdp.probabilities.take(outcomes) > 0)
    return np.repeat(indices, np.diff(offsets))[is_continuing], outcomes[is_continuing]
