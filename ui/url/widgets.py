"""Streamlit's widgets, with their choices in the page's link.

A widget reads `?key=` on every run and writes it when it changes, so a choice outlives a view that doesn't
draw it. `options` are stable ids, or a mapping from id to label, which may be a message. A bad value falls
back to the default. Further keyword arguments (`help`, `width`…) go to the Streamlit widget.

    view = widgets.view({"stats": say("Statistics"), "token": say("One token")})
    chosen = widgets.multiselect(tr("Tokenizers"), "t", names, default=["gpt2"])
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar, cast

import streamlit as st

from core.text import markup
from core.text.messages import say

from . import link_values, links
from .link_values import Value

Number = TypeVar("Number", int, float)
Options = Mapping[str, str] | Sequence[str]


def select(
    label: str,
    key: str,
    options: Options,
    default: str | None = None,
    *,
    also: Mapping[str, Value] | None = None,
    **kwargs: Any,
) -> str:
    """Draw a menu of one or more `options`. It opens on `default` if that is one, and else on the first.

    A change writes `also` to the URL as well.
    """
    labels = _labels(options)
    value = _read_choice(key, labels, default)
    binding = links.bind(key, value, lambda new: {key: new, **(also or {})}, labels)
    st.selectbox(label, list(labels), format_func=_namer(labels), **binding, **kwargs)
    return value


def segmented(label: str, key: str, options: Options, default: str | None = None, **kwargs: Any) -> str:
    """Draw `select`'s choice as a row of buttons."""
    labels = {id_: markup.markdown(name) for id_, name in _labels(options).items()}
    value = _read_choice(key, labels, default)
    binding = links.bind(key, value, lambda new: {key: new}, labels)
    st.segmented_control(label, list(labels), required=True, format_func=_namer(labels), **binding, **kwargs)
    return value


def view(options: Options, *, groups: Mapping[str, Sequence[str]] | None = None) -> str:
    """Draw the page's view switch, `?view=`: a button for each main view, and a menu for each group.

    `groups` gives each menu's name and its ids out of `options`.
    """
    labels, groups = _labels(options), groups or {}
    shown = _read_choice("view", labels, None)
    main = [id_ for id_ in labels if not any(id_ in ids for ids in groups.values())]

    def switch(new: str | None) -> links.Params:
        links.unpin()
        return {"view": new or shown, "page": None}

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="views"):
        st.segmented_control(
            links.local(say("View")),
            main,
            format_func=lambda id_: markup.markdown(labels[id_]),
            required=True,
            label_visibility="collapsed",
            wrap=True,
            **links.bind("view", shown if shown in main else None, switch, labels),
        )
        for at, (name, ids) in enumerate(groups.items()):
            state = f"views-menu-{at}"
            opened = links.local(say("{menu}: {view}", menu=name, view=labels[shown]))
            st.menu_button(
                markup.markdown(opened if shown in ids else name),
                ids,
                format_func=lambda id_: markup.markdown(labels[id_]),
                type="secondary" if shown in ids else "tertiary",
                key=state,
                on_click=links.change,
                args=(lambda state=state: switch(st.session_state[state]),),
            )
    return shown


def multiselect(
    label: str,
    key: str,
    options: Options,
    default: Sequence[str] = (),
    *,
    also: Mapping[str, Value] | None = None,
    **kwargs: Any,
) -> list[str]:
    """Draw a choice of any `options`, as `key=a&key=b`. A change writes `also` to the link as well."""
    labels = _labels(options)
    known = [id_ for id_ in default if id_ in labels]
    chosen = links.read_all(key, lambda raw: link_values.choice(raw, labels), known)
    limit = kwargs.get("max_selections") or len(chosen)
    for extra in chosen[limit:]:
        links.ignore(key, extra, say("at most {limit} can be chosen", limit=limit))
    binding = links.bind(key, chosen[:limit], lambda ids: {key: ids, **(also or {})}, labels)
    st.multiselect(label, list(labels), format_func=_namer(labels), wrap=True, **binding, **kwargs)
    return chosen[:limit]


def toggle(label: str, key: str, default: bool = False, **kwargs: Any) -> bool:
    """Draw a switch, as `key=1` or `key=0`."""
    return st.toggle(label, **_bind(key, links.read(key, link_values.flag, default)), **kwargs)


def number(label: str, key: str, default: Number, low: Number, high: Number, **kwargs: Any) -> Number:
    """Draw a box for a number from `low` to `high`, which is whole if `default` is an int."""
    whole = isinstance(default, int)
    value = links.read(
        key, lambda raw: cast(Number, link_values.number(raw, low, high, whole=whole)), default
    )
    st.number_input(label, low, high, **_bind(key, value), **kwargs)
    return value


def span(label: str, key: str, low: int, high: int, **kwargs: Any) -> tuple[int, int]:
    """Draw a range slider, as `key=3..8`. It opens on everything, and needs `low < high`."""
    value = links.read(key, lambda raw: link_values.span(raw, low, high), (low, high))
    st.slider(
        label, low, high, **links.bind(key, value, lambda ends: {key: f"{ends[0]}..{ends[1]}"}), **kwargs
    )
    return value


def text(label: str, key: str, default: str = "", *, limit: int = 200, **kwargs: Any) -> str:
    """Draw a box for a line of text, which stays out of the address. A link's may have `limit` characters."""
    value = links.read(key, lambda raw: link_values.text(raw, limit), default)
    st.text_input(
        label, **links.bind_with(key, value, lambda new: links.set_typed(**{key: new[:limit]})), **kwargs
    )
    return value


def _labels(options: Options) -> Mapping[str, str]:
    named = options.items() if isinstance(options, Mapping) else zip(options, options, strict=True)
    return {id_: links.local(label) for id_, label in named}


def _namer(labels: Mapping[str, str]) -> Callable[[str], str]:
    """Give a function that labels options. Streamlit goes by labels, so a repeated one gets its id."""
    first = {name: id_ for id_, name in reversed(list(labels.items()))}
    shown = {id_: name if first[name] == id_ else f"{name} ({id_})" for id_, name in labels.items()}
    return lambda id_: shown.get(id_, id_)


def _read_choice(key: str, labels: Mapping[str, str], default: str | None) -> str:
    fallback = default if default is not None and default in labels else next(iter(labels))
    return links.read(key, lambda raw: link_values.choice(raw, labels), fallback)


def _bind(key: str, value: object) -> dict[str, Any]:
    return links.bind(key, value, lambda new: {key: new})
