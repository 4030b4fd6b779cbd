"""The pages of a table that is too long to draw whole."""

from typing import NamedTuple

import streamlit as st

from ..shell.language import tr
from ..url import link_values, links

ROWS = 100


class TablePage(NamedTuple):
    key: str
    number: int  # From 1.
    total: int  # The rows of all pages.

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * ROWS, min(self.number * ROWS, self.total))

    @property
    def caption(self) -> str:
        if self.total <= ROWS:
            return ""
        first, last = self.rows.start + 1, self.rows.stop
        return tr("{first:,} to {last:,} of {total:,}.", first=first, last=last, total=self.total)

    def draw_buttons(self) -> None:
        if self.total > ROWS:
            binding = links.bind(self.key, self.number, lambda chosen: {self.key: chosen})
            st.pagination(-(-self.total // ROWS), max_visible_pages=5, **binding)


def number_asked(key: str = "page") -> int:
    return int(links.read(key, lambda raw: link_values.number(raw, 1, 10**7, whole=True), 1.0))


def current(total: int, key: str = "page") -> TablePage:
    """Return the page that the link asks for, or the last if the list has become shorter."""
    return TablePage(key, min(number_asked(key), max(-(-total // ROWS), 1)), total)
