"""Settings with several values each, and the problems that their combinations give."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import product
from typing import Any, TypeGuard

from gridq.engine.catalog import SETTINGS, normalize_name, parse_setting
from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.schedule import Schedule
from gridq.engine.settings.parsers import STATE, format_value
from gridq.engine.settings.specs import SettingGroup
from gridq.engine.training.problem import Problem

type Variations = Mapping[str, Sequence[Any]]


def parse_variations(texts: Iterable[str]) -> dict[str, list[Any]]:
    """Return the settings and values in `texts` such as `alpha=0.1,0.5`. Cells are separated by `;` instead."""
    variations: dict[str, list[Any]] = {}
    for text in split_terms(" ".join(texts)):
        name, equals_sign, values = text.partition("=")
        if not equals_sign or not values.strip(" ,;"):
            raise InputError(f"expected a setting and its values, such as alpha=0.1,0.5, got {quote_value(text)}")
        if (name := normalize_name(name)) in variations:
            raise InputError(f"{name} is varied twice; list all its values at once")
        variations[name] = [parse_setting(name, value) for value in _split_values(name, values) if value.strip()]
    return variations


def format_variations(variations: Variations) -> str:
    """Return `variations` as `parse_variations` reads them."""
    terms = []
    for name, values in variations.items():
        texts = list(map(format_value, values))
        has_commas = SETTINGS[name].parser.has_commas or (SETTINGS[name].parser is STATE and "," in "".join(texts))
        terms.append(f"{name}={(';' if has_commas else ',').join(texts)}" + ";" * (has_commas and len(texts) == 1))
    return " ".join(terms)


def normalize_variations(vary: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return `vary`, which gives each setting its values or its one value, parsed and without duplicates."""
    if not isinstance(vary, Mapping):
        raise InputError(f"vary must map settings to values, as {{'alpha': [0.1, 0.5]}}, got {quote_value(vary)}")
    variations = {}
    for key, entry in vary.items():
        name, values = normalize_name(key), entry if is_collection(entry) else [entry]
        variations[name] = list(dict.fromkeys(parse_setting(name, value) for value in values))
    return variations


def is_collection(value: object) -> TypeGuard[Iterable[Any]]:
    """Return whether `value` holds several values of a setting, rather than being one."""
    return isinstance(value, Iterable) and not isinstance(value, str | Schedule)


def list_varied_algorithms(base: Problem, query: str) -> list[str]:
    """Return the algorithms that `query` names, or else that of `base`."""
    with suppress(InputError, KeyError):
        return list(dict.fromkeys(parse_variations([query])["algo"]))
    return [base.settings.algo]


def replace_algorithms(base: Problem, query: str, names: Sequence[str]) -> str:
    """Return a query that varies only the algorithm of `base`, over `names`.

    It keeps the terms of `query` that have a single value and apply to any of them.
    """
    terms = [f"algo={','.join(names)}"]
    for term in split_terms(query):
        with suppress(InputError):
            [(name, values)] = parse_variations([term]).items()
            if name != "algo" and len(values) == 1:
                # A default alpha may need the solver, and no setting's applicability depends on it.
                expand_variations(base.with_changes(alpha=1), {"algo": names, name: values})
                terms.append(term)
    return " ".join(terms)


def split_terms(query: str) -> list[str]:
    """Return each `name=values` of `query`."""
    return list(filter(None, re.split(r"\s+(?=[\w-]+\s*=)", query.strip())))


def _split_values(name: str, text: str) -> list[str]:
    parser = SETTINGS[name].parser
    has_cells = parser is STATE and re.fullmatch(r"[\d\s(),;]+", text) and ";" in text
    if has_cells or parser.has_commas:
        return text.split(";")
    parts: list[str] = []
    for part in text.split(","):  # A comma in parentheses, as in max(0.01,0.99^k), does not separate.
        parts.append(f"{parts.pop()},{part}" if parts and parts[-1].count("(") > parts[-1].count(")") else part)
    return parts


def expand_variations(base: Problem, variations: Variations) -> list[Problem]:
    """Return `base` under each combination of `variations`. Each setting must have an effect in at least one."""
    problems = [
        base.with_changes(**dict(zip(variations, values, strict=True))) for values in product(*variations.values())
    ]
    for name in variations:
        if SETTINGS[name].group is SettingGroup.FORMAT:
            raise InputError(f"{name} specifies how to read the file, and cannot be varied")
    validate_applicable(problems, variations)
    return problems


def unify_starts(problems: Sequence[Problem], random_starts: bool) -> list[Problem]:
    """Return `problems`, all with the given `random_starts` if only their defaults made them differ in it."""
    if len({each.settings.random_starts for each in problems if not each.is_explicit("random_starts")}) < 2:
        return list(problems)
    return [problem.with_changes(random_starts=random_starts) for problem in problems]


def validate_applicable(problems: Sequence[Problem], names: Iterable[str]) -> None:
    """Raise InputError if any of the settings `names` has no effect in all of `problems`."""
    for name in names:
        if all(problem.get_inapplicable_reason(name) for problem in problems):
            raise InputError(str(problems[0].get_inapplicable_reason(name)), problems[0].world.name)


def get_varying_names(variations: Variations) -> list[str]:
    """Return the settings of `variations` that have more than one value."""
    return [name for name, values in variations.items() if len(values) > 1]


def format_label(problem: Problem, names: Iterable[str], separator: str = "  ") -> str:
    """Return the settings `names` with their values in `problem`, joined by `separator`."""
    return separator.join(f"{name} {format_value(getattr(problem.settings, name))}" for name in names)
