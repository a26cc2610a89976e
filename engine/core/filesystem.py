"""Reading and writing whole files, with errors that a user can act on."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
lazy import tempfile

from gridq.engine.core.errors import InputError, quote_value

type FilePath = str | os.PathLike[str]

MAX_TEXT_BYTES = 120_000_000
"""Enough for the largest grid allowed, as `numpy.savetxt` writes it."""
STANDARD_INPUT = "-"
_STANDARD_DESCRIPTORS = {"/dev/stdout": 1, "/dev/stderr": 2}


def expand_path(path: FilePath) -> Path:
    """Return `path` with a leading `~` expanded if it names a home directory, and otherwise as it is."""
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise InputError(f"expected the name of a file, got {quote_value(path)}")
    try:
        return Path(path).expanduser()
    except RuntimeError:  # No such user, as in ~maze.txt.
        return Path(path)


def find_descriptor(path: FilePath) -> int | None:
    """Return the open file descriptor that `path` stands for, as /dev/stdout does, or None."""
    match = re.fullmatch(r"/(?:dev|proc/self)/fd/(\d{1,9})", str(path))
    return int(match[1]) if match else _STANDARD_DESCRIPTORS.get(str(path))


@contextmanager
def translate_os_errors(path: FilePath, verb: str) -> Iterator[None]:
    """Turn an OSError into an InputError saying that gridq cannot `verb` the file at `path`."""
    try:
        yield
    except BrokenPipeError:  # A reader such as head has finished, which is no error.
        raise
    except OSError as error:
        raise InputError(f"cannot {verb} it: {(error.strerror or str(error)).lower()}", str(path)) from None


def read_text(path: FilePath) -> str:
    """Return the UTF-8 text at `path`, or on standard input if that is "-".

    Raises InputError if it is unreadable, binary or over the size limit.
    """
    source = 0 if path == STANDARD_INPUT else expand_path(path)
    if source == 0 and os.isatty(0):
        raise InputError("standard input is a terminal; pipe the text in, or name a file", STANDARD_INPUT)
    with translate_os_errors(path, "read"), open(source, encoding="utf-8-sig", closefd=source != 0) as file:
        is_too_large = os.fstat(file.fileno()).st_size > MAX_TEXT_BYTES
        try:
            text = "" if is_too_large else file.read(MAX_TEXT_BYTES + 1)
        except UnicodeDecodeError:
            raise InputError("the file is binary, or text that is not UTF-8; save it as UTF-8", str(path)) from None
    if is_too_large or len(text) > MAX_TEXT_BYTES:
        raise InputError(f"the file is over the limit of {MAX_TEXT_BYTES // 10**6} MB", str(path))
    if "\0" in text:
        raise InputError("the file is binary, not text; save it as UTF-8 text", str(path))
    return text


def has_zip_signature(path: FilePath) -> bool:
    """Return whether the file at `path` starts like a zip archive, as a saved run does."""
    try:
        with expand_path(path).open("rb") as file:
            return file.seekable() and file.read(4) == b"PK\3\4"
    except OSError:
        return False


def validate_writable(path: FilePath) -> None:
    """Raise InputError unless `path` can be written, so that a command fails before it does its work."""
    target = expand_path(path)
    with translate_os_errors(path, "write"):
        if str(path) == "-":
            raise InputError("name a file; /dev/stdout prints it", str(path))
        if target.is_dir():
            raise InputError("cannot write it: it is a directory", str(path))
        if (descriptor := find_descriptor(path)) is not None:
            os.fstat(descriptor)
            return
        if not target.exists() or target.is_file():
            tempfile.TemporaryFile(dir=target.resolve().parent).close()
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError("cannot write it: it is read-only", str(path))


@contextmanager
def write_atomically(path: FilePath) -> Iterator[IO[bytes]]:
    """Yield a temporary file that replaces `path` only once it is complete."""
    validate_writable(path)
    target = expand_path(path)
    with translate_os_errors(path, "write"):
        descriptor = find_descriptor(path)
        if descriptor is not None or (target.exists() and not target.is_file()):
            # A stream cannot be replaced, nor sought in. Its own descriptor keeps the shell's offset and append mode.
            yield (buffer := io.BytesIO())
            sys.stdout.flush()
            with target.open("wb") if descriptor is None else os.fdopen(os.dup(descriptor), "wb") as stream:
                stream.write(buffer.getbuffer())
            return
        target = target.resolve()
        temporary_path = target.with_name(f".gridq-{os.urandom(6).hex()}")
        try:
            with temporary_path.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                temporary_path.chmod(target.stat().st_mode)
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)


def write_text(path: FilePath, text: str) -> None:
    """Write `text` to `path` atomically, as UTF-8."""
    with write_atomically(path) as file:
        file.write(text.encode())
