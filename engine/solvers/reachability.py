"""Graph searches over a decision process: which states lead to which."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gridq.engine.core.arrays import Array, Bools, Floats, Ints
from gridq.engine.core.jit import jitable, kernel, prefetch_element, to_unsigned
from gridq.engine.core.mdp import Dynamics, Mdp, Termination

ANY_TERMINATION = (Termination.GOAL, Termination.FAILURE, Termination.NEUTRAL)
_EDGE_DTYPE = np.dtype([("reward", "f8"), ("state", "u4"), ("pair", "u4"), ("termination", "u1"), ("is_slip", "?")])


class Predecessors(NamedTuple):
    """For each state, the possible outcomes that lead to it from another. One extra row holds those that terminate."""

    offsets: Ints
    edges: Array
    """Of `_EDGE_DTYPE`: all that a search reads about an outcome, which would otherwise miss the cache."""


class SearchTree(NamedTuple):
    """The result of a backward search."""

    order: Ints
    """The states reached, nearest to a target first."""
    policy: Ints
    """For each state, the pair that leads toward a target; -1 for a target or a state not reached."""
    distances: Ints
    """For each state, the number of moves to a target; -1 if it was not reached."""

    @property
    def reached_mask(self) -> Bools:
        return self.distances >= 0


class _EdgeCosts(NamedTuple):
    by_termination: Floats
    slip_penalty: float
    minimum: float


class _Heap(NamedTuple):
    keys: Floats
    items: Ints


class Reachability:
    """Searches over `mdp`, which share one predecessor index."""

    def __init__(self, mdp: Mdp) -> None:
        self.mdp = mdp

    @cached_property
    def _predecessors(self) -> Predecessors:
        mdp = self.mdp
        predecessors = Predecessors(np.zeros(mdp.state_count + 3, np.uint32), np.empty(len(mdp.rewards), _EDGE_DTYPE))
        _index_predecessors(mdp.dynamics, mdp.pair_states, predecessors)
        return predecessors._replace(offsets=predecessors.offsets[:-1])

    @cached_property
    def has_dead_ends(self) -> bool:
        """Whether an episode can continue in a state that has no action and cannot stop."""
        is_entered = np.diff(self._predecessors.offsets[:-1]) > 0
        return bool((is_entered & ~self.mdp.has_actions & (self.mdp.stop_values != 0)).any())

    @cached_property
    def _reward_scale(self) -> float:
        return float(max(self.mdp.rewards.max(initial=0), -self.mdp.rewards.min(initial=0))) or 1.0

    @property
    def all_pairs(self) -> Bools:
        return np.ones(self.mdp.pair_count, np.bool_)

    @cached_property
    def reachable_from_start(self) -> Bools:
        return self.find_reachable_states(self.mdp.start_states, self.all_pairs)

    @cached_property
    def termination_tree(self) -> SearchTree:
        """Routes from each state to any termination or stop."""
        return self.search_backward(self.all_pairs, self.mdp.stop_values == 0)

    @cached_property
    def stranded_mask(self) -> Bools:
        """The states from which no episode can end, in a world where some can."""
        mdp = self.mdp
        if not (mdp.can_terminate or mdp.requires_goal or (mdp.goal_mask & ~mdp.has_actions).any()):
            return np.zeros(mdp.state_count, np.bool_)
        return ~self.termination_tree.reached_mask & (mdp.has_actions | mdp.requires_goal)

    def find_reachable_states(self, origins: Ints, allowed_pairs: Bools) -> Bools:
        """Return which states can be reached from the states `origins` using only `allowed_pairs`."""
        visited = np.zeros(self.mdp.state_count, np.bool_)
        visited[origins] = True
        queue = np.empty(self.mdp.state_count, np.uint32)
        queue[: len(origins)] = origins
        _search_breadth_first(self.mdp.dynamics, allowed_pairs, visited, queue, len(origins))
        return visited

    def search_backward(
        self, allowed_pairs: Bools, target_mask: Bools, terminations: tuple[Termination, ...] = ANY_TERMINATION
    ) -> SearchTree:
        """Return Dijkstra's search backward by `allowed_pairs`, from `target_mask` and the given `terminations`.

        It prefers intended moves to slips, and the goal to other terminations; then cheap routes, then short ones.
        """
        state_count = self.mdp.state_count
        penalty = self._reward_scale * 4 * state_count
        termination_costs = np.full(len(Termination), np.inf)
        for termination in terminations:
            termination_costs[termination] = 0 if termination is Termination.GOAL else penalty
        edge_costs = _EdgeCosts(termination_costs, penalty, self._reward_scale * 1e-7)
        # One extra node stands for the end of an episode, and is settled first.
        costs = np.append(np.where(target_mask, 0.0, np.inf), -np.inf)
        order = np.empty(state_count + 1, np.uint32)
        tree = SearchTree(order, np.full(state_count, -1, np.int32), np.full(state_count + 1, -1, np.int32))
        capacity = len(self.mdp.next_states) + state_count + 1
        heap = _Heap(np.empty(capacity), np.empty(capacity, np.uint32))
        is_settled = np.zeros(state_count + 1, np.bool_)
        count = _run_dijkstra(self._predecessors, allowed_pairs, edge_costs, costs, is_settled, heap, tree)
        return SearchTree(order[1:count], tree.policy, tree.distances[:-1])

    def prune_pairs(self, allowed_pairs: Bools, safe_mask: Bools) -> Bools:
        """Return `allowed_pairs` less those that can lead to a state outside `safe_mask` with no pair left."""
        mdp = self.mdp
        remaining_counts = mdp.reduce_by_state(np.add, allowed_pairs.astype(np.int32), 0) + safe_mask
        dead_ends = np.flatnonzero(remaining_counts == 0)
        stack = np.empty(mdp.state_count, np.uint32)
        stack[: len(dead_ends)] = dead_ends
        pruned = allowed_pairs.copy()
        _prune_unsafe_pairs(self._predecessors, pruned, remaining_counts, stack, len(dead_ends))
        return pruned


@kernel
def _index_predecessors(dynamics: Dynamics, pair_states: Ints, predecessors: Predecessors) -> None:
    """A counting sort. The offsets start as zeros with one spare, and serve as its counts and then its cursors."""
    action_offsets, transition_offsets, probabilities, next_states, rewards, terminations = dynamics
    offsets, edges = predecessors
    one, end_node = to_unsigned(1), to_unsigned(len(action_offsets) - 1)
    for shift in range(2, 0, -1):
        outcome = to_unsigned(0)
        for pair in range(to_unsigned(len(pair_states))):
            state, stop = pair_states[pair], transition_offsets[pair + one]
            while outcome < stop:
                node = to_unsigned(next_states[outcome]) if terminations[outcome] == Termination.NONE else end_node
                if node != state and probabilities[outcome] > 0:
                    index = offsets[node + to_unsigned(shift)]
                    offsets[node + to_unsigned(shift)] = index + one
                    if shift == 1:
                        edge = edges[index]
                        edge["reward"], edge["state"], edge["pair"] = rewards[outcome], state, pair
                        edge["termination"] = terminations[outcome]
                        edge["is_slip"] = outcome != transition_offsets[pair]
                outcome += one
        for row in range(1, len(offsets) if shift == 2 else 0):
            offsets[row] += offsets[row - 1]


@kernel
def _search_breadth_first(dynamics: Dynamics, allowed_pairs: Bools, visited: Bools, queue: Ints, tail: int) -> None:
    head = 0
    while head < tail:
        state = queue[head]
        head += 1
        for pair in range(dynamics.action_offsets[state], dynamics.action_offsets[state + 1]):
            if allowed_pairs[pair]:
                for outcome in range(dynamics.transition_offsets[pair], dynamics.transition_offsets[pair + 1]):
                    next_state = dynamics.next_states[outcome]
                    if (
                        not visited[next_state]
                        and dynamics.probabilities[outcome] > 0
                        and dynamics.terminations[outcome] == Termination.NONE
                    ):
                        visited[next_state], queue[tail] = True, next_state
                        tail += 1


@kernel
def _prune_unsafe_pairs(
    predecessors: Predecessors, allowed: Bools, remaining_counts: Ints, stack: Ints, size: int
) -> None:
    while size:
        size -= 1
        dead_end = stack[size]
        for index in range(predecessors.offsets[dead_end], predecessors.offsets[dead_end + 1]):
            pair, state = predecessors.edges[index]["pair"], predecessors.edges[index]["state"]
            if allowed[pair]:
                allowed[pair] = False
                remaining_counts[state] -= 1
                if remaining_counts[state] == 0:
                    stack[size] = state
                    size += 1


@kernel
def _run_dijkstra(
    predecessors: Predecessors,
    allowed_pairs: Bools,
    edge_costs: _EdgeCosts,
    costs: Floats,
    is_settled: Bools,
    heap: _Heap,
    tree: SearchTree,
) -> int:
    """Fill `tree`, and return the number of nodes settled."""
    (order, policy, distances), (offsets, edges) = tree, predecessors
    end_node, heap_size, settled_count = len(costs) - 1, 0, 0
    for node in range(end_node, -1, -1):  # Nondecreasing keys already form a heap.
        if costs[node] < np.inf:
            heap.keys[heap_size], heap.items[heap_size], distances[node] = costs[node], node, 0
            heap_size += 1
    found_count = heap_size
    while settled_count < found_count:  # What then remains in the heap is superseded.
        heap_size -= 1
        node = _pop_heap(heap, heap_size)
        if is_settled[node]:
            continue
        is_settled[node], order[settled_count] = True, node
        settled_count += 1
        for offset in range(0, 12, 3):  # The next node is probably already at the top of the heap.
            prefetch_element(edges, offsets[heap.items[0]] + offset)
        for index in range(offsets[node], offsets[node + 1]):
            edge = edges[to_unsigned(index)]
            state, pair = edge["state"], edge["pair"]
            if is_settled[state]:
                continue
            if node == end_node:
                cost = edge_costs.by_termination[edge["termination"]] - edge["reward"]
            else:
                cost = costs[node] + max(-edge["reward"], 0.0) + edge_costs.minimum
            cost += edge["is_slip"] * edge_costs.slip_penalty
            if (cost < costs[state] or (cost == costs[state] and pair < policy[state])) and allowed_pairs[pair]:
                found_count += distances[state] < 0
                costs[state], policy[state], distances[state] = cost, pair, distances[node] + 1
                _push_heap(heap, heap_size, cost, state)
                heap_size += 1
    return settled_count


@jitable
def _pop_heap(heap: _Heap, new_size: int) -> int:
    keys, items = heap
    top: int = items[0]
    parent, child = 0, 1
    while child < new_size:
        child += int(child + 1 < new_size and keys[child + 1] < keys[child])
        if keys[new_size] <= keys[child]:
            break
        keys[parent], items[parent] = keys[child], items[child]
        parent, child = child, 2 * child + 1
    keys[parent], items[parent] = keys[new_size], items[new_size]
    return top


@jitable
def _push_heap(heap: _Heap, old_size: int, key: float, item: int) -> None:
    keys, items = heap
    index = old_size
    while index and key < keys[(index - 1) >> 1]:
        keys[index], items[index] = keys[(index - 1) >> 1], items[(index - 1) >> 1]
        index = (index - 1) >> 1
    keys[index], items[index] = key, item
