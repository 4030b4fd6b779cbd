"""The models and filters that narrow a ranking, and what a view must say about them."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from core import catalog
from core.analysis import ranking
from core.store.snapshot import Snapshot
from core.text.messages import listed, say, sentences

from ...shell.language import tr
from ...shell.page import NothingToShow
from ...url import links, widgets
from .. import cache, names, pickers
from ..pickers import Pick


@dataclass(frozen=True)
class Filters:
    models: tuple[Pick, ...] = ()
    makers: tuple[str, ...] = ()
    sizes: tuple[int, ...] = ()
    hide_rewrites: bool = False
    bos_eos: bool = False
    baseline: Pick | None = None
    names_all: bool = False
    """True where `models` only give the rows their names, and leave none out."""

    @property
    def narrows(self) -> bool:
        return bool((self.models and not self.names_all) or self.makers or self.sizes or self.hide_rewrites)

    @property
    def scope(self) -> str:
        """Sentences that name each setting under Filters that is on."""
        low, high = self.sizes or (0, 0)
        return sentences(
            say("Only tokenizers by {makers} are shown.", makers=listed(self.makers)) if self.makers else "",
            say("Only vocabularies of {low:,} to {high:,} ids are shown.", low=low, high=high)
            if self.sizes
            else "",
            say("Tokenizers that rewrite text are hidden.") if self.hide_rewrites else "",
            say("BOS and EOS are counted.") if self.bos_eos else "",
        )

    @property
    def file_words(self) -> list[str]:
        """The filters, for the name of a download."""
        switches = ["exact"] * self.hide_rewrites + ["bos-eos"] * self.bos_eos
        return [*(each.name for each in self.models), *self.makers, *map(str, self.sizes), *switches]

    def baseline_name(self, snapshot: Snapshot, tokenizer: str) -> str:
        return self.baseline.title if self.baseline else names.tokenizer_labels(snapshot)[tokenizer]

    def apply(self, snapshot: Snapshot, table: pd.DataFrame) -> pd.DataFrame:
        """Return the rows that pass, with a `name` for sentences and a `model` for links.

        Each model that was named gets a row, also where two share a tokenizer.
        """
        if table.empty:
            raise NothingToShow(
                say("No tokenizer is left to rank on all of these corpora. Choose fewer, or widen Filters.")
            )
        passing = ranking.filter_ids(snapshot.tokenizers, makers=self.makers, sizes=self.sizes)
        rows = self.with_models(
            table[table["tokenizer"].isin(passing)], how="inner" if self.models else "left"
        )
        if rows.empty:
            raise NothingToShow(
                say(
                    "None of these is measured on this text and passes the filters. Add a model, or widen "
                    "Filters."
                )
            )
        if self.models:
            return rows.assign(name=rows["model"].map({each.name: each.title for each in self.models}))
        return rows.assign(name=rows["tokenizer"].map(names.tokenizer_labels(snapshot)))

    def with_models(self, table: pd.DataFrame, how: str = "left") -> pd.DataFrame:
        """Add `model`: the name that was typed, or else the tokenizer's id."""
        typed = pd.DataFrame(
            [(each.name, each.tokenizer) for each in self.models], columns=["model", "tokenizer"], dtype=str
        )
        rows = table.merge(typed, how, on="tokenizer")
        return rows.assign(model=rows["model"].fillna(rows["tokenizer"]))[["model", *table.columns]]


NO_FILTERS = Filters()


def keep_all(typed: Iterable[str], table: pd.DataFrame) -> Filters:
    """Keep all the rows of a table, and call them as they were typed."""
    picks = [each for each in map(pickers.pick, dict.fromkeys(typed)) if each and each.name != each.tokenizer]
    named = {each.tokenizer for each in picks}
    rest = filter(None, (pickers.pick(id_) for id_ in table["tokenizer"] if id_ not in named))
    return Filters((*picks, *rest), names_all=True) if picks else NO_FILTERS


def choose(snapshot: Snapshot, *, with_bos_eos: bool = True, baseline: Pick | None = None) -> Filters:
    """Draw the picker of models and the Filters popover."""
    models = pickers.models(
        tr("Models"),
        links.read("q", lambda search: _search(snapshot, search), []),
        "m",
        measured=True,
        also={"q": None},
        placeholder=tr("All. Or type some: gpt-5, Qwen3, Gemma 3"),
    )
    known_makers, top = _ranges(snapshot)
    keys = ("maker", "vocab", "exact", "bos") if with_bos_eos else ("maker", "vocab", "exact")
    active = sum(links.read(key, str, "") not in ("", "0", f"0..{top}") for key in keys)
    label = tr("Filters ({count})", count=active) if active else tr("Filters")
    with links.popover(label, "filters", ":material/tune:"):
        makers = widgets.multiselect(
            tr("Maker"), "maker", known_makers, placeholder=tr("Any"), select_all=False
        )
        sizes = widgets.span(tr("Vocabulary size"), "vocab", 0, top, step=1000, format="localized")
        hide_rewrites = widgets.toggle(
            tr("Hide tokenizers that rewrite text"),
            "exact",
            help=tr("Those that change case, spacing or Unicode form, or garble characters."),
        )
        unconfirmed = [id_ for id_, entry in catalog.tokenizers().items() if entry.bos_eos_unconfirmed]
        bos_eos = with_bos_eos and widgets.toggle(
            tr("Count BOS and EOS"),
            "bos",
            help=tr(
                "Add the tokens that the maker's loader puts around each document. "
                "No file or published figure confirms their number for {tokenizers}.",
                tokenizers=listed(unconfirmed),
            ),
        )
    return Filters(
        tuple(models), tuple(makers), () if sizes == (0, top) else sizes, hide_rewrites, bos_eos, baseline
    )


@cache.keep
def _ranges(snapshot: Snapshot) -> tuple[list[str], int]:
    """Return the makers, and the end of the slider of sizes."""
    rows = snapshot.tokenizers[snapshot.tokenizers["measured"]]
    top = math.ceil(max(rows["vocab_size"].fillna(0).max(), 1) / 1000) * 1000
    return sorted(set(rows["maker"].dropna()) - {""}, key=str.casefold), top


def _search(snapshot: Snapshot, search: str) -> list[str]:
    """Turn a link's `q` into models: each name in it, or else the tokenizers that have its words."""
    found = []
    for words in filter(None, map(str.strip, search[:200].split(","))):
        matches = [words] if pickers.pick(words) else sorted(ranking.filter_ids(snapshot.tokenizers, words))
        if not matches:
            raise ValueError(catalog.why_unpublished(words) or say("no model has this name"))
        found += matches
    return found
