"""Keep the results of a view, since most clicks ask what was asked before."""

import threading
from collections.abc import Callable, Hashable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any, ParamSpec, TypeVar

import streamlit as st
from cachetools import TTLCache, cached

from ..shell import language

P = ParamSpec("P")
T = TypeVar("T")
_results: TTLCache[Hashable, Any] = TTLCache(maxsize=512, ttl=3600)
_lock = threading.Lock()


def keep(function: Callable[P, T]) -> Callable[P, T]:
    """Remember a function of a snapshot and settings. It draws nothing, and no caller changes its result.

    A snapshot counts by identity, and a visitor who has saved anything has one of their own.
    So what comes from one visitor's data is never found by another.
    """
    return cached(_results, partial(_key, function), _lock)(function)


def latest(name: str, inputs: object, make: Callable[[], T], busy: str = "") -> T:
    """Keep one result under a name for this session, until its inputs change. `busy` labels a spinner."""
    if (held := st.session_state.get(name)) is None or held[0] != inputs:
        with st.spinner(busy) if busy else nullcontext():
            held = st.session_state[name] = inputs, make()
    return held[1]


def _key(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Hashable:
    return function, language.current().locale, _freeze(args), _freeze(kwargs)


def _freeze(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return tuple(map(_freeze, value.items()))
    return tuple(map(_freeze, value)) if isinstance(value, list | tuple) else value
