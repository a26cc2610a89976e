"""Hiding and maximizing the panes of any tab, by adjusting the regions that it gives them."""

from collections.abc import Collection, Mapping
from functools import reduce

from textual.geometry import Region

type Regions[P] = dict[P, Region | None]


def hide_panes[P](regions: Mapping[P, Region | None], hidden: Collection[P]) -> Regions[P]:
    """Return `regions` without the panes in `hidden`. The neighbors that line one side of each grow into its space."""
    result = dict(regions)
    for pane in (pane for pane in regions if pane in hidden):
        gap, result[pane] = result[pane], None
        for axis, is_before in ((1, True), (1, False), (0, True), (0, False)) if gap else ():
            assert gap
            if neighbors := _find_neighbors(result, gap, axis, is_before):
                result |= {neighbor: _extend_region(region, gap, axis) for neighbor, region in neighbors.items()}
                break
    return result


def maximize_pane[P](regions: Mapping[P, Region | None], pane: P) -> Regions[P]:
    """Return `regions` with `pane` in the space of all the others, except for lines that span the whole width."""
    width = max(region.right for region in regions.values() if region)
    bars = {other: region for other, region in regions.items() if region and region.size == (width, 1)}
    covered = [region for other, region in regions.items() if region and other not in bars]
    return dict.fromkeys(regions) | bars | {pane: reduce(Region.union, covered) if covered else None}


def _find_neighbors[P](regions: Regions[P], gap: Region, axis: int, is_before: bool) -> dict[P, Region]:
    """Return the panes that touch `gap` along `axis`, 0 for x, if together they cover exactly that side of it."""
    across, neighbors = 1 - axis, {}
    for pane, region in regions.items():
        if region and (region.height > 1 or axis == 0):  # A single line cannot use more height.
            before, after = (region, gap) if is_before else (gap, region)
            is_within = (
                gap.corners[across] <= region.corners[across] and region.corners[across + 2] <= gap.corners[across + 2]
            )
            if before.corners[axis + 2] == after.corners[axis] and is_within:
                neighbors[pane] = region
    return neighbors if sum(region.size[across] for region in neighbors.values()) == gap.size[across] else {}


def _extend_region(region: Region, gap: Region, axis: int) -> Region:
    strip = (
        Region(region.x, gap.y, region.width, gap.height) if axis else Region(gap.x, region.y, gap.width, region.height)
    )
    return region.union(strip)
