"""What is odd in one vocabulary."""

import pandas as pd
import streamlit as st

from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import Column
from core.text.messages import say
from core.vocab import audit

from ..parts import cache, tables
from ..parts.pickers import Pick
from ..shell import notices, page
from ..shell.language import local, tr
from ..url import link_values, links
from . import chips, choices, listing, texts
from .vocabularies import Vocabularies

_WITH_INSTEAD = ("id", "token", "instead", "instead_ids", "bytes")
_RANGES = {"first": Column(say("From")), "last": Column(say("To")), "count": None}
_audit = cache.keep(audit.audit)  # A table's name is its fingerprint.


def show(snapshot: Snapshot) -> None:
    vocabularies, top, controls = Vocabularies(snapshot), st.container(), page.row()
    with controls:
        pick = choices.pick_one(vocabularies)
    id_ = pick.tokenizer
    table = vocabularies.table(id_)
    findings = {finding.check: finding for finding in _audit(table)}
    findings["garbled"] = vocabularies.ask(id_, ("garbled",), lambda t: audit.find_garbled(t, table))
    first = next((check for check, finding in findings.items() if finding.count), "unused")
    check = links.read("check", lambda raw: link_values.choice(raw, [*findings, "unused"]), first)
    with top:
        _answer(pick, findings, vocabularies.note(id_))
    with controls, tables.download_row("audit", ""):
        summary = [(pick.name, id_, f.check, f.count, local(f.why)) for f in findings.values()]
        columns = ["model", "tokenizer", "check", "count", "why"]
        tables.csv_button(lambda: pd.DataFrame(summary, columns=columns), f"{pick.name}-audit")
    cards = st.empty()
    with cards:
        _cards(findings, check)
    if check == "unused":
        if not (sample := texts.choose()):
            return
        with st.spinner(tr("Encoding the text")):
            seen, total = vocabularies.ask(
                id_, ("usage", sample.key), lambda t: audit.usage(t, sample.documents)
            )
        findings[check] = audit.find_unused(table, seen, total, sample.name)
        with cards:
            _cards(findings, check)
    _detail(vocabularies, pick, findings[check])


def _answer(pick: Pick, findings: dict[str, audit.CheckResult], note: str) -> None:
    partial, unreachable, garbling = (
        findings[check].count for check in ("partial", "unreachable", "garbled")
    )
    page.answer(
        tr(
            "{name} has {partial:,} partial and {unreachable:,} unreachable tokens.",
            name=pick.title,
            partial=partial,
            unreachable=unreachable,
        ),
        tr("It garbles text. Tokens that decode to U+FFFD: {count:,}.", count=garbling) if garbling else "",
        tr("These checks read the vocabulary alone. They don't show how well a model has learned a token."),
        note,
    )


def _cards(findings: dict[str, audit.CheckResult], chosen: str) -> None:
    cards = {finding.check: (finding.title, f"{finding.count:,}") for finding in findings.values()}
    cards.setdefault("unused", (audit.UNUSED, "…"))
    anchors = (
        chips.anchor(
            f"<b>{count}</b>{markup.html(local(title))}",
            f"vx-card {'' if count == '0' else 'found'} {'chosen' if check == chosen else ''}",
            view="audit",
            t=choices.from_link("t").name,
            check=check,
        )
        for check, (title, count) in cards.items()
    )
    chips.draw("".join(anchors), "vx-cards")


def _detail(vocabularies: Vocabularies, pick: Pick, finding: audit.CheckResult) -> None:
    heading = tr("{subject}: {count:,}.", subject=finding.title, count=finding.count)
    st.markdown(f"**{markup.markdown(heading)}** {notices.plain(finding.why)}")
    title, check = tr("{subject} of {name}", subject=finding.title, name=pick.title), finding.check
    if finding.count and (ids := finding.ids) is not None:
        instead = None
        if check == "partial":
            instead = vocabularies.ask(pick.tokenizer, ("reencoded",), lambda t: audit.reencode(t, ids))
        columns = _WITH_INSTEAD if check in ("partial", "unreachable") else listing.USUAL[:-1]
        listing.of_ids(vocabularies, pick.tokenizer, ids, check, title, columns, height=420, instead=instead)
    elif finding.count:
        spell = "0x{:02X}".format if check == "bytes" else int
        ranges = [(spell(first), spell(last), last - first + 1) for first, last in finding.ranges]
        frame = pd.DataFrame(ranges, columns=list(_RANGES))
        tables.show(frame, check, _RANGES, title=title, file=f"{pick.name}-{check}")
