"""What extending, pruning or starting again would buy on a text, before any file is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .. import catalog
from ..catalog import tokenizer_files
from ..catalog.tokenizer_files import from_catalog
from ..errors import TokenloupeError
from ..formats import Tokenizer
from ..measuring.local import measure_source
from ..measuring.sources import from_documents
from ..progress import Progress, step
from ..text.messages import fact_of, say, sentences
from . import decision, extending, outputs, pruning, training
from .bases import DesignBase
from .building import Row, change_row
from .decision import Advice, PrunedPoint
from .designs import WORDS_PER_TOKEN, learn_extension, thin_text_warning
from .extending import NewToken
from .splitting import WordSplitter
from .texts import Inputs, Material, Trial, gather

if TYPE_CHECKING:
    import pandas as pd

MOST_ADDED = 32_000
RIVALS_PER_CORPUS = 3
MOST_RIVALS = 8


class Rival(NamedTuple):
    """Another tokenizer on the held-out text."""

    name: str
    size: int
    tokens: int


@dataclass(frozen=True, eq=False)
class Study:
    base: DesignBase
    material: Material
    tokens: list[NewToken]  # In the order in which they would be added.
    curve: dict[int, Row]  # For each number added, the change on all of the held-out text.
    rows: dict[int, list[Row]]  # And on each text.
    fresh: Rival | None
    rivals: list[Rival]  # From the catalog, the best first.
    base_loses: bool
    advice: Advice
    pruned: list[PrunedPoint]  # From the smallest size to the base's own.
    refusals: dict[str, str]  # Why the base can't be extended or pruned.
    notes: list[str]

    def with_first_tokens(self, add: int) -> Tokenizer:
        return _extend(self.base, self.tokens[:add])


def study(base: DesignBase, inputs: Inputs, rivals: Sequence[str], progress: Progress) -> Study:
    tokenizer = base.tokenizer
    material = gather(WordSplitter.of(base.draft), inputs, step(progress, None, 0, 20, 100))
    documents = [document for text in material.own_texts for document in text.documents]
    if not any(tokenizer.encode_batch(documents[:1000])):
        raise TokenloupeError(
            say(
                "No text is left to test on: every held-out document is in the training text too, or gives "
                "no tokens. Give text that repeats itself less."
            )
        )
    # The name seeds the interval, which for one text must be that of its own row.
    held_out = Trial(material.own_texts[0].name, "held out", documents)
    notes, tokens, pruned, refusals = list(material.notes), [], [], {}
    try:
        extending.check_extendable(base.draft, base.name)
        tokens = learn_extension(base.draft, material.words, MOST_ADDED, step(progress, None, 20, 20, 100))
    except TokenloupeError as error:
        refusals["extend"] = fact_of(error.message)
    try:
        pruning.check_prunable(base.draft, base.name)
        order = pruning.drop_order(
            base.draft, material.words, material.alphabet, step(progress, None, 40, 8, 100)
        )
        pruned = decision.pruned_curve(
            tokenizer, base.draft, order, documents, step(progress, None, 48, 7, 100)
        )
    except TokenloupeError as error:
        refusals["prune"] = fact_of(error.message)

    sizes, whole = decision.round_sizes(len(tokens)), _extend(base, tokens)
    by_text = []
    for done, text in enumerate([held_out, *material.texts]):
        progress(say("Testing on {text}", text=text.name), 55 + 10 * done / (len(material.texts) + 1), 100)
        counts = decision.tokens_by_size(whole, tokens, text.documents, sizes)
        by_text.append([change_row(text, counts[0], count) for count in counts])
    curve = dict(zip(sizes, by_text[0], strict=True))
    by_size = {size: [each[place] for each in by_text[1:]] for place, size in enumerate(sizes)}

    fresh = _fresh(base, material, documents, notes, step(progress, say("Training afresh"), 65, 15, 100))
    others = _rivals(rivals, documents, step(progress, None, 80, 20, 100))
    base_loses = _count(tokenizer, documents) is None
    after = {size: row["tokens_after"] for size, row in curve.items()}
    too_many = [size for size in sizes if thin_text_warning(tokens[:size])]
    advice = decision.recommend(after, fresh and fresh.tokens, base_loses=base_loses, too_many=too_many)
    return Study(
        base, material, tokens, curve, by_size, fresh, others, base_loses, advice, pruned, refusals, notes
    )


def likely_best(compression: "pd.DataFrame", corpora: Sequence[str]) -> list[str]:
    """Shortlist the catalog tokenizers on this machine, since loading every one would take minutes.

    They are the leaders on these corpora or, for text that the store doesn't know, the commonest winners.
    """
    here = [name for name, entry in catalog.tokenizers().items() if tokenizer_files.is_here(entry)]
    ranked = compression[compression.tokenizer.isin(here) & (compression.fidelity != "loses")].sort_values(
        "tokens"
    )
    if corpora and set(corpora) <= set(ranked.corpus):
        leaders = ranked[ranked.corpus.isin(corpora)].groupby("corpus").head(RIVALS_PER_CORPUS)
    else:  # FLORES's 204 languages would outvote all other kinds of text.
        leaders = ranked[~ranked.corpus.str.startswith("flores/")].groupby("corpus").head(2)
    return leaders.tokenizer.value_counts().index[:MOST_RIVALS].tolist()


def _extend(base: DesignBase, tokens: Sequence[NewToken]) -> Tokenizer:
    draft = extending.add_tokens(base.draft, tokens)
    return outputs.load_json(draft.tokenizer_json(), f"{base.name} + {len(tokens):,}")


def _fresh(
    base: DesignBase, material: Material, documents: list[str], notes: list[str], progress: Progress
) -> Rival | None:
    """Train as many tokens as the text can fill, up to the longest extension."""
    learned = min(MOST_ADDED, max(2000, round(int(material.words.count.sum()) // WORDS_PER_TOKEN, -3)))
    try:
        training.check_trainable(base.draft, base.name)
        draft = training.train_vocabulary(
            base.draft, material.words, len(base.draft.reserved) + learned, progress
        )
    except TokenloupeError as error:
        notes.append(sentences(say("Starting again was not tried."), fact_of(error.message)))
        return None
    return _count(outputs.load_json(draft.tokenizer_json(), "afresh"), documents)


def _rivals(names: Sequence[str], documents: list[str], progress: Progress) -> list[Rival]:
    counted = []
    for done, name in enumerate(names):
        progress(say("Comparing with {tokenizer}", tokenizer=name), done, len(names))
        counted.append(_count(from_catalog(catalog.tokenizers()[name]).build(), documents))
    return sorted(filter(None, counted), key=lambda other: other.tokens)


def _count(tokenizer: Tokenizer, documents: list[str]) -> Rival | None:
    """Count the documents' tokens. Give None for a tokenizer that loses text, as its count is too low."""
    [row] = measure_source(from_documents("held out", documents), [tokenizer]).report()
    return None if row["fidelity"] == "loses" else Rival(tokenizer.name, tokenizer.vocab_size, row["tokens"])
