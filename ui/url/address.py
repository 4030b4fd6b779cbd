"""The state of a page: the query of its address, and over that, what the user has typed.

Typing leaves the address alone. An edit is held in the session, in place of the value that the address has
for its key, so every step of the history that has that value shows the edit.

A link carries a value plainly, or compressed as `text.z=…`. One that is private or still too long stays on
the server for this visitor, and the link holds `text.kept=LENGTH-HASH`.

The browser sends its address with each click. After a quick second click, that is an address that the
first click has already changed, so `catch_up` puts the latest one in its place.
"""

import hashlib
import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlencode

import streamlit as st
from cachetools import LRUCache, TTLCache
from streamlit.runtime.scriptrunner import get_script_run_ctx

from . import link_values
from .link_values import Value

Query = dict[str, list[str]]
MAX_CHARS = 7000  # Proxies commonly refuse a request line of 8 KB.
_PACKED, _KEPT = ".z", ".kept"
_SHORT = 100  # Such a value would only grow.
_KEPT_CHARS = 10_000_000
_EDITS = 24
_IN_FLIGHT_SECONDS = 5


class ValueLeftOut(ValueError):
    """The value stayed with whoever made the link."""

    def __init__(self, reference: str) -> None:
        self.characters = int(link_values.number(reference.partition("-")[0], 0, 10**9, whole=True))


@dataclass
class KeptValues:
    """One visitor's values that a link refers to and doesn't hold."""

    secret: bytes = field(default_factory=secrets.token_bytes)  # So that a link can't confirm a guess.
    values: LRUCache[str, str] = field(default_factory=lambda: LRUCache(_KEPT_CHARS, getsizeof=len))


@dataclass
class _Writes:
    latest: Query = field(default_factory=dict)
    replaced: TTLCache[str, None] = field(default_factory=lambda: TTLCache(500, _IN_FLIGHT_SECONDS))


def keep_in(kept: KeptValues) -> None:
    st.session_state["address.kept"] = kept


def start(page: str) -> None:
    """Begin a stay on a page. A followed link shows its own text, not what was typed over it before."""
    st.session_state["address.page"] = page
    _writes().replaced.clear()
    for key in [] if went_back() else st.query_params:
        edits().pop(slot(plain_key(key)), None)


def plain_key(key: str) -> str:
    """Drop a key's suffix: `text.z` and `text.kept` are `text`."""
    return key.removesuffix(_PACKED).removesuffix(_KEPT)


def read(key: str) -> list[str]:
    """The values of a key. Raises ValueError for one that is damaged or was left out."""
    if (held := edits()) and (edit := held.get(slot(key))) is not None:
        return edit
    if values := st.query_params.get_all(key):
        return values
    if packed := st.query_params.get(key + _PACKED):
        return [link_values.unpack(packed)]
    if reference := st.query_params.get(key + _KEPT):
        if (value := _kept_values().values.get(reference)) is None:
            raise ValueLeftOut(reference)
        edit_values({key: value})  # The browser saves edits, so it outlasts the server's memory of it.
        return [value]
    return []


def write(params: Mapping[str, Value], private: Collection[str] = ()) -> None:
    """Change these keys in one step of the browser's history. None removes a key."""
    before, given = query(), encode(params, private)
    kept = {key: values for key, values in before.items() if key in given or plain_key(key) not in params}
    if (after := fit(kept | given)) != before:
        writes = _writes()
        writes.latest, writes.replaced[spell(before)] = after, None
        st.query_params.from_dict(after)
    for key in params:
        edits().pop(slot(key), None)


def edit_values(params: Mapping[str, Value]) -> None:
    """Change these keys with no change to the address or the history."""
    held = edits()
    for key, value in params.items():
        held.pop(slot(key), None)  # So that it moves to the end, and the oldest edit is first.
        held[slot(key)] = link_values.encode(value)
    for oldest in list(held)[:-_EDITS]:
        del held[oldest]


def edits() -> Query:
    """This session's edits on all pages, by `slot`."""
    return st.session_state.setdefault("address.edits", {})


def slot(key: str) -> str:
    """Name the value that this page's address has for a key."""
    given = [st.query_params.get_all(key + suffix) for suffix in ("", _PACKED, _KEPT)]
    digest = hashlib.sha256(ascii(given).encode()).hexdigest()[:12]
    return f"{st.session_state.get('address.page')} {key} {digest}"


def shareable(keys: Collection[str], defaults: Mapping[str, Value]) -> Query:
    """The query that shows this page to someone else: the address, with the edits to `keys` put in."""
    edited = {key: edit for key in sorted(keys) if (edit := edits().get(slot(key))) is not None}
    shared = {key: values for key, values in query().items() if plain_key(key) not in edited} | edited
    named = set(map(plain_key, shared))
    return fit(shared | {key: values for key, values in encode(defaults).items() if key not in named})


def left_out(shared: Query) -> list[str]:
    return [plain_key(key) for key in shared if key.endswith(_KEPT)]


def catch_up() -> bool:
    """Restore the writes that the browser had not yet seen when it asked for this run. True if any."""
    writes, now = _writes(), query()
    behind = spell(now) in writes.replaced and now != writes.latest and not went_back()
    if behind:
        st.query_params.from_dict(writes.latest)
    return behind


def went_back() -> bool:
    """Whether this run comes from the browser's history, where an earlier address is what the user wants."""
    context = get_script_run_ctx(suppress_warning=True)
    return bool(context and context.is_history_navigation)


def encode(params: Mapping[str, Value], private: Collection[str] = ()) -> Query:
    """Write values as strings. The text of a `private` key stays on the server."""
    found = {}
    for key, value in params.items():
        if key in private and isinstance(value, str) and value:
            found[key + _KEPT] = [_keep(value)]
        elif value is not None:
            found[key] = link_values.encode(value)
    return found


def fit(whole: Query) -> Query:
    """Bring a query within MAX_CHARS as far as it can be, by shortening its values, longest first."""
    short = dict(whole)
    long = [key for key, values in whole.items() if len(values) == 1 and len(values[0]) > _SHORT]
    texts = {key: whole[key][0] for key in long if key == plain_key(key)}
    for key in sorted(texts, key=lambda key: -len(texts[key])):
        if not _fits(short) and (packed := link_values.pack(texts[key])):
            del short[key]
            short[key + _PACKED] = [packed]
    for key in sorted(texts, key=lambda key: -len(short.get(key, short.get(key + _PACKED, [""]))[0])):
        if not _fits(short):
            short = {other: values for other, values in short.items() if plain_key(other) != key}
            short[key + _KEPT] = [_keep(texts[key])]
    return short


def query() -> Query:
    return {key: st.query_params.get_all(key) for key in st.query_params}


def spell(values: Query) -> str:
    return urlencode(values, doseq=True, quote_via=quote, safe="/", errors="replace")


def _fits(values: Query) -> bool:
    unquoted = sum(len(value) for each in values.values() for value in each)
    return unquoted <= MAX_CHARS and len(spell(values)) <= MAX_CHARS


def _keep(text: str) -> str:
    digest = hashlib.sha256(_kept_values().secret + text.encode(errors="replace")).hexdigest()
    reference = f"{len(text)}-{digest[:16]}"
    if len(text) <= _KEPT_CHARS:
        _kept_values().values[reference] = text
    return reference


def _kept_values() -> KeptValues:
    return st.session_state.setdefault("address.kept", KeptValues())


def _writes() -> _Writes:
    return st.session_state.setdefault("address.writes", _Writes())
