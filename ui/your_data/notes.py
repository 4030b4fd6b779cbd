"""The readers' and formats' messages, for a page that has boxes where the command line has flags."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import streamlit as st

from core.errors import TokenloupeError

from .. import text

_BOXES = {
    "--lowercase or --no-lowercase": "Letter case",
    "--pre-tokenizer": "Pre-tokenizer",
    "--pattern": "Split pattern",
    "--encoding": "Encoding",
    "--column": "Column",
    "--unit": "A document is",
}
_FLAG = re.compile(f"({'|'.join(_BOXES)})( NAME)?")


def reworded(message: str) -> str:
    return _FLAG.sub(lambda found: f"“{_BOXES[found[1]]}”", message)


def show(notes: Iterable[str]) -> None:
    if joined := " ".join(notes):
        st.caption(text.markdown(reworded(joined)))


@contextmanager
def rewording() -> Iterator[None]:
    try:
        yield
    except TokenloupeError as error:
        raise TokenloupeError(reworded(str(error))) from error
