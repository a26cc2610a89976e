"""The disk cache of kernels, in subprocesses on a copy of the package."""

from support import PackageCopy

CALLEE = """
from gridq.engine.core.jit import jitable
FACTOR = 2

@jitable
def scale_value(value):
    return FACTOR * value
"""
CALLER = """
from gridq.engine.callee import scale_value
from gridq.engine.core.jit import kernel

@kernel
def compute_result(value):
    return scale_value(value) + 1
"""
CALL = "from gridq.engine.caller import compute_result; print(compute_result(10))"


def test_a_changed_constant_and_damaged_files_are_recompiled(tmp_path):
    package = PackageCopy(tmp_path, reuses_kernels=False)
    (package.root / "engine/callee.py").write_text(CALLEE)
    (package.root / "engine/caller.py").write_text(CALLER)

    def read_cache_files():
        return {path: path.read_bytes() for path in package.root.rglob("*.nb[ic]")}

    assert package.run_python("-c", CALL) == "21\n"
    old_files = read_cache_files()
    assert len(old_files) == 2

    package.replace_text("engine/callee.py", "FACTOR = 2", "FACTOR = 30")
    assert package.run_python("-c", CALL) == "301\n"
    assert not old_files.keys() & read_cache_files().keys()

    for suffix in (".nbc", ".nbi"):
        for path, data in read_cache_files().items():
            if path.suffix == suffix:  # Damage in the middle of machine code leaves a valid pickle.
                path.write_bytes(data[: len(data) // 2] + bytes(100) + data[len(data) // 2 + 100 :])
        assert package.run_python("-c", CALL) == "301\n"
        assert "data loaded" in package.run_python("-c", CALL, NUMBA_DEBUG_CACHE="1")


def test_another_process_loads_the_training_loop(tmp_path):
    """Its signature has a class that is created at run time, and must be found again when unpickled."""
    package, code = PackageCopy(tmp_path), "from gridq import engine; engine.start('cliff').step()"
    package.run_python("-c", code)
    log = package.run_python("-c", code, NUMBA_DEBUG_CACHE="1")
    assert "data loaded" in log
    assert "data saved" not in log
