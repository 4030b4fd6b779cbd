"""A page with one of everything in the shared base, for test_base.py."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from core.errors import TokenloupeError
from core.text import markup
from ui.parts import figures, tables, text_box
from ui.shell import page
from ui.url import keys, links, widgets

keys.PAGES["Widgets"] = keys.PageKeys("", {"one many on n span text say other": ""}, typed=("text",))
page.setup("Widgets", "One of everything.")
names = {"a": "Alpha", "b": "Beta", "c": "Gamma"}
view = widgets.view(
    {"widgets": "Widgets", "output": "Output", "other": "Another", "blank": "Blank"},
    groups={"More": ["other", "blank"]},
)
if view == "widgets":
    values = [
        widgets.select("One", "one", names),
        widgets.multiselect("Many", "many", names, ["a"]),
        widgets.toggle("On", "on"),
        widgets.number("Number", "n", 5, 1, 10),
        widgets.span("Span", "span", 0, 9),
        len(text_box.show("Text", "text")),
    ]
    st.text(repr(values))
    st.button("Example", type="primary", on_click=links.update, kwargs={"one": "c", "many": ["b", "c"]})
    st.button("Shout", on_click=links.change, args=[lambda: {"text": links.read("text", str, "") + "!"}])
elif view == "other":
    count = widgets.number("Number", "n", 5, 1, 10)
    widgets.select("Other", "other", {id_: f"{names[id_]} ({count})" for id_ in list(names)[:count]})
elif view == "output":
    for said in st.query_params.get_all("say"):
        with page.guard():
            raise TokenloupeError(said)
    tables.show(pd.DataFrame({"token": ["=1+1", "茶"], "n": [-1, 2]}), "my table", caption="A caption.")
    bars = go.Bar(x=[markup.plotly("<s>"), markup.plotly("<b>x</b>")], y=[1, 2], customdata=[[3], [8]])
    figures.show(figures.on_click(go.Figure(bars, {"title": "Bars", "height": 250}), ["n"]), "my chart")
