"""`diff`: why two tokenizers cut text differently."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated

from ..diff import diff_on
from ..formats import FileChoices
from ..measuring.sources import open_sources
from ..progress import Progress, silent
from ..readers import ReadChoices
from ..resolve.lookup import Resolver
from ..text.messages import say, sentences
from .counting import Sources
from .job import Job, JobResult, OneTokenizer, gather_notes

COLUMNS = ("stage", "summary", "example", "ids_a", "ids_b", "option", "documents")


@dataclass(frozen=True)
class DiffJob(ReadChoices, FileChoices, Job):
    """Compare A with B. The `product` is whether B at most adds tokens, and A's ids keep their bytes."""

    a: OneTokenizer
    b: OneTokenizer
    corpus: Annotated[Sources | None, "Also compare the ids of each document of these sources."] = None
    _: KW_ONLY
    exit_code: Annotated[bool, "Fail on any difference."] = False
    allow_additions: Annotated[
        bool, "Fail on a difference, unless B only adds tokens and every id of A keeps its bytes."
    ] = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        a, b = (resolver.resolve(each, self.settings).load() for each in (self.a, self.b))
        found = diff_on(a, b, *open_sources(self.corpus, self.read_options()), progress=progress)
        documents = [] if self.corpus is None else ["documents"]
        shown = ["stage", *documents, "example", "option", "ids_a", "ids_b", "summary"]
        result = JobResult(found.rows(), shown, say("A is {a}, and B is {b}.", a=a.name, b=b.name))
        result.notes = [result.caption, *gather_notes([a, b]), *found.notes]
        result.dtypes = dict.fromkeys(COLUMNS, object) | {"documents": "Int64"}
        result.product = found.other_change is None
        if not found.differences:
            result.notes += [say("No difference found."), found.compared]
        elif self.allow_additions and found.other_change:
            result.failed_check = sentences(say("B does more than add tokens."), found.other_change)
        elif self.allow_additions:
            result.notes.append(say("B only adds tokens, and every id of A keeps its bytes."))
        elif self.exit_code:
            result.failed_check = say("The tokenizers differ.")
        return result
