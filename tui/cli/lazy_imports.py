"""Makes every top-level import in some packages lazy, so that a command loads only the modules that it uses.

Python's global mode would also reach numba, which depends on the side effects of its imports, and the modules that
define kernels, which cannot see a lazy name. So each module is given a `__lazy_modules__` instead.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

LAZY_PACKAGES = (
    "textual.",
    "rich.",
    "gridq.tui.",
    *(f"gridq.engine.{name}." for name in ("analysis", "api", "experiments", "io")),
)
"""A module in one of these that defines a kernel must set `__lazy_modules__ = ()`."""


class _AllModules:
    def __contains__(self, name: str) -> bool:
        return True


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _AllModules()
        super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target) if name.startswith(LAZY_PACKAGES) else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def enable_lazy_imports() -> None:
    """Apply this to the modules of `LAZY_PACKAGES` that have not been imported yet."""
    sys.meta_path.insert(0, _Finder)
