import json
import os
import subprocess

import pytest
from drivers import get_executable

from gridq.tui.cli.main import main


@pytest.mark.parametrize(
    "command",
    [
        "train four-by-three --steps 3000",
        "train islands --directed",
        "train two-corners --algo mc --steps 3000",
        "solve four-by-three --step-reward 0",
    ],
)
def test_disabling_the_jit_changes_no_result(capsys, command):
    arguments = [*command.split(), "--json"]
    assert main(arguments) == 0
    compiled = capsys.readouterr()
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    interpreted = subprocess.run([get_executable("gridq"), *arguments], env=environment, capture_output=True, text=True)
    assert interpreted.stderr == compiled.err
    assert json.loads(interpreted.stdout) | {"seconds": 0} == json.loads(compiled.out) | {"seconds": 0}
