"""Widgets whose choices live in the URL, and links to other pages.

The URL is the state. A widget reads `?key=` on every run and writes it when it changes, so a choice
outlives a view that doesn't draw it. `options` are stable ids, or a mapping from id to label. A bad
value falls back to the default and is named under the page's title. Further keyword arguments
(`help`, `width`, `label_visibility`…) go to the Streamlit widget.

    view = links.view({"stats": "Statistics", "token": "One token"})
    chosen = links.multiselect("Tokenizers", "t", names, default=["gpt2"])
    st.button("Dutch", on_click=links.update, kwargs={"text": "Goedemorgen", "t": ["gpt2", "o200k"]})
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, TypeVar, cast
from urllib.parse import quote, urlencode

import streamlit as st

from . import link_values
from . import text as literal
from .link_values import Value

T = TypeVar("T")
Number = TypeVar("Number", int, float)
Options = Mapping[str, str] | Sequence[str]

PAGES = {
    "Home": "Home.py",
    "Compare": "pages/1_Compare.py",
    "Compress_Rate": "pages/2_Compress_Rate.py",
    "Vocab_Explorer": "pages/3_Vocab_Explorer.py",
    "Your_Data": "pages/4_Your_Data.py",
}
MAX_LINK_CHARS = 7000  # Proxies commonly refuse a request line of 8 KB.
_MAX_NAMED = 8


def link(page: str, /, **params: Value) -> str:
    """`link("Compare", text="a b", t=["gpt2", "t5"])` is `/Compare?text=a%20b&t=gpt2&t=t5`."""
    query = urlencode(_encoded(params), doseq=True, quote_via=quote, safe="/", errors="replace")
    parts = (st.get_option("server.baseUrlPath").strip("/"), "" if page == "Home" else page)
    return "/" + "/".join(filter(None, parts)) + (f"?{query}" if query else "")


def page_link(page: str, label: str, /, **params: Value) -> None:
    """Draw a link that stays in this tab and this session, which a visitor's uploads belong to."""
    st.page_link(
        PAGES[page],
        label=label,
        icon=":material/arrow_forward:",
        icon_position="right",
        query_params=_encoded(params),
    )


def fits(text: str) -> bool:
    """Whether a link can hold this text. A longer one is kept for the session only."""
    return len(text) <= MAX_LINK_CHARS and len(quote(text, errors="replace")) <= MAX_LINK_CHARS


def update(**params: Value) -> None:
    """Set choices from a callback, or before their widgets are drawn. None restores the default."""
    too_long = st.session_state.setdefault("links.too_long", {})
    for key, value in params.items():
        too_long.pop(key, None)
        if isinstance(value, str) and not fits(value):
            too_long[key], value = value, None
        if value is None:
            st.query_params.pop(key, None)
    kept = _encoded({key: value for key, value in params.items() if key not in too_long})
    if kept:
        st.query_params.update(kept)


def read(key: str, parse: Callable[[str], T], default: T) -> T:
    """The value of `?key=` with no widget. `parse` raises ValueError with its reason."""
    values = _parsed(key, parse)
    return values[-1] if values else default


def read_all(key: str, parse: Callable[[str], T], default: Sequence[T]) -> list[T]:
    """The distinct values of a repeated key. A bare `key=` is the empty list."""
    return [] if _raw(key) == [""] else list(dict.fromkeys(_parsed(key, parse) or default))


def select(label: str, key: str, options: Options, default: str | None = None, **kwargs: Any) -> str:
    """One id out of `options`, which must not be empty; the first unless `default` is among them."""
    return _one_of(st.selectbox, label, key, _labels(options), default, kwargs)


def segmented(label: str, key: str, options: Options, default: str | None = None, **kwargs: Any) -> str:
    """As `select`, drawn as a row of buttons."""
    labels = {id_: literal.markdown(name) for id_, name in _labels(options).items()}
    return _one_of(st.segmented_control, label, key, labels, default, {"required": True, **kwargs})


def view(options: Options, default: str | None = None) -> str:
    """The page's view switch, `?view=`."""
    return segmented("View", "view", options, default, label_visibility="collapsed", wrap=True)


def multiselect(
    label: str,
    key: str,
    options: Options,
    default: Sequence[str] = (),
    *,
    also: Mapping[str, Value] | None = None,
    **kwargs: Any,
) -> list[str]:
    """Any ids out of `options`, as `key=a&key=b`. A change writes `also` to the URL as well."""
    labels = _labels(options)
    known = [id_ for id_ in default if id_ in labels]
    chosen = read_all(key, lambda raw: link_values.choice(raw, labels), known)
    limit = kwargs.get("max_selections") or len(chosen)
    for extra in chosen[limit:]:
        ignore(key, extra, f"at most {limit} can be chosen")
    binding = bound(key, chosen[:limit], lambda ids: {key: ids, **(also or {})})
    st.multiselect(label, list(labels), format_func=_namer(labels), **binding, **kwargs)
    return chosen[:limit]


def toggle(label: str, key: str, default: bool = False, **kwargs: Any) -> bool:
    """A switch, as `key=1` or `key=0`."""
    return st.toggle(label, **_bind(key, read(key, link_values.flag, default)), **kwargs)


def number(label: str, key: str, default: Number, low: Number, high: Number, **kwargs: Any) -> Number:
    """A number from `low` to `high`; whole if `default` is an int."""
    whole = isinstance(default, int)
    value = read(key, lambda raw: cast(Number, link_values.number(raw, low, high, whole=whole)), default)
    st.number_input(label, low, high, **_bind(key, value), **kwargs)
    return value


def span(label: str, key: str, low: int, high: int, **kwargs: Any) -> tuple[int, int]:
    """A range slider, as `key=3..8`; everything by default. Needs `low < high`."""
    value = read(key, lambda raw: link_values.span(raw, low, high), (low, high))
    st.slider(label, low, high, **bound(key, value, lambda ends: {key: f"{ends[0]}..{ends[1]}"}), **kwargs)
    return value


def text(
    label: str, key: str, default: str = "", *, area: bool = False, limit: int = 200, **kwargs: Any
) -> str:
    """A line of text, or with `area` a box. A link's text of more than `limit` characters is ignored."""
    value = read(key, lambda raw: link_values.text(raw, limit), default)
    (st.text_area if area else st.text_input)(label, **_bind(key, value), **kwargs)
    return value


def bound(name: str, value: object, params: Callable[[Any], Mapping[str, Value]]) -> dict[str, Any]:
    """Arguments that make any widget show `value`, and on a change write `params(new value)` to the URL.

    The widget's key is `link-NAME`, so its element has the CSS class `st-key-link-NAME`.
    """
    state = f"link-{name}"
    # Setting an equal value would still overwrite what the user has typed since.
    if state not in st.session_state or st.session_state[state] != value:
        st.session_state[state] = value
    return {"key": state, "on_change": lambda: update(**params(st.session_state[state]))}


def ignore(key: str, raw: str, reason: str) -> None:
    """Name a link value that the page did not use."""
    slot, ignored = st.session_state["links.ignored"]
    entry = f"{literal.shorten(key, 30)}={literal.shorten(raw, 40)} ({reason})"
    if entry in ignored or len(ignored) > _MAX_NAMED:
        return
    ignored.append(entry if len(ignored) < _MAX_NAMED else "and more")
    slot.warning("Ignored in this link: " + literal.markdown("; ".join(ignored)), icon=":material/link_off:")


def begin(page: str, keys: Collection[str]) -> None:
    """Reserve the place where ignored values are named. `page.setup` calls this."""
    if st.session_state.get("links.page") != page:
        st.session_state.update({"links.page": page, "links.too_long": {}})
    st.session_state["links.ignored"] = (st.empty(), [])
    for key in st.query_params:
        if key not in keys:
            ignore(key, st.query_params[key], "not a setting of this page")


def _encoded(params: Mapping[str, Value]) -> dict[str, list[str]]:
    return {key: link_values.encode(value) for key, value in params.items() if value is not None}


def _raw(key: str) -> list[str]:
    too_long = st.session_state.get("links.too_long", {})
    return st.query_params.get_all(key) or ([too_long[key]] if key in too_long else [])


def _parsed(key: str, parse: Callable[[str], T]) -> list[T]:
    values = []
    for raw in _raw(key):
        try:
            values.append(parse(raw))
        except ValueError as reason:
            ignore(key, raw, str(reason))
    return values


def _labels(options: Options) -> Mapping[str, str]:
    return options if isinstance(options, Mapping) else {id_: id_ for id_ in options}


def _namer(labels: Mapping[str, str]) -> Callable[[str], str]:
    """Streamlit tells options apart by their labels, so a repeated label gets its id."""
    first = {name: id_ for id_, name in reversed(list(labels.items()))}
    shown = {id_: name if first[name] == id_ else f"{name} ({id_})" for id_, name in labels.items()}
    return lambda id_: shown.get(id_, id_)


def _one_of(
    widget: Callable[..., Any],
    label: str,
    key: str,
    labels: Mapping[str, str],
    default: str | None,
    kwargs: dict[str, Any],
) -> str:
    fallback = default if default is not None and default in labels else next(iter(labels))
    value = read(key, lambda raw: link_values.choice(raw, labels), fallback)
    widget(label, list(labels), format_func=_namer(labels), **_bind(key, value), **kwargs)
    return value


def _bind(key: str, value: object) -> dict[str, Any]:
    return bound(key, value, lambda new: {key: new})
