"""Validates a command's output files before any work starts."""

from argparse import Namespace
from collections.abc import Sequence

from gridq.engine.core.errors import InputError, quote_value
from gridq.engine.core.filesystem import expand_path, find_descriptor
from gridq.engine.formats.loader import find_map, has_map_file
from gridq.engine.io.csv_export import validate_exportable
from gridq.engine.io.overwrite import OutputKind, validate_output
from gridq.engine.worlds.base import World


def validate_outputs(arguments: Namespace, world: World) -> None:
    """Raise InputError if `--show`, `--export`, `--save` or `--plot` among `arguments` would fail for `world`."""
    for name, _ in arguments.export:
        if name not in arguments.export_names:
            raise InputError(
                f"--export takes {', '.join(arguments.export_names)}, then a file; got {quote_value(name)}"
            )
    for name in [*arguments.show, *(name for name, _ in arguments.export)]:
        validate_exportable(name, world)
    outputs = [(path, OutputKind.CSV) for _, path in arguments.export]
    if arguments.save is not None:
        outputs.append((arguments.save, OutputKind.RUN))
    if arguments.plot is not None:
        outputs.append((arguments.plot, OutputKind.PLOT))
    validate_output_paths(arguments, outputs)


def validate_output_paths(arguments: Namespace, outputs: Sequence[tuple[str, OutputKind]]) -> None:
    """Raise InputError unless `outputs`, each a path and its kind, are distinct and valid under `arguments`."""
    for path, kind in outputs:
        validate_output_path(arguments, path, kind)
    files = [expand_path(path).resolve() for path, _ in outputs if find_descriptor(path) is None]
    if len(set(files)) < len(files):
        raise InputError("two outputs name the same file; give each its own")


def validate_output_path(arguments: Namespace, path: str, kind: OutputKind) -> None:
    """Raise InputError unless `path` can take an output of `kind`, and is not an input that `arguments` name."""
    inputs = [find_map(arguments.map)] if arguments.map is not None and has_map_file(arguments.map) else []
    policy = getattr(arguments, "solved_policy", None) or getattr(arguments, "policy", None)
    inputs += [expand_path(policy)] if policy else []
    if expand_path(path).is_file() and any(file.exists() and expand_path(path).samefile(file) for file in inputs):
        raise InputError("this is the input, which writing would destroy; choose another name", path)
    validate_output(path, kind, arguments.force, "--force")
