"""The four ways to a new tokenizer, each with the map from its ids to the base's."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..errors import TokenloupeError
from ..progress import Progress, step
from ..text.messages import advise, listed, say
from . import extending, llama_cpp, pruning, training
from .alphabet import EVERY_SCRIPT, Alphabet, lost_scripts
from .draft import Draft
from .extending import NewToken
from .words import Words

Action = Literal["extend", "prune", "train", "convert"]
MAX_NUMBER = 1_000_000
FEW_USES = 5
WORDS_PER_TOKEN = 20  # With fewer, most of a trained vocabulary rests on a handful of uses.


@dataclass(frozen=True)
class DesignPlan:
    action: Action
    number: int = 0  # The tokens to add, or the size to reach.
    keep_size: bool = False

    def __post_init__(self) -> None:
        if self.action != "convert" and (type(self.number) is not int or not 0 < self.number <= MAX_NUMBER):
            raise TokenloupeError(
                say(
                    "{option} takes a whole number above 0 and up to {most:,}, not {given!r}.",
                    option="--add" if self.action == "extend" else "--size",
                    most=MAX_NUMBER,
                    given=self.number,
                )
            )


@dataclass(frozen=True)
class Design:
    plan: DesignPlan
    draft: Draft
    token_map: Mapping[int, Sequence[int]]  # For each new or moved id, the base's ids that spell it.
    notes: list[str] = field(default_factory=list)

    @property
    def keeps_cuts(self) -> bool:
        """Whether every text's ids, once spelled by the token map, are the base's."""
        return self.plan.action in ("extend", "convert") and not self.plan.keep_size


def check_plan(base: Draft, name: str, plan: DesignPlan, alphabet: Alphabet) -> None:
    """Refuse what the base rules out. Before the text is read, `alphabet` is an empty one."""
    size = len(base.vocab)
    if plan.action == "extend":
        extending.check_extendable(base, name)
        if plan.keep_size and plan.number > (
            free := size - pruning.smallest_size(_pin_probe_tokens(base), EVERY_SCRIPT)
        ):
            fact = say(
                "{name} can free {free:,} ids at most, as its bytes and special tokens stay.",
                name=name,
                free=free,
            )
            raise TokenloupeError(advise(fact, say("Add fewer, or leave out --keep-size."), "--add"))
    elif plan.action == "prune":
        pruning.check_prunable(base, name)
        if plan.number >= size:
            fact = say("{name} has {size:,} tokens, and pruning only makes it smaller.", name=name, size=size)
            raise TokenloupeError(advise(fact, say("Give a smaller --size."), "--size"))
        if plan.number < (floor := pruning.smallest_size(base, alphabet)):
            fact = say(
                "{name} can't go below {floor:,} tokens, as its alphabet and special tokens stay.",
                name=name,
                floor=floor,
            )
            raise TokenloupeError(advise(fact, say("Give a larger --size."), "--size"))
    elif plan.action == "train":
        training.check_trainable(base, name)


def make(base: Draft, words: Words, alphabet: Alphabet, plan: DesignPlan, progress: Progress) -> Design:
    match plan.action:
        case "extend":
            return _extend(base, words, plan, progress)
        case "prune":
            return _prune(base, words, alphabet, plan, progress)
        case "train":
            return _train(base, words, plan, progress)
    return Design(plan, base, {})


def thin_text_warning(tokens: Sequence[NewToken]) -> str | None:
    if (rare := sum(token.uses < FEW_USES for token in tokens)) <= len(tokens) / 10:
        return None
    return say(
        "The text is too small for {tokens:,} tokens: {rare:,} of them occur fewer than {few} times in it. "
        "Add fewer, or give more text.",
        tokens=len(tokens),
        rare=rare,
        few=FEW_USES,
    )


def learn_extension(base: Draft, words: Words, most: int, progress: Progress) -> list[NewToken]:
    """Learn tokens that leave llama.cpp's probe as it is."""
    rules = extending.TokenRules(base, barred=llama_cpp.changing_pieces(base))
    return extending.learn_tokens(base, words, most, rules, progress)


def _pin_probe_tokens(base: Draft) -> Draft:
    return replace(base, pinned=base.pinned | llama_cpp.probe_tokens(base))


def _extend(base: Draft, words: Words, plan: DesignPlan, progress: Progress) -> Design:
    start, first = base, max(base.pieces) + 1
    ids: Sequence[int] = range(first, first + plan.number)
    if plan.keep_size:
        order = pruning.drop_order(
            _pin_probe_tokens(base), words, EVERY_SCRIPT, step(progress, None, 0, 1, 2)
        )
        ids = sorted(order[: plan.number])
        start, progress = pruning.without(base, ids, renumber=False), step(progress, None, 1, 1, 2)
    tokens = learn_extension(start, words, plan.number, progress)
    if len(tokens) < plan.number:
        fact = say(
            "This text supports only {found:,} new tokens, not {asked:,}: a token must occur in two or more "
            "different documents.",
            found=len(tokens),
            asked=plan.number,
        )
        fewer = say("Give more text, or --add {number}.", number=str(len(tokens)))
        raise TokenloupeError(
            advise(fact, fewer if tokens else say("Give more text, in more documents."), "--add")
        )
    token_map = {token_id: token.old_ids for token_id, token in zip(ids, tokens, strict=True)}
    notes = [warning] if (warning := thin_text_warning(tokens)) else []
    return Design(plan, extending.add_tokens(start, tokens, ids), token_map, notes)


def _prune(base: Draft, words: Words, alphabet: Alphabet, plan: DesignPlan, progress: Progress) -> Design:
    dropped = pruning.drop_order(base, words, alphabet, progress)[: len(base.vocab) - plan.number]
    draft = pruning.without(base, dropped, renumber=True)
    token_map = {new: [old] for piece, new in draft.vocab.items() if (old := base.vocab[piece]) != new}
    notes: list[str] = []
    if (count := int(words.count.sum())) < plan.number:
        notes.append(
            say(
                "The text is too small to choose {size:,} tokens: it has {words:,} words. Most were kept for "
                "their look and their place in the vocabulary.",
                size=plan.number,
                words=count,
            )
        )
    characters = [text for at in dropped if len(text := base.bare(base.pieces[at])) == 1]
    if characters and not base.spells_everything:
        notes.append(
            say(
                "Characters of these scripts become unknown, as your texts hardly use them: {scripts}. To "
                "keep a script, check a text in it.",
                scripts=listed(lost_scripts(characters)),
            )
        )
    return Design(plan, draft, token_map, notes)


def _train(base: Draft, words: Words, plan: DesignPlan, progress: Progress) -> Design:
    draft = training.train_vocabulary(base, words, plan.number, progress)
    if (size := len(draft.vocab)) < plan.number:
        fact = say(
            "This text supports only {found:,} tokens, not {asked:,}: a token must occur in two or more "
            "different documents.",
            found=size,
            asked=plan.number,
        )
        raise TokenloupeError(
            advise(fact, say("Give more text, or --size {size}.", size=str(size)), "--size")
        )
    new = [piece for piece in draft.vocab if piece not in base.vocab]
    spelling = dict(zip(new, _base_ids(base, new), strict=True))
    token_map = {
        token_id: spelling[piece] if piece in spelling else [base.vocab[piece]]
        for piece, token_id in draft.vocab.items()
        if base.vocab.get(piece) != token_id
    }
    notes: list[str] = []
    if (count := int(words.count.sum())) < WORDS_PER_TOKEN * size:
        notes.append(
            say(
                "The text is too small for {size:,} tokens: it has {words:,} words, so many tokens rest on "
                "a few uses. Choose a smaller size, or give more text.",
                size=size,
                words=count,
            )
        )
    return Design(plan, draft, token_map, notes)


def _base_ids(base: Draft, pieces: list[str]) -> list[list[int]]:
    if base.algorithm == "WordPiece":
        return [[base.vocab[part] for part in pruning.longest_first(base, piece)] for piece in pieces]
    return base.cut(list(map(base.bare, pieces)))
