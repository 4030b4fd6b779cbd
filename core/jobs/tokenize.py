"""`tokenize`: how each tokenizer cuts one text."""

from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Literal

from ..errors import TokenloupeError
from ..formats import FileChoices, Tokenizer
from ..progress import Progress, silent
from ..resolve.lookup import Resolved, Resolver
from ..resolve.origins import ignored_settings
from ..text.spelling import quote, spell_exactly
from .job import Job, JobResult, Row, Tokenizers, gather_notes

SHOWN = ("model", "tokenizer", "count", "exact", "lost_share", "garbled", "pieces", "ids")


@dataclass(frozen=True)
class TokenizeJob(FileChoices, Job):
    text: Annotated[str, "The text. On the command line, - reads it from standard input."]
    tokenizers: Tokenizers
    _: KW_ONLY
    special: Annotated[bool, "Read text such as <|endoftext|> as that token."] = False
    bos_eos: Annotated[bool, "Add the tokens that go around a document."] = False

    def run(self, resolver: Resolver, progress: Progress = silent) -> JobResult:
        rows, notes, loaded = list[Row](), list[str](), []
        for each in self.resolve(resolver):
            loaded.append(tokenizer := each.load())
            rows.append({"model": each.model} | self._cut(tokenizer, notes))
            if not each.files.entry and (ignored := ignored_settings(tokenizer, self.settings)):
                notes.append(ignored)
        return JobResult(rows, SHOWN, "Tokens of the text", list(dict.fromkeys(gather_notes(loaded) + notes)))

    def resolve(self, resolver: Resolver) -> list[Resolved]:
        if not isinstance(self.text, str):
            raise TokenloupeError(
                f"The first argument is one text, not a {type(self.text).__name__}. Pass a string."
            )
        return resolver.resolve_all(self.tokenizers, self.settings, own_files=self.special or self.bos_eos)

    def _cut(self, tokenizer: Tokenizer, notes: list[str]) -> Row:
        ids = tokenizer.encode(self.text, special=self.special)
        checked = tokenizer.round_trip(self.text, ids)
        if checked.garbled:
            example = quote(checked.garbled_example)
            notes.append(
                f"{tokenizer.name} garbles this text: its ids keep {example}, which it decodes as \ufffd."
            )
        ids = [*tokenizer.around[0], *ids, *tokenizer.around[1]] if self.bos_eos else ids
        pieces = {
            token.id: spell_exactly(token.data, token.piece) for token in map(tokenizer.token, set(ids))
        }
        return {
            "tokenizer": tokenizer.name,
            "count": len(ids),
            "ids": ids,
            "pieces": [pieces[token_id] for token_id in ids],
            "exact": checked.exact,
            "lost_share": checked.lost_share,
            "garbled": checked.garbled,
        }


@dataclass(frozen=True)
class ShowChoices(TokenizeJob):
    _: KW_ONLY
    layout: Annotated[Literal["aligned", "side"], "One view with the cuts aligned, or a card for each."] = (
        "aligned"
    )
