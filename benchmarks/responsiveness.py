"""Latency and bandwidth of the real app on a pseudo-terminal, timed from outside. Figures are medians.

    python benchmarks/responsiveness.py [PART...] [--minutes 10] [--repeats 7] [--ssh]

With no PART it runs all but `ssh`, which goes through an OpenSSH server on loopback, behind a link of 256 kbit/s and
150 ms each way.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import slow_ssh
from worlds import write_transition_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from drivers import TIMEOUT_SECONDS, Terminal, get_executable

from gridq import engine

APP, CLI, SIZE = get_executable("gridq-tui"), get_executable("gridq"), (120, 40)
BARE_APP = "import numpy; from textual.app import App; from textual.widgets import Label\n"
BARE_APP += "class Bare(App):\n def compose(self): yield Label('Qmax')\nBare().run()"
FULL_SPEED_RUNS = (
    "labyrinth --speed max",
    "large-maze --speed max --noise 0.3 --epsilon 1",
    "large-maze --speed max --noise 0.3 --algo value-iteration --iterations 100000000",
    "large-maze --speed max --noise 0.3 --algo dyna-q",
    "large-maze --speed max --noise 0.3 --algo sarsa-lambda",
)
CUSTOM_LEARNER = """
from gridq.engine import Learner

class MyDyna(Learner):
    def __init__(self, mdp, settings):
        super().__init__(mdp, settings)
        self.model = {}

    def update(self, context, transition):
        self.model[transition.state, transition.action] = transition
        known = list(self.model.values())
        for each in [transition, *(known[int(context.random() * len(known))] for _ in range(20))]:
            target = each.reward + context.gamma * (0 if each.terminated else max(self.q[each.next_state]))
            self.q[each.state, each.action] += context.alpha * (target - self.q[each.state, each.action])
"""
PAUSE_KEYS = [(" ", b"paused"), (" ", b"learning")]
"""Each key, and the output that shows its effect."""


def print_row(measure: str, result: str) -> None:
    print(f"| {measure} | {result} |", flush=True)


def measure_wait(terminal: Terminal, condition: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    while not condition():
        if time.perf_counter() > start_time + TIMEOUT_SECONDS:
            raise TimeoutError(terminal.output[-2000:].decode(errors="replace"))
        terminal.read_output(0.002)
    return time.perf_counter() - start_time


def measure_output_rate(terminal: Terminal, seconds: float) -> float:
    """Return the kilobytes a second that arrive in the next `seconds`."""
    before, end = len(terminal.output), time.perf_counter() + seconds
    measure_wait(terminal, lambda: time.perf_counter() > end)
    return (len(terminal.output) - before) / seconds / 1000


def read_line(terminal: Terminal, row: int) -> str:
    return "".join(terminal.screen.buffer[row][x].data for x in range(SIZE[0]))


def wait_until_running(terminal: Terminal) -> None:
    """Wait for a frame with values, and for the end of any compilation."""
    terminal.wait_until(lambda: re.search(r"(step|backup) [1-9]", read_line(terminal, SIZE[1] - 2)))
    while "compiling" in read_line(terminal, 0):
        terminal.wait_until(lambda: "compiling" not in read_line(terminal, 0))
        measure_output_rate(terminal, 1)


def measure_launch(command: Sequence[str], markers: Sequence[bytes], **environment: str) -> list[float]:
    """Return the seconds from the start of `command` to the output of each of `markers`."""
    with Terminal(*command, size=SIZE, **environment) as terminal:
        terminal.is_emulating = False  # The emulator is slower than the app.
        waits = [measure_wait(terminal, lambda marker=marker: marker in terminal.output) for marker in markers]
    return np.cumsum(waits).tolist()


def measure_startup(options: argparse.Namespace) -> None:
    command, markers = (APP, "labyrinth"), (b"Qmax", b"@", b"chose")
    with Terminal(*command, "--speed", "max", size=SIZE) as terminal:  # Fills the cache of kernels.
        wait_until_running(terminal)
    times = [
        measure_launch(command, markers) + measure_launch((sys.executable, "-c", BARE_APP), markers[:1])
        for _ in range(options.repeats)
    ]
    frame, move, update, bare = np.median(times, axis=0)
    print_row("First frame", f"{frame:.2f} s, {frame / bare:.2f}x a bare app's {bare:.2f} s")
    print_row("The agent's first move; its first update and table", f"{move:.1f} s; {update:.1f} s")
    times = []
    for _ in range(min(options.repeats, 3)):
        with tempfile.TemporaryDirectory() as cache:
            times.append(measure_launch(command, markers, NUMBA_CACHE_DIR=cache))
    print_row("The same on the very first run", "{1:.1f} s; {2:.1f} s".format(*np.median(times, axis=0)))


def measure_commands(options: argparse.Namespace) -> None:
    for arguments in ("--help", "solve labyrinth", "train labyrinth", "train labyrinth --json"):
        times = []
        for _ in range(options.repeats + 1):  # The first may compile.
            start_time = time.perf_counter()
            subprocess.run([CLI, *arguments.split()], check=True, capture_output=True)
            times.append(time.perf_counter() - start_time)
        print_row(f"`gridq {arguments}`", f"{np.median(times[1:]):.2f} s")


def measure_bandwidth(options: argparse.Namespace) -> None:
    for arguments in ("labyrinth --speed 20", *FULL_SPEED_RUNS):
        with Terminal(APP, *arguments.split(), size=SIZE, COLORTERM="truecolor") as terminal:
            wait_until_running(terminal)
            rates = [measure_output_rate(terminal, 1) for _ in range(options.repeats)]
            terminal.send_keys(" ")
            terminal.wait_until_quiet()
            result = f"{np.median(rates):.1f} KB/s, at most {max(rates):.1f}"
            print_row(f"Output of `{arguments}`", f"{result}; {measure_output_rate(terminal, 2):.0f} paused")


def measure_key_delays(terminal: Terminal, presses: Sequence[tuple[str, bytes]]) -> str:
    """Return the median and the 95th percentile of the time from each key of `presses` to its output."""
    delays, rng, terminal.is_emulating = [], np.random.default_rng(0), False
    for key, effect in presses:
        measure_output_rate(terminal, 0.1 + rng.random() / 10)
        terminal.output = b""
        terminal.send_keys(key)
        delays.append(measure_wait(terminal, lambda effect=effect: effect in terminal.output))
    return "{:.0f} ms, 95th percentile {:.0f}".format(*1000 * np.percentile(delays, [50, 95]))


def measure_key_latency(options: argparse.Namespace) -> None:
    with Terminal(APP, "labyrinth", "--speed", "max", size=SIZE) as terminal:
        wait_until_running(terminal)
        for label, presses in (("pause", PAUSE_KEYS), ("view", [("v", b"Policy"), ("V", b"Qmax")])):
            print_row(f"The {label} key at full speed", measure_key_delays(terminal, presses * 6 * options.repeats))


def measure_large_worlds(options: argparse.Namespace) -> None:
    maze = options.directory / "maze-501.txt"
    subprocess.run([CLI, "maze", "501", "501", "--loops", "--output", maze], check=True, capture_output=True)
    process = write_transition_table(options.directory / "mdp.csv", 100_000, 3, seed=0)
    for label, arguments in (
        ("a 501x501 maze", [maze]),
        ("that maze with SARSA(λ)", [maze, "--algo", "sarsa-lambda"]),
        ("an MDP of 100,000 states", [process]),
        ("a bandit of 1,000 arms", ["bandit", "--arm-count", "1000"]),
        ("car rental", ["car-rental"]),
    ):
        with Terminal(APP, *arguments, "--speed", "max", size=SIZE) as terminal:
            wait_until_running(terminal)
            print_row(f"The pause key on {label}", measure_key_delays(terminal, PAUSE_KEYS * 3 * options.repeats))


def read_step_count(terminal: Terminal) -> float:
    number, unit = re.findall(r"step ([\d.,]+)([MGT]?)", read_line(terminal, SIZE[1] - 2))[0]
    return float(number.replace(",", "")) * {"": 1, "M": 1e6, "G": 1e9, "T": 1e12}[unit]


def measure_throughput(options: argparse.Namespace) -> None:
    """The app and the headless run alternate, since a shared machine's speed drifts."""
    (path := options.directory / "my_dyna.py").write_text(CUSTOM_LEARNER)
    for label, algo in (("Q-learning", "q"), ("a user's Dyna-Q in Python", str(path))):
        run, ratios = engine.start("labyrinth", noise=0.1, algo=algo), []
        run.step()
        arguments = "labyrinth", "--noise", "0.1", "--algo", algo, "--speed", "max", "--pause-at", "1"
        with Terminal(APP, *arguments, size=SIZE) as terminal:
            wait_until_running(terminal)
            terminal.wait_until_quiet()
            for _ in range(options.repeats):
                before, start = read_step_count(terminal), len(terminal.output)
                terminal.is_emulating = False  # The emulator would take a core from the app.
                terminal.send_keys(" ")
                measure_output_rate(terminal, 2)
                terminal.send_keys(" ")
                terminal.wait_until_quiet()
                terminal.emulate_output(terminal.output[start:])
                steps, start_time = int(read_step_count(terminal) - before), time.perf_counter()
                run.step(steps)
                ratios.append((time.perf_counter() - start_time) / 2)
        result = f"{np.median(ratios):.0%} of headless; {ratios[0]:.0%} in the first two seconds"
        print_row(f"Learning rate of {label} at full speed", result)


def measure_memory(options: argparse.Namespace) -> None:
    if not (minutes := options.minutes):
        return
    with Terminal(APP, "labyrinth", "--noise", "0.1", "--speed", "max", size=SIZE) as terminal:
        sizes = []
        for _ in range(5):
            for _ in range(round(minutes * 12)):
                measure_output_rate(terminal, 1)
            terminal.output = b""
            sizes.append(int(Path(f"/proc/{terminal.process.pid}/statm").read_text().split()[1]) * 4096 / 1e6)
    print_row(f"Memory over {minutes:g} minutes at full speed", ", ".join(f"{size:.0f}" for size in sizes) + " MB")


def measure_remote_run(terminal: Terminal, repeat_count: int) -> str:
    """Return the output rate of the app on `terminal`, the delay of `repeat_count` pauses, and that of quitting."""
    wait_until_running(terminal)
    rates, delays = [], []
    for _ in range(repeat_count):
        rates.append(measure_output_rate(terminal, 3))
        terminal.send_keys(" ")
        delays.append(measure_wait(terminal, lambda: "paused" in read_line(terminal, 0)))
        terminal.send_keys(" ")
        terminal.wait_until(lambda: "paused" not in read_line(terminal, 0))
    measure_output_rate(terminal, 3)
    terminal.send_keys("q")
    quit_seconds = measure_wait(terminal, lambda: b"\x1b[?1049l" in terminal.output)
    pause = f"pause {np.median(delays):.2f} s, at most {max(delays):.2f}"
    return f"{np.median(rates):.1f} KB/s; {pause}; quit {quit_seconds:.2f} s"


def measure_over_ssh(options: argparse.Namespace) -> None:
    directory = options.directory
    with slow_ssh.start_server(directory) as ssh:
        for arguments in ("labyrinth", *FULL_SPEED_RUNS):
            with Terminal(*ssh, f"XDG_STATE_HOME={directory} {APP} {arguments}", size=SIZE) as terminal:
                print_row(f"Over SSH, `{arguments}`", measure_remote_run(terminal, options.repeats))
        command = f"echo $$ > {directory}/pid; XDG_STATE_HOME={directory} exec {APP} labyrinth --speed max"
        with Terminal(*ssh, command, size=SIZE) as terminal:
            wait_until_running(terminal)
        process_path, start_time = Path("/proc", (directory / "pid").read_text().strip()), time.perf_counter()
        while process_path.exists() and time.perf_counter() < start_time + 20:
            time.sleep(0.02)
        print_row("The process ends after the connection drops", f"{time.perf_counter() - start_time:.1f} s")


PARTS = {
    "startup": measure_startup,
    "commands": measure_commands,
    "bandwidth": measure_bandwidth,
    "keys": measure_key_latency,
    "large": measure_large_worlds,
    "throughput": measure_throughput,
    "memory": measure_memory,
    "ssh": measure_over_ssh,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--minutes", type=float, default=10, help="how long to watch memory; 0 to skip it")
    parser.add_argument("--repeats", type=int, default=7, help="samples for each median; keys take several times more")
    parser.add_argument("--ssh", action="store_true", help="add the part ssh")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        os.environ["XDG_STATE_HOME"] = temporary_directory  # Each app is killed, and leaves a recovery copy.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        options.directory = Path(temporary_directory)
        for name in options.parts + ["ssh"] * options.ssh or [name for name in PARTS if name != "ssh"]:
            PARTS[name](options)
