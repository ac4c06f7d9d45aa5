"""Threads, progress and cancellation for every long routine.

Only the calling thread reports progress, and the report may raise: that is how a call is cancelled.
Worker threads must not call BLAS (`@`, scikit-learn), which hangs or crashes a process that is exiting.
"""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np

from mppostgres_kernel.arrays import Mask

Item = TypeVar("Item")
Result = TypeVar("Result")

PULSE_SECONDS = 0.05
QUEUED_PER_THREAD = 4


@dataclass
class _Reporter:
    report: Callable[[float], None]
    done: float = 0.0
    last: float = 0.0


@dataclass(frozen=True)
class _Context:
    threads: int | None = None
    reporter: _Reporter | None = None
    scheduler: str | None = None
    start: float = 0.0
    share: float = 1.0
    stop: Mask | None = None  # only on a worker thread


_context: ContextVar[_Context | None] = ContextVar("execution", default=None)


def _current() -> _Context:
    return _context.get() or _Context()


@contextmanager
def _using(context: _Context) -> Iterator[None]:
    token = _context.set(context)
    try:
        yield
    finally:
        _context.reset(token)


@contextmanager
def configure(
    threads: int | None = None,
    on_progress: Callable[[float], None] | None = None,
    scheduler: str | None = None,
) -> Iterator[None]:
    """Run the block on this many threads (default: all), reporting the share done about every 50 ms.

    With the address of a Dask `scheduler`, large joins run on its workers instead.
    """
    with _using(_Context(threads, _Reporter(on_progress) if on_progress else None, scheduler)):
        yield


@contextmanager
def stage(start: float, stop: float) -> Iterator[None]:
    """Count the block's progress as this part, from 0 to 1, of the enclosing work."""
    outer = _current()
    with _using(replace(outer, start=outer.start + start * outer.share, share=(stop - start) * outer.share)):
        yield


def thread_count() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return _current().threads or usable or 1


def scheduler() -> str | None:
    return _current().scheduler


def checkpoint(done: float = 0.0) -> None:
    """Let a cancel in. `done` is the share of the current stage that is finished."""
    context = _current()
    if context.stop is not None and context.stop[0]:
        raise CancelledError
    if reporter := context.reporter:
        reporter.done = max(reporter.done, context.start + done * context.share)
        if time.monotonic() - reporter.last >= PULSE_SECONDS:
            reporter.last = time.monotonic()
            reporter.report(reporter.done)


def stop_flag() -> Mask:
    """For a long compiled task to poll: once element 0 is set, nobody waits for its result."""
    stop = _current().stop
    return np.zeros(1, np.bool_) if stop is None else stop


def parallel_map(
    task: Callable[[Item], Result], items: Iterable[Item], count: int = 0, *, brief: bool = False
) -> Iterator[Result]:
    """Yield task(item) in order, from worker threads. `count` is the number of items, for progress.

    A cancel waits for the running tasks, so each should release the GIL, and end, call `checkpoint` or
    poll `stop_flag` within 0.2 s. What a task maps in turn stays on its thread, and so does `brief`
    work, which is over before threads would pay.
    """
    if brief or _current().stop is not None:
        return _map_here(task, items, count)
    return _map_on_threads(task, items, count)


def _map_here(task: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    for finished, item in enumerate(items, 1):
        result = task(item)
        checkpoint(finished / count if count else 0.0)
        yield result


def _map_on_threads(task: Callable[[Item], Result], items: Iterable[Item], count: int) -> Iterator[Result]:
    threads, stop = thread_count(), np.zeros(1, np.bool_)
    pending: deque[Future[Result]] = deque()
    finished = 0

    def oldest() -> Result:
        nonlocal finished
        while True:
            checkpoint(finished / count if count else 0.0)
            if wait([pending[0]], PULSE_SECONDS).done:
                finished += 1
                return pending.popleft().result()

    on_worker = _Context(threads=1, scheduler=scheduler(), stop=stop)
    pool = ThreadPoolExecutor(threads, initializer=_context.set, initargs=(on_worker,))
    try:
        for item in items:
            pending.append(pool.submit(task, item))
            if len(pending) >= QUEUED_PER_THREAD * threads:
                yield oldest()
        while pending:
            yield oldest()
    finally:
        stop[0] = True
        pool.shutdown(cancel_futures=True)
