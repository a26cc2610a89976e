"""A disk cache of compiled kernels that is never stale and survives damage.

numba validates a cached kernel against the one file that defines it, and so misses a change to an inlined function
or a constant elsewhere. Here each file name carries a digest of all the engine's source instead.
"""

import hashlib
import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_ENGINE_DIRECTORY = Path(__file__).parents[1]


@cache
def compute_source_digest() -> str:
    """Return a digest of every source file of the engine."""
    sources = (path.read_bytes() for path in sorted(_ENGINE_DIRECTORY.rglob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).hexdigest()[:16]


class _CheckedCacheFile(IndexDataCacheFile):  # type: ignore[misc]
    """zlib's checksum detects damaged machine code, which would otherwise be loaded and crash."""

    def _save_data(self, name: str, data: Any) -> None:
        super()._save_data(name, zlib.compress(self._dump(data), 1))

    def _load_data(self, name: str) -> Any:
        return pickle.loads(zlib.decompress(super()._load_data(name)))


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Caches `function` in numba's usual directory, in files whose names start with `name`."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        super().__init__(function)
        self._prefix, self._digest = f"{function.__module__}.{name}-", compute_source_digest()
        self._cache_file = _CheckedCacheFile(self.cache_path, self._prefix + self._digest, self._digest)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Return the code cached for `signature` and `target_context`, or None if it must be compiled."""
        try:
            # The base method also imports scipy and all that numba can compile, which would double the start-up time.
            rtsys.initialize(target_context)
            return self._load_overload(signature, target_context)
        except Exception:  # Unpickling a damaged file can raise anything.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Cache the code `compiled` for `signature` if the disk allows, and delete that of other source versions."""
        with suppress(OSError):
            super().save_overload(signature, compiled)
            for path in Path(self.cache_path).glob(f"{self._prefix}*"):
                if self._digest not in path.name:
                    path.unlink()
