"""The language of this visit, and our text in it.

Every string that a page shows goes through `tr` or `tr_count`, as a whole sentence with a literal template
and named fields. Text that was written earlier with `say`, in `core` or as a constant, goes through `local`.
"""

from collections.abc import Callable
from contextvars import Context, ContextVar
from functools import cache
from gettext import GNUTranslations
from io import BytesIO
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st
from babel import Locale
from babel.messages import mofile, pofile

from core.text.messages import ENGLISH, Language, say, say_count, translate

T = TypeVar("T")
FOLDER = Path(__file__).parents[1] / "locales"
_carried: ContextVar[Language | None] = ContextVar("language", default=None)


@cache
def names() -> dict[str, str]:
    """Give each language's code and its own name. Every file in FOLDER adds one."""
    codes = ["en", *sorted(file.stem for file in FOLDER.glob("*.po"))]
    return {code: Locale.parse(code).display_name or code for code in codes}


def nearest(tag: str) -> str | None:
    """Find the offered language for a tag such as "zh-CN"."""
    parts = tag.lower().replace("-", "_").split("_")
    codes = {code.lower(): code for code in names()}
    prefixes = ("_".join(parts[:end]) for end in range(len(parts), 0, -1))
    return next((codes[prefix] for prefix in prefixes if prefix in codes), None)


@cache
def load(code: str) -> Language:
    if code == "en":
        return ENGLISH
    compiled = BytesIO()
    with open(FOLDER / f"{code}.po", "rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    return Language(code, GNUTranslations(BytesIO(compiled.getvalue())))


def use(code: str) -> None:
    st.session_state["language"] = load(code)


def current() -> Language:
    return _carried.get() or st.session_state.get("language", ENGLISH)


def carry(work: Callable[[], T]) -> Callable[[], T]:
    """Let work keep the visit's language when it runs outside the visit, as a download's does."""
    context = Context()
    context.run(_carried.set, current())
    return lambda: context.copy().run(work)


def local(text: str) -> str:
    """Write a message in the visit's language. A user's text is returned as it is."""
    return translate(text, current())


def tr(template: str, /, **fields: Any) -> str:
    return local(say(template, **fields))


def tr_count(one: str, many: str, count: int, /, **fields: Any) -> str:
    return local(say_count(one, many, count, **fields))
