"""The results that a release gave are still given."""

import json

import golden
import pytest

EXPECTED = json.loads(golden.GOLDEN_PATH.read_text())


@pytest.mark.parametrize("name", golden.TABLE_CASES)
def test_tables_are_unchanged(name):
    assert golden.hash_table_case(name) == EXPECTED["tables"][name]


@pytest.mark.parametrize("name", EXPECTED["saved_runs"])
def test_saved_runs_open_resume_and_rewind_bit_for_bit(name):
    digests = golden.hash_saved_run(golden.GOLDEN_PATH.with_name("runs") / name).split()
    assert digests == EXPECTED["saved_runs"][name].split()
    assert digests[-1] == digests[0]


@pytest.mark.parametrize("command", golden.COMMANDS)
def test_json_is_unchanged(command):
    assert golden.hash_command(command).items() >= EXPECTED["commands"][command].items()
