"""Work in the background, which can be watched and cancelled.

Work on a user's files runs in a worker process. A crash in a native library then ends that work alone,
and the server's lock on Python stays free for the pages.
"""

import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
from loky.backend import get_context

from ..errors import Cancelled, TokenloupeError
from ..progress import SAVING, Progress
from ..text.messages import say

Work = Callable[[Progress], Any]
POLL_SECONDS = 0.1
IDLE_SECONDS = 120  # How long a worker waits for more work, with its libraries and tokenizers loaded.
IDLE_WORKERS = 2
_CONTAINER_MEMORY = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_NO_NEWS: tuple[str, Any] = ("report", None)
_idle: list["_Worker"] = []


class WorkFailed(TokenloupeError):
    """The work was stopped or broke down. Its input may be faultless."""


def machine_memory() -> int:
    """Give the bytes of memory that this machine has, or that its container may use."""
    limits = [psutil.virtual_memory().total]
    for file in _CONTAINER_MEMORY:
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def without_progress(function: Callable[..., Any], arguments: tuple[Any, ...], progress: Progress) -> Any:
    """Make `Work` of a function that reports nothing."""
    return function(*arguments)


class RunningJob:
    """Work that starts at once, or when one of `turns` is free. `max_seconds` counts from then.

    With `max_bytes` it runs in a worker that may use so much memory, and must be picklable. Without, it runs
    in a thread, which is for trusted work whose purpose is to fill this process's memory.
    """

    def __init__(
        self,
        work: Work,
        *,
        max_bytes: int | None = None,
        max_seconds: float | None = None,
        turns: threading.Semaphore | None = None,
    ) -> None:
        self.label: str = say("Waiting for other visitors' work") if turns else say("Starting")
        self.share = 0.0
        self.result: Any = None
        self.error: TokenloupeError | None = None
        self.cancelled = False
        self._max_bytes, self._max_seconds, self._started = max_bytes, max_seconds, time.monotonic()
        self._stop, self._is_saving = threading.Event(), False
        self._thread = threading.Thread(
            target=self._run, args=(work, turns or threading.Semaphore()), daemon=True
        )
        self._thread.start()

    @property
    def running(self) -> bool:
        return self._thread.is_alive()

    @property
    def seconds_left(self) -> float | None:
        spent = time.monotonic() - self._started
        return spent * (1 - self.share) / self.share if 0.01 < self.share < 1 and spent > 2 else None

    def cancel(self) -> None:
        """End a worker at once, or a thread at its next report. A save that has begun is finished."""
        self._stop.set()

    def wait(self, seconds: float | None = None) -> bool:
        """Wait for the end, and say whether it came."""
        self._thread.join(seconds)
        return not self.running

    def _run(self, work: Work, turns: threading.Semaphore) -> None:
        while not turns.acquire(timeout=POLL_SECONDS):
            if self._stop.is_set():
                self.cancelled = True
                return
        try:
            self._started = time.monotonic()
            self.result = self._in_worker(work, self._max_bytes) if self._max_bytes else work(self._report)
        except Cancelled:
            self.cancelled = True
        except Exception as error:
            self.error = _explain(error)
        finally:
            turns.release()

    def _in_worker(self, work: Work, max_bytes: int) -> Any:
        worker = _Worker.take()
        try:
            worker.pipe.send(work)
            while True:
                kind, value = worker.pipe.recv() if worker.pipe.poll(POLL_SECONDS) else _NO_NEWS
                if kind != "report":
                    break
                self._report(*value or (self.label, self.share, 1))
                if value and value[0] == SAVING:
                    worker.pipe.send("go on")
                if worker.memory() > max_bytes:
                    raise MemoryError
        except (EOFError, OSError, psutil.Error) as error:
            worker.end()
            raise WorkFailed(
                say("The work crashed, perhaps on a damaged file. What you saved before is untouched.")
            ) from error
        except BaseException:
            worker.end()
            raise
        worker.release(max_bytes // 4)
        if kind == "error":
            raise value
        return value

    def _report(self, label: str, done: float, total: float) -> None:
        if not self._is_saving:
            if self._stop.is_set():
                raise Cancelled
            if self._max_seconds is not None and time.monotonic() - self._started > self._max_seconds:
                raise WorkFailed(
                    say(
                        "Work on this server may take {seconds:,.0f} seconds at most. Give it less text or "
                        "fewer tokenizers, or run Tokenloupe on your own machine.",
                        seconds=self._max_seconds,
                    )
                )
        self._is_saving = label == SAVING
        self.label, self.share = say("Saving") if self._is_saving else label, min(done / (total or 1), 1.0)


class _Worker:
    """A process that takes one piece of work at a time. Its temporary files go when it does."""

    def __init__(self) -> None:
        context = get_context("loky")  # Unlike `spawn`, it doesn't run the page's script again in the child.
        self.pipe, theirs = context.Pipe()
        self._scratch = tempfile.TemporaryDirectory(prefix="tokenloupe-worker-", ignore_cleanup_errors=True)
        self._process = context.Process(target=_serve, args=(theirs, self._scratch.name), daemon=True)
        self._process.start()
        theirs.close()
        self._watched, self._environment = psutil.Process(self._process.pid), dict(os.environ)
        self._watched.nice(
            getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(psutil.Process().nice() + 10, 19))
        )
        self._idle_since = time.monotonic()

    @classmethod
    def take(cls) -> "_Worker":
        with suppress(IndexError):
            while not (worker := _idle.pop())._is_fresh():
                worker.end()
            return worker
        return cls()

    def release(self, max_bytes: int) -> None:
        with suppress(psutil.Error):
            if len(_idle) < IDLE_WORKERS and self.memory() < max_bytes:
                self._idle_since = time.monotonic()
                _idle.append(self)
                return
        self.end()

    def memory(self) -> int:
        return self._watched.memory_info().rss

    def end(self) -> None:
        with suppress(psutil.Error):
            for process in (*self._watched.children(recursive=True), self._watched):
                with suppress(psutil.Error):
                    process.kill()
        self._process.join()
        self.pipe.close()
        self._scratch.cleanup()

    def _is_fresh(self) -> bool:
        is_waiting = time.monotonic() - self._idle_since < IDLE_SECONDS - 10 and self._process.is_alive()
        return is_waiting and self._environment == os.environ


def _serve(pipe: Connection, scratch: str) -> None:
    """Do each piece of work that comes, in the worker, until none does or the server has gone."""
    tempfile.tempdir, reported_at, sending = scratch, 0.0, threading.Lock()

    def report(label: str, done: float, total: float) -> None:
        nonlocal reported_at
        if label == SAVING or time.monotonic() - reported_at > POLL_SECONDS:
            with sending:
                reported_at = time.monotonic()
                pipe.send(("report", (label, done, total)))
                if label == SAVING:
                    pipe.recv()

    with suppress(EOFError, OSError, KeyboardInterrupt):
        while pipe.poll(IDLE_SECONDS):
            try:
                pipe.send(("result", pipe.recv()(report)))
            except (EOFError, BrokenPipeError):
                return
            except Exception as error:
                pipe.send(("error", _explain(error)))


def _explain(error: Exception) -> TokenloupeError:
    if isinstance(error, TokenloupeError):
        return error
    if isinstance(error, MemoryError):
        return WorkFailed(
            say("This needs more memory than the server can spare. Give it less text or fewer tokenizers.")
        )
    logging.getLogger(__name__).error("A job failed", exc_info=error)
    return WorkFailed(
        say(
            "The work failed unexpectedly ({error}). The server's log has the details.",
            error=type(error).__name__,
        )
    )
