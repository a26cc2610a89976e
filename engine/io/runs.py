"""The container of a saved run: a zip of `.npy` arrays, one of which holds a JSON document. Nothing is pickled."""

import json
import zipfile
from pathlib import PurePath
from typing import Any

import numpy as np

from gridq.engine.catalog import ALGORITHMS, AlgorithmReference, is_learner_file
from gridq.engine.core.errors import InputError
from gridq.engine.core.filesystem import FilePath, expand_path, has_zip_signature, translate_os_errors, write_atomically
from gridq.engine.io.overwrite import OutputKind, validate_output
from gridq.engine.io.run_codec import DOCUMENT_MEMBER, FORMAT_NAME, FORMAT_VERSION, decode_timeline, encode_run
from gridq.engine.io.run_v1 import migrate_version_1
from gridq.engine.io.run_v2 import migrate_version_2
from gridq.engine.io.run_v3 import migrate_version_3
from gridq.engine.training.run import TrainingRun
from gridq.engine.training.timeline import Timeline

_MAX_UNCOMPRESSED_BYTES = 4 << 30
_FOREIGN_FILE_MESSAGE = "this is not a run that gridq saved"


def save(path: FilePath, run: TrainingRun | Timeline[Any], force: bool = False) -> None:
    """Write `run` to exactly `path`, atomically. From a timeline, a few checkpoints are kept for faster rewinding.

    A file that is not a saved run is replaced only with `force`.
    """
    if not isinstance(run, TrainingRun | Timeline):
        raise InputError(f"save takes a path, then a Run or a Timeline; got {type(run).__name__}")
    validate_output(path, OutputKind.RUN, force)
    document, arrays = encode_run(run.run, run.checkpoints) if isinstance(run, Timeline) else encode_run(run, [])
    document = {"format": FORMAT_NAME, "version": FORMAT_VERSION} | document
    arrays[DOCUMENT_MEMBER] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    with write_atomically(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def load_timeline[R: TrainingRun](path: FilePath, run_class: type[R], algo: object = None) -> Timeline[R]:
    """Return the run saved at `path` by this or any earlier release, as an instance of `run_class`.

    If a user's learner trained it, `algo` must be a reference to that, or a list that has one of the same file name.
    """
    with translate_os_errors(path, "read"), expand_path(path).open("rb") as file:
        try:
            if not has_zip_signature(path):
                raise InputError(_FOREIGN_FILE_MESSAGE)
            with np.load(file, allow_pickle=False) as archive:
                return _read_archive(archive, run_class, algo)
        except InputError as error:
            raise InputError(error.cause, str(path)) from None
        except Exception:  # The zip, .npy and JSON parsers raise many types, and the codec raises ValueError.
            raise InputError("this saved run is truncated or damaged", str(path)) from None


def _read_archive[R: TrainingRun](archive: Any, run_class: type[R], algo: object) -> Timeline[R]:
    if sum(member.file_size for member in archive.zip.infolist()) > _MAX_UNCOMPRESSED_BYTES:
        raise InputError("this run is over the limit of 4 GB")
    document = json.loads(archive[DOCUMENT_MEMBER].tobytes()) if DOCUMENT_MEMBER in archive else {}
    if document.get("format") != FORMAT_NAME:
        raise InputError(_FOREIGN_FILE_MESSAGE)
    if (version := document["version"]) > FORMAT_VERSION:
        raise InputError(f"this run has format version {version}, from a newer gridq; upgrade to open it")
    arrays = dict(archive)
    if version == 1:
        document, arrays = migrate_version_1(document, arrays)
    if version <= 2:
        document, arrays = migrate_version_2(document, arrays)
    if version <= 3:
        document, arrays = migrate_version_3(document, arrays)
    _substitute_learner(document, algo)
    return decode_timeline(document, arrays, run_class)


def _substitute_learner(document: dict[str, Any], algo: object) -> None:
    """Replace the name of a user's learner in `document` by the reference `algo`, since the file may have moved."""
    for segment in document["segments"]:
        if (name := segment["settings"]["algo"]) in ALGORITHMS:
            continue
        if isinstance(algo, list):
            algo = next((each for each in algo if PurePath(each).name == PurePath(name).name), None)
        if not isinstance(algo, AlgorithmReference):
            hint = f"--algo {name}" if is_learner_file(name) else f"its class as algo={name}, or its file with --algo"
            raise InputError(f"this run is of your own learner, and a saved run never runs code by itself; give {hint}")
        segment["settings"]["algo"] = segment["overrides"]["algo"] = algo
