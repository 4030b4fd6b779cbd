"""The keys of each page's links. Any other key is named as ignored. The manual lists them from here."""

from collections.abc import Mapping
from typing import NamedTuple


class PageKeys(NamedTuple):
    script: str
    meanings: Mapping[str, str]  # One or more keys, with spaces between them, and what they set.
    typed: tuple[str, ...] = ()  # The keys that hold a user's text, which only Copy link puts in a link.

    def names(self) -> set[str]:
        return {key for keys in (*EVERY_PAGE, *self.meanings) for key in keys.split()}


EVERY_PAGE = {
    "t": "tokenizer or model",
    "view": "view",
    "order cols": "a table's sort, columns",
    "page": "page number",
    "every": "list older tokenizers too",
    "locale": "language, `en` or `zh`",
}
PAGES = {
    "Home": PageKeys(
        "Home.py",
        {"text": "text to count", "q measured": "directory filters"},
        typed=("text", "q"),
    ),
    "Compare": PageKeys(
        "pages/1_Compare.py",
        {
            "view": "`aligned`, `side`, `everyone`, `steps`, `diff`, `decode`",
            "text ids word": "text, ids to decode, Steps' word",
            "show": "`text`, `ids`, `bytes`, `table`",
            "table rows": "the table's tokenizer, page",
            "bos special": "add BOS/EOS, read special tokens",
            "a b c": "pair and corpus to diff",
            "skip": "tokenizers left out",
        },
        typed=("text", "ids", "word"),
    ),
    "Compress_Rate": PageKeys(
        "pages/2_Compress_Rate.py",
        {
            "view": "`leaderboard`, `mix`, `languages`, `budget`, `heatmap`, `size`, `evidence`",
            "c w": "corpus, its weight as `CORPUS:WEIGHT`",
            "base unit bos": "baseline, unit, add BOS/EOS",
            "m q maker vocab exact": "models, their search, filters",
            "by parallel lang langs script": "Languages' choices",
            "amount in window": "Budget's text, unit, context window",
            "p price": "`MODEL:PRICE`, others' price",
            "set against": "Heatmap's columns, reference",
            "hidden untied": "embedding shape",
            "on documents": "Evidence's corpus, worst documents",
        },
        typed=("q",),
    ),
    "Vocab_Explorer": PageKeys(
        "pages/3_Vocab_Explorer.py",
        {
            "view": "`stats`, `search`, `token`, `audit`, `makeup`, `families`, `characters`",
            "name chart col": "Statistics' filter, chart, columns",
            "q mode nocase": "what to find, how",
            "script kind length": "Search's filters",
            "in everywhere skip": "vocabularies to search, or omit",
            "with all": "tokenizers to price",
            "cut": "show everyone's cut",
            "id of": "token id, whose it is",
            "check c text": "Audit's finding, corpus, text",
            "b side measure": "Families' second tokenizer, list, overlap",
            "set chars space": "characters or numbers to price",
            "detail band": "list one tokenizer's characters, of one cost",
        },
        typed=("name", "q", "text", "chars"),
    ),
    "Your_Data": PageKeys(
        "pages/4_Your_Data.py",
        {
            "as from": "kind of text, its origin",
            "all": "measure with every tokenizer",
            "tokenizer_from on": "new tokenizer's origin, corpora",
            "corpus window": "saved corpus, context window",
        },
    ),
    "Design": PageKeys(
        "pages/5_Design.py",
        {
            "from c": "text's origin, corpora",
            "test check": "corpora to test on",
            "make": "what to build",
            "add new size fresh": "numbers of tokens",
            "hidden untied": "embedding shape",
            "text": "a sentence to cut",
        },
        typed=("text",),
    ),
    "Requests": PageKeys(
        "pages/6_Requests.py",
        {
            "from request log": "origin, pasted request, saved log",
            "requests m": "monthly requests, changes' model",
            "p pc po pw": "`MODEL:` input, cached, output price, window",
            "price window": "for models with no `p`, `pw`",
        },
        typed=("request",),
    ),
}
