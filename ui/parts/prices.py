"""Boxes for a price or a window, which may stay empty. A link holds a model's own as `KEY=MODEL:VALUE`."""

from functools import partial
from typing import Any

import streamlit as st

from core.text import markup
from core.text.messages import say

from ..url import link_values, links

PRICE: dict[str, Any] = {"min_value": 0.0, "max_value": 1e6, "step": 0.05, "format": "%g"}
WINDOW: dict[str, Any] = {"min_value": 1, "max_value": 10**9, "step": 1024}


def box(label: str, key: str, kind: dict[str, Any], model: str = "", **look: Any) -> Any:
    """Draw the box for one model, or with none for all, and return its number or None."""
    if model:
        value = _by_model(key, kind).get(model)
        binding = links.bind(f"{key}-{model}", value, partial(_with_value, key, kind, model))
    else:
        value = links.read(key, partial(_number, kind), None)
        binding = links.bind(key, value, lambda new: {key: new})
    st.number_input(markup.markdown(label), value=None, **kind, **look, **binding)
    return value


def _number(kind: dict[str, Any], raw: str) -> float:
    return link_values.number(raw, int(kind["min_value"]), int(kind["max_value"]), whole=kind is WINDOW)


def _by_model(key: str, kind: dict[str, Any]) -> dict[str, float]:
    def parse(raw: str) -> tuple[str, float]:
        model, _, value = raw.rpartition(":")
        if not model:
            raise ValueError(say("not a model and a number, such as gpt-5:1.25"))
        return model, _number(kind, value)

    return dict(links.read_all(key, parse, []))


def _with_value(key: str, kind: dict[str, Any], model: str, value: float | None) -> links.Params:
    values = _by_model(key, kind) | {model: value}
    return {key: [f"{name}:{each:.10g}" for name, each in values.items() if each is not None] or None}
