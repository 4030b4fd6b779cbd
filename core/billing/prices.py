"""Prices and context windows: the list's, from the data that genai-prices comes with, and the user's."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from importlib.metadata import version
from typing import Any, NamedTuple

from .. import catalog
from ..text.messages import say

# Makers whose own API sets the price. Their open models run on many hosts, at many prices, so only the
# names that mean that API have a list price.
_HOSTED_NAMES = {
    "openai": r"(?!.*oss).*",
    "anthropic": r".*",
    "google": r"gemini.*",
    "x-ai": r".*",
    "deepseek": r"deepseek-(chat|reasoner)",
    "mistral": r".*-latest",
}
# What hosts write around a name: openai/…, us.anthropic.…-v1:0, …@20250514.
_AROUND_NAME = re.compile(r"^(.*/)?(([\w-]+\.)?anthropic\.)?|-v\d+:\d+$|@.*$")
_ON_BEDROCK = re.compile(r"(?:bedrock/(?:converse/)?)?((?:[\w-]+\.)?(?:anthropic|amazon)\..+)")
_VERSION = re.compile(r"-(latest|\d{4}(-?\d\d-?\d\d)?|00\d)$")


class Rate(NamedTuple):
    """The price of a million tokens. All of a request that is longer than a tier's start pays that tier's."""

    base: float
    tiers: tuple[tuple[int, float], ...] = ()

    def at(self, length: int) -> float:
        return next((price for start, price in reversed(self.tiers) if length > start), self.base)


class Terms(NamedTuple):
    """What the user gave for one model."""

    price: float | None = None
    cached_price: float | None = None
    output_price: float | None = None
    window: int | None = None


@dataclass(frozen=True)
class Tariff:
    input: Rate | None = None
    cached: Rate | None = None
    output: Rate | None = None
    written: Rate | None = None  # In place of `input`, where writing to the cache has a price of its own.
    written_for_hour: Rate | None = None
    web_search: float | None = None  # Of one.
    window: int | None = None
    provider: str | None = None  # Its id in genai-prices, where the prices are listed.
    source: str | None = None


def tariff(name: str, terms: Terms, tier: str | None = None) -> Tariff:
    """Find a model's list prices and window. Each one that the user gave replaces just that one."""
    listed = list_tariff(name, tier)
    given = {"input": terms.price, "cached": terms.cached_price, "output": terms.output_price}
    own: dict[str, Any] = {kind: Rate(price) for kind, price in given.items() if price is not None}
    source = listed.source
    if own:
        is_mixed = source and len(own) < len(given)
        source = say("yours, and {source}", source=source) if is_mixed else say("yours")
    if listed.input and len(own) == len(given):  # No list price may stay. Writes are a multiple of the input.
        for kind in ("written", "written_for_hour"):
            rate = getattr(listed, kind)
            own[kind] = rate and Rate(own["input"].base * rate.base / listed.input.base)
    if listed.provider and not listed.cached:  # This host has no discount.
        own.setdefault("cached", own.get("input", listed.input))
    return replace(listed, **own, window=terms.window or listed.window, source=source)


def list_tariff(name: str, tier: str | None = None) -> Tariff:
    """Give today's prices for a tier of service. Where they depend on the hour, these are the peak's."""
    provider, model, is_hosted = _find_on_bedrock(name) or _find_listing(name)
    if model is None:
        return Tariff()
    today, context = datetime.now(UTC), tier and dict.fromkeys(("processing", "service_tier", "speed"), tier)
    by_hour = [model.get_prices(today.replace(hour=hour), context) for hour in range(24)]
    peak = max(by_hour, key=lambda prices: _rate(prices.input_mtok) or Rate(0))
    has_tier = not tier or any(tier in variant.when.values() for variant in model.price_variants or ())
    if not (is_hosted and has_tier) or peak.input_mtok is None or name.endswith(":free"):  # OpenRouter's.
        return Tariff(window=model.context_window)
    searches = _rate(peak.web_searches_kcount)
    return Tariff(
        input=_rate(peak.input_mtok),
        cached=_rate(peak.cache_read_mtok),
        output=_rate(peak.output_mtok),
        written=_rate(peak.cache_write_mtok),
        written_for_hour=_rate(peak.cache_write_1h_mtok),
        web_search=searches.base / 1000 if searches else None,
        window=model.context_window,
        provider=provider.id,
        source=f"{provider.name} (genai-prices {version('genai-prices')})",
    )


@lru_cache(1024)
def billed_name(asked: str, served: str) -> str:
    """Choose between the model that a request asks for and the one that its response names.

    A deployment or an alias may lead to another model. The name that was asked for stands where both have
    one price, where the maker's API runs its own open model, and where we don't know the response's.
    """
    (_, entry, is_hosted), (_, served_entry, is_served_hosted) = _find_listing(asked), _find_listing(served)
    if is_served_hosted:
        return asked if is_hosted and entry is served_entry else served
    is_another = _find_maker(served) != _find_maker(asked) if is_hosted else not _is_known(asked)
    return served if is_another and _is_known(served) else asked


def _is_known(name: str) -> bool:
    """Tell a model's name from a gateway's alias."""
    return bool(_find_maker(name) or catalog.find_model(name) or catalog.why_unpublished(name))


def _find_maker(name: str) -> str | None:
    from genai_prices.data import providers

    bare = _AROUND_NAME.sub("", name.casefold())
    return next((each.id for each in providers if each.model_match and each.model_match.is_match(bare)), None)


def _find_on_bedrock(name: str) -> tuple[Any, Any, bool] | None:
    """Find the entry for one of Bedrock's ids, whose regions cost more than the maker's API."""
    from genai_prices.data import providers

    aws, found = next(each for each in providers if each.id == "aws"), _ON_BEDROCK.fullmatch(name.casefold())
    return (aws, model, True) if found and (model := aws.find_model(found[1])) else None


@lru_cache(1024)
def identity(name: str) -> str:
    """Give one key for all the names of a model: gpt-5, openai/gpt-5 and gpt-5-2025-08-07.

    A dated version with a price of its own is another model.
    """
    model, (_, listed, is_hosted) = catalog.find_model(name), _find_listing(name)
    bare = _AROUND_NAME.sub("", ((model.hub or model.name) if model else name).casefold())
    bare = re.sub(r"[\s._]", "-", bare)
    return f"{_VERSION.sub('', bare)} {listed.id}" if is_hosted else bare


@lru_cache(256)
def _find_listing(name: str) -> tuple[Any, Any, bool]:
    """Find the maker, its entry for a model, and whether the name means the maker's own API."""
    from genai_prices.data import providers  # Not its snapshot, which a program around us may update.

    typed, known = name.strip().casefold(), catalog.find_model(name)
    if (tuned := typed.removeprefix("openai/")).startswith("ft:"):  # These cost more than their base.
        spellings = [tuned]
    elif not (known or catalog.why_unpublished(name)):  # Such as a folder that is called gpt-5.
        spellings = [] if "/" in typed else [typed]
    else:
        bare = _AROUND_NAME.sub("", typed)
        spellings = [bare, re.sub(r"[\s._]", "-", bare), *([known.name] if known else [])]
    for spelling in spellings:
        for provider in providers:
            is_maker = provider.model_match and provider.model_match.is_match(spelling.removeprefix("ft:"))
            if is_maker and provider.id in _HOSTED_NAMES and (model := provider.find_model(spelling)):
                return provider, model, bool(re.fullmatch(_HOSTED_NAMES[provider.id], spelling))
    return None, None, False


def _rate(price: Any) -> Rate | None:
    if price is None:
        return None
    tiers = tuple((tier.start, float(tier.price)) for tier in getattr(price, "tiers", ()))
    return Rate(float(getattr(price, "base", price)), tiers)
