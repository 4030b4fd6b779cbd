"""What a comparison reports."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from ..text.messages import say, sentences


class Stage(StrEnum):
    NORMALIZER = "normalizer"
    PRE_TOKENIZER = "pre_tokenizer"
    VOCABULARY = "vocabulary"
    MERGES = "merges"
    ADDED_TOKENS = "added_tokens"
    BOS_EOS = "bos_eos"
    UNKNOWN = "unknown"  # What becomes of unknown characters, and any difference that no stage explains.
    CORPUS = "corpus"  # Not a stage of the tokenizer: the documents on which the ids differ.


class Mode(StrEnum):
    """How an example is run, as the option of `tokenloupe tokenize` that repeats it."""

    PLAIN = ""
    SPECIAL = "--special"
    BOS_EOS = "--bos-eos"


class DiffExample(NamedTuple):
    text: str
    ids_a: tuple[int, ...]
    ids_b: tuple[int, ...]
    mode: Mode = Mode.PLAIN


class Observation(NamedTuple):
    claim: str
    example: DiffExample | None

    @property
    def sentence(self) -> str:
        if self.example:
            return self.claim
        return sentences(self.claim, say("No text turned up on which this changes the ids."))


@dataclass(frozen=True)
class Difference:
    stage: Stage
    findings: tuple[Observation, ...]  # Those with an example come first.
    documents: int | None = None  # How many differ, for a corpus.

    @property
    def summary(self) -> str:
        return sentences(*(finding.sentence for finding in self.findings))

    @property
    def example(self) -> DiffExample | None:
        return self.findings[0].example


@dataclass(frozen=True)
class Report:
    differences: tuple[Difference, ...]
    compared: str
    other_change: str | None = None  # Why B is not just A with more tokens. None where it is.
    notes: tuple[str, ...] = ()  # On how the corpora were read, and what was left out of them.

    def rows(self) -> list[dict[str, Any]]:
        """Give a row for each stage that differs. Its example shows the summary's first sentence."""
        return [
            {
                "stage": difference.stage.value,
                "summary": difference.summary,
                "example": example.text if example else None,
                "ids_a": list(example.ids_a) if example else None,
                "ids_b": list(example.ids_b) if example else None,
                "option": (example.mode.value or None) if example else None,
                "documents": difference.documents,
            }
            for difference in self.differences
            for example in [difference.example]
        ]
