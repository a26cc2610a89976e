from concurrent.futures import wait

import pytest
from drivers import TIMEOUT_SECONDS

from gridq import engine
from gridq.engine.experiments.budget import Budget
from gridq.tui.controllers.playback import parse_seek_target
from gridq.tui.controllers.services import Services, ThreadGroup
from gridq.tui.controllers.worker import TrainingWorker
from gridq.tui.terminal.rate_limiter import RateLimiter


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("50", Budget(episodes=50)),
        ("Episode 1,000", Budget(episodes=1000)),
        ("step 2e3", Budget(updates=2000)),
        ("7 updates", Budget(updates=7)),
    ],
)
def test_seek_targets(text, expected):
    assert parse_seek_target(text) == expected


@pytest.mark.parametrize("text", ["", "soon", "1.5", "50 miles"])
def test_invalid_seek_targets(text):
    with pytest.raises(engine.InputError, match="integer"):
        parse_seek_target(text)


@pytest.mark.parametrize("is_closed", [False, True])
def test_a_write_runs_on_a_worker_that_has_no_thread(is_closed):
    threads, results = ThreadGroup(), []
    worker = TrainingWorker(Services(threads, RateLimiter(1000)), list, results.append)
    if is_closed:
        worker.start()
        worker.close()
    worker.submit_write(lambda: results.append("written"))
    assert not wait(list(threads.pending_writes), TIMEOUT_SECONDS).not_done
    worker.close()
    assert results == ["written"]
