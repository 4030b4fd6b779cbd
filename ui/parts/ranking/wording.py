"""The sentences that the views of a ranking and its report share. All are plain text."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from core.analysis import bootstrap, mix, ranking, tokenizers
from core.analysis.languages import Parallel
from core.store.snapshot import Snapshot
from core.text import markup
from core.text.columns import number
from core.text.messages import catalog_text, listed, say, say_count, sentences

from ...shell import language
from ...shell.language import local, tr
from .. import names
from ..phrases import percent, with_sign
from .filters import NO_FILTERS, Filters

COST_NOT_QUALITY = say("Compression is a cost, not a measure of a model's quality.")
KINDS = {"exact": say("exact"), "rewrites": say("rewrites"), "garbles": say("garbles"), "loses": say("loses")}
SIGNS = {"exact": "", "rewrites": "≈", "garbles": "≠", "loses": "✕"}


def headline(claim: Callable[[pd.DataFrame], str], ranked: pd.DataFrame, filters: Filters) -> str:
    """Make a claim about the rows that may lead, and say among which it holds, unless among all."""
    rivals = tokenizers.contenders(ranked)
    sentence = claim(rivals)
    if len(rivals) < len(ranked) and sentence != claim(ranked):
        if filters.narrows:
            return say("Of those shown, baselines aside: {sentence}", sentence=sentence)
        return say("Baselines aside: {sentence}", sentence=sentence)
    return say("Of those shown: {sentence}", sentence=sentence) if filters.narrows else sentence


def leaders(ranked: pd.DataFrame) -> pd.DataFrame:
    """Return the rows that share the best rank, baselines aside."""
    rivals = tokenizers.contenders(ranked)
    return rivals[rivals["rank"] == rivals["rank"].min()]


def notes_on(snapshot: Snapshot, *ids: str | None) -> str:
    """Give the caveats of these tokenizers, for wherever they are the answer."""
    labels = names.tokenizer_labels(snapshot)
    rows = zip(snapshot.tokenizers["tokenizer"].tolist(), snapshot.tokenizers["note"].tolist(), strict=True)
    notes = {id_: catalog_text(note) for id_, note in rows if id_ in ids and isinstance(note, str) and note}
    return sentences(
        *(say("{subject}: {text}", subject=labels[id_], text=note) for id_, note in notes.items())
    )


def kinds(table: pd.DataFrame) -> list[str]:
    """Return each row's key in SIGNS. Garbling is worse than rewriting, and losing is worse than both."""
    garbles = table["garbled_documents"].to_numpy(float, na_value=0) > 0
    return [
        "garbles" if garbled and kind != "loses" else kind
        for kind, garbled in zip(table["fidelity"].tolist(), garbles, strict=True)
    ]


def kind_names(table: pd.DataFrame) -> list[str]:
    return [local(KINDS[kind]) for kind in kinds(table)]


def marks(table: pd.DataFrame, corpora: Mapping[str, str] | None = None) -> list[str]:
    """Say how each row gives the text back. With the names of `corpora`, a loss says of which."""
    losses = table["loses"].tolist() if corpora and len(corpora) > 1 else [[]] * len(table)
    said = []
    for kind, share, lost, example in zip(
        kinds(table), table["lost_share"], losses, table["garbled_example"], strict=True
    ):
        if kind == "loses" and corpora and lost:
            said.append(tr("✕ loses {corpora}", corpora=listed([corpora[id_] for id_ in lost], 2)))
        elif kind == "loses":
            said.append(tr("✕ loses {share:.0%} of the text", share=share))
        elif kind == "garbles":
            said.append(tr("≠ garbles {example}", example=markup.visible(example)))
        else:
            said.append(tr("exact") if kind == "exact" else tr("≈ rewrites"))
    return said


def note_garbling(name: str, example: str) -> str:
    return say(
        "{name} garbles text: “{example}” does not survive decoding.",
        name=name,
        example=markup.visible(example),
    )


def note_rewriting(leading: pd.DataFrame) -> str:
    """Say which winners don't give the text back exactly."""
    rows = list(zip(leading["name"], kinds(leading), leading["garbled_example"], strict=True))
    rewriters = [name for name, kind, _ in rows if kind == "rewrites"]
    rewrites = say_count(
        "{names} rewrites some case, spacing or Unicode forms.",
        "{names} rewrite some case, spacing or Unicode forms.",
        len(rewriters),
        names=listed(rewriters, 3),
    )
    return sentences(
        rewrites if rewriters else "",
        *(note_garbling(name, example) for name, kind, example in rows if kind == "garbles"),
    )


def equals(table: pd.DataFrame, best: pd.Series, column: str) -> str:
    """Name the rows that a headline's winner does not beat."""
    same = table.loc[(table[column] == best[column]) & (table.index != best.name), "name"].tolist()
    return say("The figure is the same for {names}.", names=listed(same, 3)) if same else ""


def left_out(snapshot: Snapshot, table: pd.DataFrame, corpora: Sequence[str], filters: Filters) -> str:
    """Name the rows with no rank or an outdated figure, and the tokenizers that have no row."""
    labels, shown = names.tokenizer_labels(snapshot), set(table["tokenizer"])
    unmeasured = ranking.not_measured(snapshot, corpora)
    absent = [each for each in filters.models if each.tokenizer not in shown]
    missing = [each.title for each in absent if each.tokenizer in unmeasured]
    missing = missing if filters.models else [labels.get(id_, id_) for id_ in unmeasured]
    hidden = [each.title for each in absent if each.tokenizer not in unmeasured]
    losers = table.loc[table["fidelity"] == "loses", "name"].tolist()
    outdated = table.loc[table["tokenizer"].isin(ranking.find_outdated(snapshot, corpora)), "name"].tolist()
    return sentences(
        say("Unranked for losing text: {names}.", names=listed(losers, 2)) if losers else "",
        say("Not measured on all of this text: {names}.", names=listed(missing, 3)) if missing else "",
        say("Hidden by the filters: {names}.", names=listed(hidden, 3)) if hidden else "",
        say("An older loader measured {names}: measure again on Your Data.", names=listed(outdated, 3))
        if outdated
        else "",
    )


def mix_in_words(snapshot: Snapshot, shares: Mapping[str, float]) -> str:
    labels = names.corpus_labels(snapshot)
    parts = [
        say("{share} {corpus}", share=number(share, ".0%", language.current()), corpus=labels[corpus])
        for corpus, share in shares.items()
    ]
    return listed(parts, 4)


def interval(low: float, high: float) -> str:
    return say("{low} to {high}", low=with_sign(low), high=with_sign(high))


def verdict(snapshot: Snapshot, result: mix.Mix, filters: Filters = NO_FILTERS) -> str:
    """Name the winner of a mix."""
    if result.ranked.empty:
        return say("None of these can be ranked: each loses text, or lacks a corpus of this mix.")
    base = result.baseline and filters.baseline_name(snapshot, result.baseline)
    return headline(
        lambda rows: _winner(rows.loc[rows["cost"].idxmin()], result.baseline, base), result.ranked, filters
    )


def runners_up(result: mix.Mix) -> str:
    """Name who ties with the winner of a mix, and who comes next unless that is a tie too."""
    if result.ranked.empty:
        return ""
    rivals, best = tokenizers.contenders(result.ranked), result.best
    dearer = rivals["cost"][rivals["cost"] > best["cost"]]
    if dearer.empty or (row := rivals.loc[dearer.idxmin()])["tokenizer"] in best["ties"]:
        return ties(rivals, best)
    more = percent(row["cost"] / best["cost"] - 1)
    return sentences(
        ties(rivals, best), say("Next is {name}, with {share} more.", name=row["name"], share=more)
    )


def ties(ranked: pd.DataFrame, best: pd.Series) -> str:
    tied = ranked["tokenizer"].isin([*best["ties"], best["tokenizer"]]) & (ranked.index != best.name)
    return say("It ties with {names}.", names=listed(ranked.loc[tied, "name"], 3)) if tied.any() else ""


def caveats(snapshot: Snapshot, result: mix.Mix, filters: Filters = NO_FILTERS) -> list[str]:
    """Say why a mix has no interval, or no percentages."""
    labels, lines = names.corpus_labels(snapshot), []
    if result.small_corpora:
        lines.append(
            say(
                "There are fewer than {least} documents in {corpora}, so there is no interval, "
                "and small differences may be chance.",
                least=bootstrap.MIN_DOCUMENTS,
                corpora=listed([labels[corpus] for corpus in result.small_corpora], 3),
            )
        )
    if refused := result.refused_baseline:
        name = filters.baseline_name(snapshot, refused)
        rows = snapshot.compression.query("tokenizer == @refused").set_index("corpus")["fidelity"]
        if not result.shares.keys() <= set(rows.index):
            why = say("{name} is not measured on every corpus here, so it can't be the baseline.", name=name)
        elif lost := [labels[corpus] for corpus in result.shares if rows[corpus] == "loses"]:
            why = say(
                "{name} loses text of {corpora}, so it can't be the baseline.",
                name=name,
                corpora=listed(lost, 3),
            )
        else:
            why = say("{name} gives no tokens here, so it can't be the baseline.", name=name)
        lines.append(sentences(why, say("Choose another to see percentages.")))
    return list(lines)


def mix_answer(snapshot: Snapshot, result: mix.Mix, filters: Filters = NO_FILTERS) -> list[str]:
    """Give the verdict, and then what qualifies it."""
    leading = leaders(result.ranked)
    context = sentences(
        runners_up(result),
        _certainty(result),
        filters.scope,
        note_rewriting(leading),
        say("The mix is {mix}, by bytes.", mix=mix_in_words(snapshot, result.shares)),
        left_out(snapshot, result.table, list(result.shares), filters),
    )
    details = [
        context,
        *caveats(snapshot, result, filters),
        notes_on(snapshot, *leading["tokenizer"], result.baseline),
    ]
    return [local(line) for line in (verdict(snapshot, result, filters), *details) if line]


def premiums_answer(table: pd.DataFrame, name: str, group: Parallel) -> list[str]:
    """Name the dearest language of one tokenizer. `table` is from `languages.across_languages`."""
    languages, kept = names.language_labels(group), table[table["premium"].notna()]
    lost, garbled = int((table["fidelity"] == "loses").sum()), kept[kept["garbled_documents"].fillna(0) > 0]
    losses = say(
        "It loses text in {lost} of {count} languages, which have no premium.", lost=lost, count=len(table)
    )
    faults = sentences(
        losses if lost else "",
        *(note_garbling(name, row.garbled_example) for row in garbled.head(1).itertuples()),
    )
    reference, others = languages[group.reference], kept[kept["corpus"] != group.reference]
    if others.empty:
        why = say("A premium needs {reference} and another language, with no text lost.", reference=reference)
        return [say("{name} has no premium here.", name=name), sentences(why, faults)]
    corpus, premium = others.iloc[0][["corpus", "premium"]]
    dearest = say(
        "With {name}, the same sentences take {premium:.1f}× as many tokens in {language} as in {reference}.",
        name=name,
        premium=premium,
        language=languages[corpus],
        reference=reference,
    )
    median = say(
        "The median of {count} languages is {median:.2f}×.", count=len(kept), median=kept["premium"].median()
    )
    return [dearest, sentences(median if len(others) > 1 else "", faults)]


def _certainty(result: mix.Mix) -> str:
    if result.ranked.empty or (best := result.best)["tokenizer"] == result.baseline:
        return ""
    if pd.isna(best["change_low"]):
        return ""
    ends = interval(best["change_low"], best["change_high"])
    return say("The winner's 95% interval against the baseline is {interval}.", interval=ends)


def _winner(best: Any, baseline: str | None, base: str | None) -> str:
    name, change = best["name"], best["change"]
    if baseline is None:
        return say("{name} needs the fewest tokens for this mix.", name=name)
    if baseline == best["tokenizer"] and name == base:
        return say("{name} needs the fewest tokens for this mix, and is your baseline.", name=name)
    fields = {"name": name, "share": percent(abs(change)), "baseline": base}
    if change == 0:
        return say("{name} needs the fewest tokens for this mix: as many as {baseline}.", **fields)
    if change < 0:
        return say("{name} needs the fewest tokens for this mix: {share} fewer than {baseline}.", **fields)
    return say("{name} needs the fewest tokens for this mix: {share} more than {baseline}.", **fields)
