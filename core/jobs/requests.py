"""`measure --chat`: the bill of a log of requests."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import NamedTuple

from ..billing import caveats, logs, store_rows
from ..billing.caching import CACHE_MINUTES, cache_rule
from ..billing.logs import CountedLog
from ..billing.prices import Terms
from ..billing.report import COUNT_COLUMNS, TRAINING_COLUMNS, on_logged_cost, report
from ..billing.tallying import BilledModel
from ..errors import TokenloupeError
from ..measuring.cluster import Connection
from ..measuring.documents import CHAT_COLUMNS
from ..measuring.sources import Source
from ..progress import SAVING, Progress
from ..resolve import cache, chat_models
from ..resolve.chat_models import ChatModel
from ..resolve.lookup import Resolver, each_or_all_errors, several
from ..saved.workspace import Workspace
from ..text.messages import advise, listed, prefix, say, sentences
from .counting import TOKENIZERS_AT_ONCE, one_by_one
from .job import JobResult, Row, gather_notes, nullable_counts
from .measure_options import MeasureOptions, as_minutes, as_price, as_window
from .saving import saved_name

# What a table shows, of the columns in which some row has a value.
SHOWN = {
    None: (
        *("documents", "tokens", "cacheable_tokens", "output_tokens", "cost", "cost_cached"),
        *("logged_requests", "logged_tokens", "logged_cached_tokens", "logged_output_tokens", "logged_cost"),
        *("over_window", *TRAINING_COLUMNS),
    ),
    "part": ("part", "tokens", "share"),
    "tool": ("tool", "definition_tokens", "call_tokens", "result_tokens", "tokens", "called_in"),
    "change": (
        "action",
        "changed",
        "saved_tokens",
        "saved_uncached_tokens",
        "saved_cost",
        "saved_cost_cached",
    ),
}


class _Remarks(NamedTuple):
    name: str
    notes: Sequence[str]


def count_requests(job: MeasureOptions, resolver: Resolver, progress: Progress) -> JobResult:
    """Count each record as each model receives it. The `product` is a `CountedLog` for each source."""
    minutes = CACHE_MINUTES if job.cache_minutes is None else as_minutes("--cache-minutes", job.cache_minutes)
    found = each_or_all_errors(
        lambda name: chat_models.locate_model(resolver, name, job.settings), several(job.tokenizers)
    )
    sources = job.open_sources()
    models = list(
        {model.name: model for model in found or _named_models(sources, resolver, progress)}.values()
    )
    terms = _terms(job, [model.name for model in models])
    changes_on: int | None = 0 if job.by and not job.save else logs.CHANGES_TRIED_ON
    if job.by == "change":
        changes_on = None
    with (
        job.document_file(sources, CHAT_COLUMNS) as documents,
        nullcontext() if job.scheduler is None else Connection(job.scheduler) as cluster,
    ):
        loaded = _load(models, progress)
        counted = [
            logs.count_log(
                source,
                loaded,
                minutes=minutes,
                changes_on=changes_on,
                connection=cluster,
                each=documents.add if documents else None,
                progress=watch,
            )
            for source, watch in one_by_one(sources, documents, progress)
        ]
    result = JobResult([], (), say("Requests of {logs}", logs=listed([log.name for log in counted], 3)))
    if job.save is not None:
        progress(SAVING, 1, 1)
        with result.save_as(job.save):
            counted = save_logs(resolver.workspace, job.save, counted, job.replace)
    result.product, result.rows = counted, [row for log in counted for row in report(log, terms, job.by)]
    result.shown = _shown_columns(result.rows, job, len(counted))
    result.dtypes = nullable_counts(result.rows, COUNT_COLUMNS)
    result.notes = [*gather_notes(models), *_log_notes(counted)]
    if job.by in (None, "change"):
        result.notes += [note for log in counted for note in _bill_notes(log, terms, job)]
    if not result.rows:
        result.notes.append(_why_no_rows(counted, terms, job.by))
    return result


def save_logs(
    workspace: Workspace, name: str, counted: Sequence[CountedLog], overwrite: bool
) -> list[CountedLog]:
    """Save the counts under a name, and return the logs under theirs."""
    renamed = [replace(log, name=saved_name(name, log.name, len(counted))) for log in counted]
    workspace.save_logs(
        [store_rows.to_row(log.name, own) for log in renamed for own in log.models], replace=overwrite
    )
    return renamed


def _named_models(sources: Sequence[Source], resolver: Resolver, progress: Progress) -> list[ChatModel]:
    """Find the models that the logs name. A log's text never leads to a path or to the Hub."""
    models = []
    for name in logs.named_models(sources, progress):
        try:
            models.append(chat_models.locate_model(replace(resolver, known_only=True), name))
        except TokenloupeError as error:
            note = say("We can't count its tokens, so the figures are the log's own.")
            models.append(ChatModel(name, None, None, (sentences(error.message, note),)))
    if not models:
        fact = say("No request in the log names its model.")
        raise TokenloupeError(advise(fact, "Give one or more, as in -t gpt-5.", "tokenizers"))
    return models


def _terms(job: MeasureOptions, models: Sequence[str]) -> dict[str, Terms]:
    names = [(name, None) for name in models]
    given = [
        job.by_model(option, names, as_window if option == "window" else as_price) for option in Terms._fields
    ]
    return {name: Terms(*values) for name, *values in zip(models, *given, strict=True)}


def _load(models: Sequence[ChatModel], progress: Progress) -> list[BilledModel]:
    """Load the models' tokenizers, each once."""
    keys = [m.files and (m.files.name, m.files.blueprint.fingerprint) for m in models]
    by_key = {key: model.files for key, model in zip(keys, models, strict=True) if model.files}
    tokenizers = {}
    for key, files in by_key.items():
        progress(say("Loading {tokenizer}", tokenizer=files.name), 0, 1)
        tokenizers[key] = cache.build(files, cache=len(by_key) <= TOKENIZERS_AT_ONCE)
    return [
        BilledModel(
            m.name, tokenizers.get(key), m.format, cache_rule(m.name, m.format.encoder if m.format else "")
        )
        for key, m in zip(keys, models, strict=True)
    ]


def _shown_columns(rows: Sequence[Row], job: MeasureOptions, log_count: int) -> list[str]:
    filled = [name for name in SHOWN[job.by] if not rows or any(row[name] is not None for row in rows)]
    if job.window is None and not any(row.get("over_window") for row in rows):
        filled = [name for name in filled if name != "over_window"]
    if all(row.get("logged_requests") in (None, row.get("documents")) for row in rows):
        filled = [name for name in filled if name != "logged_requests"]
    marks = [
        name for name in ("refused", "cost_is_floor", "approximate") if any(row.get(name) for row in rows)
    ]
    marks += [] if all(row["complete"] for row in rows) else ["complete"]
    return ["model", "tokenizer", *(["corpus"] if log_count > 1 else []), *filled, *marks]


def _why_no_rows(counted: Sequence[CountedLog], terms: dict[str, Terms], by: str | None) -> str:
    rows = [row for log in counted for row in report(log, terms) if row["tokens"] is not None]
    if not rows:
        return advise(
            say("This needs a model whose tokenizer is published."), "Add one, as in -t gpt-5.", "tokenizers"
        )
    if by == "tool":
        return say("No tool was counted.")
    if any(row["complete"] or row["rank"] for row in rows):
        return say("No change was found.")
    return say("Every model's count is incomplete, so no saving is shown.")


def _log_notes(counted: Sequence[CountedLog]) -> list[str]:
    """Collect the logs' notes. A single log's are all said, as each names other records or fields."""
    if len(counted) > 1:
        return gather_notes(counted)
    return [prefix(counted[0].name, note) for note in counted[0].notes]


def _bill_notes(log: CountedLog, terms: dict[str, Terms], job: MeasureOptions) -> list[str]:
    """Say where the prices are from, and what to change for the best-ranked model."""
    rows, changes = report(log, terms), report(log, terms, "change")
    notes = gather_notes(_Remarks(row["model"], _on_prices(row)) for row in rows)
    if job.by == "change":
        return notes + list(dict.fromkeys(prefix(row["action"], row["advice"]) for row in changes))
    notes += filter(None, [on_logged_cost(rows)])
    at_list_price = [counts for counts in log.models if terms[counts.model].price is None]
    notes += gather_notes(_Remarks(counts.model, list(caveats.on_tiers(counts))) for counts in at_list_price)
    ranked = sorted(rows, key=lambda row: row["rank"] or len(rows) + 1)
    best = next((row for row in ranked if any(change["model"] == row["model"] for change in changes)), None)
    if best is None:
        return notes
    own = [row for row in changes if row["model"] == best["model"]]
    if own[0]["documents"] < best["documents"]:
        heading = say(
            "What to change, counted on {model} for the first {count:,} requests (--by change counts all):",
            model=best["model"],
            count=own[0]["documents"],
        )
    else:
        heading = say("What to change, counted again on {model}:", model=best["model"])
    items = [say("- {change}", change=sentences(row["advice"], _describe_saving(row))) for row in own]
    return [*notes, heading, *items]


def _on_prices(row: Row) -> list[str]:
    notes: list[str] = [say("Prices: {source}.", source=row["price_source"])] if row["price_source"] else []
    if row["price"] is None:
        notes.append(advise(say("There is no list price."), "Give your host's with --price.", "price"))
    elif row["output_tokens"] and row["output_price"] is None:
        fact = say("The cost is a floor, as the output has no price.")
        notes.append(advise(fact, "Give one with --output-price.", "output_price"))
    elif row["cost_is_floor"]:
        notes.append(say("The cost is a floor, as some of the input or output is not counted."))
    elif row["cost"] is not None and row["output_tokens"] is None:
        notes.append(say("With no replies counted, the cost is the input's alone."))
    if row["output_is_estimate"]:
        notes.append(say("The output is an estimate, from the replies' text."))
    return notes


def _describe_saving(row: Row) -> str:
    tokens, cost = row["saved_uncached_tokens"], row["saved_cost_cached"]
    if cost is None:
        return say("Uncached tokens saved: {tokens:,}.", tokens=tokens)
    return say(
        "Uncached tokens saved: {tokens:,}. Cost saved, with caching: {cost:,.4f}.", tokens=tokens, cost=cost
    )
