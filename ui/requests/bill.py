"""The month's bill for each model."""

from collections.abc import Sequence

from core.billing.report import Row, on_logged_cost
from core.text.columns import Column, number
from core.text.markup import markdown
from core.text.messages import listed, say, say_count, sentences

from ..parts import tables
from ..shell import page
from ..shell.language import local, tr
from .shown_log import PageTerms, ShownLog, frame

_MONEY = ",.2f"
COLUMNS: dict[str, Column | None] = {
    "rank": Column(
        say("Rank"), ",.0f", say("By cost without caching, or by tokens where no model has a price.")
    ),
    "model": None,
    "monthly_cost": Column(say("Monthly, $"), _MONEY, say("Input and output, with no caching.")),
    "monthly_cost_cached": Column(
        say("With caching, $"), _MONEY, say("If the host caches all that it could, as often as in this log.")
    ),
    "tokens": Column(say("Input tokens"), ",.0f", say("All that the model receives, over the whole log.")),
    **dict.fromkeys(("cacheable_tokens", "output_tokens", "logged_tokens", "logged_cached_tokens")),
    **dict.fromkeys(("logged_output_tokens", "logged_requests", "logged_cost", "cost", "cost_cached")),
    **dict.fromkeys(("price", "cached_price", "output_price", "price_source", "caveats")),
}
OPTIONAL = (
    *("logged_cached_tokens", "logged_output_tokens", "logged_requests", "cost", "cost_cached"),
    *("price", "cached_price", "output_price", "price_source"),
)


def show(shown: ShownLog, terms: PageTerms) -> None:
    full = shown.rows(terms)
    rows = sorted(
        (_monthly(row, terms.monthly) for row in full), key=lambda row: row["rank"] or len(full) + 1
    )
    page.answer(_headline(rows, terms.monthly), _basis(shown, rows, terms.monthly))
    has_usage = any(row["logged_requests"] for row in rows)
    columns = {key: own for key, own in COLUMNS.items() if has_usage or not key.startswith("logged")}
    for row in rows:
        example = shown.default_terms.get(row["model"])
        if example and terms.by_model[row["model"]].price == example.price:
            row["caveats"] = sentences(say("Its prices are only an example."), row["caveats"])
            row["price_source"] = None
    sources = dict.fromkeys(row["price_source"] for row in rows if row["price_source"])
    caption = sentences(
        on_logged_cost(rows), say("Prices: {sources}.", sources=listed(sources)) if sources else None
    )
    tables.show(
        frame(rows),
        "bill",
        columns,
        optional=OPTIONAL,
        title=tr("The bill for {count:,} requests a month", count=terms.monthly),
        caption=markdown(local(caption)),
        export=frame(full),
    )


def dollars(amount: float) -> str:
    return say("${amount}", amount=number(amount, _MONEY))


def _monthly(row: Row, requests: int) -> Row:
    own = {"model_detail": row["tokenizer"] if row["tokenizer"] != row["model"] else None}
    for name in ("cost", "cost_cached"):
        own[f"monthly_{name}"] = None if row[name] is None else row[name] * requests / row["documents"]
        own[f"monthly_{name}_detail"] = (
            say("at least") if row["cost_is_floor"] and row[name] is not None else None
        )
    if row["logged_tokens"] is not None and row["logged_requests"] != row["documents"]:
        own["logged_tokens_detail"] = say_count(
            "{count:,} request", "{count:,} requests", row["logged_requests"]
        )
    return row | own


def _headline(rows: Sequence[Row], requests: int) -> str:
    ranked = [row for row in rows if row["rank"]]
    if not ranked:
        return say("No model can be ranked on these requests.")
    best = ranked[0]
    leads = len(ranked) > 1 and ranked[1]["rank"] > 1
    if best["cost"] is None:
        fields = {"model": best["model"], "tokens": round(best["tokens"] * requests / best["documents"])}
        if leads:
            return say("{model} receives the fewest tokens: {tokens:,} a month.", **fields)
        return say("{model} receives {tokens:,} tokens a month.", **fields)
    fields = {"model": best["model"], "cost": _amount(best, "monthly_cost")}
    if not leads:
        fact = say("{model} costs {cost} a month.", **fields)
    elif len(ranked) < len(rows):
        fact = say("Of the ranked models, {model} is cheapest: {cost} a month.", **fields)
    else:
        fact = say("{model} is cheapest: {cost} a month.", **fields)
    cached = best["cost_cached"] is not None and _amount(best, "monthly_cost_cached")
    return sentences(
        fact,
        say("With caching, it is {cost}.", cost=cached) if cached and cached != fields["cost"] else None,
    )


def _amount(row: Row, column: str) -> str:
    return say("at least {cost}", cost=dollars(row[column])) if row["cost_is_floor"] else dollars(row[column])


def _basis(shown: ShownLog, rows: Sequence[Row], requests: int) -> str:
    counted = rows[0]["documents"]
    if not rows[0]["rank"]:
        return say("Each row says what its model lacks.")
    if shown.origin == "example":
        basis = say(
            "That is for {monthly:,} requests a month like the {count:,} in our example of a ferry agent.",
            monthly=requests,
            count=counted,
        )
    else:
        basis = say_count(
            "That is for {monthly:,} requests a month like the one in {log}.",
            "That is for {monthly:,} requests a month like the {count:,} counted in {log}.",
            counted,
            monthly=requests,
            log=shown.log.name,
        )
    return sentences(basis, say("Enter prices below to see the cost.") if rows[0]["cost"] is None else None)
