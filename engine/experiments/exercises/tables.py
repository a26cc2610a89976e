"""Typed access to the TOML tables of a lesson."""

from collections.abc import Collection
from typing import Any

from gridq.engine.core.errors import InputError, quote_value, sanitize_text, suggest_name

type TomlTable = dict[str, Any]


def validate_keys(table: TomlTable, valid_keys: Collection[str]) -> None:
    """Raise InputError if `table` has a key outside `valid_keys`."""
    for key in table:
        if key not in valid_keys:
            raise InputError(f"unknown key {quote_value(key)}{suggest_name(key, list(valid_keys))}")


def get_table(table: TomlTable, key: str) -> TomlTable:
    """Return the table under `key` in `table`; an empty one if `key` is absent."""
    if not isinstance(value := table.get(key, {}), dict):
        raise InputError(f"{key} must be a table, got {quote_value(value)}")
    return value


def get_tables(table: TomlTable, key: str) -> list[TomlTable]:
    """Return the list of tables under `key` in `table`; an empty one if `key` is absent."""
    tables = table.get(key, [])
    if not isinstance(tables, list) or not all(isinstance(entry, dict) for entry in tables):
        raise InputError(f"{key} must be a list of tables, as [[{key}]] makes")
    return tables


def get_text(table: TomlTable, key: str, is_required: bool = True) -> str:
    """Return the string under `key` in `table` as one line. Unless it `is_required`, it defaults to empty."""
    if not isinstance(text := table.get(key, None if is_required else ""), str):
        raise InputError(f'{key} is missing; add {key} = "..."')
    return normalize_text(text)


def get_texts(table: TomlTable, key: str) -> list[str]:
    """Return the list of strings under `key` in `table`; an empty one if `key` is absent."""
    texts = table.get(key, [])
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise InputError(f"{key} must be a list of strings, got {quote_value(texts)}")
    return list(map(normalize_text, texts))


def get_number(table: TomlTable, key: str) -> float:
    """Return the finite number under `key` in `table`."""
    value = table[key]
    if type(value) not in (int, float) or not abs(value) < 1e300:
        raise InputError(f"{key} must be a finite number, got {quote_value(value)}")
    return float(value)


def normalize_text(text: str) -> str:
    """Return `text` as one line without control characters."""
    return " ".join(sanitize_text(text).split())
