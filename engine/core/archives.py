"""Telling a saved run from another zip archive, such as a spreadsheet."""

lazy import zipfile

from gridq.engine.core.filesystem import FilePath, expand_path, has_zip_signature

DOCUMENT_MEMBER = "run"
"""The array of a saved run that holds its JSON document."""
_FOREIGN_SUFFIXES = (".xlsx", ".xlsm", ".ods", ".numbers", ".docx", ".odt", ".zip", ".npz")


def is_saved_run(path: FilePath) -> bool:
    """Return whether the file at `path` is a saved run, or a damaged archive that may have been one."""
    if not has_zip_signature(path):
        return False
    try:
        with zipfile.ZipFile(expand_path(path)) as archive:
            return f"{DOCUMENT_MEMBER}.npy" in archive.namelist()
    except Exception:  # The zip parser raises many types.
        return expand_path(path).suffix.lower() not in _FOREIGN_SUFFIXES
