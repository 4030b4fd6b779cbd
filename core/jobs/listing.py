"""`list`: what the catalog and the user's store hold."""

from dataclasses import asdict, dataclass
from typing import Annotated

from .. import catalog, paths
from ..errors import TokenloupeError
from ..progress import Progress, silent
from ..resolve.lookup import Resolver
from ..text.messages import listed
from .job import Job, JobResult

SHOWN = ("tokenizer", "name", "maker", "measured", "vocab_size", "bos_eos", "models")


@dataclass(frozen=True, kw_only=True)
class ListJob(Job):
    corpora: Annotated[bool, "List the corpora."] = False
    models: Annotated[bool, "List the names of models, with their tokenizers and chat formats."] = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        if self.corpora and self.models:
            raise TokenloupeError("Give --corpora or --models, not both.")
        if self.corpora:
            rows = [{"corpus": row.pop("id")} | row for row in map(asdict, catalog.corpora().values())]
            return JobResult(rows, ["corpus", "name", "licence"], "Corpora")
        if self.models:
            rows = [
                {
                    "model": model.name,
                    "tokenizer": model.tokenizer,
                    "same": model.same,
                    "chat": model.chat or None,
                }
                for model in catalog.models()
            ]
            return JobResult(rows, list(rows[0]), "Models")
        from ..store import USER_STORE, directory

        resolver.migrate()
        rows, problems = directory.tokenizers([paths.SHIPPED_STORE, resolver.folder / USER_STORE])
        notes = [f"{row['tokenizer']}: {row['note']}" for row in rows if row["note"]]
        if outdated := [row["tokenizer"] for row in rows if row["outdated"]]:
            notes.append(f"Measured with an older loader, so measure again: {listed(outdated)}.")
        return JobResult(rows, SHOWN, "Tokenizers", [*problems, *notes])
