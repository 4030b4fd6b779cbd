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
        bool, typer.Option("--all", help="Every tokenizer, chat template and corpus of the catalog.")
    ] = False,
    measured: Annotated[
        bool, typer.Option("--measured", help="As --all, without the tokenizers that are not measured.")
    ] = False,
    format_: Output = Format.table,
) -> None:
    """Download tokenizers and corpora ahead of time, for a machine that will be offline.

    A model's name brings its chat template too.

    \b
    tokenloupe fetch -t o200k -t llama-3.1-8b-instruct -c 'cc100/*'
    tokenloupe fetch --all
    """
    if not (tokenizers or corpora or everything or measured):
        raise TokenloupeError("Say what to fetch: -t TOKENIZER, -c CORPUS, --measured or --all.")
    names, whole = tokenizers or [], everything or measured
    if whole:
        names = [
            *names,
            *(key for key, entry in catalog.tokenizers().items() if everything or not entry.on_request),
        ]
    jobs = _jobs(names, ["*"] if whole else corpora or [], whole=whole)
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


def _jobs(names: list[str], patterns: list[str], *, whole: bool) -> list[tuple[str, str, Callable[[], Any]]]:
    """List each file's kind, its name, and what fetches it. `whole` adds all templates and check files."""
    from ..catalog import chat_formats, corpus_files, downloads, tokenizer_files
    from ..catalog.entries import read_rows

    formats = chat_formats.chat_formats()
    wanted = {model.chat for model in map(catalog.find_model, names) if model and model.chat}
    wanted |= {formats[key].without_tools or key for key in wanted}
    templates = [entry for entry in formats.values() if entry.sha256 and (whole or entry.id in wanted)]
    checks = read_rows("check_files.csv") if whole else []  # The tests hold us to these.
    return [
        *(("tokenizer", e.id, partial(tokenizer_files.blueprint, e)) for e in choosing.tokenizers(names)),
        *(("template", entry.id, partial(chat_formats.fetch, entry)) for entry in templates),
        *(("corpus", c.id, partial(corpus_files.fetch, c.id)) for c in choosing.corpora(patterns)),
        *(
            ("check", row["name"], partial(downloads.fetch_url, row["url"], row["sha256"], what=row["name"]))
            for row in checks
        ),
    ]
