"""Which stages belong to which format."""

from ..formats import Tokenizer
from ..formats.builtin import ByteTokenizer
from ..formats.characters import CharacterTokenizer
from ..formats.ranks import RankTokenizer
from ..formats.sentence_piece import SentencePieceTokenizer
from ..formats.tokenizer_json import JsonTokenizer
from .json_stages import JsonStages
from .rank_stages import RankStages
from .sentence_piece_stages import SentencePieceStages
from .stages import Opaque, Stages


def pipeline(tokenizer: Tokenizer) -> Stages:
    match tokenizer:
        case JsonTokenizer():
            return JsonStages(tokenizer)
        case RankTokenizer():
            return RankStages(tokenizer)
        case SentencePieceTokenizer():
            return SentencePieceStages(tokenizer)
        case ByteTokenizer() | CharacterTokenizer():
            return Stages(tokenizer)
    return Opaque(tokenizer)
