"""The floor of a redraw: a switch that changes a chart of 48 bars and a table of 48 rows."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

st.set_page_config(layout="wide")
st.title("Floor")
power = 2 if st.toggle("Switch") else 1
rows = pd.DataFrame({"name": [f"Row {n}" for n in range(48)], "value": [n**power for n in range(48)]})
bars = go.Bar(x=rows["value"], y=rows["name"], orientation="h")
left, right = st.columns(2)
left.plotly_chart(go.Figure(bars, {"title": {"text": "Bars"}, "height": 1100}), key="chart")
right.dataframe(rows, height=1100)
