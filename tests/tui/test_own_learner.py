"""A user's learner in the commands and the app."""

import json
import shlex
from pathlib import Path

from drivers import launch_app
from support import read_code_blocks

from gridq.tui.cli.main import main

PYTHON_BLOCKS = read_code_blocks("own-learner.md", "python")
EXAMPLE = PYTHON_BLOCKS[0]


def test_the_tutorial():
    namespace = {"__name__": "tutorial"}
    for block in PYTHON_BLOCKS:
        exec(block, namespace)
        if block.startswith("# "):
            Path(block.split()[1]).write_text(block)
    lines = [*block.splitlines() for block in read_code_blocks("own-learner.md", "sh")]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("gridq ")]
    assert commands
    assert [main(command) for command in commands] == [0] * len(commands)


def test_a_starter_fails_with_its_line_and_is_not_overwritten(capsys):
    assert main(["starter", "sarsa", "-o", "mine.py"]) == 0
    assert main(["starter", "q", "-o", "mine.py"]) == 2
    capsys.readouterr()
    assert main(["train", "cliff", "--algo", "mine.py"]) == 2
    message, source_line = capsys.readouterr().err.splitlines()
    assert message.startswith(f"gridq: mine.py, line {len(Path('mine.py').read_text().splitlines())}: NotImplemented")
    assert source_line.strip().startswith("raise NotImplementedError")


def test_json_has_declared_settings_and_no_printed_text(capsys):
    source = EXAMPLE.replace("    def update", "    bonus = 0\n\n    def update")
    Path("mine.py").write_text(f"{source}        print(self.bonus)\nprint('loaded')\n")
    assert main(["train", "cliff", "--algo=mine.py", "--bonus", "0.5", "--steps", "2", "--json"]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["settings"].items() >= {"algo": "mine.py", "bonus": 0.5}.items()
    assert output.err.startswith("loaded\n0.5\n0.5\n")


async def test_the_app_stops_a_stuck_learner_and_reloads_it():
    Path("mine.py").write_text(EXAMPLE + "        while True: time.sleep(0.01)\nimport time\n")
    async with launch_app("cliff --algo mine.py --paused", (80, 24)) as driver:
        await driver.pilot.press("n")
        await driver.wait_for_text("K stops")
        await driver.pilot.press("K")
        await driver.wait_for_text("mine.py, line 11")
        assert "at step 1: state 36" in driver.read_pane("info")

        Path("mine.py").write_text(EXAMPLE + "        print('reward', transition.reward)\n")
        await driver.wait_for_text("Printed")
        driver.app.clear_notifications()
        await driver.press_keys("space", "B", "n")
        await driver.wait_for_text("step 1 ")
        assert "Q(3,0, down) 0 →  -1" in driver.read_pane("info")
        assert driver.read_pane("output").split("\n")[1].split() == ["1", "reward", "-1.0"]
