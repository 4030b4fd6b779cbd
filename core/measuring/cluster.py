"""Measuring on a Dask cluster. A task is one part of a source, and gives that part's tally."""

import logging
import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa

from .. import formats, readers
from ..errors import TokenloupeError
from ..formats import Blueprint, Tokenizer
from ..progress import Progress, silent
from .documents import text_rows
from .local import POLL_SECONDS, EngineChoice, Local
from .sources import Part
from .tally import Tally

CONNECT_SECONDS = 5
WORKER_SECONDS = 60  # How long a cluster may be without any worker.
TASKS_PER_THREAD = 3
SAME_INSTALL = "Install the same Tokenloupe, with its dask extra, for the scheduler and every worker."
RUNNING_ADVICE = "Check that `dask scheduler` is running, and give the address that it prints."
TLS_ADVICE = (
    "An encrypted connection needs certificates: set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and "
    "DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT and __KEY, or the same in Dask's config."
)

T = TypeVar("T")
Setup = tuple[list[tuple[str, Blueprint]], EngineChoice, bool, bool]
FileSize = tuple[str, str, int | None]  # Name, path and size.

_built: dict[tuple[str, str], Tokenizer] = {}  # On a worker: the tokenizers of the latest job.
_building = threading.Lock()


class Connection:
    """Runs tasks on the cluster at an address, and turns each of its failures into one message."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise TokenloupeError(
                "--scheduler needs Dask. Install Tokenloupe with its dask extra, or run "
                "`pip install 'dask[distributed]'`."
            ) from None
        self._address = address
        with ExitStack() as opened:
            opened.enter_context(_without_dask_logs())
            try:
                if not address.strip():
                    raise ValueError("the address is empty")  # Dask would start a cluster of its own.
                self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
            except Exception as error:  # Dask raises TypeError, RuntimeError and more for an address.
                raise self._unreachable(error) from None
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._opened, suppress(OSError):  # The scheduler may be gone.
            self._client.close(timeout=CONNECT_SECONDS)

    def share(self, value: Any) -> Any:
        """Send a value once, to be an argument of many tasks."""
        from dask import delayed

        # As a task, and not scattered data, it stays with the scheduler and outlives any worker.
        return self._quietly(self._client.compute, delayed(_Sealed.open)(_Sealed(value)))

    def map(
        self, function: Callable[..., T], items: Iterable[Any], report: Callable[[], object], *shared: Any
    ) -> Generator[T, None, None]:
        """Give `function(item, *shared)` for each item in order, with only a few tasks ahead.

        `report` is called while waiting, and may raise to cancel.
        """
        ahead: deque[Any] = deque()
        threads = self._threads(report)
        for item in items:
            call = _Sealed(partial(function, item))
            ahead.append(self._quietly(self._client.submit, _Sealed.call, call, *shared, pure=False))
            while len(ahead) > TASKS_PER_THREAD * threads:
                yield self._result(ahead.popleft(), report)
                threads = self._threads(report)  # Workers come and go.
        while ahead:
            yield self._result(ahead.popleft(), report)

    def _threads(self, report: Callable[[], object]) -> int:
        for _ in range(int(WORKER_SECONDS / POLL_SECONDS)):
            try:
                threads = sum(self._client.nthreads().values())
            except Exception as error:  # Which kind depends on how far Dask has got in reconnecting.
                raise self._lost() from error
            if threads:
                return threads
            report()
            time.sleep(POLL_SECONDS)
        raise TokenloupeError(
            f"The scheduler at {self._address} has had no worker for {WORKER_SECONDS} seconds. "
            f"Start some with `dask worker {self._address}`."
        )

    def _result(self, task: Any, report: Callable[[], object]) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return task.result(timeout=5 * POLL_SECONDS)
            except TimeoutError:
                pass
            except TokenloupeError:
                raise
            except KilledWorker as error:
                raise TokenloupeError(
                    "Several workers died on the same part of the text. Give each worker more memory."
                ) from error
            except (CancelledError, OSError) as error:
                raise self._lost() from error
            except Exception as error:
                cause = error.__cause__ or error
                raise TokenloupeError(
                    f"The cluster could not run the measurement ({str(cause)[:300]}). {SAME_INSTALL}"
                ) from error
            self._threads(report)
            report()

    def _quietly(self, submit: Any, *arguments: Any, **options: Any) -> Any:
        if self._client.status != "running":
            raise self._lost()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # Tokenizers and held text are large.
            return submit(*arguments, **options)

    def _lost(self) -> TokenloupeError:
        return TokenloupeError(
            f"The scheduler at {self._address} went away or dropped the work. See its log and try again."
        )

    def _unreachable(self, error: Exception) -> TokenloupeError:
        advice = TLS_ADVICE if self._address.lower().startswith(("tls:", "wss:")) else RUNNING_ADVICE
        cause = str(error).partition("\n")[0][:200]
        return TokenloupeError(f"No Dask scheduler answers at {self._address!r} ({cause}). {advice}")


class Cluster(Connection):
    """A `Runner` for the cluster at an address. `each` gets every document's counts, in order."""

    def __init__(
        self,
        address: str,
        tokenizers: Sequence[Tokenizer],
        engine: EngineChoice,
        each: Callable[[pa.Table], None] | None = None,
        *,
        special: bool = False,
    ) -> None:
        super().__init__(address)
        self._each = each
        self._setup = ([(t.name, t.blueprint) for t in tokenizers], engine, special, each is not None)
        self._job: Any = None

    def __call__(self, parts: Iterable[Part], size: int, progress: Progress) -> Generator[Tally, None, None]:
        self._job = self._job or self.share(self._setup)
        sizes: deque[int] = deque()
        done = 0

        def report() -> None:
            progress("Counting", min(done, size), size)

        def with_files(part: Part) -> tuple[Part, list[FileSize]]:
            sizes.append(part.size)
            files = part.files if isinstance(part, readers.Part) else ()
            return part, [(file.name, file.path, _size(file.path)) for file in files]

        for tally, tables in self.map(_tally, map(with_files, parts), report, self._job, size):
            done += sizes.popleft()
            report()
            if self._each:
                for table in tables:
                    self._each(table)
            yield tally


class _Sealed:
    """Keeps Dask from walking through a value in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value

    def call(self, *arguments: Any) -> Any:
        return self.value(*arguments)


@contextmanager
def _without_dask_logs() -> Iterator[None]:
    """Silence Dask, which logs a traceback for each failure that it also raises."""
    loggers = [
        logging.getLogger(name) for name in ("distributed", "distributed.client", "tornado", "asyncio")
    ]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _size(path: str) -> int | None:
    try:
        return os.path.getsize(path)
    except OSError:
        return None


def _check_same_files(files: list[FileSize]) -> None:
    """Check by their sizes that this worker sees the same files as the machine that planned the reading."""
    for name, path, size in files:
        if (found := _size(path)) != size:
            fault = "can't see" if found is None else "has a different file in place of"
            raise TokenloupeError(
                f"A worker {fault} {name} at {path}. Put the data where every worker has it at that "
                "path, such as on a shared disk, or leave out --scheduler."
            )


def _tally(task: tuple[Part, list[FileSize]], job: Setup, source_bytes: int) -> tuple[Tally, list[pa.Table]]:
    part, files = task
    _check_same_files(files)
    named, engine, special, by_document = job
    tables: list[pa.Table] = []

    def collect(batch: readers.Batch, lengths: list[np.ndarray]) -> None:
        tables.append(text_rows(batch, lengths))

    with Local(on_worker(named), engine, each=collect if by_document else None, special=special) as runner:
        [tally] = runner([part], source_bytes, silent)
    return tally, tables


def on_worker(named: Sequence[tuple[str, Blueprint]]) -> list[Tokenizer]:
    """Build a job's tokenizers, once for all of its tasks on this worker."""
    wanted = {(name, blueprint.fingerprint): blueprint for name, blueprint in named}
    with _building:
        for key in _built.keys() - wanted.keys():
            del _built[key]
        for key in wanted.keys() - _built.keys():
            _built[key] = formats.build(wanted[key])
            _built[key].name = key[0]
        return [_built[name, blueprint.fingerprint] for name, blueprint in named]
