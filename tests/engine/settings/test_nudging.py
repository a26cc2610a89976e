import pytest

from gridq.engine.catalog import SETTINGS, parse_setting
from gridq.engine.settings.parsers import format_value


@pytest.mark.parametrize(
    ("name", "text", "direction", "expected"),
    [
        ("noise", "0.23", 1, "0.3"),
        ("noise", "0.23", -1, "0.2"),
        ("noise", "0", -1, "0"),
        ("gamma", "1", -1, "0.999"),
        ("step_reward", "-1", -1, "-2"),
        ("bump_reward", "", 1, "0"),
        ("seed", "0", 1, "1"),
        ("episodes", "", 1, "1000"),
        ("max_steps", "off", -1, "1000"),
        ("epsilon", "0.1", 1, "0.2"),
        ("alpha", "100/(100+n)", -1, "90/(100+n)"),
        ("alpha", "90/(100+n)", 1, "100/(100+n)"),
        ("alpha", "1/n^0.8", 1, "1/n^0.8"),
        ("epsilon", "0.5*0.99^k", 1, "0.6*0.99^k"),
    ],
)
def test_a_nudge_reaches_the_next_round_value(name, text, direction, expected):
    value = parse_setting(name, text) if text else None
    assert format_value(SETTINGS[name].parser.nudge(value, direction)) == expected


@pytest.mark.parametrize("direction", [1, -1])
def test_nudges_stay_within_the_range_of_every_setting(direction):
    for name, setting in SETTINGS.items():
        value = setting.default
        for _ in range(50 if setting.parser.nudge else 0):
            value = setting.parser.nudge(value, direction)
            assert value is None or parse_setting(name, value) == value  # None restores the default.
