"""`gridq check`: learners against an algorithm, or tables against a world."""

import json
import math
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from gridq.engine.catalog import ALGORITHMS, is_learner_file
from gridq.engine.core.errors import InputError, sanitize_text
from gridq.engine.core.filesystem import expand_path, translate_os_errors, write_text
from gridq.engine.experiments.grading.mistakes import Mistake
from gridq.engine.experiments.grading.results import CheckResult
from gridq.engine.io.overwrite import OutputKind, validate_output
from gridq.engine.settings.specs import format_flag
from gridq.tui.cli.arguments import ExitStatus, get_overrides
from gridq.tui.cli.progress import show_progress_bar
lazy from gridq.engine.experiments.grading import isolation, tables
lazy from gridq.engine.experiments.grading.references import get_reference
lazy from gridq.engine.io.csv_export import format_csv
lazy from gridq.engine.training.problem import load_valid_problem
lazy from gridq.tui.cli.console import print_facts


def run_check(arguments: Namespace) -> int:
    """Check the files that `arguments` name, and return the exit status."""
    files = arguments.files
    has_learners = _validate_files(files, arguments.csv)
    if arguments.csv is not None:
        validate_output(arguments.csv, OutputKind.CSV, arguments.force, "--force")
    results = _check_learners(arguments) if has_learners else _check_tables(arguments)
    records = list(map(_encode_result, results))
    if arguments.csv is not None:
        rows = ([" ".join(each) if isinstance(each, tuple) else each for each in record.values()] for record in records)
        write_text(arguments.csv, format_csv([list(records[0]), *rows]))
    if arguments.json:
        print(json.dumps({"against": arguments.against, "results": records}))
    elif len(results) == 1:
        _print_result(results[0])
    else:
        _print_results(results)
    return ExitStatus.SUCCESS if all(result.passed for result in results) else ExitStatus.CHECK_FAILED


def _validate_files(files: Sequence[str], csv_path: str | None) -> bool:
    """Return whether `files` are learners. Raises InputError if one is unreadable, or only some are learners."""
    for file in files:
        with translate_os_errors(file, "read"), expand_path(file).open("rb"):
            if (
                csv_path is not None
                and expand_path(csv_path).exists()
                and expand_path(csv_path).samefile(expand_path(file))
            ):
                raise InputError("this is an input, which writing would destroy; choose another name", csv_path)
    if len(kinds := set(map(is_learner_file, files))) > 1:
        raise InputError("give either learners (.py) or tables, not both")
    return kinds.pop()


def _check_learners(arguments: Namespace) -> list[CheckResult]:
    reference, results = get_reference(arguments.against), {}
    for name in get_overrides(arguments):
        raise InputError(f"{format_flag(name)} applies only to tables; the check of a learner chooses its own settings")
    limits = isolation.Limits(arguments.timeout, arguments.memory)
    with show_progress_bar("checking") as update_bar:
        for index, result in isolation.check_files(arguments.files, reference.name, limits):
            results[index] = result
            update_bar(len(results) / len(arguments.files), f"{len(results):,} files")
    return [results[index] for index in sorted(results)]


def _check_tables(arguments: Namespace) -> list[CheckResult]:
    if arguments.against in ALGORITHMS:
        cause = "a learner's file must end in .py; a table is checked against a map, such as gymnasium:Taxi-v4"
        raise InputError(cause, arguments.files[0])
    problem, results = load_valid_problem(arguments.against, get_overrides(arguments)), list[CheckResult]()
    for file in arguments.files:
        try:
            table = tables.UserTable.from_source(problem, file)
        except InputError as error:
            if len(arguments.files) == 1:
                raise
            results.append(tables.TableResult(file, Mistake.ERROR, sanitize_text(error.cause)))
        else:
            results.append(
                replace(tables.judge_table(problem, table), command=tables.format_table_command(problem, file))
            )
    return results


def _encode_result(result: CheckResult) -> dict[str, Any]:
    fields = {
        key: None if isinstance(each, float) and not math.isfinite(each) else each
        for key, each in asdict(result).items()
    }
    del fields["details"]
    return {"file": result.file, "passed": result.passed} | fields


def _format_verdict(result: CheckResult) -> Text:
    return Text("passed", "bold green") if result.passed else Text(str(result.mistake), "bold red")


def _print_result(result: CheckResult) -> None:
    console = Console()
    console.print(Text(f"{sanitize_text(result.file)}: ") + _format_verdict(result), soft_wrap=True)
    console.print(Text(result.message))
    if result.details:
        console.print()
        print_facts(
            console, [(label, "\n".join(map(sanitize_text, text.split("\n")))) for label, text in result.details]
        )
    if result.command:  # On one line, so that it can be copied.
        console.print(Text(f"\nSee it in the app:\n  {sanitize_text(result.command)}"), soft_wrap=True)


def _print_results(results: Sequence[CheckResult]) -> None:
    console, table = Console(), Table(box=None, pad_edge=False)
    table.add_column("File", overflow="fold")
    table.add_column("Result", no_wrap=True)
    table.add_column("Why", overflow="fold")
    for result in results:
        table.add_row(Text(sanitize_text(result.file)), _format_verdict(result), Text(result.message))
    console.print(table)
    passed_count = sum(result.passed for result in results)
    hint = " Check one file alone to see the details." * (passed_count < len(results))
    console.print(Text(f"\n{passed_count:,} of {len(results):,} passed.{hint}"))
