"""Weighted graphs. An action follows an edge, and its reward is minus the edge's weight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from gridq.engine.core.arrays import Floats, Ints, compute_offsets
from gridq.engine.core.errors import InputError
from gridq.engine.core.mdp import Mdp, Termination
from gridq.engine.core.traits import LearnerTraits, TargetPolicy
from gridq.engine.settings import common
from gridq.engine.settings.parsers import BOOLEAN
from gridq.engine.settings.specs import Overrides, Setting, SettingGroup, Settings
from gridq.engine.worlds.base import Layout, get_route_defaults
from gridq.engine.worlds.labels import LabelColumn, merge_equivalent_labels
from gridq.engine.worlds.named_states import NamedStates
from gridq.engine.worlds.tasks import PathMeasure, ReachGoal, Task

MAX_EDGE_COUNT = 2_000_000
DIRECTED = Setting(
    "directed", SettingGroup.WORLD, BOOLEAN, False, "Edges lead one way.", "no, unless the format says so"
)


def validate_edge_count(edge_count: int) -> None:
    """Raise InputError if `edge_count` is over the limit."""
    if edge_count > MAX_EDGE_COUNT:
        raise InputError(f"the graph is over the limit of {MAX_EDGE_COUNT:,} edges")


@dataclass(frozen=True, eq=False, kw_only=True)
class Graph(NamedStates):
    kind = "graph"
    description = "a graph"
    layout = Layout.GRAPH
    parameters = (common.START, common.GOAL, DIRECTED, common.PATH_FROM, common.PATH_STEPS)
    state_noun = "vertex"
    state_noun_plural = "vertices"
    has_file_format = True
    has_fixed_actions = False
    unreachable_message = "the goal {goal} cannot be reached from {start}: no route joins them"

    vertices: tuple[str, ...]
    """In order of first appearance."""
    edges: Ints
    """A row for each edge: the indices of its tail and head."""
    weights: Floats
    is_symmetric: bool = False
    """Whether the source gave each edge in both directions, which `directed` then cannot change."""

    @classmethod
    def from_edges(
        cls, tails: Sequence[str], heads: Sequence[str], weights: Floats, vertices: Sequence[str] = (), **metadata: Any
    ) -> Self:
        """Return the graph with edges from `tails` to `heads` of the given `weights`.

        Any `vertices` come first, and need no edge. `metadata` sets other fields.
        """
        validate_edge_count(len(weights))
        column = LabelColumn.from_cells(chain(vertices, chain.from_iterable(zip(tails, heads, strict=True))))
        names, indices = merge_equivalent_labels(column.labels)
        edges = indices[column.codes[len(vertices) :]].astype(np.int32).reshape(-1, 2)
        return cls(vertices=names, edges=edges, weights=weights, **metadata)

    def is_directed(self, settings: Settings) -> bool:
        """Return whether each of `edges` leads only from its tail to its head under `settings`."""
        return bool(settings.directed and not self.is_symmetric)

    def get_state_names(self) -> tuple[str, ...]:
        return self.vertices

    @property
    def size_text(self) -> str:
        return f"{len(self.vertices):,} vertices, {len(self.edges):,} edges"

    @property
    def action_names(self) -> tuple[str, ...]:
        return self.vertices

    def get_task(self, settings: Settings, learner: type[LearnerTraits]) -> Task:
        return ReachGoal(default_metric="right", path_measure=PathMeasure.COST)

    def get_notes(self, settings: Settings) -> list[str]:
        notes = list(self.source_notes)
        if settings.start is None:
            notes.append(f"No start is set: using the first vertex named, {self.format_state(0)}.")
        if settings.goal is None:
            notes.append(f"No goal is set: using the last vertex named, {self.format_state(-1)}.")
        return notes

    def describe_assumed_endpoints(self, settings: Settings) -> str:
        roles = [role for role in ("start", "goal") if getattr(settings, role) is None]
        flags = " and ".join(f"--{role}" for role in roles)
        return (
            f"gridq chose the {' and the '.join(roles)} by the order of the file, so specify {flags}" if roles else ""
        )

    def get_defaults(self, overrides: Overrides, learner: type[LearnerTraits]) -> dict[str, Any]:
        if learner.target_policy is not TargetPolicy.GREEDY:
            # Complete returns need whole random walks. The limit is only for walks that can never end.
            walk_length = min(10 * self.size**2, 1_000_000) if learner.requires_episode_end else 0
            return {"random_starts": True, "max_steps": max(walk_length, 1000)}
        return get_route_defaults(self.weights, has_positive_cycles=bool((self.weights < 0).any())) | {"max_steps": 20}

    def is_stochastic(self, settings: Settings) -> bool:
        return False

    def describe_unbounded_cycle(self, cycle: str, settings: Settings) -> str:
        hint = (
            ""
            if settings.directed or self.is_symmetric
            else " (without --directed, a negative edge is a cycle by itself)"
        )
        return f"there is no cheapest route: the negative cycle {cycle} lies on a route to the goal{hint}"

    def build_mdp(self, settings: Settings) -> Mdp:
        vertex_count = len(self.vertices)
        start = 0 if settings.start is None else self.parse_state(settings.start)
        goal = vertex_count - 1 if settings.goal is None else self.parse_state(settings.goal)
        (tails, heads), weights = self.edges.T, self.weights
        if not self.is_directed(settings):
            tails, heads, weights = np.concat([tails, heads]), np.concat([heads, tails]), np.tile(weights, 2)
        # Of parallel edges only the cheapest matters, so an action is identified by its next vertex.
        keys, edge_pairs = np.unique(tails.astype(np.int64) * vertex_count + heads, return_inverse=True)
        costs = np.full(len(keys), np.inf)
        np.minimum.at(costs, edge_pairs, weights)
        tails, heads = np.divmod(keys, vertex_count)
        tails, heads, costs = (column[tails != goal] for column in (tails, heads, costs))
        goal_mask = np.arange(vertex_count) == goal
        return Mdp(
            action_offsets=compute_offsets(np.bincount(tails, minlength=vertex_count)),
            actions=heads.astype(np.int32),
            transition_offsets=np.arange(len(heads) + 1, dtype=np.uint32),
            probabilities=np.ones(len(heads)),
            next_states=heads.astype(np.uint32),
            rewards=0.0 - costs,
            terminations=goal_mask[heads] * np.uint8(Termination.GOAL),
            executed_actions=heads.astype(np.int32),
            stop_values=np.where(goal_mask, 0.0, -np.inf),
            goal_mask=goal_mask,
            start_states=np.array([start], np.uint32),
            start_probabilities=np.ones(1),
            requires_goal=True,
        )

    def encode_fields(self) -> dict[str, Any]:
        fields = {"vertices": self.vertices, "edges": self.edges, "weights": self.weights}
        return {**fields, "symmetric": True} if self.is_symmetric else fields

    @classmethod
    def decode_fields(cls, record: Mapping[str, Any]) -> dict[str, Any]:
        fields = {"vertices": tuple(record["vertices"]), "edges": record["edges"], "weights": record["weights"]}
        return fields | {"is_symmetric": bool(record.get("symmetric"))}
