"""The value of the `policy` setting: a name, or a policy that is held as text so that a saved run can contain it."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.settings.parsers import Parser, format_value

RANDOM_POLICY, OPTIMAL_POLICY = "random", "optimal"
POLICY_NAMES = (OPTIMAL_POLICY, RANDOM_POLICY)
"""Those that every world has."""


@dataclass(frozen=True)
class PolicyText:
    label: str
    """The file's path, or "given"."""
    text: str
    """In any format of a policy file."""

    def __str__(self) -> str:
        return self.label


type FixedPolicy = str | PolicyText
"""A string is a name, or a path that has not been read yet."""


class PolicyParser(Parser):
    def parse_value(self, value: object, name: str) -> FixedPolicy:
        if isinstance(value, PolicyText):
            return value
        if isinstance(value, str | os.PathLike):
            text = os.fspath(value).strip()
            return text.lower() if text.lower() in POLICY_NAMES else str(text)
        if not isinstance(value, Mapping | list | tuple | np.ndarray):
            raise InputError(f"{name} must be {self.description}, got {quote_value(value)}")
        return PolicyText("given", json.dumps(_convert_to_json(value), default=_convert_scalar))


def _convert_to_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {format_value(key): _convert_to_json(each) for key, each in value.items()}
    return value.tolist() if isinstance(value, np.ndarray) else value


def _convert_scalar(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)


POLICY_PARSER = PolicyParser("random, optimal, a name that the world offers, or a file", str, "POLICY")
