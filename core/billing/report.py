"""A counted log at some prices, as rows: the bill, its parts, its tools, and what to change."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..text.lengths import PERCENTILES
from ..text.messages import say, sentences
from . import advice, caveats, prices
from .counts import PARTS, Gap, Ledger, LogCounts
from .logs import CountedLog
from .prices import Tariff, Terms

Row = dict[str, Any]
Breakdown = Literal["part", "tool", "change"]
TRAINING_COLUMNS = ("answers_cut", "answers_lost", "empty_answers", "no_answer", "special_text")
# Whole numbers that may be null.
COUNT_COLUMNS = (
    *("rank", "tokens", "cacheable_tokens", "output_tokens", "logged_requests", "logged_tokens"),
    *("logged_cached_tokens", "logged_output_tokens", *PERCENTILES, "window", "over_window", "tokens_over"),
    *(*TRAINING_COLUMNS, "template_tokens", "bytes", "chars", "exact_documents", "garbled_documents", "line"),
)


@dataclass(frozen=True)
class PricedModel:
    counts: LogCounts
    terms: Terms
    tariff: Tariff
    is_comparable: bool  # It lacks nothing that another model has.
    unseen: Sequence[str]  # What the log's usage shows to be missing from its records, and so from our count.

    @property
    def ledger(self) -> Ledger:
        return self.counts.ledger if self.counts.tokenizer else self.counts.logged

    @property
    def has_output(self) -> bool:
        return bool(self.counts.sums["logged_outputs"] or self.counts.sums["estimated_outputs"])

    @property
    def lacks(self) -> tuple[int, bool]:
        """How many kinds of input its cost lacks, and whether it lacks some output."""
        unpriced = self.has_output and self.tariff.output is None
        inputs = len(self.counts.gaps) + bool(self.unseen)
        return inputs, bool(unpriced or self.counts.sums["unknown_outputs"])

    def cost(self, *, caching: bool) -> float | None:
        is_known = self.is_comparable and not (caching and self.counts.tokenizer and not self.counts.shares)
        return self.ledger.cost(self.tariff, caching=caching) if is_known else None


def report(log: CountedLog, terms: Mapping[str, Terms], by: Breakdown | None = None) -> list[Row]:
    """Give a row for each model, or for each of its parts, tools or changes. Incomplete models come last."""
    models = _price(log.models, terms)
    ranks, rows = _ranks(models), []
    for model in sorted(models, key=lambda model: not model.is_comparable):
        counts = model.counts
        match by:
            case "part":
                own = list(_parts(counts))
            case "tool":
                own = _tools(counts)
            case "change":
                own = advice.list_changes(log, counts, model.tariff) if model.is_comparable else []
            case _:
                own = [{"rank": ranks.get(counts.model)} | _bill(model) | _lengths(model) | _text(counts)]
        head = {"model": counts.model, "tokenizer": counts.tokenizer, "corpus": log.name}
        rows += [head | row | {"complete": not counts.gaps, "approximate": counts.approximate} for row in own]
    return rows


def _price(models: Sequence[LogCounts], terms: Mapping[str, Terms]) -> list[PricedModel]:
    """Give each model its tariff. One with gaps of its own is comparable only if all have the same."""

    def own_gaps(counts: LogCounts) -> tuple[frozenset[tuple[Gap, int]], int]:
        return frozenset(item for item in counts.gaps.items() if not item[0].is_of_log), counts.refusals

    is_alike = len({own_gaps(counts) for counts in models if counts.ledger.requests}) == 1
    unseen = [said for counts in models for said in caveats.on_unseen_input(counts)]
    with_figures = [counts for counts in models if counts.ledger.requests or counts.logged.requests]
    return [
        PricedModel(
            counts,
            own := terms.get(counts.model, Terms()),
            prices.tariff(counts.model, own),
            not own_gaps(counts)[0]
            or bool(is_alike and counts.ledger.requests)
            or _is_only(counts, with_figures),
            unseen if counts.tokenizer else (),
        )
        for counts in models
    ]


def _is_only(counts: LogCounts, models: Sequence[LogCounts]) -> bool:
    """Whether the log's own usage is all that the table has. It is then a floor, where some is missing."""
    return not counts.tokenizer and [each.model for each in models] == [counts.model]


def _ranks(models: Sequence[PricedModel]) -> dict[str, int]:
    """Rank the fullest costs, or tokens where no model has a price."""
    costs = [(model, cost) for model in models if (cost := model.cost(caching=False)) is not None]
    fullest = min((model.lacks for model, _ in costs), default=None)
    figures = {model.counts.model: cost for model, cost in costs if model.lacks == fullest} or {
        m.counts.model: m.ledger.tokens for m in models if m.is_comparable and m.counts.tokenizer
    }
    return {name: 1 + sum(other < figure for other in figures.values()) for name, figure in figures.items()}


def _bill(model: PricedModel) -> Row:
    counts, tariff, logged = model.counts, model.tariff, model.counts.logged
    has_input, cost = counts.sums["usage_inputs"], model.cost(caching=False)
    rates = {"price": tariff.input, "cached_price": tariff.cached, "output_price": tariff.output}
    return {
        "documents": model.ledger.requests,
        "refused": counts.gaps[Gap("record")] + counts.gaps[Gap("refused")],
        "tokens": counts.ledger.tokens if counts.ledger.requests else None,
        "cacheable_tokens": counts.ledger.cached if counts.shares else None,
        "output_tokens": model.ledger.output if model.has_output else None,
        "cost": cost,
        "cost_cached": model.cost(caching=True),
        "cost_is_floor": cost is not None and any(model.lacks),
        "output_is_estimate": bool(counts.sums["estimated_outputs"]),
        "logged_requests": logged.requests or None,
        "logged_tokens": logged.tokens if has_input else None,
        "logged_cached_tokens": logged.cached if has_input else None,
        "logged_output_tokens": logged.output if counts.sums["usage_outputs"] else None,
        "logged_cost": _logged_cost(model)
        if has_input and not any(caveats.on_unpriced_usage(counts))
        else None,
        **{name: rate.base if rate else None for name, rate in rates.items()},
        "price_source": tariff.source,
        "caveats": sentences(*_on_cost(model), *model.unseen, *caveats.on_counts(counts)) or None,
    }


def _logged_cost(model: PricedModel) -> float | None:
    """Price the usage as the host billed it: with its cache, its tiers of service and its web searches."""
    counts, standard = model.counts, model.tariff
    costs = [_usage_cost(counts.logged, standard), counts.sums["web_searches"] * (standard.web_search or 0)]
    for tier, ledger in counts.logged_tiers.items():
        if ledger.requests and (usual := _usage_cost(ledger, standard)) is not None:
            costs += [-usual, _usage_cost(ledger, prices.tariff(counts.model, model.terms, tier))]
    return None if None in costs else math.fsum(filter(None, costs))


def _usage_cost(logged: Ledger, tariff: Tariff) -> float | None:
    if logged.output and not tariff.output:
        return None
    return logged.cost(tariff, caching=bool(logged.cached or tariff.written))


def _on_cost(model: PricedModel) -> Iterator[str]:
    if not model.is_comparable:
        yield say("Incomplete, so it has no cost or rank.")
    elif model.tariff.input is None:
        yield say("It has no list price.")
    elif model.has_output and model.tariff.output is None:
        yield say("The cost is a floor: the output has no price.")
    elif any(model.lacks):
        yield say("The cost is a floor.")
    elif not model.has_output:
        yield say("With no replies counted, the cost is the input's alone.")
    if model.terms.price is None:
        yield from caveats.on_tiers(model.counts)


def _lengths(model: PricedModel) -> Row:
    counts, lengths, window = model.counts, model.ledger.lengths, model.tariff.window
    row: Row = {name: lengths.percentile(percent) for name, percent in PERCENTILES.items()}
    row |= {"window": window, **dict.fromkeys(("over_window", "tokens_over", *TRAINING_COLUMNS))}
    if window and lengths.documents:
        row |= lengths.overflow(window)
    if counts.sums["examples"]:
        row |= {name: counts.sums[name] for name in ("empty_answers", "no_answer", "special_text")}
    if counts.sums["examples"] and window:
        lost = sum(count for start, count in counts.answer_starts.items() if start >= window)
        unfinished = sum(count for end, count in counts.answer_ends.items() if end > window)
        row |= {"answers_cut": unfinished - lost, "answers_lost": lost}
    return row


def _text(counts: LogCounts) -> Row:
    """Give the columns that plain text has too. Three of them mean nothing for a prompt."""
    sums, tokens = dict(counts.sums) if counts.ledger.requests else {}, counts.ledger.tokens
    return {
        **{name: sums.get(name) for name in ("template_tokens", "bytes", "chars")},
        "bytes_per_token": sums["bytes"] / tokens if tokens else None,
        "exact_documents": sums.get("exact_documents"),
        "lost_share": counts.lost_share,
        "fidelity": counts.fidelity,
        "garbled_documents": sums.get("garbled_documents"),
        "garbled_example": counts.garbled_example,
        **dict.fromkeys(("fertility", "fragment_share", "renyi_efficiency")),
    }


def _parts(counts: LogCounts) -> Iterator[Row]:
    total = counts.shares.total()
    for part in PARTS:
        tokens = sum(count for (own, _), count in counts.shares.items() if own == part)
        yield {"part": part, "tokens": tokens if total else None, "share": tokens / total if total else None}


def _tools(counts: LogCounts) -> list[Row]:
    """Give a row for each tool, and one with no name for results that answer no known call."""
    shares, rows = counts.shares, []
    used = (tool for part, tool in shares if tool or part == "tool_results")
    for tool in dict.fromkeys([*counts.sent, *used]):
        own = {
            "definition_tokens": shares["tools", tool],
            "call_tokens": shares["assistant", tool] if tool else 0,
            "result_tokens": shares["tool_results", tool],
        }
        total = {"tokens": sum(own.values()), "share": sum(own.values()) / shares.total()}
        uses = {"sent_in": counts.sent[tool], "called_in": counts.calls[tool]}
        rows.append({"tool": tool or None} | own | total | uses)
    return sorted(rows, key=lambda row: (-row["tokens"], row["tool"] or ""))


def on_logged_cost(rows: Sequence[Row]) -> str | None:
    """Explain a log that several models share, and add up what they cost, since no row does."""
    logged = [row for row in rows if row["logged_requests"]]
    if len(logged) < 2 and all(row["logged_requests"] == row["documents"] for row in logged):
        return None
    fact = say(
        "A cost is for sending every request to that model. Its logged figures are of its own requests."
    )
    if len(logged) < 2 or any(row["logged_cost"] is None for row in logged):
        return fact
    total = say(
        "The logged costs add up to ${cost:,.4f}, for {count:,} requests.",
        count=sum(row["logged_requests"] for row in logged),
        cost=math.fsum(row["logged_cost"] for row in logged),
    )
    return sentences(fact, total)
