"""The log that the page shows, and the user's terms for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from core.billing.logs import CountedLog
from core.billing.prices import Terms
from core.billing.report import Breakdown, Row, report
from core.text.messages import reword, say

from ..parts.texts import Chosen


class PageTerms(NamedTuple):
    monthly: int  # Requests a month.
    by_model: Mapping[str, Terms]


@dataclass(frozen=True)
class ShownLog:
    log: CountedLog
    origin: str
    text: Chosen | None = None  # It knows the names that the visitor gave the files.
    default_terms: Mapping[str, Terms] = field(default_factory=dict)

    @property
    def is_pasted(self) -> bool:
        return self.origin == "paste"

    def restore_names(self, message: str) -> str:
        if self.origin == "example":
            return reword(message, lambda name: say("example") if name == "example" else name)
        return self.text.restore_names(message) if self.text else message

    def rows(self, terms: PageTerms | None = None, by: Breakdown | None = None) -> list[Row]:
        return report(self.log, terms.by_model if terms else {}, by)


def frame(rows: Sequence[Row]) -> pd.DataFrame:
    """Keep whole numbers whole beside nulls, and messages translatable."""
    return pd.DataFrame(list(rows), dtype=object)
