"""Reading and changing the page's link, binding a widget to it, and links to other pages.

st.button("Dutch", on_click=links.update, kwargs={"lang": "nl", "t": ["gpt2", "o200k"]})
"""

import secrets
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import streamlit as st

from core.text import markup
from core.text.messages import listed, say, say_count

from . import address, sharing
from .keys import PAGES, PageKeys
from .link_values import Value

T = TypeVar("T")
Params = Mapping[str, Value]
Place = Literal["page", "open popover", "closed popover"]
_MAX_NAMED, _MAX_COUNTED = 8, 100
_NO_KEYS = PageKeys("", {})


@dataclass
class _Binding:
    """A widget's value as the server last knew it, and the value that the server put it in place of."""

    value: object
    apply: Callable[[Any], None]
    labels: object
    overwritten: tuple[object, ...] = ()
    place: Place = "page"


@dataclass
class _Stay:
    """What is known from the time that a page was opened, or returned to through the history."""

    page: str
    keys: PageKeys
    opened: address.Query | None  # The link that it was opened with.
    local: Callable[[str], str] = str
    bindings: dict[str, _Binding] = field(default_factory=dict)
    watchers: dict[str, Callable[[], None]] = field(default_factory=dict)
    rule: Callable[[Params], Params] = lambda params: {}
    pinned: dict[str, Value] = field(default_factory=dict)
    as_opened: bool = True
    ignored: list[str] = field(default_factory=list)
    slot: Any = None
    place: Place = "page"  # Of the widgets that are drawn now.


def begin(page: str, local: Callable[[str], str]) -> None:
    """Bring the link up to date, draw Copy link, and say what the link holds that the page can't use.

    `local` writes a message in the visit's language.
    """
    stay = st.session_state.get("links.stay")
    if stay is None or stay.page != page or address.went_back():
        opened = stay.opened if stay and address.went_back() else address.query()
        stay = st.session_state["links.stay"] = _Stay(page, PAGES.get(page, _NO_KEYS), opened)
        address.start(page)
    sharing.restore_edits()
    apply_edits()
    keys = stay.keys.names()
    stay.local, stay.ignored, stay.as_opened = local, [], address.query() == stay.opened
    sharing.button(lambda: address.shareable(keys, stay.pinned), local)
    notices = st.container(gap="xxsmall")
    stay.slot = notices.empty()
    for key, given in address.query().items():
        try:
            if (plain := address.plain_key(key)) not in keys:
                raise ValueError(say("not a setting of this page"))
            address.read(plain)
        except address.ValueLeftOut as value:
            warning = say_count(
                "Left out of this link: its {key}, {count:,} character. Ask the sender for it.",
                "Left out of this link: its {key}, {count:,} characters. Ask the sender for it.",
                value.characters,
                key=plain,
            )
            notices.warning(markup.markdown(local(warning)), icon=":material/link_off:")
        except ValueError as reason:
            ignore(key, given[-1], reason.args[0])


def link(page: str, /, **params: Value) -> str:
    """Write an address: `link("Compare", text="a b", t=["gpt2"])` is `/Compare?text=a%20b&t=gpt2`.

    It holds any text plainly, so it is not for a user's.
    """
    query = address.spell(address.fit(address.encode(params)))
    parts = (st.get_option("server.baseUrlPath").strip("/"), "" if page == "Home" else page)
    return "/" + "/".join(filter(None, parts)) + (f"?{query}" if query else "")


def page_link(page: str, label: str, /, **params: Value) -> None:
    """Draw a link that stays in this tab and this session. A text goes along without entering the address."""
    st.page_link(
        PAGES[page].script,
        label=label,
        icon=":material/arrow_forward:",
        icon_position="right",
        query_params=address.fit(address.encode(params, PAGES[page].typed)),
    )


def update(**params: Value) -> None:
    """Set choices from a callback, or before their widgets are drawn. None restores the default."""
    change(lambda: params)


def change(params: Callable[[], Params]) -> None:
    """Set choices that build on the present ones, which `params` can `read`, edits included.

    A value from the run that drew the button would undo an edit made just before the click.
    """
    apply_edits()
    _write(params())


def open_example(**params: Value) -> None:
    """Set choices as `update` does, with a text of our own, which the address may hold."""
    apply_edits()
    address.write(params)


def set_typed(**params: Value) -> None:
    """Set what the user has typed, with no change to the address or the history."""
    address.edit_values({**_stay().rule(params), **params})


def pin(**params: Value) -> None:
    """Have Copy link name these defaults of the open view, which may be others for whoever opens it."""
    _stay().pinned |= params


def unpin() -> None:
    _stay().pinned.clear()


def local(message: str) -> str:
    return _stay().local(message)


def accompany(rule: Callable[[Params], Params]) -> None:
    """Make each change on this page, by any widget, chart or button, also set `rule(the change)`."""
    _stay().rule = rule


def watch(name: str, apply: Callable[[], None]) -> None:
    """Have `apply_edits` call this too, for a component that holds an edit."""
    _stay().watchers[name] = apply


def apply_edits() -> None:
    """Write the changes of all widgets to the link.

    A quick second click stops the run of the first, perhaps before its callback, so every run does this.
    """
    stay, behind = _stay(), address.catch_up()
    if address.went_back():  # The widgets still hold the choices of the step that was left.
        return
    for apply in stay.watchers.values():
        apply()
    for state, binding in reversed(stay.bindings.items()):  # So an edit enters the history before a view.
        new = st.session_state.get(state, binding.value)
        if behind and new in binding.overwritten:  # The browser has yet to hear of the value we gave it.
            st.session_state[state] = binding.value
        elif new != binding.value:
            binding.apply(new)
            binding.value, binding.overwritten = new, ()


def has(key: str) -> bool:
    """Whether the link or the user has given this key a value."""
    return bool(_raw(key))


def read(key: str, parse: Callable[[str], T], default: T) -> T:
    """The value of `?key=` with no widget. `parse` raises ValueError with its reason."""
    values = _parse(key, parse)
    return values[-1] if values else default


def read_all(key: str, parse: Callable[[str], T], default: Sequence[T]) -> list[T]:
    """The distinct values of a repeated key. A bare `key=` is the empty list."""
    return [] if _raw(key) == [""] else list(dict.fromkeys(_parse(key, parse) or default))


def bind(name: str, value: object, params: Callable[[Any], Params], labels: object = None) -> dict[str, Any]:
    """Give the arguments that make a widget show `value`, and write `params(new value)` on a change.

    Give the `labels` of its options if they can change. Its element has the class `st-key-link-NAME`.
    """
    return bind_with(name, value, lambda new: _write(params(new)), labels)


def bind_with(
    name: str, value: object, apply: Callable[[Any], None], labels: object = None
) -> dict[str, Any]:
    """Bind a widget as `bind` does, but call `apply(new value)` on a change."""
    stay, keys = _stay(), st.session_state.setdefault("links.replaced", {})
    state = keys.get(name, f"link-{name}")
    is_hidden = stay.place == "closed popover"
    if is_hidden and st.session_state.get(state, value) != value:
        stay.bindings.pop(state, None)
        state = keys[name] = f"link-{name}-{secrets.token_hex(4)}"
    held = st.session_state.get(state, value)
    binding = stay.bindings.setdefault(state, _Binding(value, apply, None))
    is_unheard = is_hidden or (binding.place, stay.place) == ("closed popover", "page")
    # Setting an equal value would overwrite what the user has typed since. But the browser knows a choice
    # by its label, and must be told it again when that changes.
    if is_unheard or state not in st.session_state or held != value or labels != binding.labels:
        st.session_state[state] = value
        binding.overwritten = (held,) if held != value else ()
    binding.value, binding.apply, binding.labels, binding.place = value, apply, labels, stay.place
    return {"key": state, "on_change": apply_edits}


@contextmanager
def popover(label: str, key: str, icon: str) -> Iterator[None]:
    """Draw widgets in a popover.

    While it is closed the browser doesn't follow them: it would open one at its default, or send an old value
    with the next click. So each run then gives every value, and replaces a widget whose value has changed.
    """
    stay, labels = _stay(), st.session_state.setdefault("links.popovers", {})
    if not st.session_state.get(key):  # A new label would close it.
        labels[key] = label
    with (container := st.popover(labels.get(key, label), icon=icon, key=key, on_change="rerun")):
        stay.place = "open popover" if container.open else "closed popover"
        try:
            yield
        finally:
            stay.place = "page"


def ignore(key: str, raw: str, reason: str) -> None:
    """Name a value of the opened link that the page can't use. One that a later choice rules out goes."""
    stay = _stay()
    if not stay.as_opened:
        address.write({address.plain_key(key): [each for each in _raw(key) if each != raw] or None})
        return
    entry = say(
        "{key}={value} ({reason})", key=markup.shorten(key, 30), value=markup.shorten(raw, 40), reason=reason
    )
    if entry not in stay.ignored and len(stay.ignored) < _MAX_COUNTED:
        stay.ignored.append(entry)
        warning = say("Ignored in this link: {values}", values=listed(stay.ignored, _MAX_NAMED))
        stay.slot.warning(markup.markdown(stay.local(warning)), icon=":material/link_off:")


def _stay() -> _Stay:
    return st.session_state.setdefault("links.stay", _Stay("", _NO_KEYS, None))


def _write(params: Params) -> None:
    stay = _stay()
    address.write({**stay.rule(params), **params}, stay.keys.typed)


def _raw(key: str) -> list[str]:
    try:
        return address.read(key)
    except ValueError:  # `begin` has said so.
        return []


def _parse(key: str, parse: Callable[[str], T]) -> list[T]:
    values = []
    for raw in _raw(key):
        try:
            values.append(parse(raw))
        except ValueError as reason:
            ignore(key, raw, reason.args[0])
    return values
