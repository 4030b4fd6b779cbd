"""Where a log's batches are counted: in this process, in one for each core, or on a cluster."""

import gc
import multiprocessing
import os
import signal
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from functools import partial

import psutil

from ..errors import TokenloupeError
from ..formats import Blueprint
from ..measuring import cluster
from ..measuring.counting import CORES
from ..text.messages import say
from .records import Records
from .tallying import BatchTally, BilledModel, tally_batch

PROCESSES = min(CORES, 4)  # Each holds all the tokenizers.
LONG_LOG = 3000  # Records. Fewer are counted in about the time that processes take to start.
HUGE_RECORD = 1 << 20  # Bytes. A batch with such a record gets the memory to itself.

Tallies = Generator[tuple[Records, BatchTally], None, None]
PackedModels = tuple[list[BilledModel], list[tuple[str, Blueprint]]]
_given: list[PackedModels] = []  # In a process of the pool.


def on_this_machine(batches: Iterator[Records], size: int, models: Sequence[BilledModel]) -> Tallies:
    """Count here until the log shows itself long. A page's worker, a daemon, leaves the cores to pages."""
    may_spread = PROCESSES > 1 and not multiprocessing.current_process().daemon
    for records in batches:
        seen = records.first + len(records.batch.documents)
        if may_spread and records.done and seen * (size / records.done - 1) >= LONG_LOG:
            yield from _in_processes(records, batches, models)
        else:
            yield records, tally_batch(records, models)


def on_cluster(
    connection: cluster.Connection,
    batches: Iterator[Records],
    models: Sequence[BilledModel],
    waiting: Callable[[int], None],
) -> Tallies:
    """Count on a cluster. The log is read here and sent in batches, so workers need not see its files."""
    sent: deque[Records] = deque()

    def copies() -> Iterator[Records]:
        for records in batches:
            sent.append(records)
            yield records.compact()

    packed = connection.share(_pack(models))
    for counted in connection.map(_tally, copies(), lambda: waiting(sent[0].done if sent else 0), packed):
        yield sent.popleft(), counted


def _in_processes(first: Records, batches: Iterator[Records], models: Sequence[BilledModel]) -> Tallies:
    """Count in a pool of processes. The first batch is counted here, while they start."""
    from loky import ProcessPoolExecutor

    warnings.filterwarnings("ignore", "A worker stopped while")  # loky replaces one that has grown.
    pool = ProcessPoolExecutor(PROCESSES, initializer=_start, initargs=(_pack(models), os.getpid()))
    ahead = deque[tuple[Records, Callable[[], BatchTally]]]([(first, partial(tally_batch, first, models))])
    try:
        for records in batches:
            is_huge = records.largest > HUGE_RECORD
            while len(ahead) > (0 if is_huge else 2 * PROCESSES):
                yield ahead[0][0], ahead.popleft()[1]()
            if is_huge:
                yield records, tally_batch(records, models)
            else:
                ahead.append((records, pool.submit(_tally, records.compact()).result))
        yield from ((records, result()) for records, result in ahead)
    except BrokenExecutor as error:
        raise TokenloupeError(
            say("A process that counted the log was ended, perhaps for lack of memory. Give fewer models.")
        ) from error
    finally:
        pool.shutdown(kill_workers=True)


def _pack(models: Sequence[BilledModel]) -> PackedModels:
    blueprints = [(m.tokenizer.name, m.tokenizer.blueprint) for m in models if m.tokenizer]
    return [model._replace(tokenizer=None) for model in models], blueprints


def _start(packed: PackedModels, program: int) -> None:
    def end_with_program() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(program).wait()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the program too, which ends its pool.
    threading.Thread(target=end_with_program, daemon=True).start()
    gc.set_threshold(50_000)  # Or the collector keeps walking a batch's requests, which hold no cycles.
    _given.append(packed)


def _tally(records: Records, packed: PackedModels | None = None) -> BatchTally:
    models, blueprints = packed or _given[0]
    tokenizers = iter(cluster.on_worker(blueprints))
    return tally_batch(records, [m._replace(tokenizer=next(tokenizers)) if m.format else m for m in models])
