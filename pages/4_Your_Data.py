"""The user's own corpora and tokenizers."""

import streamlit as st

from core.text.messages import say
from ui.shell import page, running, session, visitors
from ui.your_data import result, saved, starting, text_form, tokenizer_form

page.setup(
    say("Your Data"),
    say(
        "Measure your own text and tokenizers. Only this browser sees them, and they go {seconds:,} "
        "seconds after you leave.",
        seconds=visitors.grace_seconds(),
    )
    if session.is_shared()
    else say("Measure your own text and tokenizers. They stay on this machine."),
)
page.lock_notice()
page.problems(session.snapshot().problems)

job_slot = saved.job_slot()
with st.container(), page.guard():
    if job_slot.job and job_slot.job.running:
        running.progress(job_slot.job, job_slot.about.restore_names)
    else:
        result.show(job_slot)

text_column, tokenizer_column = st.columns([3, 2], border=True)
with text_column, page.guard():
    text_form.show()
with tokenizer_column, page.guard():
    tokenizer_form.show()

with page.guard():
    saved.show(
        lambda job: starting.start(job, starting.JobPurpose("tokenizer", job.files.name)), job_slot.busy
    )
starting.scroll_up()
