"""A graph with a line for each vertex and its neighbors: `A: B(2), C(3)`, `1  2,4  3,1`, or just `A B C`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.formats import rows
from gridq.engine.formats.base import HEAD_LINE_LENGTH, Evidence, Format, Source, Strength
from gridq.engine.formats.graphs.edges import infer_direction, list_data_lines, validate_neighbors
from gridq.engine.formats.rows import MAX_PREAMBLE_LINE_COUNT, Line, is_number
from gridq.engine.formats.titles import get_title
from gridq.engine.worlds.graph import Graph

_DELIMITER = r"(?::|\s->|\s→)(?:\s|$)"
_DOT_OPENING = r"\s*(strict\s+)?(di)?graph\b[^:{]*\{"
_UNSPACED_ENTRY = r"(\w+):([\w,]+)"
_NAME, _WEIGHT = r"(?<![^\s,;:=()])([^\s,;:=()]++)", r"([-+]?[\d.]++(?:[eE][-+]?\d++)?)"
_BARE_NEIGHBOR = rf"{_NAME}()"
_SPACED_NEIGHBOR = r"([^\s,;:=()]++(?: [^\s,;:=()]++)*+)()"
_WEIGHTED_NEIGHBORS = (
    rf"\(\s*{_NAME}\s*,\s*{_WEIGHT}\s*\)",
    rf"{_NAME}\s*\(\s*{_WEIGHT}\s*\)",
    rf"{_NAME}\s*[:=]\s*{_WEIGHT}",
    rf"{_NAME},{_WEIGHT}(?=[\s;]|$)",
    rf"{_NAME} +{_WEIGHT}(?=\s*(?:[,;]|$))",
)


class _Entry(NamedTuple):
    line: Line
    vertex: str
    neighbors: str
    has_delimiter: bool


def find_evidence(source: Source) -> Evidence | None:
    """Look for a colon or an arrow after each vertex, for `neighbor,weight` pairs, or for ragged rows of vertices."""
    entries = list(map(_split_entry, source.sample))
    if 2 * sum(entry.has_delimiter for entry in entries) > max(len(entries), 0 if source.kind else 2):
        words = {*re.findall(r"\w+", entry.neighbors) for entry in entries}
        is_certain = source.kind or any(entry.vertex.rpartition(" ")[2] in words for entry in entries)
        return Evidence(Strength.SIGNATURE if is_certain else Strength.WEAK, "each line has a colon or an arrow")
    entries = entries[_count_titles(entries) :]
    vertices = {entry.vertex for entry in entries}
    token_lists = [entry.neighbors.split() for entry in entries]
    tokens, lengths = [*each for each in token_lists], list(map(len, token_lists))
    if (
        not tokens
        or len(vertices) < max(len(entries), 2)
        or not all(re.fullmatch(r"\w[\w.-]*", name) for name in vertices)
    ):
        return None
    is_truncated = any(len(line.text) == HEAD_LINE_LENGTH for line in source.sample)
    is_complete = source.is_sample_complete and not is_truncated
    pair_count = sum(bool(re.fullmatch(rf"\w[\w.-]*,{_WEIGHT}", token)) for token in tokens)
    if 10 * pair_count >= 9 * len(tokens) and (not is_complete or vertices & {each.split(",")[0] for each in tokens}):
        # Equally long rows of numbers could be payoffs with decimal commas.
        may_be_payoffs = len(set(lengths)) == 1 and all(map(is_number, vertices))
        return Evidence(Strength.MATCH if may_be_payoffs else Strength.SIGNATURE, "pairs of a neighbor and a weight")
    # The first two rows of an edge list may be shorter than the rest, since they can be counts.
    is_ragged = len(set(lengths[2:])) > 1 or max(lengths[:2]) > lengths[-1]
    is_irregular = 10 * max(map(lengths.count, lengths)) < 9 * len(lengths) and all(map(str.isalnum, tokens))
    if is_ragged and not is_truncated and (vertices.issuperset(tokens) if is_complete else is_irregular):
        is_certain = source.kind or not any(map(is_number, vertices))
        return Evidence(Strength.SIGNATURE if is_certain else Strength.WEAK, "each row begins with a different vertex")
    return None


def parse_world(source: Source) -> Graph:
    """Return the graph in `source`. Bare rows are undirected, since networkx lists such an edge only once."""
    entries = list(map(_split_entry, list_data_lines(source)))
    for line in (entry.line for entry in entries[:MAX_PREAMBLE_LINE_COUNT] if re.match(_DOT_OPENING, entry.line.text)):
        raise InputError(
            "gridq does not read Graphviz's DOT; write a line such as A B 1 for each edge", line=line.number
        )
    title_count = _count_titles(entries)
    titles, entries = [entry.line for entry in entries[:title_count]], entries[title_count:]
    entries = _drop_terminators(entries)
    pattern = _select_pattern(entries)
    if pattern == _BARE_NEIGHBOR:
        _refuse_alternating_weights(entries)
    tails, heads, weights, line_numbers = [], [], [], []
    for line, vertex, text, _ in entries:
        if not vertex or re.sub(pattern, "", text).strip(" \t,;"):
            cause = f"expected a vertex, then neighbors written as on the other lines, got {quote_value(line.text)}"
            raise InputError(cause, line=line.number)
        for head, weight in re.findall(pattern, text):
            tails.append(vertex)
            heads.append(head)
            weights.append(weight or "1")
            line_numbers.append(line.number)
    if not tails:
        raise InputError("the file has no edges; write each vertex's neighbors after it")
    validate_neighbors([entry.vertex for entry in entries], heads, entries[0].line.number)
    notes = [f"Line {line.number}, {quote_value(line.text)}, is not read as a vertex." for line in titles[:1]]
    is_weighted = pattern not in (_BARE_NEIGHBOR, _SPACED_NEIGHBOR)
    graph = Graph.from_edges(
        tails,
        heads,
        rows.parse_numbers(weights, line_numbers) if is_weighted else np.ones(len(tails)),
        [entry.vertex for entry in entries],
        title=get_title([line.text for line in titles if not is_number(line.text)]),
        dialect="adjacency list",
        source_notes=(*notes, *["Each name after a vertex is a neighbor, at a weight of 1."] * (not is_weighted)),
    )
    return infer_direction(graph) if is_weighted or any(entry.has_delimiter for entry in entries) else graph


def _split_entry(line: Line) -> _Entry:
    text = re.sub(r"""["'\[\]{}]""", "", line.text).strip()
    if ":" in text and (match := re.fullmatch(_UNSPACED_ENTRY, text)):
        return _Entry(line, match[1], match[2], True)
    if delimiter := re.search(_DELIMITER, text):
        neighbors = re.sub("->|→", ",", text[delimiter.end() :]).strip(" \t,;")
        return _Entry(line, text[: delimiter.start()].strip(), neighbors, True)
    if re.match(r"[^\s,;]+[,;]", text):  # A spreadsheet's row.
        text = re.sub("[,;]", " ", text)
    vertex, neighbors, *_ = *text.split(maxsplit=1), "", ""
    return _Entry(line, vertex, neighbors, False)


def _drop_terminators(entries: list[_Entry]) -> list[_Entry]:
    """Return `entries` without the word, such as NULL, that ends a list of neighbors or stands for an empty one."""
    vertices = {entry.vertex for entry in entries}
    # -1 could be a weight too, so it counts only if every list ends in it, and some list has nothing else.
    is_terminated = all(each.neighbors.endswith("-1") for each in entries) and any(
        each.neighbors == "-1" for each in entries
    )
    pattern = re.compile(rf"(?i)(?:^|[\s,;])(null|nil|none|-|∅{'|-1' * is_terminated})$")
    for index, entry in enumerate(entries):
        if (match := pattern.search(entry.neighbors[-8:])) and match[1] not in vertices:
            entries[index] = entry._replace(neighbors=entry.neighbors.removesuffix(match[1]).rstrip(" \t,;"))
    return entries


def _refuse_alternating_weights(entries: list[_Entry]) -> None:
    """Raise InputError if every second number after a vertex is more probably a weight than a neighbor."""
    vertices, token_lists = {entry.vertex for entry in entries}, [rows.split_tokens(each.neighbors) for each in entries]
    if any(len(tokens) % 2 or not vertices.issuperset(tokens[::2]) for tokens in token_lists):
        return
    for entry, tokens in zip(entries, token_lists, strict=True):
        if all(map(is_number, tokens)) and (len(set(tokens)) < len(tokens) or not vertices.issuperset(tokens)):
            cause = "these numbers could be neighbors, or pairs of a neighbor and a weight"
            raise InputError(f"{cause}; write a pair as 2(7), or an edge list", line=entry.line.number)


def _count_titles(entries: Sequence[_Entry]) -> int:
    """A title has several characters and shares no word with the lines below. A count may follow it."""
    words = [set(re.findall(r"\w+", entry.line.text)) for entry in entries[:1000]]
    for index, entry in enumerate(entries[:-1][:MAX_PREAMBLE_LINE_COUNT]):
        is_count = entry.line.text.strip() == str(len(entries) - index - 1) and entries[index + 1].vertex in ("0", "1")
        names = {word for word in words[index] if not word.isdecimal()}
        is_title = any(len(name) > 2 for name in names) and all(names.isdisjoint(each) for each in words[index + 1 :])
        if not (is_count or (is_title and not (entry.has_delimiter and entry.neighbors))):
            return index
    return 0


def _select_pattern(entries: Sequence[_Entry]) -> str:
    """Return the pattern of a neighbor and its weight that most `entries` follow."""
    texts = [entry.neighbors for entry in entries[:1000] if entry.neighbors]
    has_delimiter = any(entry.has_delimiter for entry in entries[:1000])
    vertices = [entry.vertex for entry in entries]
    for pattern in _WEIGHTED_NEIGHBORS:
        matches = [re.findall(pattern, text) for text in texts if not re.sub(pattern, "", text).strip(" \t,;")]
        # After "1:", both "2,4" and "2 4" could be two neighbors, unless another line has several such pairs.
        is_ambiguous = (
            pattern in _WEIGHTED_NEIGHBORS[-2:]
            and (has_delimiter or pattern == _WEIGHTED_NEIGHBORS[-1])
            and all(len(pairs) == 1 and is_number(pairs[0][0]) for pairs in matches)
            and len(set(vertices)) == len(vertices)
        )
        if 2 * len(matches) > len(texts) and not is_ambiguous:
            return pattern
    has_weights = not any(map(is_number, vertices)) and any(map(is_number, rows.split_tokens(" ".join(texts))))
    if has_weights:
        return rf"{_NAME}[\s,;]+{_WEIGHT}"
    has_spaced_names = any(" " in vertex for vertex in vertices) or (
        any("," in text for text in texts) and not all(map(is_number, vertices))
    )
    return _SPACED_NEIGHBOR if has_spaced_names else _BARE_NEIGHBOR


FORMAT = Format("adjacency-list", "an adjacency list", Graph.kind, find_evidence, parse_world)
