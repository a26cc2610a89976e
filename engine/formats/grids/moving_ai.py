"""A map of the Moving AI benchmarks: `type`, `height`, `width` and `map`, then packed rows."""

import re
from dataclasses import replace

from gridq.engine.core.errors import InputError
from gridq.engine.formats import rows
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.grids.symbols import build_labyrinth
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Row
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.grid.base import validate_shape
from gridq.engine.worlds.grid.labyrinth import Labyrinth

_HEADER = r"(?im)^[ \t]*type\s+\w+\s+height\s+(\d{1,18})\s+width\s+(\d{1,18})\s+map[ \t]*$"


def find_evidence(source: Source) -> Evidence | None:
    """Look for the header."""
    return Evidence(Strength.SIGNATURE, "its header") if _find_header(source) else None


def parse_world(source: Source) -> Labyrinth:
    """Return the labyrinth in `source`."""
    if not (header := _find_header(source)):
        raise InputError("a Moving AI map must begin with the lines type, height, width and map")
    shape = validate_shape([int(header[1]), int(header[2])])
    rows.validate_line_count(source.texts)
    preamble = header.string[: header.end()].split("\n")
    table = [Row(line.number, line.text.strip()) for line in rows.drop_blanks(source.lines[len(preamble) :])]
    if (actual := (len(table), rows.get_common_width(table) if table else 0)) != shape:
        raise InputError(f"the header declares {shape[0]}x{shape[1]} cells but {actual[0]}x{actual[1]} follow")
    source.front_matter.body_comments += preamble
    title = get_title(header.string[: header.start()].strip().split("\n"))
    return replace(build_labyrinth(table, source, "movingai"), title=title)


def _find_header(source: Source) -> re.Match[str] | None:
    return re.search(_HEADER, "\n".join(line.text for line in source.head[: 4 * MAX_PREAMBLE_LINE_COUNT]))


FORMAT = Format("moving-ai-map", "a Moving AI map", Labyrinth.kind, find_evidence, parse_world)
