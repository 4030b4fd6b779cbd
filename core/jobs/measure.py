"""`measure`: count, price, write and save."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ..errors import TokenloupeError
from ..measuring.results import Measurement, report_row, with_bos_eos
from ..measuring.sources import Source
from ..progress import Progress, silent
from ..resolve.lookup import Resolved, Resolver, each_or_all_errors
from ..text.lengths import PERCENTILES
from ..text.messages import advise, listed, say
from . import counting
from .job import Job, JobResult, Row, nullable_counts
from .measure_options import MeasureOptions, as_price, as_window

# What a table shows, of the columns in which some row has a value.
SHOWN = (
    *("model", "tokenizer", "corpus", "estimate", "documents", "tokens", "bytes_per_token"),
    *("fidelity", "lost_share", "garbled_documents", "p50_tokens", "p95_tokens", "max_tokens"),
    *("over_window", "tokens_over", "cost"),
)
SHOWN_UNLESS_ZERO = ("lost_share", "garbled_documents")
COUNTS = (*PERCENTILES, "window", "over_window", "tokens_over")


class _RowModel(NamedTuple):
    name: str
    place: int  # Of its tokenizer, among those that are counted.
    own_bos_eos: int | None  # Where it shares only that tokenizer's vocabulary.

    def bos_eos(self, by_place: Sequence[int]) -> int:
        return by_place[self.place] if self.own_bos_eos is None else self.own_bos_eos


@dataclass(frozen=True)
class MeasureJob(MeasureOptions, Job):
    """Count texts or requests, and save the counts if asked to.

    For texts, the result's `product` is the rows as stored: without BOS or EOS, and with every length.
    They also have the tokenizer's `bos_eos` and the corpus's `unit`.
    """

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        self._refuse_conflicts()
        if self.chat:
            from .requests import count_requests

            return count_requests(self, resolver, progress)
        if not (resolved := resolver.resolve_all(self.tokenizers, self.settings, own_files=self.special)):
            raise TokenloupeError("Give at least one tokenizer, as in -t gpt-5.")
        names = [(each.model, each.files.name) for each in resolved]
        terms = {
            option: self.by_model(option, names, checked)
            for option, checked in (("window", as_window), ("price", as_price))
            if getattr(self, option) is not None
        }
        sources = self.open_sources()
        self._refuse_lines_by_default(sources)
        own_bos_eos = each_or_all_errors(partial(self._own_bos_eos, resolver), resolved)
        if self.save is not None:
            from . import saving

            saving.check_names(self.save, sources, resolved)
        tokenizers = counting.distinct(resolved)
        keys = list(map(counting.tokenizer_key, tokenizers))
        models = [
            _RowModel(each.model, keys.index(counting.tokenizer_key(each)), own)
            for each, own in zip(resolved, own_bos_eos, strict=True)
        ]
        results = self._count(sources, tokenizers, models, progress)
        result = JobResult([], (), say("Tokens of {sources}", sources=listed([r.name for r in results], 3)))
        result.notes = counting.notes_on(results) + self._notes(models, results[0].bos_eos)
        if self.save is not None:
            with result.save_as(self.save):
                results = saving.save_corpora(
                    resolver.workspace, self.save, tokenizers, results, self.replace, progress
                )
        result.product = []
        for measured in results:
            figures = measured.figures()
            for index, model in enumerate(models):
                row = {"model": model.name} | figures[model.place]
                stored = {"bos_eos": measured.bos_eos[model.place], "unit": measured.corpus["unit"]}
                result.product.append(row | stored)
                if self._adds_bos_eos:
                    row = with_bos_eos(row, model.bos_eos(measured.bos_eos), in_totals=bool(self.bos_eos))
                result.rows.append(report_row(row, **{option: own[index] for option, own in terms.items()}))
        result.shown = _filled_columns(result.rows)
        result.dtypes = nullable_counts(result.rows, COUNTS)
        return result

    def _refuse_conflicts(self) -> None:
        whole = {
            "--window": self.window,
            "--per-document": self.per_document,
            "--chat": self.chat or None,
            "--bos-eos": self.bos_eos or None,
        }
        for flag, value in whole.items():
            if value is not None and self.sample is not None:
                raise TokenloupeError(
                    f"{flag} needs every document, so it can't be estimated. Leave out --sample or {flag}."
                )
        if self.save is not None and self.sample is not None:
            raise TokenloupeError(
                "An estimate can't be saved, as every saved figure is exact. Leave out --sample or --save."
            )
        if self.save is not None and self.special:
            raise TokenloupeError(
                "Saved figures read special tokens as plain text. Leave out --special or --save."
            )
        for option in ("by", "cached_price", "output_price", "cache_minutes"):
            if getattr(self, option) is not None and not self.chat:
                raise TokenloupeError(f"--{option.replace('_', '-')} is for a log of requests. Add --chat.")
        if self.chat and (self.special or self.bos_eos is not None):
            raise TokenloupeError(
                "With --chat, the format places the special tokens. Leave out --special and --bos-eos."
            )

    def _refuse_lines_by_default(self, sources: Sequence[Source]) -> None:
        """Refuse a window without a unit: a book's lines all fit a window that the book does not."""
        if self.window is not None and (plain := [each.name for each in sources if each.has_default_unit]):
            raise TokenloupeError(
                f"{listed(plain, 3)}: a window needs to know what one document of plain text is. "
                "Add --unit document for each whole file, or --unit paragraph or --unit line."
            )

    @property
    def _adds_bos_eos(self) -> bool:
        return self.window is not None and not self.special if self.bos_eos is None else self.bos_eos

    def _own_bos_eos(self, resolver: Resolver, each: Resolved) -> int | None:
        """Count the tokens around a document for a model that only shares its tokenizer's vocabulary."""
        model = resolver.model(each.model) if self._adds_bos_eos and each.files.entry else None
        if not (model and model.vocabulary_only):
            return None
        try:
            return resolver.resolve(each.model, own_files=True).load().bos_eos
        except TokenloupeError as error:
            advice = say("Or add --no-bos-eos to leave them out.")
            raise TokenloupeError(advise(error.message, advice, "bos_eos")) from error

    def _count(
        self,
        sources: Sequence[Source],
        tokenizers: Sequence[Resolved],
        models: Sequence[_RowModel],
        progress: Progress,
    ) -> list[Measurement]:
        count = partial(
            counting.measure_sources, sources, scale=self, engine=self.engine, special=self.special
        )
        if self.per_document is None:
            return count(tokenizers, progress)
        from ..measuring.documents import ModelCounts, text_columns

        with self.document_file(sources, text_columns(with_length=self._adds_bos_eos)) as documents:
            assert documents
            held = [replace(each, loaded=each.load()) for each in tokenizers]  # They count side by side.
            bos_eos = [each.load().bos_eos for each in held]
            documents.models = [
                ModelCounts(m.name, held[m.place].files.name, m.place, m.bos_eos(bos_eos), bool(self.bos_eos))
                for m in models
            ]
            return count(held, progress, documents=documents)

    def _notes(self, models: Sequence[_RowModel], bos_eos: Sequence[int]) -> list[str]:
        if self.sample is not None:
            return [
                say("A sample can't tell how long the longest documents are, so the lengths are left empty.")
            ]
        added = [model.name for model in models if model.bos_eos(bos_eos)]
        if added and self._adds_bos_eos and self.bos_eos is None:
            return [say("Lengths and overflow include BOS and EOS for {models}.", models=listed(added, 3))]
        return []


def _filled_columns(rows: Sequence[Row]) -> list[str]:
    nothing = {name: (None, 0) if name in SHOWN_UNLESS_ZERO else (None,) for name in SHOWN}
    return [name for name in SHOWN if any(row.get(name) not in nothing[name] for row in rows)]
