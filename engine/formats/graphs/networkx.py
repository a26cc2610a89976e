"""An edge list as networkx writes it by default, with a dictionary of attributes: `A B {'weight': 2}`."""

import re
from functools import lru_cache
lazy import ast

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats.base import Evidence, Format, Source, Strength
from gridq.engine.formats.graphs.edges import WEIGHT_NAME, build_graph, list_data_lines
from gridq.engine.formats.rows import Row
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.graph import Graph

_VERTEX = r"(\([^()]*\)|[^\s,;{}:=]+)"
"""`grid_2d_graph` names its vertices by tuples."""
_EDGE = rf"\s*{_VERTEX}[\s,;]+{_VERTEX}[\s,;]+(\{{.*\}})\s*"


def find_evidence(source: Source) -> Evidence | None:
    """Look for lines that have two names and a dictionary."""
    edge_count = sum("{" in line.text and bool(re.fullmatch(_EDGE, line.text)) for line in source.sample)
    return Evidence(Strength.SIGNATURE, "attributes") if 2 * edge_count >= len(source.sample) > 0 else None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`. As in networkx, an edge with no weight has a weight of 1."""
    table: list[Row] = []
    titles, unweighted_count, pattern = [], 0, re.compile(_EDGE)
    for line in list_data_lines(source):
        if match := pattern.fullmatch(line.text):
            try:
                weight = _parse_weight(match[3])
            except InputError as error:
                raise InputError(error.cause, line=line.number) from None
            unweighted_count += weight is None
            table.append(Row(line.number, [match[1], match[2], weight or "1"]))
        elif table or "{" in line.text:
            raise InputError("an edge must be two names and a dictionary, as in A B {'weight': 2}", line=line.number)
        else:
            titles.append(line)
    notes = [f"Line {line.number}, {quote_value(line.text)}, is read as a title." for line in titles[:1]]
    notes += [f"Edges with no weight attribute ({unweighted_count:,}) have a weight of 1."] * bool(unweighted_count)
    title = get_title([line.text for line in titles])
    return build_graph(table, [0, 1, 2], 3, title=title, dialect="networkx", source_notes=tuple(notes))


@lru_cache(maxsize=4096)
def _parse_weight(text: str) -> str | None:
    if match := re.fullmatch(r"\{'weight': ([-+.e\d]+)\}", text):  # The usual case, at a tenth of the cost.
        return match[1]
    try:
        attributes = dict(ast.literal_eval(re.sub(r"np\.\w+\(([^()]*)\)", r"\1", text)))
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        raise InputError(f"{quote_value(text)} is not a dictionary of plain values") from None
    names = ["weight"] if "weight" in attributes else [key for key in attributes if re.fullmatch(WEIGHT_NAME, str(key))]
    if len(names) > 1:
        raise InputError(f"{names[0]!r} and {names[1]!r} could each be the weight; name one 'weight'")
    return repr(attributes[names[0]]).strip("'") or "''" if names else None


FORMAT = Format("networkx", "a networkx edge list", Graph.kind, find_evidence, parse_world)
