"""A tokenizer's stages, each of which can be run alone. This base fits one id per byte or character."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..formats import Token, Tokenizer
from .algorithms import missing_token
from .trace import Merge, Method, WordSteps


class Stages:
    cuts_text = False  # Whether it has a pre-tokenizer.

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer

    def normalize(self, text: str) -> str:
        """The normalizer's output, with a real space for a mark such as ▁."""
        return text.lower() if self.tokenizer.blueprint.settings.lowercase else text

    def split(self, text: str) -> list[bytes]:
        """The pieces that the model is given, added tokens aside."""
        return [self.normalize(text).encode()]

    def replay(self, text: str) -> tuple[str, list[WordSteps]]:
        """The normalized text, and the model's work on each piece."""
        normal, tokenizer = self.normalize(text), self.tokenizer
        units = {token.data: token for token in tokenizer.tokens()}
        unknown = missing_token("") if tokenizer.unk_id is None else tokenizer.token(tokenizer.unk_id)
        if tokenizer.algorithm == "bytes":
            tokens = [units[bytes([byte])] for byte in normal.encode()]
        else:
            tokens = [units.get(character.encode(), unknown) for character in normal]
        return normal, [WordSteps(normal.encode(), Method.LOOKUP, tuple(tokens))] if normal else []

    def last_merge(self, token: Token) -> Merge | None:
        return None

    def priorities(self, tokens: Iterable[Token]) -> dict[int, float]:
        """Give each token that a BPE merge may make its place in the order of merges, lowest first."""
        return {}

    def settings(self, stage: str) -> list[Mapping[str, Any]]:
        """Give the file's "normalizer", "pre_tokenizer" or "model". They compare within one library."""
        lowercase = stage == "normalizer" and self.tokenizer.blueprint.settings.lowercase
        return [{"type": "Lowercase"}] if lowercase else []


class Opaque(Stages):
    """A tokenizer whose library shows nothing between text and ids."""

    def normalize(self, text: str) -> str:
        return text

    def replay(self, text: str) -> tuple[str, list[WordSteps]]:
        return text, []
