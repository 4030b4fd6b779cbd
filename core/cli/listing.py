"""tokenloupe list"""

from dataclasses import asdict
from typing import Annotated

import typer

from .. import catalog, paths
from ..errors import TokenloupeError
from .options import Format, Output
from .output import note, report


def run(
    corpora: Annotated[bool, typer.Option("--corpora", help="List the corpora instead.")] = False,
    models: Annotated[
        bool,
        typer.Option("--models", help="List the names of models, with their tokenizers and chat formats."),
    ] = False,
    format_: Output = Format.table,
) -> None:
    """List the tokenizers of the catalog, and those that you saved.

    \b
    tokenloupe list
    tokenloupe list --models
    tokenloupe list --corpora --format csv
    """
    if corpora and models:
        raise TokenloupeError("Give --corpora or --models, not both.")
    if corpora:
        listed = [{"corpus": corpus.id} | asdict(corpus) for corpus in catalog.corpora().values()]
        report(
            [{k: v for k, v in row.items() if k != "id"} for row in listed],
            ["corpus", "name", "licence"],
            format_,
        )
        return
    if models:
        named = [
            {
                "model": model.name,
                "tokenizer": model.tokenizer,
                "same": model.same,
                "chat": model.chat or None,
            }
            for model in catalog.models()
        ]
        report(named, ["model", "tokenizer", "same", "chat"], format_)
        return
    from ..store import USER_STORE, directory

    rows, problems = directory.tokenizers([paths.SHIPPED_STORE, paths.data_dir() / USER_STORE])
    report(rows, ["tokenizer", "name", "maker", "measured", "vocab_size", "bos_eos", "models"], format_)
    note([*problems, *(f"{row['tokenizer']}: {row['note']}" for row in rows if row["note"])])
