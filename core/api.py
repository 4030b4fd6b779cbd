"""`measure`, as the command line and Python programs call it."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace as changed
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from . import loading
from .errors import TokenloupeError
from .formats import Settings, Tokenizer
from .loading import Located
from .measuring import sampling, sources
from .measuring.cluster import Cluster
from .measuring.estimates import estimate
from .measuring.local import Engine, Local, measure_with
from .measuring.results import Measurement
from .progress import Progress, silent
from .readers import ReadOptions

if TYPE_CHECKING:
    import pandas as pd

Name = str | os.PathLike[str]
Loaded = tuple[Located, Tokenizer]

NOT_SAVED = "An estimate can't be saved, as every saved figure is exact. Leave out --sample or --save."


def measure(
    sources: Name | Iterable[Name],
    tokenizers: Name | Tokenizer | Iterable[Name | Tokenizer],
    *,
    unit: Literal["line", "paragraph", "document"] | None = None,
    column: str | None = None,
    encoding: str | None = None,
    engine: Engine = "auto",
    scheduler: str | None = None,
    sample: float | str | None = None,
    seed: int = 0,
    save: str | None = None,
    replace: bool = False,
) -> "pd.DataFrame":
    """A row for each source and tokenizer. `frame.attrs["notes"]` says what was guessed or skipped.

    A source is a corpus id, a file, a folder or a glob. A tokenizer is what `load` takes or returns.
    `scheduler` is the address of a Dask cluster. `sample`, such as 0.01 or "1%", gives an estimate
    from that share of each source, chosen by `seed`.
    """
    import pandas as pd

    if save is not None and sample is not None:
        raise TokenloupeError(NOT_SAVED)
    loaded = load_all(_several(tokenizers), Settings())
    options = ReadOptions(unit, column, encoding)
    results = run(
        _several(sources), loaded, options, engine=engine, scheduler=scheduler, sample=sample, seed=seed
    )
    if save is not None:
        results = keep(save, loaded, results, replace=replace)
    frame = pd.DataFrame([row for result in results for row in result.report()])
    frame.attrs["notes"] = notes(loaded, results)
    return frame


def load_all(tokenizers: Sequence[Name | Tokenizer], settings: Settings) -> list[Loaded]:
    """Two names of one catalog tokenizer give it once."""
    loaded: dict[tuple[str, str], Loaded] = {}
    for given in tokenizers:
        located = loading.origin(given) if isinstance(given, Tokenizer) else loading.locate(given, settings)
        tokenizer = given if isinstance(given, Tokenizer) else loading.build(located)
        loaded[located.name, located.blueprint.fingerprint] = located, tokenizer
    return list(loaded.values())


def run(
    specs: Sequence[Name],
    loaded: Sequence[Loaded],
    options: ReadOptions,
    *,
    engine: Engine = "auto",
    scheduler: str | None = None,
    sample: float | str | None = None,
    seed: int = 0,
    watch: Callable[[str], Progress] = lambda name: silent,
) -> list[Measurement]:
    """Every source is opened before any is read, so that a wrong name fails at once."""
    if not specs or not loaded:
        raise TokenloupeError("Give at least one source and one tokenizer.")
    if engine not in ("auto", "reference"):
        raise TokenloupeError(f"There is no engine called {engine!r}. Choose auto or reference.")
    share = None if sample is None else sampling.as_share(sample)
    opened = [sources.open_source(spec, options) for spec in dict.fromkeys(specs)]
    tokenizers = [tokenizer for _, tokenizer in loaded]
    size = int(sum(source.size for source in opened) * (share or 1))
    with (
        Local(tokenizers, engine, size)
        if scheduler is None
        else Cluster(scheduler, tokenizers, engine) as runner
    ):
        if share is None:
            return [measure_with(runner, source, tokenizers, watch(source.name)) for source in opened]
        return [estimate(runner, source, tokenizers, share, seed, watch(source.name)) for source in opened]


def keep(
    name: str, loaded: Sequence[Loaded], results: Sequence[Measurement], *, replace: bool
) -> list[Measurement]:
    """Save under a name, and return the results as they were saved.

    The name is the corpus's. Where the corpora are all the catalog's and one tokenizer is the
    user's, it is that tokenizer's. Other tokenizers of the user's are named after their files.
    """
    from .workspace import Workspace

    if any(result.estimates for result in results):
        raise TokenloupeError(NOT_SAVED)
    own = [located.name for located, _ in loaded if located.entry is None]
    names_tokenizer = len(own) == 1 and all(result.corpus["rule"] for result in results)
    short = [_short(old) for old in own]
    new = [name] if names_tokenizer else short if len(set(short)) == len(own) else own
    names = dict(zip(own, new, strict=True))
    renamed = []
    for result in results:
        corpus = result.corpus
        if not names_tokenizer:
            title = name if len(results) == 1 else f"{name}/{corpus['corpus']}"
            corpus = corpus | {"corpus": title, "name": title, "rule": None}
        rows = [
            r | {"corpus": corpus["corpus"], "tokenizer": names.get(r["tokenizer"], r["tokenizer"])}
            for r in result.rows
        ]
        renamed.append(changed(result, corpus=corpus, rows=rows))
    kept = [(changed(located, name=names.get(located.name, located.name)), t) for located, t in loaded]
    workspace = Workspace()
    workspace.save(workspace.prepare(kept), renamed, replace=replace)
    return renamed


def notes(loaded: Sequence[Loaded], results: Sequence[Measurement]) -> list[str]:
    return [
        *(f"{located.name}: {note}" for located, tokenizer in loaded for note in tokenizer.notes),
        *(f"{result.corpus['corpus']}: {note}" for result in results for note in result.notes),
    ]


def _short(name: str) -> str:
    """A path's last two parts, as in "run-3/tokenizer.json". A Hub id stays as it is."""
    return "/".join(Path(name).resolve().parts[-2:]).lstrip("/") if os.path.exists(name) else name


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike | Tokenizer) else list(given)
