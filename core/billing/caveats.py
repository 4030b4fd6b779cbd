"""What a reader must know about one model's row of a bill."""

from collections.abc import Iterator

from ..text.messages import say, say_count
from . import prices
from .counts import Gap, Ledger, LogCounts

# Logged input that passes ours by both of these is seldom a format's error.
UNSEEN_SHARE, UNSEEN_TOKENS = 0.1, 20
# By listed window, as GPT-5's error for a longer input states it.
OPENAI_INPUT_LIMITS = {400_000: 272_000}


def describe_gap(gap: Gap, count: int) -> str:
    match gap.kind:
        case "media":
            return say_count(
                "Images, audio or files in `{field}` are not counted, in {count:,} request.",
                "Images, audio or files in `{field}` are not counted, in {count:,} requests.",
                count,
                field=gap.name,
            )
        case "field":
            return say_count(
                "What the model gets from `{field}` is not counted, in {count:,} request.",
                "What the model gets from `{field}` is not counted, in {count:,} requests.",
                count,
                field=gap.name,
            )
        case "dropped":
            return say_count(
                "Its chat format drops `{field}` from {count:,} request.",
                "Its chat format drops `{field}` from {count:,} requests.",
                count,
                field=gap.name,
            )
        case "record":
            return say_count(
                "{count:,} record can't be counted.", "{count:,} records can't be counted.", count
            )
        case "refused":
            return say_count("It refuses {count:,} request.", "It refuses {count:,} requests.", count)
        case "usage":
            return say_count(
                "We can't count its tokens, and the log has no usage from it for {count:,} request.",
                "We can't count its tokens, and the log has no usage from it for {count:,} requests.",
                count,
            )
        case "lost":
            return say("Its tokenizer loses some of the text.")
        case "unread":
            return say("Some of the log was not read.")
    return gap.name


def on_counts(counts: LogCounts) -> Iterator[str]:
    """Say what the counts lack, and which are estimates."""
    yield from (describe_gap(gap, count) for gap, count in counts.gaps.items())
    if counts.error:
        requests, exact, near, _ = counts.error
        yield say(
            "Input is estimated: {exact:.0%} of {requests:,} real requests were exact, {near:.0%} within 5%.",
            exact=exact,
            requests=requests,
            near=near,
        )
    elif counts.approximate:
        yield say("Input is estimated.")
    if counts.tokenizer is None and Gap("usage") not in counts.gaps:
        yield say("We can't count its tokens, so the figures are the log's own.")
    if counts.sums["estimated_outputs"]:
        yield say("Output is estimated from the replies.")
    if unknown := counts.sums["unknown_outputs"]:
        yield say_count(
            "The output of {count:,} request can't be counted from the log.",
            "The output of {count:,} requests can't be counted from the log.",
            unknown,
        )
    yield from on_missing_replies(counts)
    yield from on_input_limit(counts)
    yield from on_unpriced_usage(counts)
    if unbilled := counts.sums["unbilled"]:
        yield say_count(
            "{count:,} record is left out, as it repeats a call or reached no model.",
            "{count:,} records are left out, as they repeat a call or reached no model.",
            unbilled,
        )
    if counts.sums["garbled_documents"]:
        yield say("Its decoder garbles some characters, though the ids keep them.")
    if counts.outdated:
        yield say("Measured with an older loader. Measure it again.")


def on_unseen_input(counts: LogCounts) -> Iterator[str]:
    """Say where the host billed far more than the records hold. Many traces keep no tools or schema."""
    ours, logged = counts.sums["compared_tokens"], counts.sums["compared_logged_tokens"]
    if logged - ours > max(UNSEEN_SHARE * ours, UNSEEN_TOKENS * counts.sums["compared"]):
        yield say(
            "The log's usage for {model} is {logged:,} input tokens where we count {ours:,}. "
            "The log may lack tools or a schema that were sent.",
            model=counts.model,
            logged=logged,
            ours=ours,
        )


def on_tiers(counts: LogCounts) -> Iterator[str]:
    """Give the prices of the log's tiers of service. Models are compared at the standard ones."""
    for tier, count in counts.tiers.items():
        if (tariff := prices.list_tariff(counts.model, tier)).input and tariff.output:
            yield say_count(
                "{count:,} request is on the `{tier}` tier, at ${input:g} for input and ${output:g} for "
                "output. Only a logged cost uses these prices.",
                "{count:,} requests are on the `{tier}` tier, at ${input:g} for input and ${output:g} for "
                "output. Only a logged cost uses these prices.",
                count,
                tier=tier,
                input=tariff.input.base,
                output=tariff.output.base,
            )
        elif counts.logged_tiers.get(tier, Ledger()).requests and prices.list_tariff(counts.model).input:
            yield say("The `{tier}` tier has no list price, so there is no logged cost.", tier=tier)


def on_input_limit(counts: LogCounts) -> Iterator[str]:
    """Say where requests fit the listed window, and not the part of it that OpenAI allows the input."""
    tariff, ledger = prices.list_tariff(counts.model), counts.ledger
    limit = OPENAI_INPUT_LIMITS.get(tariff.window or 0) if tariff.provider == "openai" else None
    if limit and (count := sum(requests for length, requests, *_ in ledger.rows if length > limit)):
        yield say_count(
            "{count:,} request is over {limit:,} tokens. OpenAI may refuse it, as the "
            "window includes output.",
            "{count:,} requests are over {limit:,} tokens. OpenAI may refuse them, as the "
            "window includes output.",
            count,
            limit=limit,
        )


def on_unpriced_usage(counts: LogCounts) -> Iterator[str]:
    """Say why there is no logged cost."""
    if count := counts.sums["other_charges"]:
        yield say_count(
            "{count:,} request has charges for media or hosted tools, so there is no logged cost.",
            "{count:,} requests have charges for media or hosted tools, so there is no logged cost.",
            count,
        )
    if count := counts.sums["partial_usage"]:
        yield say_count(
            "The usage of {count:,} request lacks its input or output, so there is no logged cost.",
            "The usage of {count:,} requests lacks their input or output, so there is no logged cost.",
            count,
        )


def on_missing_replies(counts: LogCounts) -> Iterator[str]:
    """Say how many requests have no output, where others have some. They may have failed."""
    if (count := counts.sums["no_outputs"]) and (
        counts.sums["logged_outputs"] or counts.sums["estimated_outputs"]
    ):
        yield say_count(
            "{count:,} request has no reply that can be read, so it adds no output.",
            "{count:,} requests have no reply that can be read, so they add no output.",
            count,
        )
