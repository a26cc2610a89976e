"""The manual's examples, run as they stand."""

import json
import re
import runpy
import shlex
from pathlib import Path

import pytest
from support import DOCS_DIRECTORY, PackageCopy, read_code_blocks

from gridq.engine.analysis.metrics.registry import METRICS
from gridq.engine.analysis.views.registry import VIEWS
from gridq.engine.experiments.figures.loader import list_bundled_figures
from gridq.engine.experiments.lesson import list_bundled_lessons, load_lesson
from gridq.engine.formats.loader import parse_map
from gridq.tui import launch
from gridq.tui.cli.main import create_parser, main

EXPERIMENTS = re.findall(r"^\| `gridq (.*?)` \| `(.*?)` \|", (DOCS_DIRECTORY / "experiments.md").read_text(), re.M)
USE_EXTENSIONS = """
import asyncio, sys
sys.path.insert(0, sys.argv[1])
from drivers import launch_app
from gridq import engine
from gridq.tui.cli.main import main

async def show_view(command):
    async with launch_app(command, (80, 24)) as driver:
        await driver.press_keys("n", "w", "escape", "V")
        await driver.wait_for_text("Best minus worst Q")

main(["solve", "pig", "--bust-reward", "0", "--json"])
main(["train", "cliff", "--algo", "hysteretic-q", "--alpha", "0.5", "--episodes", "5000", "--json"])
main(["train", "pig", "--algo", "hysteretic-q", "--steps", "1000", "--save", "pig.run"])
asyncio.run(show_view("pig.run --paused"))
asyncio.run(show_view("cliff --algo hysteretic-q --paused"))
"""


def test_the_python_examples():
    namespace = {}
    for block in read_code_blocks("python.md", "python"):
        exec(block, namespace)
    assert namespace["lake"].size == 16


@pytest.mark.parametrize(("command", "expected"), EXPERIMENTS)
def test_each_experiment(capsys, command, expected):
    assert expected not in command
    assert main(shlex.split(command)) == 0
    assert expected in " ".join(capsys.readouterr().out.split())


def test_every_link_has_its_file_and_heading():
    for page in [*DOCS_DIRECTORY.glob("*.md"), *DOCS_DIRECTORY.parent.glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists(), page
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], page


def test_the_example_map_and_lesson():
    assert parse_map(read_code_blocks("maps.md", "")[0]).title == "Cliff walk"
    Path("example.toml").write_text(read_code_blocks("lessons.md", "toml")[0])
    assert [panel.label for panel in load_lesson("example.toml").steps[0].panels] == ["alpha 0.01", "All the way"]


def test_the_lists_of_settings_views_and_curves_are_current():
    format_settings_page = runpy.run_path(str(DOCS_DIRECTORY / "make.py"))["format_settings_page"]
    assert format_settings_page() == (DOCS_DIRECTORY / "settings.md").read_text()
    lessons_page = (DOCS_DIRECTORY / "lessons.md").read_text()
    assert [name for name in [*VIEWS, *METRICS] if f"`{name}`" not in lessons_page] == []


def test_a_learner_a_world_and_a_view_each_take_one_file_and_one_registry_entry(tmp_path):
    package = PackageCopy(tmp_path)
    for block in read_code_blocks("architecture.md", "python"):
        path, entry = re.match(r"# (\S+); registered as (\S+)", block).groups()
        (package.root / path).write_text(block)
        registry, module = Path(path).with_name("registry.py"), Path(path).with_suffix("")
        import_line = f"from gridq.{'.'.join(module.parent.parts)} import {module.name}"
        package.replace_text(registry, "\nfrom ", f"\n{import_line}\nfrom ")
        text = (package.root / registry).read_text()
        (package.root / registry).write_text(f",\n    {entry},\n)\n".join(text.rsplit(",\n)\n", 1)))
    pig, cliff, *summary = package.run_python("-c", USE_EXTENSIONS, str(Path(__file__).parent)).splitlines()
    # The known mean score of holding at 20, which is optimal for one turn.
    assert json.loads(pig)["values"][0] == pytest.approx(8.1418, abs=1e-4)
    assert "path" not in json.loads(pig)
    assert not [line for line in summary if "path" in line.lower()]
    # The cliff has no noise, so any step size reaches the optimal values.
    assert json.loads(cliff)["start_value"] == pytest.approx(json.loads(cliff)["exact_start_value"], rel=0.01)


def test_the_teaching_page_names_what_exists():
    page = (DOCS_DIRECTORY / "teaching.md").read_text()
    for command in re.findall(r"^gridq-tui (.*)", page, re.M):
        assert launch.load_options(launch.create_parser().parse_args(shlex.split(command))).problem
    for command in re.findall(r"(?:^|`)gridq ([^`\n]*)", page, re.M):
        assert create_parser().parse_args(shlex.split(command)).command
    lessons, figures = (
        {
            name
            for names in re.findall(rf"\b{noun}s? (`[^A-Z]*?`)\.[ \n]", page)
            for name in re.findall("`(.*?)`", names)
        }
        for noun in ("Lesson", "Figure")
    )
    assert lessons == set(list_bundled_lessons())
    assert len(figures) > 25
    assert figures <= set(list_bundled_figures())
