"""Keep a list of tokenizers short: twins are one row, and those in current use come before a click.

    listed = shortlist.of(snapshot, table, alike=["tokens"], keep=[winner])
    listed.switch()
    tables.show(listed.rows, "counts", ["name", "tokens"], export=table)

Pick the headline before this, so that it is among all.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from core.analysis import tokenizers
from core.store.snapshot import Snapshot

from ..shell import language
from ..shell.language import tr
from ..url import link_values, links, widgets

_SHORT_ENOUGH = 25


@dataclass(frozen=True)
class Shortlist:
    rows: pd.DataFrame
    """As `core.analysis.tokenizers.fold` gives them."""
    total: int
    """How many tokenizers the whole list names."""
    can_shorten: bool

    def switch(self) -> None:
        """Draw the switch between the short list and the whole, where they differ."""
        if self.can_shorten:
            widgets.toggle(
                tr("Show all {count:,} tokenizers", count=self.total),
                "every",
                help=tr("The list opens on those in current use, your own, and those that the answer names."),
            )


def wants_all() -> bool:
    return links.read("every", link_values.flag, False)


def of(
    snapshot: Snapshot,
    table: pd.DataFrame,
    *,
    alike: Sequence[str],
    keep: Collection[str | None] = (),
    every: bool | None = None,
) -> Shortlist:
    """Return the rows to list, in their order. Twins stay apart where they differ in a column of `alike`.

    `every` is the link's, unless a cached function gives it.
    """
    rows = tokenizers.fold(snapshot, table, alike, language.current())
    wanted = tokenizers.in_use(snapshot).union(keep)
    short = rows.loc[[not wanted.isdisjoint(members) for members in rows["members"]]]
    can_shorten = len(rows) > _SHORT_ENOUGH and 0 < len(short) < len(rows)
    shortened = can_shorten and not (wants_all() if every is None else every)
    return Shortlist(short if shortened else rows, len(table), can_shorten)
