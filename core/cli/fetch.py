"""tokenloupe fetch"""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from .. import catalog, paths
from ..errors import TokenloupeError
from . import choosing
from .options import Format, Output
from .output import note, progress_bar, report


def run(
    tokenizers: Annotated[list[str] | None, typer.Option("--tokenizer", "-t", metavar="TOKENIZER")] = None,
    corpora: Annotated[
        list[str] | None, typer.Option("--corpus", "-c", metavar="CORPUS", help="An id or a pattern.")
    ] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Every tokenizer and corpus of the catalog.")
    ] = False,
    format_: Output = Format.table,
) -> None:
    """Download tokenizers and corpora ahead of time, for a machine that will be offline.

    \b
    tokenloupe fetch -t o200k -t qwen2 -c 'cc100/*'
    tokenloupe fetch --all
    """
    from .. import catalog_files
    from ..corpora import fetch

    if not (tokenizers or corpora or everything):
        raise TokenloupeError("Say what to fetch: -t TOKENIZER, -c CORPUS, or --all.")
    entries = choosing.tokenizers(list(catalog.tokenizers()) if everything else tokenizers or [])
    texts = choosing.corpora(["*"] if everything else corpora or [])
    jobs: list[tuple[str, str, Callable[[], Any]]] = [
        *(("tokenizer", entry.id, partial(catalog_files.fetch, entry)) for entry in entries),
        *(("corpus", corpus.id, partial(fetch, corpus.id)) for corpus in texts),
    ]
    rows, failures = [], []
    with progress_bar(in_bytes=False) as show:
        for done, (kind, name, job) in enumerate(jobs):
            show(name, done, len(jobs))
            try:
                job()
                status = "ready"
            except TokenloupeError as error:
                failures.append(str(error))
                status = "failed"
            rows.append({"kind": kind, "name": name, "status": status})
    report(rows, ["kind", "name", "status"], format_)
    note(
        [f"The files are in {paths.cache_dir()}. On another machine, point TOKENLOUPE_CACHE at a copy of it."]
    )
    if failures:
        raise TokenloupeError("\n".join(failures))
