"""The pickers of models and corpora. The link holds each model by the name that was typed."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from gettext import NullTranslations
from typing import Any

from core import catalog
from core.analysis import labels as analysis_labels
from core.analysis.tokenizers import precedence, saved_ids
from core.catalog import squeeze
from core.catalog.names import SharedVocabulary
from core.errors import TokenloupeError
from core.store.snapshot import Snapshot
from core.text.markup import shorten
from core.text.messages import Language, say, sentences

from ..shell import language, session
from ..shell.language import local, tr
from ..url import widgets
from . import cache, combobox, names
from .combobox import Choices, Option

# Corpora are found by their Chinese names in a visit of any language.
_CHINESE = Language("zh", NullTranslations())
_CHINESE_COLLECTIONS = {"cc100": "网页", "code": "代码", "math": "数学", "chat": "对话", "data": "数据"}


@dataclass(frozen=True)
class Pick:
    """A model or tokenizer that the user named."""

    name: str
    """As it was typed, and as a link holds it."""
    tokenizer: str
    """The catalog id or saved name to load."""
    label: str
    """What to show first: the name, or for an id its tokenizer's full name."""
    detail: str = ""
    """What to show second: its tokenizer, where the label doesn't say."""

    @property
    def title(self) -> str:
        return (
            str(tr("{name} ({detail})", name=self.label, detail=self.detail)) if self.detail else self.label
        )


def models(
    label: str,
    default: Sequence[str],
    key: str = "t",
    *,
    measured: bool = False,
    chats: bool = False,
    **kwargs: Any,
) -> list[Pick]:
    """Draw the picker of several models. `measured` takes only those with stored figures.

    `chats` also takes models with no known tokenizer. Further keyword arguments go to `combobox.show`.
    """
    kwargs.setdefault("many", True)
    kwargs.setdefault("placeholder", tr("gpt-5, Qwen3, Gemma 3…"))
    snapshot = session.snapshot()
    chosen = combobox.show(label, key, _model_choices(snapshot, measured, chats), default, **kwargs)
    return [_pick(snapshot, option.value, chats) for option in chosen]


def model(label: str, default: str, key: str = "t", **kwargs: Any) -> Pick:
    return models(label, [default], key, many=False, **kwargs)[0]


def pick(name: str) -> Pick | None:
    """Return what a name stands for, with no widget."""
    with suppress(TokenloupeError):
        return _pick(session.snapshot(), name)
    return None


def corpora(
    label: str, default: Sequence[str], key: str = "c", *, catalog_only: bool = False, **kwargs: Any
) -> list[str]:
    """Draw the picker of several corpora. `catalog_only` is for work on the text, which saving drops."""
    return choose_many(label, key, corpus_labels(catalog_only=catalog_only), default, **kwargs)


def corpus(label: str, default: str, key: str) -> str:
    return choose(label, key, corpus_labels(), default)


def choose(label: str, key: str, options: Mapping[str, str], default: str = "", **kwargs: Any) -> str:
    """Draw a picker of one id out of `options`, such as corpora, languages or scripts."""
    return combobox.show(label, key, _choices(options), [default], many=False, **kwargs)[0].value


def choose_many(
    label: str, key: str, options: Mapping[str, str], default: Sequence[str] = (), **kwargs: Any
) -> list[str]:
    kwargs = {"max_selections": len(options)} | kwargs
    chosen = combobox.show(label, key, _choices(options), default, many=True, **kwargs)
    return [option.value for option in chosen]


def corpus_labels(*, catalog_only: bool = False) -> dict[str, str]:
    """Name the user's corpora, and then all of the catalog's, measured or not."""
    return _corpus_labels(session.snapshot(), catalog_only)


def embedding() -> tuple[int, bool]:
    """Ask for a model's hidden size, and whether its output layer is tied to the input embedding."""
    hidden = widgets.number(tr("Hidden size"), "hidden", 4096, 1, 1_000_000, step=256, width=130)
    untied = widgets.toggle(tr("Untied"), "untied", help=tr("The output layer has a matrix of its own."))
    return hidden, not untied


def _pick(snapshot: Snapshot, name: str, chats: bool = False) -> Pick:
    """Find what a name means: a saved name or an id first, then a model, then a tokenizer's full name."""
    labels, own = names.tokenizer_labels(snapshot), saved_ids(snapshot)
    if name in labels:
        return Pick(name, name, labels[name])
    if mine := next((id_ for id_ in own if catalog.fold_name(id_) == catalog.fold_name(name)), None):
        return Pick(mine, mine, labels[mine])
    if found := catalog.find_model(name):
        id_ = found.tokenizer
        if id_ in own:
            hidden = say(
                "“{name}” uses the catalog’s {id}, which your own of that name hides. Rename yours.",
                name=name,
                id=id_,
            )
            raise TokenloupeError(hidden)
        return Pick(name, id_, name, "" if squeeze(name) in (squeeze(id_), squeeze(labels[id_])) else id_)
    for id_, label in labels.items():
        if squeeze(label) == squeeze(name):
            return Pick(id_, id_, label)
    if chats and catalog.why_unpublished(name):
        return Pick(name, "", name)
    unknown = say("No model or tokenizer is called “{name}”.", name=shorten(name, 60))
    raise TokenloupeError(catalog.why_unpublished(name) or sentences(unknown, catalog.nearest(name, own)))


@cache.keep
def _model_choices(snapshot: Snapshot, measured: bool, chats: bool = False) -> Choices:
    """List the user's own tokenizers, then those in current use. Typing finds every model."""
    rows, labels, own = snapshot.tokenizers, names.tokenizer_labels(snapshot), saved_ids(snapshot)
    rows = rows[rows["measured"]] if measured else rows
    makers = dict(zip(rows["tokenizer"], rows["maker"].fillna(""), strict=True))
    places = dict(zip(makers, precedence(makers), strict=True))
    ids = sorted(makers, key=lambda id_: (id_ not in own, places[id_]))
    options = [
        Option(id_, labels[id_], makers[id_], "\n".join(catalog.local_names(id_, makers[id_]))) for id_ in ids
    ]
    options += [
        Option(each.name, each.name, each.tokenizer, listed=False)
        for each in catalog.models()
        if each.tokenizer in makers and each.name not in labels and "/" not in each.name
    ]

    def find(name: str) -> Option:
        found = _pick(snapshot, name, chats)
        if found.tokenizer and found.tokenizer not in makers:
            raise TokenloupeError(
                say("“{name}” is not measured yet. It works in Compare and Your Data.", name=found.label)
            )
        if chats and _lacks_chat_format(found.name, own):
            raise TokenloupeError(say("No chat template is known for {name}.", name=found.label))
        known = catalog.find_model(name) if found.name != found.tokenizer else None
        notes = catalog.notes_on(known) if known else ()
        # A chat has the model's own format.
        said = sentences(*(note for note in notes if not (chats and isinstance(note, SharedVocabulary))))
        return Option(found.name, found.label, found.detail, note=local(said))

    return Choices([each for each in options if not (chats and _lacks_chat_format(each.value, own))], find)


def _lacks_chat_format(name: str, own: Collection[str]) -> bool:
    return name not in own and (found := catalog.find_model(name)) is not None and not found.chat


@cache.keep
def _corpus_labels(snapshot: Snapshot, catalog_only: bool) -> dict[str, str]:
    labels = names.corpus_labels(snapshot)
    own = [] if catalog_only else snapshot.corpora.loc[snapshot.corpora["mine"], "corpus"].tolist()
    listed = {id_: analysis_labels.corpus_label(id_, language.current()) for id_ in catalog.corpora()}
    return {id_: labels[id_] for id_ in own} | listed


@cache.keep
def _choices(labels: Mapping[str, str]) -> Choices:
    """Make a picker's choices. A name that several options have, such as "Hindi", means the first."""
    english, chinese = analysis_labels.corpus_names(), analysis_labels.corpus_names(_CHINESE)
    options = []
    by_name: dict[str, Option] = {}
    for id_, label in labels.items():
        others = [
            english.get(id_),
            chinese.get(id_) or analysis_labels.script_name(id_, _CHINESE),
            _CHINESE_COLLECTIONS.get(id_.partition("/")[0]),
        ]
        keywords = [name for name in dict.fromkeys(others) if name and name not in (label, id_)]
        options.append(Option(id_, label, keywords="\n".join(keywords)))
        for name in (label, id_, *keywords):
            by_name.setdefault(squeeze(name), options[-1])
    by_id = {option.value: option for option in options}

    def find(name: str) -> Option:
        if found := by_id.get(name) or by_name.get(squeeze(name)):
            return found
        unknown = say("Nothing here is called “{name}”.", name=shorten(name, 60))
        raise TokenloupeError(sentences(unknown, catalog.suggestion(shorten(name, 60), labels.values())))

    return Choices(options, find)
