"""Vocab Explorer's speed and memory: search, the first table, and browsing.

    python -m benchmarks.vocab [search] [build] [memory]

It needs the measured tokenizers in the cache, and builds the tables that are missing. Each time comes
with a ratio to a floor from the same run, which is what carries over to another machine.
"""

import os
import shutil
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest import mock

import psutil
import pyarrow.parquet as pq
from playwright.sync_api import sync_playwright

from core import catalog
from core.catalog import tokenizer_files
from core.jobs import build as building
from core.resolve import cache
from core.vocab import columns
from core.vocab.search import Search, find
from core.vocab.table import ensure_table, is_whole, table_path
from tests.browser.driver import App, Server

LARGEST = ("gemma", "xlm-roberta")
SEARCHES = {
    "“ strawberry”": Search(" strawberry"),
    "“e”": Search("e"),
    "“straw”, ignoring case": Search("straw", ignore_case=True),
    r"the pattern `^ ?\d{4}$`": Search(r"^ ?\d{4}$", "regex"),
    "the bytes e8 8c": Search("e88c", "bytes"),
    "the id 1234": Search("1234", "id"),
    "Han, longest first": Search(scripts=("Han",), descending=True),
    "everything, by id": Search(sort="id"),
}
BROWSING = (
    "view=search&q=e&everywhere=1",
    "view=search&in=gemma&order=token&page=2000",
    "view=token&t=gemma",
    "view=makeup&t=gemma",
    "view=audit&t=gemma&check=unused",
    "view=families&t=gemma&b=xlm-roberta",
    "view=characters&set=numbers&t=gemma",
    "view=search&in=gemma",
)


def timed(work: Callable[[], object], times: int = 1) -> tuple[float, float]:
    """The median seconds on the clock, and of CPU on all cores."""
    runs = []
    for _ in range(times):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    return statistics.median(wall for wall, _ in runs), statistics.median(cpu for _, cpu in runs)


def all_tables() -> dict[str, Path]:
    tables = {}
    for entry in filter(tokenizer_files.is_here, building.default_tokenizers()):
        located = tokenizer_files.from_catalog(entry)
        tables[entry.id] = table_path(located.blueprint.fingerprint)
        if not is_whole(tables[entry.id]):
            ensure_table(cache.build(located, cache=False))
    return tables


def search() -> None:
    tables = all_tables()
    floor, _ = timed(lambda: [pq.read_table(table) for table in tables.values()], 3)
    print(
        f"| Search of {len(tables)} | Matches | ms | CPU ms | Ratio to reading the tables | The first time |"
    )
    print("|---|--:|--:|--:|--:|--:|")
    for name, wanted in SEARCHES.items():
        columns.values.cache_clear()  # All columns share one cache.
        first, _ = timed(partial(find, tables, wanted))
        wall, cpu = timed(partial(find, tables, wanted), 7)
        total = find(tables, wanted).total
        print(
            f"| {name} | {total:,} | {wall * 1000:.0f} | {cpu * 1000:.0f} | {wall / floor:.2f} "
            f"| {first / floor:.2f} |",
            flush=True,
        )


def build() -> None:
    print("| Loading and first table | Tokens | Seconds | CPU seconds | Ratio to loading |")
    print("|---|--:|--:|--:|--:|")
    for name in LARGEST:
        located = tokenizer_files.from_catalog(catalog.tokenizers()[name])
        load = timed(partial(cache.build, located))
        tokenizer = cache.build(located)
        with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, TOKENLOUPE_CACHE=folder):
            table = timed(partial(ensure_table, tokenizer))
        wall, cpu = load[0] + table[0], load[1] + table[1]
        print(
            f"| {name} | {tokenizer.vocab_size:,} | {wall:.1f} | {cpu:.1f} | {wall / load[0]:.0f} |",
            flush=True,
        )


def memory() -> None:
    all_tables()
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        Server(Path(folder, "data")) as server,
    ):
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        process, sizes, done = psutil.Process(server.process.pid), [0], threading.Event()

        def watch() -> None:
            while not done.wait(0.05):
                sizes.append(process.memory_info().rss)

        threading.Thread(target=watch, daemon=True).start()
        app = App(page, server)
        for query in BROWSING:
            app.open(f"/Vocab_Explorer?{query}")
            print(f"{max(sizes) / 1e9:.2f} GB at most after {query}", flush=True)
        lines = app.download("JSONL").count(b"\n")
        done.set()
    print(f"{max(sizes) / 1e9:.2f} GB at most after a download of {lines:,} tokens")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (search, build, memory)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
        print()
