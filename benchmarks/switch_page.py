"""The floor of live_typing.py: the least that Streamlit can do in answer to a key."""

import streamlit as st

st.title("One switch")
st.text(f"on: {st.toggle('Switch')}")
