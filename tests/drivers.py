"""Driving the app as a user does: through Textual's Pilot, or on a real pseudo-terminal."""

import asyncio
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import termios
import time
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from unittest.mock import AsyncMock, patch

import pyte
from textual._wait import wait_for_idle

from gridq.tui.app import GridqApp
from gridq.tui.launch import create_parser, load_options
from gridq.tui.launch_options import TabName

TIMEOUT_SECONDS = 90
"""Long enough for a first run, which compiles."""
_MAX_KEY_WAIT_SECONDS = 0.2
"""Pilot waits twice after each key for the process to be idle, by default for up to a second."""


def get_executable(name):
    return str(Path(sys.executable).with_name(name))


class AppDriver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def tab(self):
        return self.app.tab

    @property
    def run(self):
        return self.tab.worker.cursors[0].run

    @property
    def text(self):
        # Textual's only public screenshot is an SVG.
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def read_pane(self, pane_id):
        """Return the text on screen within one pane of the current tab."""
        region = self.tab.query_one(f"#{pane_id}").region
        return "\n".join(line[region.x : region.right] for line in self.text.split("\n")[region.y : region.bottom])

    async def wait_until(self, condition):
        start_time = time.monotonic()
        while not condition():
            elapsed_seconds = time.monotonic() - start_time
            assert elapsed_seconds < TIMEOUT_SECONDS, self.text
            await asyncio.sleep(min(0.01 + elapsed_seconds / 10, 0.1))  # Polling competes with the worker for the GIL.
        await self.pilot.pause(0.01)

    async def wait_for_text(self, text):
        await self.wait_until(lambda: text in self.text)

    async def wait_until_idle(self):
        await self.pilot.pause(0.01)
        if self.app.opener.is_loading:
            await self.wait_until(lambda: not self.app.opener.is_loading)
        if worker := self.tab.worker:
            await self.wait_until(lambda: worker.is_idle or not worker.is_paused)

    async def press_keys(self, *keys):
        for key in keys:
            await self.pilot.press(key)
            await self.wait_until_idle()

    async def submit_text(self, text):
        """Replace the text of the focused field, and press Enter."""
        await self.pilot.press("end", "ctrl+u")
        with patch("textual.app.wait_for_idle", AsyncMock()):  # The characters all go to one queue, in order.
            await self.pilot.press(*text)
        await self.press_keys("enter")

    async def change_setting(self, name, text):
        await self.press_keys("s")
        await self.wait_until(lambda: self.tab.form.has_focus_within)
        self.tab.form.query_one(f"#field-{name}").focus()
        await self.submit_text(text)

    async def click_text(self, text, dx=0):
        y, line = next((y, line) for y, line in enumerate(self.text.split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text) + dx, y))
        await self.wait_until_idle()


@asynccontextmanager
async def launch_app(command, size=(120, 40)):
    options = load_options(create_parser().parse_args([*command.split(), "--bandwidth", "max"]))
    with patch("textual.app.wait_for_idle", partial(wait_for_idle, max_sleep=_MAX_KEY_WAIT_SECONDS)):
        async with GridqApp(options).run_test(size=size, notifications=True) as pilot:
            driver = AppDriver(pilot)
            await driver.wait_until(lambda: driver.tab.worker.cursors)
            await driver.wait_until(lambda: not driver.tab.worker.cursors[0].is_compiling)
            await driver.wait_until(lambda: driver.app.tab_name != TabName.GRID or driver.tab.viewer.frames[0].progress)
            await driver.wait_until_idle()
            yield driver


class Terminal:
    """A program on a pseudo-terminal, with an emulator for a screen."""

    def __init__(self, *command, size=(80, 24), is_controlling=True, **environment):
        self.screen = pyte.Screen(*size)
        self._stream = pyte.ByteStream(self.screen)
        self.output, self.is_emulating, self._text = b"", True, ""
        self.master, self.slave = pty.openpty()
        self.resize_screen(*size)
        self.modes = termios.tcgetattr(self.slave)
        inherited = {name: value for name, value in os.environ.items() if name not in ("COLORTERM", "COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            command,
            stdin=self.slave,
            stdout=self.slave,
            stderr=self.slave,
            env=inherited | {"TERM": "xterm-256color"} | environment,
            start_new_session=True,
            preexec_fn=(lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) if is_controlling else None,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.slave)
        self.hang_up()

    def hang_up(self):
        if self.master is not None:
            os.close(self.master)
            self.master = None

    def resize_screen(self, width, height):
        self.screen.resize(height, width)
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", height, width, 0, 0))

    @property
    def text(self):
        if self.screen.dirty:  # Rendering the display takes milliseconds, and conditions poll it.
            self.screen.dirty.clear()
            self._text = "\n".join(self.screen.display)
        return self._text

    def read_output(self, timeout):
        """Return one chunk of output, or nothing if none arrives in time."""
        if not select.select([self.master], [], [], timeout)[0]:
            return b""
        data = os.read(self.master, 1 << 16)
        self.output += data
        if self.is_emulating:
            self.emulate_output(data)
        return data

    def emulate_output(self, data):
        self._stream.feed(data)

    def wait_until(self, condition):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.text
            self.read_output(0.02)

    def wait_for_text(self, text):
        self.wait_until(lambda: text in self.text)

    def wait_until_quiet(self):
        self.wait_until(lambda: not self.read_output(0.5))

    def send_keys(self, keys):
        os.write(self.master, keys.encode())

    def wait_for_exit(self):
        self.wait_until(lambda: self.process.poll() is not None)
        self.wait_until_quiet()
        return self.process.returncode
