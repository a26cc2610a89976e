"""Policy iteration (Sutton and Barto, section 4.3)."""

import numpy as np

from gridq.engine.core.arrays import Floats
from gridq.engine.core.errors import NoAnswer
from gridq.engine.core.jit import to_signed
from gridq.engine.core.mdp import Mdp
from gridq.engine.planners.base import Planner
from gridq.engine.planners.equations import STOP, Equations
from gridq.engine.planners.improved_policy import ImprovedPolicy, Phase
from gridq.engine.planners.swept_values import copy_array
from gridq.engine.settings.common import POLICY
from gridq.engine.settings.specs import Settings
from gridq.engine.solvers.bellman import TIE_TOLERANCE
from gridq.engine.solvers.reachability import Reachability
lazy from gridq.engine.solvers.exact import find_proper_policy, find_stop_values, solve_optimal

MAX_SWEEP_COUNT = 500
"""An evaluation that these sweeps do not finish is solved as a linear system. A random walk could take billions."""
_EVALUATION_TOLERANCE = TIE_TOLERANCE / 100


class PolicyIteration(Planner):
    """Evaluate π until V stops changing, then make π greedy in V. An iteration is one of each."""

    name = "policy-iteration"
    title = "Policy iteration"
    summary = "evaluates a policy, improves it, and repeats"
    section = "4.3"
    parameters = (POLICY, *Planner.parameters)
    saved_attributes = {"v": "v", "policy": "policy"}

    def __init__(self, mdp: Mdp, settings: Settings) -> None:
        super().__init__(mdp, settings)
        reachability = Reachability(mdp)
        # At gamma 1 a loop that pays nothing ties with whatever a state does now, so it counts as a stop, worth 0.
        stop_values = find_stop_values(reachability, settings.gamma)
        self.equations = Equations.from_mdp(mdp, settings.gamma, stop_values)
        self.policy = ImprovedPolicy.allocate_policy(mdp.uniform_probabilities)
        self.proper_pairs = find_proper_policy(reachability, settings.gamma, stop_values)

    def assign_policy(self, mdp: Mdp, pair_probabilities: Floats) -> None:
        self.policy.probabilities[:] = self.policy.previous[:] = pair_probabilities

    def back_up(self, state: int, values: Floats) -> None:
        if self.policy.status[0]["phase"] == Phase.IMPROVING:
            self.improve_state(state, values)
        else:
            self.v[state] = self.equations.compute_policy_value(state, self.policy.probabilities, values)

    def improve_state(self, state: int, values: Floats) -> None:
        """Make the policy of `state` greedy in `values`. It changes only for a real gain, so ties cannot cycle."""
        equations = self.equations
        best_pair, best_value = STOP, equations.stop_values[state]
        for pair in equations.list_pairs(state):
            value = equations.compute_action_value(pair, values)
            if value > best_value:
                best_pair, best_value = to_signed(pair), value
        if best_value == -np.inf:  # Under an improper policy the values cannot say which action leads out.
            if self.proper_pairs[state] >= 0:
                self.policy.set_action(equations, state, self.proper_pairs[state])
            return
        gain = best_value - equations.compute_policy_value(state, self.policy.probabilities, values)
        if gain > (0.0 if best_pair == STOP else TIE_TOLERANCE * equations.compute_magnitude(best_pair, values)):
            self.policy.set_action(equations, state, best_pair)

    def begin_sweep(self) -> None:
        status = self.policy.status[0]
        if status["phase"] == Phase.EVALUATED:
            status["phase"], status["change_count"] = Phase.IMPROVING, 0
            copy_array(self.policy.probabilities, self.policy.previous)
        elif status["phase"] == Phase.IMPROVING:
            status["phase"], status["sweep_count"], status["was_solved"] = Phase.EVALUATING, 0, 0
            for state in self.states:
                if self.v.current[state] == -np.inf and self.proper_pairs[state] >= 0:
                    self.v[to_signed(state)] = 0.0  # No sweep could raise it.
        copy_array(self.v.current, self.v.previous)

    def end_sweep(self, iteration: int) -> bool:
        status = self.policy.status[0]
        if status["phase"] == Phase.IMPROVING:
            self.policy.record_changes(iteration)
            return True
        status["sweep_count"] += 1
        if self.v.is_settled(_EVALUATION_TOLERANCE):
            # At gamma 1 an improper policy has other fixed points than its values, so the solver checks them.
            status["phase"], status["needs_solver"] = Phase.EVALUATED, self.equations.discount == 1
        elif status["sweep_count"] >= MAX_SWEEP_COUNT:
            status["phase"], status["needs_solver"] = Phase.EVALUATED, True
        return False

    def needs_solver(self) -> bool:
        return bool(self.policy.status[0]["needs_solver"])

    def run_solver(self, mdp: Mdp, gamma: float) -> None:
        status, probabilities = self.policy.status[0], self.policy.probabilities
        status["needs_solver"] = False
        if ((self.proper_pairs < 0) & (self.equations.stop_values < 0))[mdp.start_states].all():
            return  # No policy has a finite value, so minus infinity everywhere would only hide what the sweeps found.
        stop_mask = mdp.has_actions & (mdp.reduce_by_state(np.add, probabilities, 0) == 0)
        try:
            exact = solve_optimal(Reachability(mdp.apply_policy(probabilities, stop_mask)), gamma)
        except NoAnswer:  # The values grow without bound, so the improvement uses those of the sweeps.
            return
        is_wrong = (exact < np.inf) & ~np.isclose(self.v.values, exact, 1e-9, 1e-9 * np.abs(mdp.expected_rewards).max())
        status["was_solved"] = is_wrong.any()
        np.copyto(self.v.values, exact, where=(exact < np.inf) & mdp.has_actions)

    def restart_sweep(self) -> None:
        super().restart_sweep()
        self.policy.status.fill(0)
        self.policy.previous[:] = self.policy.probabilities

    def get_averaged_policy(self) -> Floats | None:
        return None if self.policy.is_improving else self.policy.probabilities

    def get_improved_policy(self) -> ImprovedPolicy:
        return self.policy
