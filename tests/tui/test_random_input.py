"""Seeded random keys, clicks and resizes over every tab and its dialogs, on a real pseudo-terminal."""

import random
import signal
import string
import time

import pytest
from drivers import Terminal, get_executable

# No q, which quits, and no slash or tilde, with which a save could leave the test's directory.
CHARACTERS = [*string.ascii_lowercase.replace("q", ""), *"BGNP01259+-=,.? "]
CONTROL_KEYS = [*"\r\r\r\t\x7f\x13\x14\x10\x1a\x0c", *(f"\x1b[{code}" for code in "ABCD"), "\x1b[27u", "\x1b[27u"]
SIZES = [(80, 24), (120, 40), (40, 12), (200, 60), (10, 4)]
ACTION_COUNT, ACTION_SECONDS = 150, 0.03


@pytest.mark.parametrize(
    ("seed", "world", "tab_keys"),
    [
        (0, "cliff", ""),
        (1, "cube", ""),
        (2, "islands", "]"),
        (3, "inner-peak", "]]"),
        (4, "tictactoe", ""),
        (5, "cliff", "["),
    ],
)
def test_random_input_does_not_crash(seed, world, tab_keys):
    rng = random.Random(seed)
    with Terminal(get_executable("gridq-tui"), world) as terminal:
        terminal.wait_for_text("quit")
        terminal.is_emulating = False
        terminal.send_keys(tab_keys)
        for _ in range(ACTION_COUNT):
            draw = rng.random()
            if draw < 0.04:
                terminal.resize_screen(*rng.choice(SIZES))
            elif draw < 0.2:
                position = (
                    f"\x1b[<0;{rng.randint(1, terminal.screen.columns)};{rng.randint(1, terminal.screen.lines - 1)}"
                )
                terminal.send_keys(f"{position}M{position}m" * rng.choice([1, 2]))
            else:
                terminal.send_keys(rng.choice(CONTROL_KEYS if draw < 0.55 else CHARACTERS))
            deadline = time.monotonic() + ACTION_SECONDS
            terminal.wait_until(lambda deadline=deadline: time.monotonic() > deadline)
        terminal.process.send_signal(signal.SIGTERM)
        # A click or the command palette may have chosen to quit.
        assert terminal.wait_for_exit() in (0, 128 + signal.SIGTERM), terminal.output[-3000:].decode(errors="replace")
