"""What an editable installation would hide: files that a distribution omits, and a dependency that is too old."""

import tomllib
from dataclasses import replace
from pathlib import Path

from gridq.engine.formats.loader import parse_map
from gridq.engine.formats.writer import format_map

ROOT_DIRECTORY = Path(__file__).parents[1]


def list_files(*directory_names):
    paths = (path for name in directory_names for path in (ROOT_DIRECTORY / name).rglob("[!.]*"))
    return [path.relative_to(ROOT_DIRECTORY) for path in paths if path.is_file() and "__pycache__" not in path.parts]


def test_the_wheel_has_every_directory_and_data_file():
    configuration = tomllib.loads((ROOT_DIRECTORY / "pyproject.toml").read_text())["tool"]["setuptools"]
    paths, patterns = list_files("engine", "maps", "tui"), ["*.py", *configuration["package-data"]["*"]]
    assert {".".join(["gridq", *path.parent.parts]) for path in paths} == set(configuration["packages"])
    assert [path for path in paths if not any(map(path.match, patterns))] == []


def test_the_source_distribution_has_every_file_of_the_tests_and_the_manual():
    commands = [line.split() for line in (ROOT_DIRECTORY / "MANIFEST.in").read_text().splitlines()]
    patterns = {words[1]: words[2:] for words in commands if words[0] == "recursive-include"}
    assert [path for path in list_files("docs", "tests") if not any(map(path.match, patterns[path.parts[0]]))] == []


def test_a_map_in_toml_1_1_is_saved():
    front_matter = 'title = "\\x41"\nlegend = {\n  S = { start = true },  # kept\n  G = { goal = true, },\n}\n'
    world = parse_map(f"+++\n{front_matter}+++\nS.G\n")
    text = format_map(replace(world, default_settings=frozendict(gamma=0.5)))
    assert front_matter in text
    assert (parse_map(text).title, parse_map(text).default_settings) == ("A", {"gamma": 0.5})
