"""`languages`: what the same text costs in each language."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain, islice
from typing import Annotated, Any, NamedTuple

from .. import catalog
from ..analysis import bootstrap, languages
from ..errors import TokenloupeError
from ..formats import FileChoices
from ..measuring.parallel import open_parallel
from ..measuring.sources import Corpus, as_list, batches
from ..progress import Progress, silent
from ..readers import ReadChoices, ReadOptions
from ..resolve.lookup import Resolver
from ..saved.conflicts import check_name
from ..text.messages import say, sentences
from . import saving
from .counting import Sources
from .figures import Figures, SomeTokenizers, is_own_text, with_models
from .job import FileName, Job, JobResult, SaveChoices, gather_notes

SHOWN = ("model", "tokenizer", "language", "tokens", "premium", "premium_low", "premium_high", "gini")
SHOWN_LINES = 5
_UNSAVED = "parallel"


class LanguagesPreview(NamedTuple):
    first_lines: dict[str, list[str]]
    reference: str
    notes: list[str]


def preview_languages(spec: str, options: ReadOptions) -> LanguagesPreview:
    sources, reference = open_parallel(spec, options)
    first_lines = {}
    for language, source in sources.items():
        starts = (batch.documents[:SHOWN_LINES].to_pylist() for batch in batches(source.parts[0]))
        first_lines[language] = list(islice(chain.from_iterable(starts), SHOWN_LINES))
    return LanguagesPreview(first_lines, reference, gather_notes(sources.values()))


@dataclass(frozen=True)
class LanguagesJob(SaveChoices, ReadChoices, FileChoices, Job):
    tokenizers: SomeTokenizers = None
    sources: Annotated[
        Sources | Mapping[str, Iterable[str]] | None,
        "A file for each language, a table with a column for each, a TMX file, a saved parallel corpus or "
        "FLORES ids. In Python also a dict of each language's texts. By default, all of FLORES.",
    ] = None
    _: KW_ONLY
    reference: Annotated[
        FileName | None, "The file, column or language whose premium is 1. By default, English."
    ] = None

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        figures = Figures(resolver, self.settings, progress)
        named = None if self.tokenizers is None else figures.identify(self.tokenizers)
        ids = None if named is None else list(dict.fromkeys(named.values()))
        if isinstance(self.sources, Mapping):
            given: list[Any] = [Corpus(texts, name=str(language)) for language, texts in self.sources.items()]
        else:
            given = as_list(self.sources)
        stored = list(map(figures.stored_corpora, given))
        flores = languages.parallel(figures.stored).names
        reference = None if self.reference is None else str(self.reference)
        group, chosen, failure = None, None, None
        is_one_name = len(given) == 1 and not is_own_text(given[0])
        if is_one_name and given[0] in languages.own_parallels(figures.stored):
            self._refuse_save()
            group = given[0]
        elif all(names and flores.keys() >= set(names) for names in stored):
            self._refuse_save()
            reference = _flores_id(flores, reference)
            chosen = [name for names in stored for name in names] or list(flores)
            figures.complete(ids or [], [*chosen, reference])
        elif others := [
            name for names in stored for name in names if name not in flores and name in catalog.corpora()
        ]:
            raise TokenloupeError(f"{others[0]} is not parallel text. Give FLORES ids, or files of your own.")
        else:
            group, ids = self.save or _UNSAVED, ids or figures.on_this_machine()
            reference, failure = self._measure_own(figures, given, group, ids)
        snapshot, notes = figures.snapshot(), figures.notes
        parallel = languages.parallel(snapshot, group, reference)
        table = languages.premiums(snapshot, parallel, ids, chosen)
        caption = say(
            "Premiums are multiples of the tokens of {language}.", language=parallel.names[parallel.reference]
        )
        notes.append(caption)
        if table["premium"].isna().any():
            notes.append(say("A tokenizer has no premium, and no Gini, where it loses text."))
        if (table["premium_low"].isna() & table["premium"].notna()).any():
            notes.append(
                say("There is no interval: fewer than {count} lines.", count=bootstrap.MIN_DOCUMENTS)
            )
        return JobResult.of_frame(
            with_models(table.drop(columns=["script", "script_code"]) if group else table, named),
            SHOWN,
            caption,
            notes=list(dict.fromkeys(notes)),
            failure=failure,
            saved_as=None if failure else self.save,
        )

    def _measure_own(
        self, figures: Figures, given: list[Any], group: str, ids: Sequence[str]
    ) -> tuple[str, TokenloupeError | None]:
        """Measure the user's text, and save it if asked to. Give its reference, and why it was not saved."""
        if self.save is not None:
            check_name(self.save, "parallel")
        texts, reference = open_parallel(given, self.read_options(), self.reference)
        results = dict(zip(texts, figures.measure(ids, list(texts.values())), strict=True))
        figures.results = saving.as_parallel(group, results, reference)
        if self.save is not None:
            workspace, tokenizers = figures.resolver.workspace, figures.resolve(ids)
            try:
                saving.save(workspace, tokenizers, figures.results, self.replace, figures.progress)
            except TokenloupeError as error:
                return reference, error
        return reference, None

    def _refuse_save(self) -> None:
        if self.save is not None:
            raise TokenloupeError(
                "These figures are stored already. --save is for a parallel corpus of your own."
            )


def _flores_id(names: Mapping[str, str], given: Any) -> str:
    """Find a FLORES language by its id, its code or its name, in any letter case."""
    if given is None:
        return languages.ENGLISH
    for corpus, language in names.items():
        if catalog.fold_name(str(given)) in map(
            catalog.fold_name, (corpus, corpus.partition("/")[2], language)
        ):
            return corpus
    hint = catalog.suggestion(str(given), [*names.values(), *names])
    raise TokenloupeError(sentences(f"FLORES has no language called {given!r}.", hint))
