"""Positions for the vertices of a small graph."""

from functools import lru_cache

import numpy as np

from gridq.engine.core.arrays import Floats

type Edges = tuple[tuple[int, int], ...]


@lru_cache(maxsize=8)
def embed_graph(count: int, edges: Edges) -> Floats:
    """Return `count` points in the unit square, by stress majorization: their distances resemble those by `edges`."""
    distances = np.full((count, count), np.inf)
    tails, heads = np.transpose(edges)
    distances[tails, heads] = distances[heads, tails] = 1
    np.fill_diagonal(distances, 0)
    for vertex in range(count):
        distances = np.minimum(distances, distances[:, [vertex]] + distances[vertex])
    distances[np.isinf(distances)] = distances[np.isfinite(distances)].max() + 1
    angles = np.arange(count) * 2 * np.pi / count
    points = np.array([np.cos(angles), np.sin(angles)]).T * distances.max()
    weights = np.divide(1, distances**2, out=np.zeros_like(distances), where=distances > 0)
    for vertex in np.tile(np.arange(count), 80 * (count > 1)):
        offsets = points[vertex] - points
        targets = points + offsets * (distances[vertex] / (np.hypot(*offsets.T) + 1e-9))[:, None]
        points[vertex] = weights[vertex] @ targets / weights[vertex].sum()
    # Rotate the principal axis to the horizontal, with the first vertex at the top left.
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    points *= np.where(points[0] > 0, -1, 1)
    center, extent = (points.max(axis=0) + points.min(axis=0)) / 2, np.maximum(np.ptp(points, axis=0), [1e-9, 0.8])
    return np.asarray(0.5 + (points - center) / extent)
