"""BERT's vocab.txt."""

from ..errors import TokenloupeError
from ..text.messages import advise, say
from .base import Tokenizer
from .blueprint import Blueprint
from .config_tokens import add_configured_tokens
from .lines import sniffed_lines, vocabulary_lines
from .tokenizer_json import JsonTokenizer

SPECIAL = ("[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]")


def recognises(data: bytes) -> bool:
    pieces = [line.rstrip(" ") for line in sniffed_lines(data) if line.startswith("##")]
    # Not the headings of a Markdown file.
    return any(len(piece) > 2 and " " not in piece for piece in pieces)


def build(blueprint: Blueprint) -> Tokenizer:
    from tokenizers import Tokenizer as Backend
    from tokenizers import decoders, models, normalizers, pre_tokenizers, processors

    lines = [line.rstrip(" ") for line in vocabulary_lines(blueprint.data, blueprint.file_name)]
    vocabulary = {piece: number for number, piece in enumerate(lines)}
    unknown = blueprint.configured_token("unk") or "[UNK]"
    if unknown not in vocabulary:
        raise TokenloupeError(
            say(
                "{file} has ## pieces but no {token} line, which WordPiece needs. "
                "Check that the file is whole.",
                file=blueprint.file_name,
                token=unknown,
            )
        )
    config, notes = blueprint.config, []
    lowercase = blueprint.settings.lowercase
    if lowercase is None:
        lowercase = config.get("do_lower_case")
    if lowercase is None:
        lowercase = not any(piece != piece.lower() for piece in lines if piece.removeprefix("##").isalpha())
        file = blueprint.file_name
        fact = (
            say(
                "No config says whether {file} is cased. It has no capitals, so text is lower-cased.",
                file=file,
            )
            if lowercase
            else say("No config says whether {file} is cased. It has capitals, so case is kept.", file=file)
        )
        notes.append(advise(fact, say("--lowercase or --no-lowercase overrides this."), "--lowercase"))
    backend = Backend(models.WordPiece(vocabulary, unk_token=unknown))
    backend.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=config.get("tokenize_chinese_chars", True),
        strip_accents=config.get("strip_accents"),
        lowercase=lowercase,
    )
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.decoder = decoders.WordPiece()
    backend.add_special_tokens([name for name in SPECIAL if name in vocabulary])
    add_configured_tokens(backend, blueprint)
    if "[CLS]" in vocabulary and "[SEP]" in vocabulary:
        backend.post_processor = processors.BertProcessing(
            ("[SEP]", vocabulary["[SEP]"]), ("[CLS]", vocabulary["[CLS]"])
        )
    tokenizer = JsonTokenizer(blueprint, backend.to_str())
    tokenizer.notes += notes
    return tokenizer
