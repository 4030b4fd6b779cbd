"""Measuring on a Dask cluster. A task is one part of a source, and gives that part's tally."""

import os
import threading
import warnings
from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from .. import formats
from ..errors import TokenloupeError
from ..formats import Blueprint, Tokenizer
from .local import POLL_SECONDS, Advance, Engine, Local
from .sources import Held, Part
from .tally import Tally

CONNECT_SECONDS = 5
WORKER_SECONDS = 60  # How long a cluster may be without any worker.
TASKS_PER_THREAD = 3
SAME_INSTALL = "Install the same Tokenloupe, with its dask extra, for the scheduler and every worker."

Job = tuple[list[tuple[str, Blueprint]], Engine]

_built: dict[tuple[str, str], Tokenizer] = {}  # On a worker: the tokenizers of the latest job.
_building = threading.Lock()


class Cluster:
    """A `Runner` for the cluster at an address."""

    def __init__(self, address: str, tokenizers: Sequence[Tokenizer], engine: Engine) -> None:
        try:
            from dask import delayed
            from distributed import Client
        except ImportError:
            raise TokenloupeError(
                "--scheduler needs Dask. Install Tokenloupe with its dask extra, or run "
                "`pip install 'dask[distributed]'`."
            ) from None
        self._address = address
        try:
            if not address.strip():
                raise ValueError("the address is empty")  # Dask would start a cluster of its own.
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise TokenloupeError(
                f"No Dask scheduler answers at {address!r} ({error}). Check that `dask scheduler` is "
                "running, and give the address that it prints."
            ) from None
        job: Job = ([(tokenizer.name, tokenizer.blueprint) for tokenizer in tokenizers], engine)
        # As a task, and not scattered data, the job stays with the scheduler and outlives any worker.
        self._job = self._quietly(self._client.compute, delayed(_Sealed.open)(_Sealed(job)))

    def __enter__(self) -> "Cluster":
        return self

    def __exit__(self, *error: object) -> None:
        with suppress(OSError):  # The scheduler may be gone.
            self._client.close(timeout=CONNECT_SECONDS)

    def __call__(self, parts: Iterable[Part], size: int, advance: Advance) -> Generator[Tally, None, None]:
        ahead: deque[tuple[Any, int]] = deque()
        threads = self._threads(advance)
        for part in parts:
            task = self._quietly(
                self._client.submit, _tally, self._job, _Sealed(part), _sizes(part), size, pure=False
            )
            ahead.append((task, part.size))
            while len(ahead) > TASKS_PER_THREAD * threads:
                yield self._result(*ahead.popleft(), advance)
                threads = self._threads(advance)  # Workers come and go.
        while ahead:
            yield self._result(*ahead.popleft(), advance)

    def _threads(self, advance: Advance) -> int:
        for _ in range(int(WORKER_SECONDS / POLL_SECONDS)):
            try:
                threads = sum(self._client.nthreads().values())
            except Exception as error:  # Which kind depends on how far Dask has got in reconnecting.
                raise self._lost() from error
            if threads:
                return threads
            advance(0)
            threading.Event().wait(POLL_SECONDS)
        raise TokenloupeError(
            f"The scheduler at {self._address} has had no worker for {WORKER_SECONDS} seconds. "
            f"Start some with `dask worker {self._address}`."
        )

    def _result(self, task: Any, size: int, advance: Advance) -> Tally:
        from distributed import KilledWorker

        while True:
            try:
                tally = task.result(timeout=5 * POLL_SECONDS)
                break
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
            self._threads(advance)
            advance(0)
        advance(size)
        return tally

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


class _Sealed:
    """Keeps Dask from walking through a value in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _sizes(part: Part) -> _Sealed:
    """The size of each file that a part reads, by which a worker knows that it sees the same one."""
    files = [] if isinstance(part, Held) else part.members or [part]
    return _Sealed([(file.name, file.path, _size(file.path)) for file in files])


def _size(path: str) -> int | None:
    try:
        return os.path.getsize(path)
    except OSError:
        return None


def _tally(job: Job, part: _Sealed, files: _Sealed, source_bytes: int) -> Tally:
    for name, path, size in files.open():
        if (found := _size(path)) != size:
            fault = "can't see" if found is None else "has a different file in place of"
            raise TokenloupeError(
                f"A worker {fault} {name} at {path}. Put the data where every worker has it at that "
                "path, such as on a shared disk, or leave out --scheduler."
            )
    named, engine = job
    with Local(_tokenizers(named), engine) as runner:
        [tally] = runner([part.open()], source_bytes, lambda consumed: None)
    return tally


def _tokenizers(named: list[tuple[str, Blueprint]]) -> list[Tokenizer]:
    wanted = {(name, blueprint.fingerprint): blueprint for name, blueprint in named}
    with _building:
        for key in _built.keys() - wanted.keys():
            del _built[key]
        for key in wanted.keys() - _built.keys():
            _built[key] = formats.build(wanted[key])
            _built[key].name = key[0]
        return [_built[name, blueprint.fingerprint] for name, blueprint in named]
