"""What Tokenloupe is, what it has found, and the tokenizers that it knows."""

import streamlit as st

from ui import home, page, quick_count, session, shortlist, tables

page.setup(
    "Tokenloupe",
    "Compare LLM tokenizers. Counts are exact unless marked, and no tokenizer wins by throwing text away.",
    keys=[*home.KEYS, *quick_count.KEYS, *shortlist.KEYS, *tables.KEYS],
)
box = st.container(key="first-count")
home.tour()
with page.guard():
    snapshot = session.snapshot()
    page.problems(snapshot.problems)
    home.headlines(snapshot)
    home.directory(snapshot)
with box:  # Last, so that the rest of the page doesn't wait for its tokenizers to load.
    quick_count.show()
