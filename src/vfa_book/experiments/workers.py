"""Where a sweep's runs execute: here while the job looks small, then in joblib's workers."""

import sys
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import joblib
from joblib.externals.loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from vfa_book.training.execution import interrupt_behind

# Seconds of remaining work that repay starting workers, and handing over to started ones.
WORTH_STARTING = 4.0
WORTH_REUSING = 1.0
# Runs travel in batches of about this many seconds: cheap to send, and little to lose on Ctrl-C.
BATCH_SECONDS = 0.15
# joblib lets idle workers go after this many seconds.
WORKER_LIFETIME = 300.0

_workers_last_used = -float("inf")


class Outcome(NamedTuple):
    """What one call gave: a result, or the report of an exception."""

    position: int
    result: Any
    error: str | None


@contextmanager
def _one_thread() -> Iterator[None]:
    """Threaded sums round differently, so every run gets one thread wherever it executes."""
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        yield


def _attempt(task: Callable[[int], Any], position: int) -> Outcome:
    try:
        return Outcome(position, task(position), None)
    except Exception as error:
        if interrupt := interrupt_behind(error):
            raise interrupt from None
        return Outcome(position, None, traceback.format_exc())


def _attempt_batch(task: Callable[[int], Any], positions: Sequence[int]) -> list[Outcome]:
    with _one_thread():
        return [_attempt(task, position) for position in positions]


def execute(
    task: Callable[[int], Any],
    total: int,
    n_settings: int,
    workers: int | None,
    collect: Callable[[Outcome], None],
) -> None:
    """Pass the outcome of ``task(0)`` … ``task(total - 1)`` to `collect`, in any order.

    The first `n_settings` positions must be the first run of each setting.
    """
    global _workers_last_used
    backend, configured = joblib.parallel.get_active_backend()
    local = isinstance(backend, joblib.parallel.LokyBackend)
    chosen = workers or configured or (None if local else -1)
    n_workers = joblib.effective_n_jobs(chosen or -1)
    if chosen:
        worthwhile = 0.0
    elif time.monotonic() - _workers_last_used < WORKER_LIFETIME:
        worthwhile = WORTH_REUSING
    else:
        worthwhile = WORTH_STARTING
    stay_here = local and n_workers == 1

    done, typical = 0, 0.0
    if stay_here or not chosen:
        done, typical = _run_here(
            task, total, n_settings, float("inf") if stay_here else worthwhile, collect
        )
    if done == total:
        return

    # Several batches each, so that no worker is left with a long tail.
    size = (total - done) // (8 * n_workers)
    size = max(1, min(size, int(BATCH_SECONDS / typical)) if typical else size // 4)
    while done < total:
        done = _run_in_workers(task, range(done, total), size, n_workers, collect)
    if local:
        _workers_last_used = time.monotonic()


def _run_in_workers(
    task: Callable[[int], Any],
    positions: range,
    size: int,
    n_workers: int,
    collect: Callable[[Outcome], None],
) -> int:
    """Send out batches until all are done or a worker dies; return the first position not done."""
    sent, returned = [], set()

    def jobs() -> Iterator[Any]:
        for start in range(0, len(positions), size):
            sent.append(batch := positions[start : start + size])
            yield joblib.delayed(_attempt_batch)(task, batch)

    parallel = joblib.Parallel(
        n_workers, batch_size=1, return_as="generator_unordered", max_nbytes=None
    )
    try:
        for outcomes in parallel(jobs()):
            returned.add(outcomes[0].position)
            for outcome in outcomes:
                collect(outcome)
    except TerminatedWorkerError:
        # One death takes every batch under way with it, and does not say whose it was.
        for batch in sent:
            if batch.start not in returned:
                _run_alone(task, batch, n_workers, collect)
    return sent[-1].stop


def _run_alone(
    task: Callable[[int], Any], batch: range, n_workers: int, collect: Callable[[Outcome], None]
) -> None:
    """Run a batch with the other workers idle, halving it to find any run that kills its worker."""
    try:
        job = joblib.delayed(_attempt_batch)(task, batch)
        (outcomes,) = joblib.Parallel(n_workers, max_nbytes=None)([job])
    except TerminatedWorkerError as death:
        if len(batch) == 1:
            collect(Outcome(batch.start, None, str(death)))
        else:
            _run_alone(task, batch[: len(batch) // 2], n_workers, collect)
            _run_alone(task, batch[len(batch) // 2 :], n_workers, collect)
    else:
        for outcome in outcomes:
            collect(outcome)


def _run_here(
    task: Callable[[int], Any],
    total: int,
    n_settings: int,
    worthwhile: float,
    collect: Callable[[Outcome], None],
) -> tuple[int, float]:
    """Run until the rest looks longer than `worthwhile` seconds; return runs done and their time.

    Running here first also fills the compile cache once, for all the workers.
    """
    quickest, repeats_seconds = float("inf"), 0.0
    with _one_thread():
        for done in range(1, total + 1):
            start = time.process_time()  # on a busy machine, waiting is no reason to add workers
            outcome = _attempt(task, done - 1)
            seconds = time.process_time() - start
            collect(outcome)
            # A setting's first run may include compiling, so until repeats have been timed
            # only the quickest run is believed.
            typical = quickest = min(quickest, seconds)
            if done > n_settings:
                repeats_seconds += seconds
                if repeats_seconds > BATCH_SECONDS:
                    typical = repeats_seconds / (done - n_settings)
            left = total - done
            # A quick first round is finished here, or every worker might compile the same code.
            warming_up = done < 2 or 0 < (n_settings - done) * typical < worthwhile / 4
            if not warming_up and left >= 2 and typical * left > worthwhile:
                return done, typical
    return total, 0.0
