import re
import subprocess
import sys
from pathlib import Path

from gridq import engine
from gridq.tui.cli.lazy_imports import LAZY_PACKAGES


def test_an_import_is_deferred_until_its_name_is_used():
    code = """
import sys
from gridq.tui.cli.lazy_imports import enable_lazy_imports
enable_lazy_imports()
from gridq.engine.analysis import provisional
print("gridq.engine.analysis.frame" in sys.modules, provisional.Frame.__module__ in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False True\n"


def test_modules_with_compiled_code_opt_out():
    names = [package.split(".")[2] for package in LAZY_PACKAGES if package.startswith("gridq.engine.")]
    sources = {path: path.read_text() for name in names for path in Path(engine.__path__[0], name).rglob("*.py")}
    compiled_paths = [path for path, text in sources.items() if re.search(r"^@(kernel|jitable)", text, re.MULTILINE)]
    assert compiled_paths
    assert [path for path in compiled_paths if "__lazy_modules__ = ()" not in sources[path]] == []
