"""What tokenizers, corpora, languages and scripts are called in a sentence, a table or a chart.

Babel names the languages and scripts. Any other name of the catalog is looked up among the translations.
"""

import re
from collections import Counter
from functools import cache, lru_cache

from .. import catalog
from ..store.snapshot import Snapshot
from ..text.messages import ENGLISH, Language, say, translate

# Where Babel's name is not enough to tell the script by.
_SCRIPTS = {
    "Hans": say("Chinese (Simplified)"),
    "Hant": say("Chinese (Traditional)"),
    "Hang": say("Korean (Hangul)"),
    "Beng": say("Bengali"),
}


@lru_cache(maxsize=16)
def tokenizer_labels(snapshot: Snapshot, language: Language = ENGLISH) -> dict[str, str]:
    rows = zip(*(snapshot.tokenizers[key].tolist() for key in ("tokenizer", "name", "mine")), strict=True)
    gettext = language.translations.gettext
    return _distinct({id_: _yours(name, language) if mine else gettext(name) for id_, name, mine in rows})


@lru_cache(maxsize=16)
def corpus_labels(snapshot: Snapshot, language: Language = ENGLISH) -> dict[str, str]:
    rows = zip(*(snapshot.corpora[key].tolist() for key in ("corpus", "name", "mine")), strict=True)
    return _distinct(
        {id_: _yours(name, language) if mine else corpus_label(id_, language) for id_, name, mine in rows}
    )


def corpus_label(corpus: str, language: Language = ENGLISH) -> str:
    """Name a corpus of the catalog. English is both web text and a FLORES language, so each says which."""
    name = corpus_names(language).get(corpus, corpus)
    if (kind := {"cc100": say("web"), "flores": "FLORES"}.get(corpus.partition("/")[0])) is None:
        return name
    first, variant = apart_from_brackets(name)
    if variant:
        return str(
            translate(say("{name} ({variant}, {kind})", name=first, variant=variant, kind=kind), language)
        )
    return _with_detail(name, kind, language)


def apart_from_brackets(name: str) -> tuple[str, str]:
    """Split "Chinese (Simplified)" into "Chinese" and "Simplified", with brackets of either width."""
    first, *inside = re.split(r" \(|（", name, maxsplit=1)
    return first, "".join(inside).rstrip(")）")


@cache
def corpus_names(language: Language = ENGLISH) -> dict[str, str]:
    """Name each corpus of the catalog without its collection: "English", "Python"."""
    names = {id_: language.translations.gettext(corpus.name) for id_, corpus in catalog.corpora().items()}
    if language.locale.startswith("en"):
        return names
    known = {id_: name for id_ in names if (name := _language_name(id_, language))}
    # Babel takes some languages for others, such as Twi for Akan.
    uses = Counter((id_.partition("/")[0], name) for id_, name in known.items())
    return names | {id_: name for id_, name in known.items() if uses[id_.partition("/")[0], name] == 1}


def script_name(code: str, language: Language = ENGLISH) -> str:
    """Name a script by its ISO 15924 code."""
    from babel import Locale

    return str(
        translate(_SCRIPTS.get(code) or Locale.parse(language.locale).scripts.get(code, code), language)
    )


def _language_name(corpus: str, language: Language) -> str | None:
    from babel.core import Locale, get_global

    collection, _, tag = corpus.partition("/")
    if collection not in ("cc100", "flores"):
        return None
    code, _, script = tag.replace("-", "_").partition("_")
    locale = Locale.parse(language.locale)
    code = code if code in locale.languages else get_global("language_aliases").get(code, code)
    name = locale.languages.get(code)
    if name and "(" in catalog.corpora()[corpus].name:
        return locale.languages.get(f"{code}_{script}") or _with_detail(
            name, locale.scripts[script], language
        )
    return name


def _yours(name: str, language: Language) -> str:
    return str(translate(say("{name} (yours)", name=name), language))


def _with_detail(name: str, detail: str, language: Language) -> str:
    return str(translate(say("{name} ({detail})", name=name, detail=detail), language))


def _distinct(names: dict[str, str]) -> dict[str, str]:
    """Add the id to a name that stands twice."""
    uses = Counter(names.values())
    return {id_: f"{name} [{id_}]" if uses[name] > 1 else name for id_, name in names.items()}
