"""The file formats of plots, and how a plot that gridq wrote is recognized. None of this imports matplotlib."""

import re
from pathlib import Path

from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import FilePath, expand_path

CREATOR = "gridq"
PLOT_METADATA: frozendict[str, dict[str, str | None]] = frozendict(
    png={"Software": CREATOR},
    svg={"Creator": CREATOR, "Date": None},  # Without a date, equal plots are equal files.
    pdf={"Creator": CREATOR, "CreationDate": None},
)
_MAX_PDF_BYTES = 1 << 26
_PNG_HEADER = re.compile(rb"\x89PNG\r\n\x1a\n.{29}tEXtSoftware\0%b" % CREATOR.encode(), re.DOTALL)
_SVG_HEADER = re.compile(
    rb"<\?xml [^>]*>\s*<!DOCTYPE svg [^>]*>\s*<svg [^>\n]*>\s*<metadata>.{0,600}<cc:Agent>\s*<dc:title>%b<"
    % CREATOR.encode(),
    re.DOTALL,
)
_PDF_HEADER = b"%PDF-1.4\n%\xac\xdc \xab\xba\n"
"""matplotlib's own, which a document that only embeds a plot does not have."""


def get_plot_format(path: FilePath) -> str:
    """Return the key of `PLOT_METADATA` that the suffix of `path` names. Raises InputError if there is none."""
    if (name := expand_path(path).suffix.lower().removeprefix(".")) not in PLOT_METADATA:
        raise InputError("the name of a plot must end in .png, .svg or .pdf", str(path))
    return name


def is_gridq_plot(path: Path, sample: bytes) -> bool:
    """Return whether the file at `path`, which starts with `sample`, is a plot as gridq wrote it."""
    if sample.startswith(_PDF_HEADER) and path.stat().st_size <= _MAX_PDF_BYTES:
        contents = path.read_bytes()  # Annotating a PDF appends a second cross-reference table.
        return b"/Creator (%b)" % CREATOR.encode() in contents and contents.count(b"startxref") == 1
    return bool(_PNG_HEADER.match(sample) or _SVG_HEADER.match(sample))


def describe_image(sample: bytes) -> str | None:
    """Return what kind of image or document starts with `sample`, or None if it is neither."""
    if sample.startswith(b"%PDF"):
        return "a PDF that gridq did not write"
    return "an image that gridq did not write" if sample.startswith((b"\x89PNG", b"\xff\xd8\xff")) else None
