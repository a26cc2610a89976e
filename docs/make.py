"""Regenerates the table of settings, and records the README's pictures from the real app.

python docs/make.py        (the pictures need Pillow and the DejaVu fonts)
"""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

lazy from PIL import Image, ImageDraw, ImageFont

from gridq.engine.catalog import SETTINGS, get_declaring_learners, get_declaring_worlds
from gridq.engine.settings.parsers import SCHEDULE

DOCS_DIRECTORY = Path(__file__).parent
sys.path.insert(0, str(DOCS_DIRECTORY.parent / "tests"))
from drivers import Terminal, get_executable  # noqa: E402

CELL_WIDTH, CELL_HEIGHT, FRAMES_PER_SECOND = 8, 17, 4
RECORDED_SECONDS, PLAYBACK_RATE = 43, 2
GALLERY = (
    ("four-by-three --algo value-iteration --pause-at 21", "", "Backup of"),
    ("bandit --exploration ucb --pause-at 50", "", "Chose arm"),
    ("dyna-maze --algo sarsa-lambda --alpha 0.5 --no-random-starts --pause-at 1", "N", "the goal"),
    ("--figure sb-6.5", "", "10,000 seeds"),
)
"""For each screen: the app's arguments, keys to press, and text that appears when it is ready."""
_BRAILLE_DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


def format_settings_page() -> str:
    rows = ["| Setting | Takes | Default | Meaning | Only for |", "|---|---|---|---|---|"]
    for name, setting in SETTINGS.items():
        kinds = [world.kind for world in get_declaring_worlds(name)]
        scope = ", ".join(kinds + [learner.title for learner in get_declaring_learners(name)])
        values = "a schedule, as below" if setting.parser is SCHEDULE else setting.parser.description
        rows.append(f"| `{name}` | {values} | {setting.default_text} | {setting.help} | {scope} |")
    table = "\n".join(["<!-- table -->", *rows, "<!-- end -->"])
    page = (DOCS_DIRECTORY / "settings.md").read_text()
    return re.sub(r"<!-- table -->.*<!-- end -->", lambda _: table, page, flags=re.S)


def render_screen(rows: list[list[Any]]) -> Image.Image:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{style}.ttf", 14) for style in ("", "-Bold")]
    image = Image.new("RGB", (len(rows[0]) * CELL_WIDTH, len(rows) * CELL_HEIGHT))
    draw = ImageDraw.Draw(image)
    for y, row in enumerate(rows):
        for x, cell in enumerate(row):
            colors = ["#" + (color if color != "default" else "dadada") for color in (cell.fg, cell.bg)]
            (foreground, background), left, top = colors[:: -1 if cell.reverse else 1], x * CELL_WIDTH, y * CELL_HEIGHT
            draw.rectangle([left, top, left + CELL_WIDTH, top + CELL_HEIGHT], background)
            if "⠀" <= cell.data <= "⣿":
                for bit, (column, line) in enumerate(_BRAILLE_DOTS):
                    if ord(cell.data) >> bit & 1:
                        dot_x, dot_y = left + 1 + 4 * column, top + 1 + 4 * line
                        draw.rectangle([dot_x, dot_y, dot_x + 1, dot_y + 1], foreground)
            elif cell.data.strip():
                draw.text((left, top), cell.data, foreground, fonts[cell.bold])
    return image


@contextmanager
def launch_app(arguments: str, size: tuple[int, int]) -> Iterator[Terminal]:
    command = get_executable("gridq-tui"), *arguments.split()
    with (
        tempfile.TemporaryDirectory() as state_directory,
        Terminal(*command, size=size, COLORTERM="truecolor", XDG_STATE_HOME=state_directory) as terminal,
    ):
        yield terminal


def read_cells(terminal: Terminal) -> list[list[Any]]:
    screen = terminal.screen
    return [[screen.buffer[y][x] for x in range(screen.columns)] for y in range(screen.lines)]


def record_gallery() -> None:
    width, height = 80 * CELL_WIDTH + CELL_WIDTH, 24 * CELL_HEIGHT + CELL_WIDTH
    gallery = Image.new("RGB", (2 * width - CELL_WIDTH, 2 * height - CELL_WIDTH), "#808080")
    for index, (arguments, keys, expected_text) in enumerate(GALLERY):
        with launch_app(arguments, (80, 24)) as terminal:
            if keys:
                terminal.wait_for_text("chose")
                terminal.send_keys(keys)
            terminal.wait_for_text(expected_text)
            while terminal.read_output(2):
                pass
            gallery.paste(render_screen(read_cells(terminal)), (index % 2 * width, index // 2 * height))
    gallery.quantize(256, dither=Image.Dither.NONE).save(DOCS_DIRECTORY / "gallery.png", optimize=True)


def record_animation() -> None:
    screens = []
    with launch_app("labyrinth", (140, 40)) as terminal:
        terminal.wait_for_text("chose")
        start_time = time.monotonic()
        for index in range(RECORDED_SECONDS * FRAMES_PER_SECOND):
            while terminal.read_output(0.005) or time.monotonic() < start_time + index / FRAMES_PER_SECOND:
                pass
            screens.append(read_cells(terminal))
    first, *rest = (render_screen(rows).quantize(96, dither=Image.Dither.NONE) for rows in screens)
    duration = round(1000 / FRAMES_PER_SECOND / PLAYBACK_RATE)
    first.save(DOCS_DIRECTORY / "demo.gif", save_all=True, append_images=rest, duration=duration, loop=0, optimize=True)


if __name__ == "__main__":
    (DOCS_DIRECTORY / "settings.md").write_text(format_settings_page())
    record_gallery()
    record_animation()
