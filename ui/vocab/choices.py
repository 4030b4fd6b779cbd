"""The choices that the views share: one tokenizer, `t`, and the sets that are searched or priced with it."""

from collections.abc import Sequence

from ..parts import pickers
from ..parts.pickers import Pick
from ..shell import session
from ..shell.language import tr
from ..url import link_values, links, widgets
from ..url.link_values import Value
from .vocabularies import STARTERS, Vocabularies

DEFAULT = "llama3"


def keep_consistent() -> None:
    """Have each change of a choice set the others that follow from it. Call this before any widget."""
    links.accompany(_consequences)


def _consequences(change: links.Params) -> dict[str, Value]:
    """Give what else a change sets: a list returns to its first page, and a tokenizer reaches every view."""
    also: dict[str, Value] = {} if change.keys() == {"cols"} else {"page": None}
    names = link_values.encode(change.get("t"))
    if not (names and (new := pickers.pick(names[0]))):
        return also
    if links.has("id") and "id" not in change:  # The id is still the old tokenizer's.
        also["of"] = from_link("of", from_link("t").name).name
    for key in ("in", "with"):
        held = list(filter(None, map(pickers.pick, links.read_all(key, str, []))))
        if held and all(pick.tokenizer != new.tokenizer for pick in held):
            also[key] = [pick.name for pick in (new, *held)]
    return also | {"detail": None}


def from_link(key: str, default: str = DEFAULT) -> Pick:
    """Read a tokenizer from the link, with no picker."""
    return (
        pickers.pick(links.read(key, str, default))
        or pickers.pick(default)
        or Pick(default, default, default)
    )


def pick_one(vocabularies: Vocabularies) -> Pick:
    pick = pickers.model(tr("Model or tokenizer"), DEFAULT, width=320)
    vocabularies.name_as([pick])
    return pick


def usual(vocabularies: Vocabularies) -> list[str]:
    """Name the chosen tokenizer, the user's own and the packaged ones. No cache or download changes these."""
    first = from_link("t")
    return [first.name, *(id_ for id_ in (*vocabularies.mine, *STARTERS) if id_ != first.tokenizer)]


def all_or(vocabularies: Vocabularies, key: str, few: Sequence[Pick], help_: str) -> list[Pick]:
    """Draw the switch that adds all measured tokenizers to `few`, and return the set that it gives."""
    everyone = vocabularies.everyone
    if not widgets.toggle(tr("All {count} tokenizers", count=len(everyone)), key, help=help_):
        links.pin(skip=None)
        return list(few)
    others = [id_ for id_ in everyone if all(pick.tokenizer != id_ for pick in few)]
    skipped = links.read_all("skip", str, [])
    vocabularies.missing = [id_ for id_ in others if id_ in skipped or not session.is_here(id_)]
    links.pin(skip=vocabularies.missing or None)  # So that a copied link gives the same rows anywhere.
    return [
        *few,
        *(Pick(id_, id_, vocabularies.names[id_]) for id_ in others if id_ not in vocabularies.missing),
    ]
