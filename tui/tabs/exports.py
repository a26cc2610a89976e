"""Saving and exporting from a tab. Whatever reads a run does so on the tab's worker, between steps."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import write_text
from gridq.engine.gym_import.source import GYMNASIUM_PREFIX
from gridq.engine.io.command_line import format_train_command
from gridq.engine.io.csv_export import format_csv, get_run_rows, is_exportable
from gridq.engine.io.export_names import CURVE_EXPORTS, TABLE_EXPORTS
from gridq.engine.io.overwrite import OutputKind
from gridq.engine.io.runs import save
from gridq.engine.worlds.base import World
from gridq.tui.controllers.messages import CopyText, NotifyUser
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.controllers.workspace import Session
from gridq.tui.screens.dialogs import Callback, ask_output_path
from gridq.tui.tabs.base import Tab

_MAX_CLIPBOARD_LENGTH = 70_000
"""Terminals drop longer texts."""


def get_file_stem(world: World) -> str:
    """Return the stem of the default names for files about `world`."""
    return Path(world.name.removeprefix(GYMNASIUM_PREFIX)).stem or "map"


def ask_write_on_worker(
    tab: Tab,
    worker: TrainingWorker,
    title: str,
    kind: OutputKind,
    default_path: str,
    write_file: Callable[[str], object],
) -> None:
    """In `tab`, ask under `title` for a path for an output of `kind`; then call `write_file` on `worker`.

    The prompt starts with `default_path`.
    """

    def write_and_notify(path: str) -> None:
        write_file(path)
        worker.post_message(NotifyUser(f"Saved {path}."))

    ask_output_path(
        tab.app, title, kind, default_path, lambda path: worker.submit_write(partial(write_and_notify, path))
    )


def ask_write_text(tab: Tab, title: str, kind: OutputKind, default_path: str, text: str) -> None:
    """In `tab`, ask under `title` for a path, by default `default_path`, and write `text`, of `kind`, there."""

    def write_file(path: str) -> None:
        try:
            write_text(path, text)
            tab.notify_user(f"Saved {path}.")
        except InputError as error:
            tab.notify_user(error, is_error=True)

    ask_output_path(tab.app, title, kind, default_path, write_file)


def ask_save_run(tab: Tab, worker: TrainingWorker, world: World) -> None:
    """In `tab`, ask where to save the run of `worker`, with a default name after `world`."""
    default_path = f"{get_file_stem(world)}.run"
    ask_write_on_worker(
        tab,
        worker,
        "Save the run",
        OutputKind.RUN,
        default_path,
        lambda path: save(path, worker.cursors[0].timeline, force=True),
    )


def list_screen_exports(tab: Tab) -> dict[str, Callback]:
    """Return the command that saves a screenshot of `tab`, by its label."""

    def save_screenshot() -> None:
        ask_write_text(
            tab, "Save the screen", OutputKind.SCREENSHOT, "gridq.svg", tab.app.export_screenshot(title="gridq")
        )

    # The menu that offered the command must have closed first.
    return {"Export the screen as SVG": lambda: tab.app.call_after_refresh(save_screenshot)}


def list_run_exports(tab: Tab, worker: TrainingWorker, session: Session) -> dict[str, Callback]:
    """Return, by their labels, the commands of `tab` that export the run of `session` on `worker`."""
    world = session.problem.world

    def format_export(name: str) -> str:
        return format_csv(get_run_rows(worker.cursors[0].timeline, name))

    def format_command() -> str:
        if session.has_unsaved_edits:
            raise InputError("the map has edits that are not saved, so no command can name it yet")
        return format_train_command(worker.cursors[0].run, session.saved_path)

    def copy_text(format_text: Callable[[], str]) -> None:
        if len(text := format_text()) > _MAX_CLIPBOARD_LENGTH:
            raise InputError("that is more than a terminal's clipboard takes; export it to a file")
        worker.post_message(CopyText(text))

    def ask_export(name: str, description: str) -> None:
        default_path = f"{get_file_stem(world)}-{name}.csv"
        ask_write_on_worker(
            tab,
            worker,
            f"Export {description}",
            OutputKind.CSV,
            default_path,
            lambda path: write_text(path, format_export(name)),
        )

    commands: dict[str, Callback] = {
        f"Export {description} as CSV": partial(ask_export, name, description)
        for name, description in (TABLE_EXPORTS | CURVE_EXPORTS).items()
        if is_exportable(name, world)
    }
    return commands | {
        "Copy the command that repeats this run": lambda: worker.submit_task(partial(copy_text, format_command)),
        "Copy the Q-table as CSV": lambda: worker.submit_task(partial(copy_text, partial(format_export, "q"))),
    }
