"""Home's findings in words. One that the shipped measurements don't show is left out."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from core.analysis import findings as found
from core.analysis.mix import Mix
from core.store.snapshot import Snapshot
from core.text.messages import say, sentences

from ..parts import cache, names
from ..parts.phrases import percent
from ..parts.ranking import wording
from ..shell.language import local, tr


class Card(NamedTuple):
    figure: str
    headline: str
    detail: str
    measure: str
    bars: list[tuple[str, float, str, str | None]]
    """A label, a length, the length as shown, and whose colour it has: None for an unranked one."""
    evidence: dict[str, str | list[str]]
    """The settings of the Compress Rate view that shows it."""


@cache.keep
def findings(snapshot: Snapshot) -> list[Card]:
    rows = snapshot.compression
    public = rows["tokenizer"].isin(snapshot.tokenizers.loc[~snapshot.tokenizers["mine"], "tokenizer"])
    shipped = replace(snapshot, compression=rows[public])
    cards = [
        _premium(shipped, *premiums) if (premiums := found.premiums(shipped)) else None,
        _spread(shipped, *spread) if (spread := found.spread(shipped)) else None,
        None if (rows := found.false_winner(shipped)) is None else _false_winner(shipped, rows),
        _all_rounder(shipped, result) if (result := found.all_rounder(shipped)) else None,
    ]
    return [card for card in cards if card]


def _premium(snapshot: Snapshot, tokenizer: str, table: pd.DataFrame) -> Card:
    corpus, times = table.iloc[0][["corpus", "premium"]]
    language = names.short_corpus_labels(snapshot, [corpus])[corpus]
    points = [(tr("English"), 1.0), (tr("Median language"), table["premium"].median()), (language, times)]
    return Card(
        _times(times),
        tr("The same sentences cost more outside English"),
        tr(
            "{name} needs {times:.1f} times as many tokens for {language} as for English, the most of "
            "{count} languages.",
            name=names.tokenizer_labels(snapshot)[tokenizer],
            times=times,
            language=language,
            count=len(table),
        ),
        tr("Tokens as a multiple of English"),
        [(label, value, _times(value), tokenizer) for label, value in points],
        {"view": "languages", "t": tokenizer},
    )


def _spread(snapshot: Snapshot, english: pd.DataFrame, rates: pd.Series) -> Card:
    labels, times = names.tokenizer_labels(snapshot), rates.iloc[0] / rates.iloc[-1]
    language = names.short_corpus_labels(snapshot, [rates.name])[rates.name]
    return Card(
        _times(times),
        tr("English says little about your language"),
        tr(
            "The {count} best on English web text are within {gap:.1%} of each other. On {language}, one of "
            "them needs {times:.1f} times the tokens of another.",
            count=len(english),
            gap=english["tokens"].max() / english["tokens"].min() - 1,
            language=language,
            times=times,
        ),
        tr("Bytes per token, {corpus}", corpus=language),
        [(labels[id_], rate, _rate(rate), id_) for id_, rate in rates.iloc[[0, len(rates) // 2, -1]].items()],
        {"view": "evidence", "t": rates.index[-1], "base": rates.index[0], "on": rates.name},
    )


def _false_winner(snapshot: Snapshot, rows: pd.DataFrame) -> Card:
    cheat, signs = rows.iloc[0], [wording.SIGNS[kind] for kind in wording.kinds(rows)]
    labels = rows["tokenizer"].map(names.tokenizer_labels(snapshot)).tolist()
    bars = zip(signs, labels, rows["bytes_per_token"], [None, *rows["tokenizer"].iloc[1:]], strict=True)
    return Card(
        tr("{share:.1%} lost", share=cheat["lost_share"]),
        tr("Dropping text looks like compression"),
        tr(
            "{name} would top the table for Chinese, but loses {share:.1%} of the characters. Here, a "
            "tokenizer that loses text has no rank.",
            name=labels[0],
            share=cheat["lost_share"],
        ),
        tr(
            "Bytes per token, {corpus}",
            corpus=names.short_corpus_labels(snapshot, [found.CHINESE])[found.CHINESE],
        ),
        [(f"{sign} {label}".strip(), rate, _rate(rate), id_) for sign, label, rate, id_ in bars],
        {"view": "evidence", "t": cheat["tokenizer"], "on": found.CHINESE},
    )


def _all_rounder(snapshot: Snapshot, result: Mix) -> Card:
    labels, best = names.tokenizer_labels(snapshot), result.best
    ranked = result.ranked.assign(name=result.ranked["tokenizer"].map(labels)).sort_values("cost")
    rows = ranked[
        ranked["tokenizer"].isin([*ranked.drop_duplicates("cost")["tokenizer"].head(2), result.baseline])
    ]
    saving = percent(-best["change"])
    detail = say(
        "On equal parts of {count} world languages, {name} needs {share} fewer tokens than {baseline}, and "
        "gives the text back exactly.",
        count=len(result.shares),
        name=labels[best["tokenizer"]],
        share=saving,
        baseline=labels[str(result.baseline)],
    )
    return Card(
        tr("{share} fewer", share=saving),
        tr("The right choice cuts the bill"),
        local(sentences(detail, wording.ties(ranked, best))),
        tr("Tokens per 1,000 bytes"),
        [(row.name, row.cost, f"{row.cost * 1000:.0f}", row.tokenizer) for row in rows.itertuples()],
        {"view": "mix", "c": list(result.shares), "exact": "1"},
    )


def _times(value: float) -> str:
    return tr("{number:.1f}×", number=value)


def _rate(value: float) -> str:
    return tr("{number:.1f}", number=value)
