"""What each character of a set costs, or each number from 0 to 9,999."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import Column
from core.text.messages import listed, say, sentences
from core.text.spelling import spell
from core.vocab import charsets, probing

from ..parts import figures, pickers, tables, text_box
from ..parts.pickers import Pick
from ..shell import page
from ..shell.language import local, tr, tr_count
from ..url import links, widgets
from . import choices, makeup_charts, overview_charts
from .vocabularies import Vocabularies

MOST_SHOWN = 300
_EXAMPLE = "茶 龘 𠮷 ĳ ß ẞ ñ ğ ư ж ў ק ق ह ก 한 あ € ₿ ∑ 🍓 🫖"
_COLUMNS = {
    "rank": Column(say("Rank"), ",.0f", say("One that fails on more than 1% of the set has no rank.")),
    "model": None,
    "mean": Column(say("Mean tokens"), ".2f", say("For each of those that come back.")),
    **{band: Column(name, ",.0f") for band, name in charsets.BANDS.items()},
}
_DIGITS = {
    "all_up_to": Column(say("All up to"), ",.0f", say("Every number from 0 to this is one token.")),
    "grouping": Column(say("Digits go"), help=say("From 360 numbers of 4 to 12 digits.")),
    "example": Column(probing.EXAMPLE_NUMBER),
}


def show(snapshot: Snapshot) -> None:
    vocabularies, top = Vocabularies(snapshot), st.container()
    with page.row():
        sets = {"pasted": tr("Paste your own"), "numbers": tr("Numbers from 0 to 9,999")}
        sets |= {id_: local(name) for id_, name in charsets.NAMES.items()}
        choice = widgets.select(tr("Characters or numbers"), "set", sets, "gb2312", width=260)
        few = pickers.models(tr("Compare"), choices.usual(vocabularies), "with")
        picks = choices.all_or(
            vocabularies, "all", few, tr("Each is loaded in turn, which can take a minute.")
        )
    vocabularies.offer_missing()
    if not picks:
        top.info(tr("Choose a model to compare."))
    elif choice == "numbers":
        _numbers(vocabularies, picks, top)
    elif choice == "pasted":
        given = text_box.show(tr("Your characters"), "chars", _EXAMPLE, lines=2)
        if given.strip():
            _characters(vocabularies, picks, top, charsets.distinct(given), tr("your text"), choice)
        else:
            top.info(tr("Paste some characters below, or choose a set."))
    else:
        _characters(vocabularies, picks, top, charsets.characters(choice), sets[choice], choice)


def _characters(
    vocabularies: Vocabularies,
    picks: list[Pick],
    top: DeltaGenerator,
    characters: str,
    subject: str,
    file: str,
) -> None:
    ids = [pick.tokenizer for pick in picks]
    with top:
        found = vocabularies.ask_each(
            ids, ("costs", characters), lambda t: probing.costs(t, list(characters))
        )
    if not (costs := {pick.name: found[pick.tokenizer] for pick in picks if pick.tokenizer in found}):
        return
    table = _summary(vocabularies, picks, costs)
    with top:
        _answer(table, subject, len(characters))
    _overview(vocabularies, table, _COLUMNS, tr("Tokens for each character: {set}", set=subject), file)

    st.subheader(tr("Which characters"), anchor=False)
    with page.row():
        name = _choose_one(table, table.sort_values("failed_share", kind="stable").name.iloc[-1])
        members = charsets.bands(costs[name])
        filled = [band for band, test in members.items() if test.any()]
        dearest = "unknown" if "unknown" in filled else filled[-1]
        band = widgets.segmented(tr("That cost"), "band", charsets.BANDS, dearest, wrap=True)
    places = np.flatnonzero(members[band])
    cells = "".join(
        f'<bdi title="U+{ord(characters[at]):04X}">{markup.html(spell(characters[at].encode()))}</bdi>'
        for at in places[:MOST_SHOWN]
    )
    if cells:
        label = markup.html(tr("Characters"))
        st.html(f'<div class="vx-characters" tabindex="0" role="group" aria-label="{label}">{cells}</div>')
    caption = tr(
        "{shown:,} of {count:,} are shown. The download has every character for every tokenizer.",
        shown=min(len(places), MOST_SHOWN),
        count=len(places),
    )
    with tables.download_row("characters", caption):
        tables.csv_button(lambda: charsets.itemise(characters, costs), f"each-character-{file}")


def _numbers(vocabularies: Vocabularies, picks: list[Pick], top: DeltaGenerator) -> None:
    spaced = widgets.toggle(tr("After a space"), "space")
    with top:
        found = vocabularies.ask_each([pick.tokenizer for pick in picks], ("numbers",), probing.numbers)
    if not (numbers := {pick.name: found[pick.tokenizer] for pick in picks if pick.tokenizer in found}):
        return
    costs = {name: each.spaced if spaced else each.bare for name, each in numbers.items()}
    table = _summary(vocabularies, picks, costs)
    table = table.assign(
        all_up_to=[probing.all_one_token_up_to(costs[name]) for name in table.name],
        grouping=[local(numbers[name].grouping) for name in table.name],
        example=["|".join(numbers[name].example) for name in table.name],
    )
    title = tr("Tokens for each number after a space") if spaced else tr("Tokens for each number")
    file = "numbers-after-a-space" if spaced else "numbers"
    columns = {key: _COLUMNS[key] for key in ("rank", "model", "mean", "1 token")} | _DIGITS
    _overview(vocabularies, table, columns, title, file)

    st.subheader(tr("Which numbers"), anchor=False)
    name = _choose_one(table, next(iter(costs)))
    own = table.set_index("name").loc[name]
    with top:
        fields = {"name": own.title, "count": own["1 token"]}
        page.answer(
            tr("{name} has one token for {count:,} of the numbers from 0 to 9,999 after a space.", **fields)
            if spaced
            else tr("{name} has one token for {count:,} of the numbers from 0 to 9,999.", **fields),
            tr("It cuts a longer number as {example}.", example=own.example)
            if numbers[name].grouping != probing.LOSES_DIGITS
            else tr("It loses digits of longer numbers: {example}.", example=own.example),
        )
    chart = makeup_charts.numbers(costs[name], tr("{subject}: {text}", subject=title, text=own.title))
    figures.show(chart, "numbers", file=f"{name}-{file}")
    with tables.download_row("each-number", tr("The download has every number for every tokenizer.")):
        tables.csv_button(lambda: probing.in_words(costs).reset_index(names="number"), f"each-of-the-{file}")


def _summary(
    vocabularies: Vocabularies, picks: Sequence[Pick], costs: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    table = charsets.summary(costs).rename(columns={"tokenizer": "name"})
    rows = [next(pick for pick in picks if pick.name == name) for name in table.name]
    return table.assign(
        tokenizer=[pick.tokenizer for pick in rows],
        model=[pick.label + vocabularies.mark(pick.tokenizer) for pick in rows],
        model_detail=[pick.detail for pick in rows],
        title=[pick.title + vocabularies.mark(pick.tokenizer) for pick in rows],
    )


def _overview(
    vocabularies: Vocabularies,
    table: pd.DataFrame,
    columns: Mapping[str, Column | None],
    title: str,
    file: str,
) -> None:
    rows, file = tables.in_order(table, "costs", columns), f"cost-of-{file}"
    caption = tr("Each is encoded alone, with no dummy leading space. The figure after a bar is the mean.")
    figures.show(overview_charts.costs(rows, title), "costs", file=file, caption=caption)
    export = table.drop(columns=["model", "model_detail", "title"]).rename(columns={"name": "model"})
    tables.show(rows, "costs", columns, title=title, file=file, export=export)
    vocabularies.show_notes(table.tokenizer)


def _choose_one(table: pd.DataFrame, default: str) -> str:
    """Open on the page's tokenizer, if one was chosen."""
    chosen = (
        table.name[table.tokenizer == choices.from_link("t").tokenizer].tolist() if links.has("t") else []
    )
    titles = dict(zip(table.name, table.title, strict=True))
    return widgets.select(tr("For"), "detail", titles, chosen[0] if chosen else default, width=280)


def _answer(table: pd.DataFrame, subject: str, count: int) -> None:
    best = table[table["rank"].eq(1).fillna(False)]
    worst = table[table.failed_share > 0].sort_values("failed_share", ascending=False, kind="stable")
    names = [
        say("{name} ({count:,})", name=row.title, count=row.unknown + row.lost) for row in worst.itertuples()
    ]
    fails = (
        tr("Characters are unknown to or lost by {names}.", names=listed(names, 3))
        if names
        else tr("None of those shown loses any.")
    )
    if best.empty:
        page.answer(tr("None of these tokenizers covers {set}.", set=subject), fails)
        return
    headline = tr_count(
        "Of those shown, {names} is cheapest on {set}: {mean:.2f} tokens a character.",
        "Of those shown, {names} are cheapest on {set}: {mean:.2f} tokens a character.",
        len(best),
        names=listed(best.title, 2),
        set=subject,
        mean=best["mean"].iloc[0],
    )
    page.answer(
        headline,
        sentences(
            tr_count("The set has {count:,} character.", "The set has {count:,} characters.", count), fails
        ),
    )
