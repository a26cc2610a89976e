import gc
import os

import pytest
from filelock import FileLock
from numba.core.dispatcher import Dispatcher

from gridq.engine.catalog import LOADED_FILES
from gridq.engine.core.numba_cache import KernelCache


def pytest_xdist_auto_num_workers():
    """Use two workers for each core, since app tests spend about half their time waiting."""
    return min(2 * os.process_cpu_count(), 8)


def pytest_collection_finish():
    gc.freeze()  # Each full collection would otherwise traverse all imported modules.
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True, scope="session")
def compilation_lock(tmp_path_factory, worker_id):
    """Let one worker compile each kernel, while the others wait and then load it from the disk cache."""
    lock_directory = tmp_path_factory.getbasetemp()
    lock_directory = lock_directory if worker_id == "master" else lock_directory.parent
    compile_signature = Dispatcher.compile

    def compile_with_lock(dispatcher, signature):
        if not isinstance(dispatcher._cache, KernelCache):
            return compile_signature(dispatcher, signature)
        with FileLock(lock_directory / f"{dispatcher._cache._prefix}lock"):
            return compile_signature(dispatcher, signature)

    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(Dispatcher, "compile", compile_with_lock)
        yield


@pytest.fixture(autouse=True)
def isolated_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture(autouse=True)
def isolated_state_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", f"{tmp_path}-state")


@pytest.fixture(autouse=True)
def isolated_learner_files():
    """A file that one test has loaded must not count as named by the user in the next."""
    yield
    LOADED_FILES.clear()
