"""Selecting a format by its evidence: one match is read, several are offered, and none names the nearest."""

from dataclasses import replace

from gridq.engine.catalog import applies_to_world
from gridq.engine.core.errors import InputError
from gridq.engine.formats.ambiguity import AmbiguousFile, Reading
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.registry import FORMATS
from gridq.engine.worlds.base import World
from gridq.engine.worlds.registry import WORLDS

type _Candidates = dict[Format, Evidence]


def parse_source(source: Source) -> World:
    """Return the world in `source`. Raises AmbiguousFile unless the evidence or the user singles out a format."""
    if source.dialect in FORMATS:
        return FORMATS[source.dialect].parse_world(source)
    candidates = _find_candidates(source)
    (best, evidence), readings = next(iter(candidates.items())), _list_readings(candidates)
    if evidence.strength is Strength.SIGNATURE:
        return best.parse_world(source)
    if source.kind:
        world = best.parse_world(source)
        if evidence.strength is Strength.WEAK or "kind" in source.front_matter.settings:
            return world
        notes = [f"It could also be {each.description} ({each.observation}): see {each.flag}." for each in readings[1:]]
        return replace(world, source_notes=(*world.source_notes, *notes))
    if evidence.strength is Strength.MATCH and len(candidates) > 1:
        line_number = next((each.line_number for each in candidates.values() if each.line_number), None)
        raise AmbiguousFile.from_readings(readings, line_number)
    try:
        world = best.parse_world(source)
    except InputError as error:
        if error.line:
            error.cause = f"no format matches, and the nearest is {best.description}: {error.cause}"
        raise
    if evidence.strength is Strength.WEAK:
        raise AmbiguousFile.from_readings(readings[:1])
    return world


def _find_candidates(source: Source) -> _Candidates:
    """Return the formats with the strongest evidence. There is one at least, since each kind has a general format."""
    found: _Candidates = {}
    for candidate in FORMATS.values():
        if source.kind in (None, candidate.kind) and (evidence := candidate.find_evidence(source)):
            if evidence.strength is Strength.SIGNATURE:
                return {candidate: evidence}
            found[candidate] = evidence
    strength = max(evidence.strength for evidence in found.values())
    strongest = {candidate: evidence for candidate, evidence in found.items() if evidence.strength is strength}
    # A setting such as `noise` or `reward` in the front matter rules out the kinds that lack it.
    return {
        candidate: evidence
        for candidate, evidence in strongest.items()
        if all(applies_to_world(name, WORLDS[candidate.kind]) for name in source.front_matter.settings)
    } or strongest


def _list_readings(candidates: _Candidates) -> list[Reading]:
    """`kind` selects the first candidate of a kind, so any other needs `dialect`."""
    readings, kinds = [], set()
    for candidate, evidence in candidates.items():
        setting = ("dialect", candidate.name) if candidate.kind in kinds else ("kind", candidate.kind)
        readings.append(Reading(candidate.description, evidence.observation, *setting))
        kinds.add(candidate.kind)
    return readings
