"""The user's own corpora and tokenizers."""

import streamlit as st

from ui import page, session
from ui.your_data import result, running, saved, text_form, tokenizer_form

page.setup(
    "Your Data",
    "Measure your own text and your own tokenizers. "
    + (
        "Only you see them, and they go when you leave."
        if session.is_shared()
        else "They stay on this machine."
    ),
    keys=[*text_form.KEYS, *tokenizer_form.KEYS],
)
page.problems(session.snapshot().problems)

desk = running.desk()
with st.container(), page.guard():
    if desk.job and desk.job.running:
        running.progress(desk.job)
    elif desk.job:
        result.show(desk.job, desk.clear)

text_column, tokenizer_column = st.columns([3, 2], border=True)
with text_column, page.guard():
    text_form.show()
with tokenizer_column, page.guard():
    tokenizer_form.show()

with page.guard():
    saved.show(running.start, running.is_busy())
running.scroll_up()
