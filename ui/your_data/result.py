"""What the last measurement gave."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from core.analysis.mix import rank_mix, usual_baseline, verdict
from core.jobs import Job
from core.own_work import Outcome

from .. import figures, links, report, session, tables, text
from ..compress import bar_charts, wording
from . import notes, saved

SHOWN_FAILURES = 3
COLUMNS = {
    "tokenizer": "Tokenizer",
    "corpus": "Corpus",
    "tokens": st.column_config.NumberColumn("Tokens", format="localized"),
    "bytes_per_token": st.column_config.NumberColumn(
        "Bytes per token", format="%.3f", help="Higher is better."
    ),
    "fidelity": st.column_config.TextColumn(
        "Fidelity", help="Exact, rewrites case or spacing, or loses text."
    ),
    "lost_share": st.column_config.NumberColumn(
        "Lost", format="percent", help="Characters that don't come back."
    ),
}


def show(job: Job, dismiss: Callable[[], None]) -> None:
    if job.cancelled:
        st.info(
            "Cancelled. A corpus is saved only when it is complete; a tokenizer keeps the corpora "
            "it finished."
        )
    elif job.error:
        st.error(text.markdown(notes.reworded(job.error)), icon=":material/error:")
    elif not job.result.saved or job.result.name in saved.names(job.result.kind):
        with st.container(border=True, key="result"):
            _outcome(job.result, dismiss)


def _outcome(outcome: Outcome, dismiss: Callable[[], None]) -> None:
    head = st.container(horizontal=True, vertical_alignment="center")
    head.subheader(
        f"{'Saved' if outcome.saved else 'Not saved'}: {text.markdown(outcome.name)}", anchor=False
    )
    for failure in outcome.failures[:SHOWN_FAILURES]:
        st.error(text.markdown(failure), icon=":material/error:")
    if len(outcome.failures) > SHOWN_FAILURES:
        st.caption(f"{len(outcome.failures) - SHOWN_FAILURES} more failed.")
    frame = pd.DataFrame([row for measurement in outcome.measurements for row in measurement.report()])
    table = st.container()
    if outcome.saved and outcome.kind == "corpus":
        snapshot = session.snapshot()
        mix = rank_mix(snapshot, {outcome.name: 1}, usual_baseline(snapshot, [outcome.name]))
        table.markdown(f"**{text.markdown(verdict(snapshot, mix))}** {text.markdown(' '.join(mix.caveats))}")
        chart, table = table.columns(2)
        with chart:
            figures.show(
                bar_charts.mix_chart(wording.mix_table(snapshot, mix), mix.baseline, outcome.name),
                "your-text",
            )
        with head:
            links.page_link("Compress_Rate", "Open in the leaderboard", c=outcome.name)
            report.button(snapshot, mix)
        frame = (
            frame.assign(loses=frame.fidelity == "loses")
            .sort_values(["loses", "tokens"])
            .drop(columns="loses")
        )
    elif outcome.saved:
        with head:
            links.page_link("Compress_Rate", "Open the leaderboard")
            links.page_link("Vocab_Explorer", "Audit its vocabulary", view="audit", t=outcome.name)
    head.button("Close", on_click=dismiss)
    if len(frame):
        with table:
            shown = frame[[column for column in COLUMNS if column != outcome.kind]]
            tables.show(shown, "measurement", export=frame, column_config=COLUMNS, height="auto")
    notes.show(outcome.notes)
