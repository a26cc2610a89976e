"""Snapshots of the main screens. After a deliberate change, run pytest with --snapshot-update and read the diff."""

import string

import pytest
from drivers import launch_app

SCREENS = {
    "untrained": ("labyrinth --paused", (80, 24), ""),
    "learning": ("labyrinth --paused --theme light", (80, 24), "g 9 enter"),
    "learned": ("labyrinth --paused", (160, 50), "g 2 0 0 enter"),
    "presenting": ("labyrinth --paused --present", (100, 30), "g 2 0 0 enter"),
    "all-q-values": ("four-by-three --paused", (100, 30), "g 5 0 enter v v"),
    "settings": ("cliff --paused --noise 0.1", (80, 24), "s"),
    "tic-tac-toe": ("tictactoe", (80, 24), "l 6 7 8"),
}


def describe_screen(app):
    """Return the text, then a map with a letter for each cell's background color."""
    strips, letters = app.screen._compositor.render_strips(), {}
    rows = [
        "".join(
            letters.setdefault(each.style.bgcolor, string.ascii_letters[len(letters) % 52]) * each.cell_length
            for each in strip
        )
        for strip in strips
    ]
    legend = " ".join(f"{letter}={color.get_truecolor().hex}" for color, letter in letters.items() if color)
    return "\n".join([*(strip.text.rstrip() for strip in strips), *rows, legend])


@pytest.mark.parametrize("name", SCREENS)
async def test_the_screen_is_unchanged(name, snapshot, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("COLORTERM", raising=False)
    command, size, keys = SCREENS[name]
    async with launch_app(command, size) as driver:
        await driver.press_keys(*keys.split())
        screens = [None, describe_screen(driver.app)]
        while len(set(screens[-4:])) > 1 or len(screens) < 5:  # A layout takes a few refreshes.
            await driver.wait_until_idle()
            await driver.pilot.pause(0.05)
            screens.append(describe_screen(driver.app))
        assert screens[-1] == snapshot
