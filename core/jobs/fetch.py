"""`fetch`: downloading the catalog's files ahead of time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from .. import catalog, paths
from ..catalog import chat_formats, corpus_files, downloads, tokenizer_files
from ..catalog.entries import read_rows
from ..errors import TokenloupeError
from ..progress import Progress, silent
from ..resolve.lookup import Resolver
from . import catalog_choice
from .job import Job, JobResult


@dataclass(frozen=True, kw_only=True)
class FetchJob(Job):
    tokenizers: Annotated[
        Sequence[str], "Catalog tokenizers. A model's name brings its chat template too."
    ] = ()
    corpus: Annotated[Sequence[str], "Corpus ids, or patterns such as flores/*."] = ()
    all: Annotated[bool, "Every tokenizer, chat template and corpus of the catalog."] = False
    measured: Annotated[bool, "As --all, without the tokenizers that are not measured."] = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        names, whole = list(self.tokenizers), self.all or self.measured
        if not (names or self.corpus or whole):
            raise TokenloupeError("Say what to fetch: -t TOKENIZER, -c CORPUS, --measured or --all.")
        if whole:
            names += [key for key, entry in catalog.tokenizers().items() if self.all or not entry.on_request]
        files, rows, failures = _files(names, ["*"] if whole else self.corpus, whole=whole), [], []
        for done, (kind, name, fetch) in enumerate(files):
            progress(name, done, len(files))
            try:
                fetch()
                status = "ready"
            except TokenloupeError as error:
                failures.append(error.message)
                status = "failed"
            rows.append({"kind": kind, "name": name, "status": status})
        where = f"The files are in {paths.cache_dir()}. Elsewhere, point TOKENLOUPE_CACHE at a copy of it."
        failure = TokenloupeError("\n".join(failures)) if failures else None
        return JobResult(rows, ["kind", "name", "status"], "Downloads", [where], failure)


def _files(
    names: list[str], patterns: Sequence[str], *, whole: bool
) -> list[tuple[str, str, Callable[[], Any]]]:
    """List each file's kind, its name, and what fetches it. `whole` adds all templates and check files."""

    formats = chat_formats.chat_formats()
    wanted = {model.chat for model in map(catalog.find_model, names) if model and model.chat}
    wanted |= {formats[key].without_tools or key for key in wanted}
    templates = [entry for entry in formats.values() if entry.sha256 and (whole or entry.id in wanted)]
    tokenizers = catalog_choice.tokenizers(names)
    checks = read_rows("check_files.csv") if whole else []  # The tests hold us to these.
    return [
        *(("tokenizer", entry.id, partial(tokenizer_files.blueprint, entry)) for entry in tokenizers),
        *(("template", entry.id, partial(chat_formats.fetch, entry)) for entry in templates),
        *(("corpus", c.id, partial(corpus_files.fetch, c.id)) for c in catalog_choice.corpora(patterns)),
        *(
            ("check", row["name"], partial(downloads.fetch_url, row["url"], row["sha256"], what=row["name"]))
            for row in checks
        ),
    ]
