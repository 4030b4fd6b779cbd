"""The box behind every picker: chips, a list that follows the keys, and its choice in the link.

Streamlit's own boxes take the first partial match on Enter. This one sends what was typed to the server,
where an exact name wins.
"""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import streamlit as st

from core.errors import TokenloupeError
from core.text.messages import say, sentences

from ..shell.language import local, tr
from ..url import links
from ..url.link_values import Value

MAX_CHOSEN = 100
MAX_LOOKED_UP = 250  # Of one link. Finding the names near an unknown one is slow.
_CSS, _JS = (Path(__file__).with_suffix(kind).read_text(encoding="utf-8") for kind in (".css", ".js"))
_SEPARATOR = re.compile(r"[,;，；、\n]")


class Option(NamedTuple):
    value: str
    label: str
    detail: str = ""
    keywords: str = ""
    """Other names that find it, one on each line."""
    listed: bool = True
    """False for one that is offered only once something is typed."""
    note: str = ""
    """What the box says below itself while this is chosen."""


@dataclass(frozen=True)
class Choices:
    options: Sequence[Option]
    find: Callable[[str], Option]
    """Return the option that a name means exactly, or raise TokenloupeError with the reason."""

    @cached_property
    def as_json(self) -> str:
        return json.dumps([option[:5] for option in self.options], ensure_ascii=False, separators=(",", ":"))


@dataclass
class _Progress:
    last_edit: float = 0
    refusal: str = ""


def show(
    label: str,
    key: str,
    choices: Choices,
    default: Sequence[str],
    *,
    many: bool,
    max_selections: int | None = None,
    also: Mapping[str, Value] | None = None,
    placeholder: str = "",
    help: str = "",
    width: int | Literal["stretch"] = "stretch",
    label_visibility: str = "visible",
) -> list[Option]:
    """Draw the box of the link key `key`, and return what is chosen. A change writes `also` as well."""
    limit = (max_selections or MAX_CHOSEN) if many else 1
    state = f"picker-{key}"
    progress = st.session_state.setdefault(f"combobox.{key}", _Progress())

    def apply_edits() -> dict[str, Value]:
        before = chosen = _read(key, choices, default, many, limit)
        for edit in st.session_state[state]["edits"]:
            if edit["id"] > progress.last_edit:
                chosen, progress.refusal = _apply_edit(chosen, edit, choices, many, limit)
                progress.last_edit = edit["id"]
        return {} if chosen == before else {key: [option.value for option in chosen], **(also or {})}

    chosen = _read(key, choices, default, many, limit)
    data = {
        "label": label,
        "labelShown": label_visibility == "visible",
        "help": help,
        "placeholder": placeholder,
        "many": many,
        "chosen": chosen,
        "options": choices.as_json,
        "notes": [option.note for option in chosen if option.note],
        "lastEdit": progress.last_edit,
        "refusal": local(progress.refusal),
        "words": {"remove": tr("Remove"), "clear": tr("Clear all"), "enter": tr("Press Enter to look it up")},
    }
    progress.refusal = ""
    box = st.components.v2.component("tokenloupe_picker", css=_CSS, js=_JS, isolate_styles=False)
    with st.container(key=f"link-{key}", width=width):
        box(key=state, data=data, on_edits_change=lambda: links.change(apply_edits))
    return chosen


def _read(key: str, choices: Choices, default: Sequence[str], many: bool, limit: int) -> list[Option]:
    looked_up: list[str] = []

    def parse(name: str) -> tuple[Option, ...]:
        looked_up.extend(_SEPARATOR.split(name))
        if len(looked_up) > MAX_LOOKED_UP:
            raise ValueError(_too_many(limit))
        found, refusals = _find_listed(name, choices) if many else _exactly([name], choices)
        if refusals:
            raise ValueError(refusals[0])
        return tuple(found)

    usual = tuple(_exactly(default, choices)[0])
    if not many:
        return list(links.read(key, parse, usual or (choices.options[0],)))
    chosen = _distinct([option for group in links.read_all(key, parse, [usual]) for option in group])
    for extra in chosen[limit:]:
        links.ignore(key, extra.value, _too_many(limit))
    return chosen[:limit]


def _apply_edit(
    chosen: list[Option], edit: dict[str, Any], choices: Choices, many: bool, limit: int
) -> tuple[list[Option], str]:
    """Apply one edit of the browser's, and return the choice with the reason for anything refused."""
    if "remove" in edit:
        return [option for option in chosen if option.value not in edit["remove"]], ""
    found, refusals = _find_listed(edit["typed"], choices)
    if not found and edit["suggested"]:
        found, refusals = _exactly([edit["suggested"]], choices)
    wanted = _distinct([*chosen, *found]) if many else found or chosen
    refusals += [_too_many(limit)] if len(wanted) > limit else []
    return wanted[:limit], sentences(*refusals[:3])


def _find_listed(text: str, choices: Choices) -> tuple[list[Option], list[str]]:
    """Take the text as a list of names, unless it is an option that has a comma in its name."""
    names = [name.strip() for name in _SEPARATOR.split(text, MAX_CHOSEN) if name.strip()]
    is_option = len(names) > 1 and any(text.strip() in option[:2] for option in choices.options)
    return _exactly([text.strip()] if is_option else names, choices)


def _exactly(names: Sequence[str], choices: Choices) -> tuple[list[Option], list[str]]:
    found, refusals = [], []
    for name in names:
        try:
            found.append(choices.find(name))
        except TokenloupeError as error:
            refusals.append(error.message)
    return found, refusals


def _distinct(options: list[Option]) -> list[Option]:
    """Keep one of the options that show the same, so that `qwen3` and "Qwen 3" are one choice."""
    first: dict[tuple[str, str], Option] = {}
    for option in options:
        first.setdefault((option.label, option.detail), option)
    return list(first.values())


def _too_many(limit: int) -> str:
    return say("At most {limit:,} can be chosen here.", limit=limit)
