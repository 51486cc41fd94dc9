"""Work on a few threads. numpy and Arrow release the interpreter lock, so blocks overlap."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from itertools import chain, islice
from typing import TypeVar

import numpy as np

T = TypeVar("T")
U = TypeVar("U")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Past four, threads mostly wait for the interpreter lock, and each holds a block in memory.
THREADS = min(4, CORES)

_thread = threading.local()


def _prepare_memory() -> None:
    """Avoid page faults, of which each block would otherwise cause thousands. No memory is touched here.

    glibc returns freed arrays to the system. After the first array has been freed, it keeps smaller ones for reuse. The
    second then comes from this thread's heap, for which numpy asks for huge pages.
    """
    np.empty(31 << 20, np.uint8)
    np.empty(30 << 20, np.uint8)


def _start_worker() -> None:
    _thread.is_worker = True
    _prepare_memory()


_prepare_memory()


def ordered_map(function: Callable[[T], U], items: Iterable[T], threads: int | None = None) -> Iterator[U]:
    """Like `map`, with a bounded look-ahead. Inside another `ordered_map` it uses no further threads."""
    threads = threads or THREADS
    rest = iter(items)
    first = list(islice(rest, 2))
    is_serial = len(first) < 2 or threads == 1 or getattr(_thread, "is_worker", False)
    items = chain((first.pop(0) for _ in range(len(first))), rest)
    if is_serial:
        yield from map(function, items)
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads, initializer=_start_worker)
    pending: deque[Future[U]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > threads + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
