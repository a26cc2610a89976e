"""The guard against replacing a file that gridq did not write as the same kind of output."""

import csv
import json
import re
import zipfile
from contextlib import suppress
from enum import Enum
from pathlib import Path

import numpy as np

from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import (
    FilePath,
    expand_path,
    find_descriptor,
    has_zip_signature,
    translate_os_errors,
    validate_writable,
)
from gridq.engine.formats.loader import load
from gridq.engine.io.plot_formats import describe_image, get_plot_format, is_gridq_plot
from gridq.engine.io.run_codec import DOCUMENT_MEMBER, FORMAT_NAME

_SAMPLE_BYTES = 1 << 16
_MAX_DOCUMENT_BYTES = 1 << 28
_SERIES_HEADER = re.compile(
    r"episodes,updates,(steps,return,arrived,failed|error,largest_value)"
    r"|file,passed,mistake,message,command,[\w,]+"
    r"|panel,kind,label,x,y,stderr,seeds"
    r"|(\w+,)*seed,arrived,[\w,]+,updates_done,episodes_done[\w,]*"
)
_TABLE_HEADER = re.compile(
    r"(?P<keys>from,to|row,col|axis0(,axis\d)*|first,second|vertex|board|capital|state|state,action(?=,q))"
    r"(,(q|value|topology)|(,(up|down|left|right|(plus|minus)_\w+|\d+))+)"
)


class OutputKind(Enum):
    RUN = "a saved run"
    CSV = "a CSV export"
    SCREENSHOT = "a screenshot"
    PLOT = "a plot"
    MAP = "a map"
    """Never recognized as gridq's own, since people edit maps in other programs."""


def validate_output(path: FilePath, kind: OutputKind, force: bool = False, force_hint: str = "force=True") -> None:
    """Raise InputError unless an output of `kind` may be written to `path`.

    With `force`, any writable file may be replaced. `force_hint` is how the user would request that.
    """
    if kind is OutputKind.PLOT:
        get_plot_format(path)
    validate_writable(path)
    if not force and (contents := describe_protected_contents(path, kind)):
        cause = f"this file holds {contents}, which writing would destroy; choose another name, or add {force_hint}"
        raise InputError(cause, str(path))


def describe_protected_contents(path: FilePath, kind: OutputKind) -> str | None:
    """Return what the file at `path` holds, or None if an output of `kind` may replace it without confirmation."""
    target = expand_path(path)
    with translate_os_errors(path, "read"):
        if find_descriptor(path) is not None or not target.is_file() or not target.stat().st_size:
            return None
        with target.open("rb") as file:
            head = file.read(_SAMPLE_BYTES)
    sample = head.decode(errors="replace")
    if existing_kind := OutputKind.PLOT if is_gridq_plot(target, head) else _identify_output(target, sample):
        return None if existing_kind is kind else existing_kind.value
    if description := describe_image(head):
        return description
    if has_zip_signature(target):
        return "a zip archive, such as an office document or numpy's .npz"
    if target.stat().st_size <= _SAMPLE_BYTES:
        with suppress(InputError):
            return f"data that reads as {load(target.absolute()).description}"
    return "binary data" if "\0" in sample else "text that gridq did not export"


def _identify_output(path: Path, sample: str) -> OutputKind | None:
    if has_zip_signature(path):
        return OutputKind.RUN if _is_saved_run(path) else None
    if sample.startswith('<svg class="rich-terminal"') and ">gridq</text>" in path.read_text(errors="replace"):
        return OutputKind.SCREENSHOT
    return OutputKind.CSV if _is_csv_export(sample) else None


def _is_saved_run(path: Path) -> bool:
    # The zip, .npy and JSON parsers raise many types.
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        if (member := archive.getinfo(f"{DOCUMENT_MEMBER}.npy")).file_size <= _MAX_DOCUMENT_BYTES:
            with archive.open(member) as file:
                return bool(json.loads(np.lib.format.read_array(file).tobytes())["format"] == FORMAT_NAME)
    return False


def _is_csv_export(sample: str) -> bool:
    """A table's header could be a user's too, so its numbers must also be spelled as `format_csv` spells them."""
    header, *lines = sample.split("\n")
    if _SERIES_HEADER.fullmatch(header):
        return True
    if not (match := _TABLE_HEADER.fullmatch(header)):
        return False
    key_count = match["keys"].count(",") + 1
    try:
        fields = [field for row in csv.reader(lines[:-1]) for field in row[key_count:]]
        return bool(fields) and all(repr(float(field)) == field for field in fields if field)
    except ValueError, csv.Error:
        return False
