import io
import json

import numpy as np
import pytest

from gridq import engine


def rewrite_archive(path, change):
    with np.load(path) as file:
        arrays = dict(file)
    document = json.loads(arrays["run"].tobytes())
    change(document, arrays)
    np.savez(data := io.BytesIO(), **arrays | {"run": np.frombuffer(json.dumps(document).encode(), np.uint8)})
    return data.getvalue()


def test_files_that_cannot_be_resumed(tmp_path):
    path = tmp_path / "run"
    engine.save(path, engine.train("cliff", steps=100))
    np.savez(foreign := io.BytesIO(), a=np.arange(3))
    cases = [
        (path.read_bytes()[:-200], "truncated or damaged"),
        (b"S..G", "not a run"),
        (b"", "not a run"),
        (foreign.getvalue(), "not a run"),
        (rewrite_archive(path, lambda document, arrays: document.update(version=99)), "newer gridq"),
        (
            rewrite_archive(path, lambda document, arrays: arrays.update({"checkpoint0.q.values": np.zeros(3)})),
            "damaged",
        ),
        (
            rewrite_archive(path, lambda document, arrays: document["checkpoints"][0]["counters"].update(state=10**6)),
            "damaged",
        ),
        (
            rewrite_archive(path, lambda document, arrays: arrays.update({"checkpoint0.q.values": np.array([{}])})),
            "damaged",
        ),
    ]
    for content, cause in cases:
        path.write_bytes(content)
        with pytest.raises(engine.InputError, match=cause):
            engine.resume(path)


def test_a_default_that_has_changed_since_is_pinned(tmp_path):
    path = tmp_path / "run"
    engine.save(path, engine.start("cliff"))
    path.write_bytes(
        rewrite_archive(path, lambda document, arrays: document["segments"][0]["settings"].update(epsilon=0.25))
    )
    assert engine.resume(path).run.problem.settings.epsilon.scale == 0.25
