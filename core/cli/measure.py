"""tokenloupe measure"""

from enum import StrEnum
from functools import partial
from typing import Annotated

import typer

from ..errors import TokenloupeError
from . import options
from .options import Format
from .output import note, progress_bar, report

COLUMNS = (
    *("tokenizer", "corpus", "documents", "bytes", "chars", "tokens", "bytes_per_token"),
    *("exact_documents", "lost_share", "fidelity"),
)
ESTIMATE_COLUMNS = (*COLUMNS[:2], "estimate", *COLUMNS[2:6], "tokens_low", "tokens_high", *COLUMNS[6:])


class Unit(StrEnum):
    line = "line"
    paragraph = "paragraph"
    document = "document"


class Engine(StrEnum):
    auto = "auto"
    reference = "reference"


def run(
    sources: Annotated[
        list[str],
        typer.Argument(metavar="SOURCE...", help="A corpus id, file, folder or glob, or - for stdin."),
    ],
    tokenizers: options.Tokenizers,
    unit: Annotated[
        Unit | None, typer.Option(case_sensitive=False, help="What a text file's documents are.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column or field that holds the text.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="The files' encoding. Else it is detected.")
    ] = None,
    engine: Annotated[
        Engine,
        typer.Option(
            case_sensitive=False, help="reference uses only the makers' libraries. The counts are the same."
        ),
    ] = Engine.auto,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster that has this scheduler.")
    ] = None,
    sample: Annotated[
        str | None, typer.Option(metavar="SHARE", help="Estimate from a random part, such as 1% or 0.01.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="NUMBER", help="Which part --sample takes.")] = 0,
    save: Annotated[
        str | None, typer.Option(metavar="NAME", help="Keep the result, and show it in the dashboard.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Let --save replace what has that name.")
    ] = False,
    pattern: options.Pattern = None,
    special_tokens: options.SpecialTokens = None,
    lowercase: options.Lowercase = None,
    pre_tokenizer: options.PreTokenizer = None,
    format_: options.Output = Format.table,
) -> None:
    """Count the tokens of corpora or of your own files, and check that no text is lost.

    \b
    tokenloupe measure cc100/nl -t o200k -t llama3
    tokenloupe measure 'logs/*.jsonl.gz' --column body -t ./tokenizer.json --save logs
    tokenloupe measure crawl.jsonl -t o200k --sample 1%
    """
    from .. import api
    from ..readers import ReadOptions

    if save is not None and sample is not None:
        raise TokenloupeError(api.NOT_SAVED)
    loaded = api.load_all(tokenizers, options.settings(pattern, special_tokens, lowercase, pre_tokenizer))
    reading = ReadOptions(unit.value if unit else None, column, encoding)
    with progress_bar(in_bytes=True) as show:
        results = api.run(
            sources,
            loaded,
            reading,
            engine=engine.value,
            scheduler=scheduler,
            sample=sample,
            seed=seed,
            watch=lambda name: partial(show, name),
        )
    try:
        if save is not None:
            results = api.keep(save, loaded, results, replace=replace)
    finally:  # A save that fails doesn't cost the result.
        columns = ESTIMATE_COLUMNS if any(result.estimates for result in results) else COLUMNS
        report([row for result in results for row in result.report()], columns, format_)
        note(api.notes(loaded, results))
    if save is not None:
        note([f"Saved as {save}. `tokenloupe app` shows it on every page."])
