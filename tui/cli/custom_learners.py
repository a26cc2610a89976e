"""Users' learners at a command line: loading the files that it names, supervising their code, and `gridq starter`."""

import signal
import sys
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

from gridq.engine.catalog import LOADED_FILES, is_learner_file, list_declared_names
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import expand_path, write_text
from gridq.engine.custom.errors import INTERRUPTED_CAUSE
from gridq.engine.custom.execution import Supervision, get_execution, supervise_learners
from gridq.engine.settings.specs import Setting
lazy from gridq.engine.custom.loader import list_learner_files, load_learner
lazy from gridq.engine.custom.starter import format_starter

MAX_STEP_SECONDS = 8
"""With no budget, a learner is stopped when one step has taken this long."""
_MIN_STUCK_SECONDS = 0.5
_POLL_SECONDS = 0.5


def load_named_files(argv: Sequence[str]) -> list[Setting]:
    """Load each file that `--algo` or `--vary` names in `argv`, and return the new settings that they declare."""
    paths = []
    words = (*(word.split("=", 1) if word.startswith("--") else [word]) for word in argv)
    for flag, value in pairwise(words):
        if flag == "--algo" and is_learner_file(value):
            paths.append(value)
        elif flag == "--vary":
            paths += list_learner_files(value)
    classes = [load_learner(path).learner_class for path in paths]
    for note in (*learner.notes for learner in classes):
        print(f"gridq: {note}", file=sys.stderr)
    return [each for learner in classes for each in learner.parameters if each.name in list_declared_names(learner)]


@contextmanager
def supervise_command(argv: Sequence[str]) -> Iterator[None]:
    """Keep what learners print out of the JSON that `argv` asks for, and stop a stuck one if it gives no budget."""
    has_budget = any(word.startswith(("--steps", "--episodes", "--games")) for word in argv)
    can_watch = sys.platform != "win32" and threading.current_thread() is threading.main_thread()
    with supervise_learners(Supervision(sys.stderr if "--json" in argv else None)):
        if has_budget or not can_watch:
            yield
            return
        # A signal, unlike a thread, also ends a sleep.
        previous_handler = signal.signal(signal.SIGALRM, lambda *_: _stop_if_stuck())
        signal.setitimer(signal.ITIMER_REAL, _POLL_SECONDS, _POLL_SECONDS)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous_handler)


def _stop_if_stuck() -> None:
    if "bdb" in sys.modules:  # A debugger may wait for as long as its user likes.
        signal.setitimer(signal.ITIMER_REAL, 0)
    elif (execution := get_execution()) and execution.step_seconds > MAX_STEP_SECONDS:
        execution.request_stop(f"still running after {MAX_STEP_SECONDS} s (--steps N lifts this limit)")


def interrupt_stuck_learner() -> None:
    """Stop a learner whose step is not about to end. Call this from the handler of a signal."""
    if (execution := get_execution()) and execution.step_seconds > _MIN_STUCK_SECONDS:
        execution.request_stop(INTERRUPTED_CAUSE)


def is_terminal_in_use() -> bool:
    """Return whether a loaded file may print or prompt, which a progress bar would garble."""
    sources = (each.learner_class.definition.source for each in LOADED_FILES.values())  # type: ignore[attr-defined]
    return any(word in source for source in sources for word in (b"print", b"breakpoint", b"pdb", b"input("))


def run_starter(arguments: Namespace) -> None:
    """Write or print the starter file that `arguments` specify."""
    if (path := arguments.output) is None:
        sys.stdout.write(format_starter(arguments.learner))
        return
    if not is_learner_file(path):
        raise InputError("the file's name must end in .py", path)
    if expand_path(path).exists() and not arguments.force:
        raise InputError("this file exists; choose another name, or add --force", path)
    write_text(path, format_starter(arguments.learner, path))
    print(f"Wrote {path}. Fill in update; its first lines say how to run and check it.")
