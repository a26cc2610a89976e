"""The errors that users see, each one line long, and helpers for composing their messages."""

from collections.abc import Iterable
lazy import difflib

_CONTROL_CHARACTERS = dict.fromkeys(
    [*range(0x20), *range(0x7F, 0xA0), *range(0x2028, 0x202F), *range(0x2066, 0x206A)], "\N{REPLACEMENT CHARACTER}"
) | {ord("\t"): " ", ord("\n"): " "}


def sanitize_text(text: str) -> str:
    """Return `text` on one line, with terminal control characters replaced."""
    return text.translate(_CONTROL_CHARACTERS)


def quote_value(value: object) -> str:
    """Return a user's `value` in quotes, truncated to 40 characters."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def suggest_name(name: str, candidates: Iterable[str], prefix: str = "") -> str:
    """Return a message suffix with `prefix` and the one of `candidates` closest to `name`, or "" if none is close."""
    matches = difflib.get_close_matches(name.lower(), list(candidates), n=1)
    return f"; did you mean {prefix}{matches[0]}?" if matches else ""


class InputError(ValueError):
    """An invalid file or setting: `cause`, found in `file` at `line`."""

    def __init__(self, cause: str, file: str = "", line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause, self.file, self.line = cause, file, line

    def __str__(self) -> str:
        location = ", ".join(filter(None, [self.file, f"line {self.line}" if self.line else ""]))
        return sanitize_text(f"{location}: {self.cause}" if location else self.cause)


class NoAnswer(InputError):
    """The exact values are infinite or not unique under these settings."""
