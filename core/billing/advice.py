"""What to change, as rows: each change's advice and its saving at some prices."""

from typing import Any

from ..text.messages import listed, say, say_count, sentences
from .counts import LogCounts, Saving
from .logs import CountedLog
from .prices import Tariff

EXCERPT_CHARS = 60


def list_changes(log: CountedLog, counts: LogCounts, tariff: Tariff) -> list[dict[str, Any]]:
    """List the largest saving first, and last all the changes together."""
    before, rows = counts.unchanged, list[dict[str, Any]]()
    for saving in counts.savings:
        after, saved = saving.ledger, dict[str, float | None]()
        for name, caching in (("saved_cost", False), ("saved_cost_cached", True)):
            old, new = (ledger.cost(tariff, caching=caching) for ledger in (before, after))
            saved[name] = None if old is None or new is None else old - new
        if saving.change in ("unused_tools", "minify_results") and after.tokens >= before.tokens:
            continue
        found = log.breaks.get(saving.change)
        rows.append(
            {
                "action": saving.change,
                "advice": _advise(log, counts, saving),
                "file": found and found.later.file,
                "line": found and found.later.line,
                "documents": before.requests,
                "changed": saving.changed,
                "saved_tokens": before.tokens - after.tokens,
                "saved_uncached_tokens": (before.tokens - before.cached) - (after.tokens - after.cached),
                **saved,
            }
        )
    rows = [row for row in rows if row["action"] != "all" or len(rows) > 2]
    key = "saved_cost_cached" if tariff.input and tariff.cached else "saved_uncached_tokens"
    for row in rows:
        row["advice"] = sentences(
            row["advice"], say("On this log, that saves nothing.") if row[key] <= 0 else None
        )
    return sorted(rows, key=lambda row: (row["action"] == "all", -row[key]))


def _advise(log: CountedLog, counts: LogCounts, saving: Saving) -> str:
    match saving.change:
        case "unused_tools":
            advice = say_count(
                "Stop sending the tool that is never called: {tools}.",
                "Stop sending the {count:,} tools that are never called: {tools}.",
                len(saving.tools),
                tools=listed(saving.tools, 8),
            )
            unseen = counts.sums["no_outputs"] + counts.sums["unknown_outputs"] - counts.sums["examples"]
            doubt = say("Check that first, as the log lacks some replies.")
            return sentences(advice, doubt if unseen > 0 else None)
        case "minify_results":
            return say("Minify the JSON that tools return.")
        case "all":
            return say("Make all these changes together.")
    advice = {
        "system_prompt": say("Move what changes in the system prompt to the end of the request."),
        "tool_order": say("Send the tools in the same order every time."),
        "history": say("Send earlier messages as they were, without rewriting the history."),
    }[saving.change]
    if not (found := log.breaks.get(saving.change)):
        return advice
    if found.text:
        text = " ".join(found.text.split())
        excerpt = text if len(text) <= EXCERPT_CHARS else text[:EXCERPT_CHARS] + "…"
        where = say("The prefix first breaks at {place}: “{text}”", place=found.later.place, text=excerpt)
    elif found.message:
        where = say(
            "The prefix first breaks at {place}, message {n}.", place=found.later.place, n=found.message
        )
    else:
        where = say("The prefix first breaks at {place}.", place=found.later.place)
    return sentences(advice, where)
