"""A model's counts as a row of the store's `chat_logs`, and back. No text of a request is in it."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from .counts import Gap, Ledger, LogCounts, Saving

_COUNTERS = ("sent", "calls", "sums", "answer_starts", "answer_ends")
_LEDGERS = ("ledger", "logged", "unchanged")
_PLAIN = ("records", "refusals", "lost_share", "garbled_example", "error")


def to_row(log: str, counts: LogCounts) -> dict[str, Any]:
    """Make a row. The totals have columns, for SQL, and `counts` has all that a bill needs, as JSON."""
    ledger = counts.ledger
    whole = {
        **{name: getattr(counts, name) for name in _PLAIN},
        **{name: list(getattr(counts, name).items()) for name in (*_COUNTERS, "gaps", "shares")},
        **{name: getattr(counts, name).rows for name in _LEDGERS},
        "tiers": [
            (tier, n, counts.logged_tiers.get(tier, Ledger()).rows) for tier, n in counts.tiers.items()
        ],
        "savings": [(s.change, s.ledger.rows, s.changed, s.tools) for s in counts.savings],
    }
    return {
        "corpus": log,
        "model": counts.model,
        "tokenizer": counts.tokenizer,
        "sha256": counts.digest,
        "documents": ledger.requests,
        "refused": counts.records - counts.sums["unbilled"] - ledger.requests,
        "bytes": counts.sums["bytes"],
        "tokens": ledger.tokens if ledger.requests else None,
        "template_tokens": counts.sums["template_tokens"] if ledger.requests else None,
        "cacheable_tokens": ledger.cached if ledger.requests else None,
        "complete": not counts.gaps,
        "approximate": counts.approximate,
        "fidelity": counts.fidelity,
        "counts": json.dumps(whole, separators=(",", ":")),
    } | ledger.lengths.columns()


def from_row(row: Mapping[str, Any]) -> LogCounts:
    """Read a row whose missing values are None."""
    counts = LogCounts(row["model"], row["tokenizer"], bool(row["approximate"]), digest=row["sha256"])
    counts.fidelity, counts.outdated = row["fidelity"], bool(row["outdated"])
    if row["counts"] is None:
        return _from_format_2(counts, row)
    whole = json.loads(row["counts"])
    vars(counts).update({name: whole[name] for name in _PLAIN})
    vars(counts).update({name: Counter(dict(whole[name])) for name in _COUNTERS})
    vars(counts).update({name: Ledger(whole[name]) for name in _LEDGERS})
    counts.gaps = Counter({Gap(*gap): count for gap, count in whole["gaps"]})
    counts.shares = Counter({(part, tool): count for (part, tool), count in whole["shares"]})
    for tier, requests, rows in whole.get("tiers", ()):
        counts.tiers[tier], counts.logged_tiers[tier] = requests, Ledger(rows)
    counts.savings = [Saving(change, Ledger(rows), *rest) for change, rows, *rest in whole["savings"]]
    return counts


def _from_format_2(counts: LogCounts, row: Mapping[str, Any]) -> LogCounts:
    """Read a row of format 2, which kept lengths and notes such as "MODEL, 3 records: Sentence." """
    counts.records = int(row["documents"] + row["refused"])
    pairs = zip(row["lengths"], row["length_documents"], strict=True)
    counts.ledger = Ledger((int(length), int(requests), 0, 0, 0) for length, requests in pairs)
    counts.sums.update({name: int(row[name]) for name in ("bytes", "template_tokens")})
    for note in re.split(rf" ?{re.escape(counts.model)}, (?=[\d,]+ record)", row["left_out"] or "")[1:]:
        if "Mistral takes only" not in note:  # That one left nothing out.
            is_of_model = "The chat format" in note or "OpenAI's constants" in note
            counts.gaps[Gap("noted_drop" if is_of_model else "noted", note)] = 1
    counts.gaps += Counter(
        {Gap("refused"): int(row["refused"]), Gap("lost"): int(counts.fidelity == "loses")}
    )
    return counts
